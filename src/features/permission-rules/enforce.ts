/** Holds a run to its rules: those on paths through the boundary, and all of them at the gate. */

import { resolve } from "node:path";
import type { Objection } from "../../agent/gate.ts";
import { messageOf } from "../../lib/errors.ts";
import { coversAny, hasWildcard, reachesInto } from "../../lib/globs.ts";
import { expandTilde, isWithin, isWithinAny, realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import type { Run, RunHooks } from "../../runtime/feature.ts";
import type { ToolCall } from "../../runtime/tool.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { reportSkipped } from "../trust/index.ts";
import { viewsOf } from "./call-view.ts";
import type { RuleFile } from "./load.ts";
import type { CallFacts, Rule } from "./rule.ts";
import { commandsIn } from "./shell-text.ts";

/** @public */
export { asFound, ruleFiles } from "./load.ts";

/** A command cannot be asked about each file that it opens, so an ask rule closes its paths to commands. @public */
export function narrowBoundary(boundary: Boundary, files: RuleFile[]): Boundary {
  const rules = files.flatMap(({ rules }) => rules);
  const globs = (access: "read" | "edit", decision: Rule["decision"]) =>
    rules.flatMap((rule) => (rule.decision === decision && rule.paths?.access === access ? rule.paths.globs : []));
  const hidden = [...globs("read", "deny"), ...globs("read", "ask")];
  // An exception to one rule opens nothing that another rule, or `sandbox.hide`, closes.
  const excepted = rules
    .flatMap(({ paths }) => paths?.except ?? [])
    .filter((path) => !isHidden(boundary, path))
    .filter(
      (path) => !rules.some((rule) => rule.paths && rule.matches({ names: [], input: {}, reads: [path], writes: [] })),
    );
  const additions = {
    excepted: [...excepted, ...packageFolders(boundary, hidden)],
    revealed: excepted,
    hidden: hidden.filter((glob) => !hasWildcard(glob)),
    hiddenGlobs: hidden.filter(hasWildcard),
    unreadable: globs("read", "deny"),
    readOnly: globs("edit", "deny"),
    askToWrite: [...globs("edit", "ask"), ...editable(boundary, files)],
  };
  const { excepted: _outdated, ...rest } = boundary;
  const narrowed: Boundary = rest;
  for (const key of Object.keys(additions) as (keyof typeof additions)[])
    if (additions[key].length > 0) narrowed[key] = [...new Set([...(narrowed[key] ?? []), ...additions[key]])];
  return narrowed;
}

/** Installed packages hold files such as cacert.pem, which a rule for any depth is not meant to take from commands. */
function packageFolders({ root, hiddenGlobs = [] }: Boundary, ofRules: string[]): string[] {
  // The exception would open what `sandbox.hide` covers too.
  if (!ofRules.some(hasWildcard) || hiddenGlobs.some((glob) => !ofRules.includes(glob))) return [];
  const unnamed = ["node_modules", "site-packages"].filter((name) => !ofRules.some((glob) => glob.includes(name)));
  return unnamed.map((name) => `${root}/**/${name}`);
}

/** The files of rules that a run could otherwise rewrite, and so free the next run of them. */
const editable = (boundary: Boundary, files: RuleFile[]) =>
  files
    .flatMap(({ path, rules }) => (rules.length > 0 ? realPath(path) : []))
    .filter((path) => isWithinAny(path, userFolders(boundary, [])));

/** @public */
export function attachRules(run: Run, files: RuleFile[]): RunHooks {
  const { git, root } = run.config.sandbox;
  const closed = titled(files).flatMap(({ paths }) => (paths?.access === "read" ? paths.globs : []));
  const closesFiles = git && closed.some((glob) => reachesInto(glob, root));
  return {
    onStart() {
      const broken = files.find(({ isBroken }) => isBroken);
      if (broken) return run.stop({ code: "invalid_request", reason: `${broken.path}: ${broken.problems[0]}` });
      reportSkipped(
        run,
        [],
        files.flatMap(({ path, problems }) => problems.map((problem) => ({ path, problem }))),
      );
    },
    async beforeCall(call) {
      const objection = objectionTo(call, files);
      if (!objection && closesFiles && call.effect.command !== undefined) await run.once(prepareGit);
      return objection;
    },
  };
}

/** If it fails, as when another git holds the index, the command runs all the same. */
const prepareGit = (run: Run) => import("./git-index.ts").then(({ refreshIndex }) => refreshIndex(run)).catch(() => {});

function objectionTo(call: ToolCall, files: RuleFile[]): Objection | undefined {
  const { effect, run } = call;
  const objection = judge(files, factsOf(call), effect.command);
  if (objection) return objection;

  const isOutside = effect.kind === "outside" && effect.command !== undefined;
  const [unheld] = isOutside ? titled(files).filter(({ paths }) => paths) : [];
  if (unheld) return { ask: `There it could get round the ${unheld.title}.` };
  const changed = effect.writes?.find((path) => coversAny(run.config.sandbox.askToWrite, path));
  return changed ? { ask: `${changed} holds deny or ask rules, so changing it requires your approval.` } : undefined;
}

const titled = (files: RuleFile[]) =>
  files.flatMap(({ path, rules }) =>
    rules.map((rule) => ({ ...rule, title: `${rule.decision} rule ${rule.text} in ${path}` })),
  );

/** Deny comes before ask, whichever file each is in. @public */
export function judge(files: RuleFile[], facts: CallFacts, command?: string): Objection | undefined {
  const rules = titled(files);
  const refuse = (reason: string): Objection => ({ refusal: { code: "rule", reason } });
  if (rules.length === 0) return undefined;
  let script: CallFacts["script"];
  try {
    script = command === undefined ? undefined : { text: command, commands: commandsIn(command) };
  } catch (error) {
    return refuse(`The command cannot be checked against the rules: ${messageOf(error)}. Simplify it.`);
  }
  const matching = rules.filter((rule) => rule.matches({ ...facts, script }));
  const rule = matching.find(({ decision }) => decision === "deny") ?? matching[0];
  if (!rule) return undefined;
  const why = rule.why ? `: ${rule.why}` : ".";
  if (rule.decision === "deny") return refuse(`The ${rule.title} forbids this${why}`);
  return { ask: `The ${rule.title} requires your approval${why}` };
}

function factsOf(call: ToolCall): CallFacts {
  const { reads = [], writes = [], url } = call.effect;
  const { workingDirectory, sandbox } = call.run.config;
  const [{ names, input } = { names: [call.tool], input: {} }] = viewsOf(call);
  const typed = typeof input.path === "string" ? [resolve(workingDirectory, expandTilde(input.path))] : [];
  // An attempt works in a copy of the workspace, and the rules name the original.
  const original = (path: string) =>
    sandbox.copyOf && isWithin(path, sandbox.root) ? sandbox.copyOf.root + path.slice(sandbox.root.length) : [];
  const allNames = (paths: string[]) => (paths.length > 0 ? [...paths, ...typed, ...paths.flatMap(original)] : []);
  return { names, input, reads: allNames(reads), writes: allNames(writes), host: URL.parse(url ?? "")?.hostname };
}
