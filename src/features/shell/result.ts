/** A command's result for the model: its output, then notes on how it ended and what the sandbox refused. */

import { dirname, relative } from "node:path";
import { flagFor, flagsFor, refusedByPlanMode, unmetNeeds } from "../../agent/permissions.ts";
import { isWithin, isWithinAny } from "../../lib/paths.ts";
import { cutMiddle, firstLine, listSome } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { CallContext } from "../../runtime/tool.ts";
import { grantedPath } from "../../sandbox/boundary/grants.ts";
import type { Command } from "../../sandbox/command.ts";
import { ANY_HOST, isRestricted, netGrant } from "../../sandbox/network/rules.ts";
import { findSandbox } from "../../sandbox/platform/find.ts";
import type { Findings } from "../../sandbox/supervision.ts";
import { findObstacles, type Obstacle } from "./obstacles.ts";
import { Shell, type StartedCommand } from "./shell.ts";

const MAX_NAMED = 5;
const WAY_PAST_GUARD = "If you want that change, ask the agent to try again, or make it yourself.";

/** The output so far, then a line in brackets for each thing that the harness has to add. */
export async function resultOf(
  started: StartedCommand,
  state: string | undefined,
  failed: boolean,
  context: CallContext,
) {
  const { run, maxChars } = context;
  const { command, exitCode = null } = started;
  const { text, savedTo } = started.output.take(maxChars, exitCode !== null);
  const findings = started.takeFindings();
  const hosts = started.connections.report() ?? (failed ? await whyOffline(command, run) : undefined);
  const { refused, guarded, programs, leftovers, keptOwners } = findings;
  const hint =
    refused.length + guarded.length + programs.length > 0 ? explainRefusals(findings, command, failed, run) : undefined;
  const remarks = [
    state,
    hosts,
    hint,
    keptOwners && "The sandbox gives no file to another owner or group, so that part was left out.",
    started.wasStopped ? undefined : leftoversNote(leftovers),
    Shell.of(run).takeRepairs(),
  ];
  const notes = remarks.flatMap((note) => (note ? [`[${note}]`] : []));
  const body = notes.length === 0 || text === "" || text.endsWith("\n") ? text : `${text}\n`;
  const details = { exitCode, scope: command.scope, savedTo, mayWorkOutside: hint && failed ? true : undefined };
  return { text: body + notes.join("\n"), isError: failed || guarded.some(({ wasDropped }) => wasDropped), details };
}

/**
 * A program sees only "permission denied", so this says what was refused and how to allow it. If nobody can approve
 * that in this run, the person is told which flag to pass.
 */
function explainRefusals(findings: Findings, command: Command, failed: boolean, run: Run): string | undefined {
  const obstacles = findObstacles(findings, command, failed, run);
  if (obstacles.length === 0) return undefined;
  const dropped = findings.guarded.some(({ wasDropped }) => wasDropped) ? " The command was not told." : "";
  const refusal = describeObstacles(obstacles, command) + dropped;
  const wanted = neededGrants(obstacles);
  const isScratch = wanted.some((name) => /^write:(\/var)?\/tmp(\/[^/]+)?$/.test(name));
  const otherwise = isScratch ? " Scratch files can go in $TMPDIR." : "";
  const hasNarrowWay = wanted.length > 0 || obstacles.some(({ scope }) => scope === "workspace");
  if (!hasNarrowWay && !obstacles.some(({ scope }) => scope)) return `${refusal} Nothing opens that: do without it.`;

  const { config } = run;
  const shell = Shell.of(run);
  shell.wantedGrants = wanted;
  const kind = hasNarrowWay ? "workspace" : "outside";
  const grants = hasNarrowWay ? [...command.grants, ...wanted] : [];
  const effect = { kind, command: command.text, grants: grants.map((name) => ({ name, exposes: "" })) } as const;
  const way = [kind !== command.scope && `scope "${kind}"`, grants.length > 0 && `grants: ${JSON.stringify(grants)}`]
    .filter(Boolean)
    .join(" and ");
  if (refusedByPlanMode(effect, config)) return `${refusal} Plan mode allows no more: put that step in the plan.`;
  const needs = unmetNeeds("bash", effect, config, () => false);
  const isGuarded = findings.guarded.length > 0;
  if (config.attended || needs.length === 0) {
    // The person reads the whole result of their own command.
    if (isGuarded && run.task !== "call") warnOfGuard(run, `${refusal} ${WAY_PAST_GUARD}`);
    return `${refusal}${otherwise} If the task needs that, run it again with ${way}.`;
  }

  const remedy = hasNarrowWay ? `pass ${flagsFor(needs)}` : (obstacles.find(({ instead }) => instead)?.instead ?? "");
  const advice = `${refusal} To allow it, ${remedy}.`;
  if (isGuarded) warnOfGuard(run, advice);
  else if (!shell.advised.has(remedy)) run.notice("warning", "sandbox_refused", advice);
  shell.advised.add(remedy);
  const lacking = wanted.length > 0 ? `the grant ${wanted.join(" and ")}` : "an approval";
  return `${refusal}${otherwise} That needs ${lacking}, which nobody can give in this run: go on without it, or report it.`;
}

