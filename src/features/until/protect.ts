/** Before a run starts: fixes what it may not change, and makes sure that its check can start. */

import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { coversAny, hasWildcard, spellOut, whyUnenforceable } from "../../lib/globs.ts";
import { entryAt, expandTilde, isWithin, isWithinAny, realPath } from "../../lib/paths.ts";
import { firstLine, shellWords, tail } from "../../lib/text.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import { startProgram } from "../../runtime/program.ts";
import type { Services } from "../../runtime/services.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { pathsOfGlob } from "../../sandbox/boundary/read-only.ts";
import { protectKey } from "./config.ts";
import { NamedFiles } from "./named-files.ts";

export async function protect(config: RunConfig, services: Services, notices: Notice[]): Promise<RunConfig> {
  const { until = "", protect: patterns = [], workingDirectory: cwd, sandbox } = config;
  const { root } = sandbox;
  const given = patterns.filter((pattern) => !pattern.startsWith("!")).flatMap((pattern) => globsOf(pattern, cwd));
  notices.push(...warnOfUnmatched(config, services));
  const released = releasedBy(config);
  const named = new NamedFiles(until, cwd, root);
  if (until && !config.plan) await assertCanStart(config, named, released, services);

  const kept = [...named.paths].flatMap(withLinks).filter((path) => !coversAny(released, path));
  const all = [...given, ...kept.filter((path) => isWithinAny(path, userFolders(sandbox, [])))];
  // From the root, so that they also hold in a copy of the workspace.
  const fromRoot = all.map((path) => (isWithin(path, root) ? relative(root, path) || "." : path));
  return { ...config, sandbox: { ...sandbox, readOnly: [...new Set([...(sandbox.readOnly ?? []), ...fromRoot])] } };
}

/** As with `tests` for `test`. A glob in config.json is for every project, so it need not match in this one. */
function warnOfUnmatched({ protect = [], workingDirectory: cwd }: RunConfig, services: Services): Notice[] {
  const general = protectKey.read(services.userConfig()) ?? [];
  return protect
    .filter((pattern) => !pattern.startsWith("!") && !general.includes(pattern))
    .filter((pattern) => !globsOf(pattern, cwd).flatMap(pathsOfGlob).some(entryAt))
    .map((pattern) => ({
      level: "warning",
      code: "protect_unmatched",
      text: `Nothing matches ${JSON.stringify(pattern)}, so it protects no file that exists. Check the name that you gave to --protect.`,
    }));
}

/** The globs after `!`, which leave open what the command names. */
export const releasedBy = ({ protect = [], workingDirectory }: RunConfig) =>
  protect.flatMap((pattern) => (pattern.startsWith("!") ? globsOf(pattern.slice(1), workingDirectory) : []));

/** Absolute, and real as far as the first wildcard. As in .gitignore, `*.snap` matches at any depth. */
function globsOf(pattern: string, cwd: string): string[] {
  const problem = whyUnenforceable(pattern);
  if (problem) throw invalidRequest(`The glob to protect, ${JSON.stringify(pattern)}, ${problem}.`);
  return spellOut(pattern).flatMap((choice) => {
    const anywhere = hasWildcard(choice) && !choice.includes("/") ? `**/${choice}` : choice;
    const glob = resolve(cwd, expandTilde(anywhere)).replace(/(\/\*\*)+$/, "");
    const fixed = glob.replace(/\/[^/]*[*?].*/s, "");
    return fixed === glob ? withLinks(glob) : join(realPath(fixed || "/"), glob.slice(fixed.length));
  });
}

/** The real path, and each symlink on the way to it, since another link could be put in its place. */
function withLinks(path: string): string[] {
  const links: string[] = [];
  for (let at = path; at !== "/"; at = dirname(at))
    if (entryAt(at)?.isSymbolicLink()) links.push(join(realPath(dirname(at)), basename(at)));
  return [realPath(path), ...links];
}

/** It asks the sandbox, whose PATH is not this process's. Nothing of the check is run. */
async function assertCanStart(config: RunConfig, { first }: NamedFiles, released: string[], services: Services) {
  const { until = "", workingDirectory, sandbox: boundary } = config;
  const refuse = (why: string) => invalidRequest(`The check \`${firstLine(until, 200)}\` cannot start: ${why}`);
  if (until.includes("\0")) throw refuse("it holds a NUL character.");
  const { cwd = workingDirectory, program = "true", script } = first ?? {};
  // The shell has yet to expand it, or the run may write it.
  const cannotBeLookedUp = (name: string) => /[$~*?]/.test(name) || coversAny(released, resolve(cwd, name));
  if (script && !cannotBeLookedUp(script) && !existsSync(resolve(cwd, script)))
    throw refuse(`there is no file ${script}. If the run is to write it, add --protect '!${script}'.`);

  const [name, fail] = [shellWords([program]), (why: string) => `{ echo ${shellWords([why])}; exit 1; }`];
  const lookUp = program.includes("/")
    ? `[ -f ${name} ] || ${fail(`there is no file ${program}.`)}; [ -x ${name} ] || ${fail(`${program} is not executable.`)}`
    : `command -v ${name} >/dev/null || ${fail(`${program} is not on the PATH.`)}`;
  const text = `"$BASH" -n -c ${shellWords([until])} || exit; ${cannotBeLookedUp(program) ? "" : lookUp}`;
  let said = "";
  const onOutput = (more: string) => {
    said = tail(said + more, 500);
  };
  const listeners = { onOutput, onErrors: onOutput, onInput() {} };
  const exitCode = await startProgram({ text, scope: "workspace", cwd, env: {}, boundary }, services, listeners)
    .then(({ ended }) => ended)
    .catch((error) => onOutput(messageOf(error)));
  if (exitCode !== 0) throw refuse(said.trim());
}
