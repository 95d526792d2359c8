/** A run with attempts: copy the workspace, try the request in each copy, land the best, and check the workspace. */

import { costLimitEnding, type Ending, FINISHED } from "../../agent/budget.ts";
import { codeOf, messageOf } from "../../lib/errors.ts";
import { counted, listSome } from "../../lib/text.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import type { RunRecord } from "../../protocol/records.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import { splitRef } from "../../providers/built-in.ts";
import { openModel } from "../../providers/open-model.ts";
import type { Run } from "../../runtime/feature.ts";
import { checkCostLimit } from "../../runtime/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { chooseModel } from "../../runtime/session.ts";
import { endingOf } from "../../runtime/settle.ts";
import { loadChanges } from "../undo/index.ts";
import { runCheck } from "../until/index.ts";
import { type Copies, type Copy, prepareCopies } from "./copies.ts";
import { namesOf } from "./non-utf8.ts";
import { type Attempt, describeEnd, diffCommands, summaryOf, tableOf } from "./report.ts";

const AT_A_TIME = 3;

const IN_A_COPY =
  "You work in a copy of the person's workspace. If the check passes, your changes to its files may be carried over; commits and ignored files are not. A path in their workspace means the same file in your copy.";

/** Refuses, before any request, what would make an attempt fail at its start. */
export async function checkAttempts(config: RunConfig, services: Services): Promise<RunConfig> {
  if (config.plan) throw invalidRequest("A plan changes nothing, so attempts have no result to compare. Drop one.");
  if (!config.until) throw invalidRequest('--attempts needs a check to choose by. Add one, as in --until "npm test".');
  const userConfig = services.userConfig();
  const first = { model: config.model, account: config.account ?? undefined };
  const models: string[] = [];
  for (const name of config.models ?? [config.model]) {
    const choice = chooseModel(services, userConfig, { model: name, cwd: config.workingDirectory }, first);
    const model = await openModel(choice, userConfig, services);
    checkCostLimit(config, model);
    models.push(model.ref);
  }
  return { ...config, models };
}

export async function makeAttempts(run: Run): Promise<Ending> {
  using _waiting = run.waitingFor("child");
  try {
    run.notice("info", "attempts_copying", "Copying the workspace for each attempt.");
    await using copies = await prepareCopies(run);
    warnOfWhatIsMissing(run, copies);
    const attempts = await tryAll(run, copies);
    run.signal.throwIfAborted();
    const winner = await landBest(run, attempts);
    const landed = winner?.changes;
    if (landed?.nonUtf8.length) run.notice("warning", "attempt_left_out", copies.keep(landed.nonUtf8, landed.source));
    return await conclude(run, attempts, winner);
  } catch (error) {
    run.signal.throwIfAborted();
    return endingFor(error, run);
  }
}

