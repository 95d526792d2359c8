import assert from "node:assert/strict";
import { parseProfile } from "../../../features/agents/files.ts";
import { isProfileKey } from "../../../features/agents/restrictions.ts";
import { Profile } from "../../../features/agents/schemas.ts";
import { parseSkill } from "../../../features/skills/files.ts";
import { readFrontmatter } from "../../../lib/frontmatter.ts";
import { attempt, fuzzText } from "./mutate.ts";

const EXAMPLES = [
  "name: reviewer\ndescription: Reviews code: all of it # really\ntools: Read, Grep\nmodel: inherit\ncolor: red",
  'description: >\n  Folded\n  text\ntools: ["read", "bash"]\ndisallowedTools:\n  - Write\n  - Edit',
  "description: 'Quoted'\npermission:\n  edit: deny\n  bash: { '*': ask }\ntools:\n  write: false",
  "description: Use it when.\nContext: an example\nuser: hello\nwhen_to_use: |\n  Always\ndisable-model-invocation: true",
].map((block) => `---\n${block}\n---\nThe body.\n\nIts end.\n`);

const WORDS = [
  ..."[]{}:,#-|>&*!?(",
  "---\n",
  "- ",
  ": ",
  "  ",
  "&a ",
  "*a",
  "<<: ",
  "{a: ",
  "tools: ",
  "  tools: x\n",
  "a:\n ",
  "Bash(git *)",
];

/** A sentence for the file's author, which an error of the runtime is not. */
const REFUSAL = /^(It|Its|Line \d+|The|Write|"|`)[\s\S]*\.$/;

export const fuzzFrontmatter = fuzzText(EXAMPLES, WORDS, 60_000, (text) => {
  const read = attempt(() => readFrontmatter(text, isProfileKey), REFUSAL);
  const skill = attempt(() => parseSkill(text), REFUSAL);
  if (skill) assert.match(skill.description, /^\S(.*\S)?$/);
  if (!read) return "refused";

  const lines = text.split(/\r\n?|\n/);
  for (const { key, line } of read.fields) assert(lines[line - 1]?.includes(key), `${key} is not on line ${line}`);
  assert(lines.join("\n").trimEnd().endsWith(read.body), "the body was changed");
  assert.deepEqual(readFrontmatter(lines.join("\r\n"), isProfileKey), read);

  const profile = attempt(
    () => parseProfile(text, { name: "reviewer", source: "home", path: "/reviewer.md" }),
    REFUSAL,
  );
  if (profile) Profile.parse(profile);
  return profile ? "profile" : "fields";
});