const newWarnings = () => new Set<string>();

/** An installer such as husky succeeds without its hooks, so the model may never mention that they are missing. */
function warnOfGuard(caller: Run, text: string) {
  // A subagent's notices are not shown, so the top-level run gives it.
  let run = caller;
  while (run.parent) run = run.parent;
  const warned = run.once(newWarnings);
  if (!warned.has(text)) run.notice("warning", "sandbox_refused", text);
  warned.add(text);
}

function describeObstacles(obstacles: Obstacle[], { cwd }: Command): string {
  const shown = (subject: string) => {
    const fromCwd = isWithin(subject, cwd) ? relative(cwd, subject) : subject.replace(` in ${cwd}/`, " in ");
    const text = cutMiddle(fromCwd, 300);
    return /\p{Cc}/u.test(text) ? JSON.stringify(text) : text;
  };
  const clauses = [...Map.groupBy(obstacles, ({ action }) => action)].map(([action, some]) => {
    const subjects = [...new Set(some.map(({ subject }) => subject))];
    return `to ${action} ${listSome(subjects.map(shown), MAX_NAMED)}`;
  });
  return `The sandbox refused ${clauses.join(", and ")}.`;
}

function neededGrants(obstacles: Obstacle[]): string[] {
  const names = [...new Set(obstacles.flatMap(({ grant }) => grant ?? []))];
  const paths = names.flatMap((name) => grantedPath(name) ?? []);
  const isCovered = (path: string | undefined) => path && isWithinAny(dirname(path), paths);
  return names.filter((name) => !isCovered(grantedPath(name))).slice(0, MAX_NAMED);
}

function leftoversNote(names: string[]): string | undefined {
  if (names.length === 0) return undefined;
  const listed = firstLine([...new Set(names)].join(", "), 200);
  return `Still running when the shell exited, and so killed: ${listed}. To keep a server, run it in the foreground with background: true.`;
}

/** Without the supervisor nothing says what was refused, so this is said beside the first failure. */
async function whyOffline({ scope, boundary, grants }: Command, run: Run): Promise<string | undefined> {
  const { advised } = Shell.of(run);
  const grant = netGrant(ANY_HOST);
  if (scope !== "workspace" || !isRestricted(boundary) || grants.includes(grant) || advised.has(grant))
    return undefined;
  const { holdsNetwork, supervises } = await findSandbox(run.services.env);
  if (supervises) return undefined;
  advised.add(grant);
  if (holdsNetwork)
    return `A program that ignores HTTPS_PROXY reaches only loopback, unless it has the grant ${grant}.`;
  const why = "The sandbox cannot tell hosts apart on this machine, so commands have no network";
  if (!run.config.attended) run.notice("warning", "sandbox_refused", `${why}. To open it, pass ${flagFor(grant)}.`);
  return `${why} unless they have the grant ${grant}.`;
}
