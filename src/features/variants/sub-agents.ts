/** A variant's `sub_agents/` are profiles of instructions only, so none can change a child's tools, model or variant. */
import { join } from "node:path";
import { foldKey, isFence, readFrontmatter } from "../../lib/frontmatter.ts";
import { firstLine } from "../../lib/text.ts";
import type { VariantPin } from "../../protocol/run-config.ts";
import { BUILT_IN_PROFILES } from "../agents/profiles/built-in.ts";
import { isProfileKey } from "../agents/profiles/keys.ts";
import { parseProfile } from "../agents/profiles/parse.ts";
import { NAME_RULE, type Profile, ProfileName } from "../agents/profiles/schemas.ts";
import { versionFiles } from "./content.ts";
import { namesIn, textOf, type VariantFiles, variantFolder } from "./parts.ts";

const ALLOWED_KEYS = ["name", "description", "color"];

/** Throws, in words for the file's author. `folder` is where the variant's files are. */
export function subAgent(files: VariantFiles, name: string, folder = ""): Profile {
  const path = `sub_agents/${name}/AGENT.md`;
  if (!ProfileName.safeParse(name).success) throw new Error(`Rename it: a profile's name ${NAME_RULE}.`);
  if (BUILT_IN_PROFILES.some((profile) => profile.name === name))
    throw new Error("Rename it: a built-in profile has that name.");
  if (!files.has(path)) throw new Error("It has no AGENT.md. Add one, with the subagent's instructions.");

  const text = withFrontmatter(textOf(files, path));
  const refused = readFrontmatter(text, isProfileKey).fields.filter(({ key }) => !ALLOWED_KEYS.includes(foldKey(key)));
  if (refused.length > 0) {
    throw new Error(`A variant's subagent has instructions only. Remove: ${refused.map(({ key }) => key).join(", ")}.`);
  }
  const profile = parseProfile(text, { name, source: "variant", path: join(folder, path) });
  if (!profile.role) throw new Error("Its AGENT.md has no instructions. Write some.");
  return { ...profile, variant: "none" };
}

/** Without frontmatter, the first line says what the subagent is for. */
function withFrontmatter(text: string): string {
  const opening = firstLine(text, 200);
  if (isFence(opening)) return text;
  return `---\ndescription: ${JSON.stringify(opening.replace(/^#+\s*/, "") || "None")}\n---\n${text}`;
}

export function subAgents(home: string, variant: VariantPin): Profile[] {
  const files = versionFiles(home, variant);
  return namesIn(files, "sub_agents").map((name) => subAgent(files, name, variantFolder(home, variant)));
}
