/** A call of `bash`: the effect that the gate decides on, and then the command itself. */

import { hostOf } from "../../agent/permissions.ts";
import type { Effect, ToolOutput } from "../../agent/tool.ts";
import { isFolder, isWithinAny } from "../../lib/paths.ts";
import type { Run } from "../../runtime/feature.ts";
import type { RunningContext } from "../../runtime/tool.ts";
import { exactGrant, grantedPath } from "../../sandbox/boundary/grants.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { userFolders, WAY_OUT } from "../../sandbox/boundary/policy.ts";
import { type Command, confinementOf, newCommandCache } from "../../sandbox/command.ts";
import { ANY_HOST, grantedRule, isRestricted, netGrant, parseDestination } from "../../sandbox/network/rules.ts";
import { findSandbox } from "../../sandbox/platform/find.ts";
import { asCommandsSee } from "../../sandbox/scratch.ts";
import { startJob } from "./jobs.ts";
import { resultOf } from "./result.ts";
import { Shell, type StartedCommand, waitAtMost } from "./shell.ts";
import { shells } from "./shells.ts";
import type { BashInput } from "./tools.ts";

const SHORTEST_WAIT_MS = 50;

export async function effectOfBash(input: BashInput, run: Run): Promise<Effect> {
  const { command: text } = input;
  const scope = scopeOf(input, run);
  const { workingDirectory, sandbox: boundary, plan } = run.config;
  const cwd = input.cwd ? asCommandsSee(input.cwd, run) : workingDirectory;
  if (input.cwd && (isHidden(boundary, cwd) || !isFolder(cwd))) {
    throw new Error(`cwd: there is no folder ${input.cwd} to run in. A path is from ${workingDirectory}.`);
  }
  const names = await grantsOf(input.grants, text, run);
  const command = { text, scope, grants: names, cwd, boundary, cache: run.once(newCommandCache) };
  const { grants, refusal } = await confinementOf(command, run.services);
  const isElsewhere = cwd !== workingDirectory;
  const why = [
    scope === "outside" && "The command asks to run outside the sandbox",
    isElsewhere && `It runs in ${cwd}`,
  ];
  return {
    kind: scope,
    command: text,
    subject: `command:${text}${isElsewhere ? ` (in ${cwd})` : ""}`,
    ...(isElsewhere && { reads: [cwd] }),
    grants,
    why: why.filter(Boolean).join(". ") || undefined,
    instead: shells.get(run.scratchId)?.wantedGrants,
    refusal: refusal && plan ? { ...refusal, reason: refusal.reason.replace(WAY_OUT, WAY_OUT_IN_PLAN) } : refusal,
  };
}

const WAY_OUT_IN_PLAN = "So plan mode runs no commands here. Use the file and search tools.";

/** Models often leave the scope out. In plan mode such a command runs read-only, and the kernel refuses its writes. */
const scopeOf = ({ scope, grants }: BashInput, { config }: Run) =>
  config.plan && scope === "workspace" && grants.length === 0 ? "read" : scope;

/** What the run may already do needs no grant. */
async function grantsOf(names: string[], text: string, run: Run): Promise<string[]> {
  const { sandbox, workingDirectory } = run.config;
  let exact = names.map((name) => exactGrant(name, workingDirectory, sandbox));
  if (exact.some(grantedRule)) exact = await withoutAllowedHosts(exact, text, run);
  const open = userFolders(sandbox, []);
  return exact.filter((name) => !isWithinAny(grantedPath(name) ?? "", open));
}

/** A call that asks for what it has anyway is not held up. One that asks for what cannot work is told so. */
async function withoutAllowedHosts(grants: string[], command: string, run: Run): Promise<string[]> {
  const { services, config } = run;
  const others = grants.filter((name) => grantedRule(name) === undefined);
  if (!config.sandbox.network)
    throw new Error("sandbox.network is off, and no grant opens it. Go on without the network.");
  if (!isRestricted(config.sandbox)) return others;
  if (grants.includes(netGrant(ANY_HOST))) return [...others, netGrant(ANY_HOST)];
  if (!(await findSandbox(services.env)).holdsNetwork) {
    throw new Error(`The sandbox cannot tell hosts apart on this machine. Use the grant ${netGrant(ANY_HOST)}.`);
  }
  // Its imports, such as node:net, would slow the first command of every run.
  const { Registries } = await import("../../sandbox/registries/hosts.ts");
  const registries = new Registries(services, config.sandbox, command);
  const needed: string[] = [];
  for (const name of grants.filter(hostOf)) {
    const destination = parseDestination(hostOf(name) ?? "", 443);
    if (!run.approvals.isRemembered(name) && !(destination && (await registries.include(destination))))
      needed.push(name);
  }
  return [...others, ...needed];
}

export function runBash(input: BashInput, context: RunningContext) {
  const { command: text, timeout, background, tty } = input;
  const { effect, run } = context;
  const scope = scopeOf(input, run);
  const [cwd = run.config.workingDirectory] = effect.reads ?? [];
  const grants = effect.grants?.map(({ name }) => name) ?? [];
  const command = { text, scope, grants, cwd, boundary: run.config.sandbox, tty, cache: run.once(newCommandCache) };
  return background || tty ? startJob(command, context) : runInForeground(command, timeout, context);
}

/** Time spent waiting for the person does not count. */
export async function waitForExit(started: StartedCommand, seconds: number, signal: AbortSignal) {
  const deadline = performance.now() + seconds * 1000;
  const msLeft = () => deadline + started.connections.waitedMs - performance.now();
  while (started.exitCode === undefined && !signal.aborted && msLeft() > 0) {
    await waitAtMost(started.ended, Math.max(msLeft(), SHORTEST_WAIT_MS), signal);
  }
}

async function runInForeground(command: Command, seconds: number, context: RunningContext): Promise<ToolOutput> {
  const { run } = context;
  const started = await Shell.of(run).start(command, context, "command", context.output);
  await waitForExit(started, seconds, run.signal);
  if (started.exitCode !== undefined) {
    const outcome = `exit ${started.exitCode}`;
    const failed = started.exitCode !== 0;
    return { ...(await resultOf(started, failed ? outcome : undefined, failed, context)), outcome };
  }

  const timedOut = !run.signal.aborted;
  started.stop();
  await started.ended;
  const state = timedOut
    ? `timed out after ${seconds} s, and was stopped. Give a longer timeout, or use background for what never ends.`
    : "interrupted, and stopped part-way";
  const { details, ...output } = await resultOf(started, state, true, context);
  const outcome = timedOut ? "timed out" : "interrupted";
  return { ...output, details: { ...details, exitCode: null, timedOut }, outcome };
}
