/** Gathers a project's deny and ask rules from the other agents' files. */

import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { mayContain, readTextFile } from "../../lib/json.ts";
import { entriesIn, realPath } from "../../lib/paths.ts";
import type { FoundFile } from "../../protocol/trust.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { assertNoLinkToHidden } from "../../sandbox/boundary/hidden.ts";
import { repositoryOf, workspacesOf } from "../../sandbox/git/workspace.ts";
import { locationsOf, type SettingsFile, settingsFiles } from "../other-agents/index.ts";
import { parseClaudeRules } from "./claude-rules.ts";
import { everyCommandAsks, parseCodexRules, RESTRICTS } from "./codex-rules.ts";
import type { ParsedRules } from "./rule.ts";

export interface RuleFile extends ParsedRules {
  path: string;
  /** It cannot be read, and may hold rules. No run starts without them. */
  isBroken?: boolean;
}

/** @public */
export const ruleFiles = (project: ProjectContext): RuleFile[] =>
  [...settingsFiles(project).map((file) => ofClaudeCode(file, project)), ...ofCodex(project)].filter(
    ({ rules, problems }) => rules.length + problems.length > 0,
  );

function ofClaudeCode(
  { path, base, json, problem }: SettingsFile,
  { boundary, workingDirectory }: ProjectContext,
): RuleFile {
  if (problem) return unread(path, problem);
  // A worktree's main checkout has the same files.
  const roots = [boundary.root, repositoryOf(boundary)];
  const current = [
    ...new Set([...roots, ...workspacesOf(boundary).map(({ root }) => root), workingDirectory ?? boundary.root]),
  ];
  const anchors = { base: base === boundary.root ? roots : [base], current };
  const blocks = Object.entries(json).flatMap(([key, block]) => (key.toLowerCase() === "permissions" ? [block] : []));
  try {
    return { path, ...parseClaudeRules(blocks, anchors) };
  } catch (error) {
    return unread(path, messageOf(error));
  }
}

function unread(path: string, problem: string): RuleFile {
  const isBroken = mayContain(path, /\b(deny|ask)\b/i);
  return { path, rules: [], problems: [isBroken ? `${problem} No run starts without its rules.` : problem], isBroken };
}

function ofCodex(project: ProjectContext): RuleFile[] {
  return locationsOf(project, "commandRules").flatMap(({ path: folder, source }) =>
    entriesIn(realPath(folder))
      .flatMap(({ name }) => (/^[^.].*\.rules$/i.test(name) ? join(folder, name) : []))
      .sort()
      .map((path) => {
        try {
          if (source === "project") assertNoLinkToHidden(project.boundary, path);
          return { path, ...parseCodexRules(readTextFile(path)) };
        } catch (error) {
          const problem = messageOf(error).replace(`${path}: `, "It ");
          if (!mayContain(path, RESTRICTS)) return { path, rules: [], problems: [problem] };
          return {
            path,
            rules: [everyCommandAsks(problem)],
            problems: [`${problem} Until then, every command needs approval.`],
          };
        }
      }),
  );
}

/** @public */
export const asFound = ({ path, rules, problems }: RuleFile): FoundFile => ({
  path,
  kind: "permission rule",
  loaded: rules.length,
  problems,
});