/** The true cause behind something that was thrown while copying, starting an attempt or landing it. */
function endingFor(error: unknown, { services: { home } }: Run): Ending {
  if (codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT")
    return {
      code: "storage",
      reason: `There is no room in ${home.dir} for a copy of the workspace. Free some disk space.`,
    };
  if (error instanceof XagentError && error.code !== "storage")
    return { code: "invalid_request", reason: error.message };
  return endingOf(error, home.stateDir);
}

function warnOfWhatIsMissing(run: Run, { leftOut, nonUtf8 }: Copies) {
  const warn = (text: string) => run.notice("warning", "attempts_lack", text);
  const packages = leftOut.filter((path) => /(^|\/)(node_modules|\.?venv)$/.test(path));
  if (packages.length > 0)
    warn(`The attempts start without ${listSome(packages, 3)}. Name what the check needs in .worktreeinclude.`);
  if (nonUtf8.length > 0) warn(`The attempts start without these, whose names are not UTF-8: ${namesOf(nonUtf8)}`);
  if (run.config.sandbox.added?.length) warn("The attempts can read the added folders, but not change them.");
}

async function tryAll(run: Run, copies: Copies): Promise<Attempt[]> {
  const { attempts: count = 1, model, models = [model] } = run.config;
  const attempts = Array.from({ length: count }, (_, at) => ({
    number: at + 1,
    model: models[at % models.length] ?? model,
  }));
  const waiting = attempts.values();
  async function work() {
    for (const attempt of waiting) if (!run.signal.aborted && !overCostLimit(run)) await tryOne(run, copies, attempt);
  }
  await Promise.all(Array.from({ length: AT_A_TIME }, work));
  return attempts;
}

const overCostLimit = ({ config, sharedCost }: Run) => costLimitEnding(config.limits, sharedCost);

/** It does not throw, since the other attempts are paid for. */
async function tryOne(run: Run, copies: Copies, attempt: Attempt) {
  const { services, config } = run;
  const name = `Attempt ${attempt.number} of ${config.attempts}`;
  try {
    const copy = await copies.make(`${attempt.number}`);
    const child = await run.fork({ ...configOf(config, copy, attempt), permission: run.approvals.permission() });
    run.notice("info", "attempt_started", `${name} has begun, on ${attempt.model}.`);
    attempt.record = await lastSliceOf(child);
    attempt.slices = services.store.runs.slices(attempt.record.runId);
    // A job must not go on changing what has passed the check.
    await Promise.all(services.features.map((feature) => feature.release?.(child.scratchId)));
    attempt.changes = await copy.changes();
  } catch (error) {
    const { code, reason } = endingFor(error, run);
    Object.assign(attempt, { problem: reason, failureCode: code });
  }
  // Also half of a copy, which may have filled the disk.
  if (attempt.problem || attempt.record?.terminalCode !== "finished") await copies.remove(`${attempt.number}`);
  if (!run.signal.aborted) run.notice("info", "attempt_ended", `${name} ${describeEnd(attempt)}`);
}

function configOf(
  parent: RunConfig,
  { boundary, workingDirectory, until }: Copy,
  { number, model }: Attempt,
): RunConfig {
  const isSameProvider = splitRef(model).provider === splitRef(parent.model).provider;
  const edits = ["edit", "apply_patch"];
  return {
    ...parent,
    model,
    account: isSameProvider ? parent.account : null,
    // Each model is offered the one of the two that it knows.
    tools: [...parent.tools, ...(edits.some((tool) => parent.tools.includes(tool)) ? edits : [])].filter(
      (tool) => tool !== "session_name",
    ),
    workspaceRoot: boundary.root,
    workingDirectory,
    sandbox: boundary,
    until,
    subagent: { title: `Attempt ${number}`, profile: null, color: "blue", role: IN_A_COPY, depth: 0 },
  };
}

/** An interrupt of the parent stops the attempt, so this waits for it in any case. */
async function lastSliceOf({ services: { store, liveRuns, notifiers }, runId }: Run): Promise<RunRecord> {
  for (let id = runId; ; ) {
    await notifiers.events.until(() => !liveRuns.has(id) || undefined);
    const record = store.runs.get(id);
    if (!record.continuedAsRunId) return record;
    id = record.continuedAsRunId;
  }
}

/** First those that touched no tests, then the smallest. One that cannot land gives way to the next of its rank. */
async function landBest(run: Run, attempts: Attempt[]): Promise<Attempt | undefined> {
  const { applyChanges } = await loadChanges();
  const passed = attempts.flatMap((attempt) => {
    const { record, changes } = attempt;
    if (record?.terminalCode !== "finished" || !changes) return [];
    return { attempt, changes, rank: rankOf(record.check?.touched ?? [], changes) };
  });
  passed.sort((a, b) => a.rank - b.rank || a.changes.lines - b.changes.lines || a.changes.files - b.changes.files);
  for (const { attempt, changes } of passed.filter(({ rank }) => rank === passed[0]?.rank)) {
    try {
      attempt.problem = await applyChanges(run, changes);
    } catch (error) {
      // After any other error the workspace is as it was, and the person can still get the attempts' changes.
      if (error instanceof XagentError || run.signal.aborted) throw error;
      attempt.problem = messageOf(error);
    }
    if (!attempt.problem) return attempt;
  }
  return undefined;
}

/** The lowest is the best. */
function rankOf(touched: string[], { files, moves }: NonNullable<Attempt["changes"]>): number {
  // If the check passes without any change, doing nothing must not beat doing the work.
  if (files === 0) return 3;
  // The rest of `touched` is what it installed, as every attempt must in a copy that has no packages.
  if (moves.some(({ path }) => touched.includes(path))) return 2;
  return touched.length > 0 ? 1 : 0;
}

async function conclude(run: Run, attempts: Attempt[], winner: Attempt | undefined): Promise<Ending> {
  const table = tableOf(attempts, winner);
  run.emit({ type: "attempts.completed", attempts: attempts.map((attempt) => summaryOf(attempt, winner)) });
  if (!winner?.record) {
    run.addNote(`The request was tried in copies of the workspace. No change was carried over.\n${table}`);
    run.reply(table);
    return whyNoneLanded(run, attempts);
  }

  const { text, output } = winner.record;
  run.notice("info", "attempt_landed", table);
  run.addNote(`The request was tried in copies of the workspace. The change of attempt ${winner.number} is in it now.`);
  run.reply(text);
  run.setResult({ output });
  if ((await runCheck(run)).passed) return FINISHED;
  const reason = `Attempt ${winner.number} passed in its copy and has landed, but the check fails in the workspace, which has other edits or ignored files. To take it back: xagent runs undo ${run.runId}`;
  run.addNote(reason);
  return { code: "unfinished", reason };
}

function whyNoneLanded(run: Run, attempts: Attempt[]): Ending {
  const blocked = attempts.find(({ record, problem }) => record?.terminalCode === "finished" && problem);
  if (blocked) {
    const reason = `Attempt ${blocked.number} passed, but nothing landed: ${blocked.problem?.replace(/\.$/, "")}. Its change: ${diffCommands(blocked)}`;
    return { code: "needs_person", reason };
  }
  // Its work may be half done, so the person decides.
  const cutShort = attempts.find(({ record, changes }) => record?.check?.passed && changes?.files);
  const none = cutShort
    ? `Attempt ${cutShort.number} passed the check but did not finish, so nothing landed. Its change: ${diffCommands(cutShort)}`
    : `None of ${counted(attempts.length, "attempt")} passed the check, so nothing landed.`;
  const overLimit = overCostLimit(run);
  if (overLimit) return { ...overLimit, reason: `${overLimit.reason} ${none}` };
  // If the work never had a chance, as when the provider is down, that is the true cause.
  const [first] = attempts;
  if (attempts.every(({ record }) => !record || record.status === "failed"))
    return {
      code: first?.record?.terminalCode ?? first?.failureCode ?? "internal",
      reason: first?.record?.terminalReason ?? first?.problem ?? none,
    };
  return { code: "unfinished", reason: none };
}
