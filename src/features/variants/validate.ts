/** Checks a folder before it is committed as a variant. */

import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { assertTypable, typedName } from "../../lib/text.ts";
import { CLAUDE_MANIFEST } from "../../runtime/plugins.ts";
import { type Profile, parseVariantProfile } from "../agents/index.ts";
import { parseSkill } from "../skills/index.ts";
import { namesIn, PROMPT_PARTS, readVariantFolder, textOf, type VariantFiles } from "./files.ts";

const MAX_PROMPT_CHARS = 24_000;
const MAX_SCRIPTS = 100;

/** The parts that are a folder of folders, and the check of each one inside. A check throws its problem. */
const CHECKS: Record<string, (files: VariantFiles, name: string) => unknown> = {
  sub_agents: readProfile,
  skills(files, name) {
    const path = `skills/${name}/SKILL.md`;
    if (!files.has(path)) throw new Error("It has no SKILL.md. Add one.");
    assertTypable(typedName(name));
    parseSkill(textOf(files, path));
  },
  plugins(files, name) {
    const manifests = ["package.json", CLAUDE_MANIFEST].map((file) => `plugins/${name}/${file}`);
    const manifest = manifests.find((path) => files.has(path));
    if (!manifest) throw new Error("It has no package.json. Add one, with the plugin's name.");
    Bun.JSONC.parse(textOf(files, manifest));
  },
};

/** A folder's files, and every reason why they are not a variant. */
export function validateVariant(folder: string): { files: VariantFiles; problems: string[] } {
  const { files, problems } = readVariantFolder(folder);
  const sizes = Object.keys(PROMPT_PARTS).map((part) => ({ part, chars: [...textOf(files, part)].length }));
  const chars = sizes.reduce((sum, { chars }) => sum + chars, 0);
  if (chars > MAX_PROMPT_CHARS) {
    const each = sizes.flatMap(({ part, chars }) => (chars > 0 ? `${part} ${chars}` : [])).join(", ");
    problems.push(
      `The prompt's parts have ${chars} characters (${each}), and may have ${MAX_PROMPT_CHARS} in all. Move some into skills/.`,
    );
  }
  if ([...files.keys()].filter((path) => /^scripts\/[^/]+$/.test(path)).length > MAX_SCRIPTS) {
    problems.push(`scripts: It lists over ${MAX_SCRIPTS} scripts to the model. Move some into a subfolder.`);
  }
  for (const [part, check] of Object.entries(CHECKS)) {
    for (const path of files.keys()) {
      const [top, name = "", inner] = path.split("/");
      if (top === part && inner === undefined && !name.startsWith("."))
        problems.push(`${path}: Each thing in ${part}/ is a folder. Move it into one.`);
    }
    for (const name of namesIn(files, part)) {
      try {
        check(files, name);
      } catch (error) {
        problems.push(`${part}/${name}: ${messageOf(error)}`);
      }
    }
  }
  return { files, problems };
}

/** Throws a message for the file's author. `folder` is where the variant's files are. */
export function readProfile(files: VariantFiles, name: string, folder = ""): Profile {
  const path = `sub_agents/${name}/AGENT.md`;
  if (!files.has(path)) throw new Error("It has no AGENT.md. Add one, with the subagent's instructions.");
  return parseVariantProfile(textOf(files, path), name, join(folder, path));
}
