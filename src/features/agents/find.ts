import { XagentError } from "../../protocol/errors.ts";
import { markdownNameOf } from "../../runtime/markdown-files.ts";
import type { Profile, ProfileList } from "./profiles/schemas.ts";

export function findProfile({ profiles, problems }: ProfileList, name: string): Profile {
  const profile = profiles.find((profile) => profile.name === name);
  if (profile) return profile;
  const broken = problems.findLast(({ path }) => markdownNameOf(path) === name);
  if (broken) throw new XagentError("invalid_config", `${broken.path}: ${broken.problem}`);
  throw new XagentError("not_found", `There is no profile "${name}". \`xagent agents\` lists them.`);
}
