/** Runs the person's hooks at each event of a run: what input they get, and what their answers do. */

import { once } from "node:events";
import type { Objection } from "../../agent/gate.ts";
import type { ToolOutput } from "../../agent/tool.ts";
import { cutMiddle } from "../../lib/text.ts";
import type { Decision } from "../../protocol/decisions.ts";
import type { Run, RunHooks } from "../../runtime/feature.ts";
import type { ToolCall } from "../../runtime/tool.ts";
import { type CallView, viewsOf } from "../permission-rules/index.ts";
import { reportSkipped } from "../trust/index.ts";
import type { HookAnswer } from "./answer.ts";
import { lateAnswers, runHooks, startInBackground, wakingHooks } from "./execute.ts";
import type { Hook, HookEvent, LoadedHooks } from "./load.ts";
import { matchCall, matchEvent } from "./match.ts";

/** @public */
export { finishBackgroundHooks } from "./execute.ts";
/** @public */
export { loadHooks } from "./load.ts";

const MAX_TEXT_CHARS = 10_000;
const MAX_BLOCKED_STOPS = 5;
const START_CONTEXT = "hooks.start";

/** The sessions whose SessionStart hooks have run in this process. */
const startedSessions = new Set<string>();

/** @public */
export function attachHooks(run: Run, { hooks, waiting, needsTrust, homeProblem }: LoadedHooks): RunHooks {
  const has = (event: HookEvent) => hooks.some((hook) => hook.event === event);
  const hasSessionStart = !run.config.subagent?.depth && has("SessionStart");
  let blockedStops = 0;
  return {
    // A section and not a note, so that it outlasts a compaction.
    sections() {
      const text = hasSessionStart && run.services.store.sessions.value(run.sessionId, START_CONTEXT);
      return text ? [{ id: "session-start", order: 400, budget: text.length, text }] : [];
    },

    async onStart() {
      // The run must not go on without the person's guards.
      if (homeProblem)
        return run.stop({ code: "invalid_request", reason: `${homeProblem.path}: ${homeProblem.problem}` });
      reportSkipped(run, needsTrust.items, needsTrust.problems);
      warnOfWaitingGuards(run, waiting);
      if (hasSessionStart && !startedSessions.has(run.sessionId)) await onSessionStart(run, hooks);
    },

    onPrompt: has("UserPromptSubmit") ? (prompt, signal) => onPrompt(run, hooks, prompt, signal) : undefined,
    beforeRequest() {
      for (const { event, text } of takeLateAnswers(run)) tellModel(run, event, [text]);
    },
    beforeCall: (call) => beforeCall(run, hooks, call),
    afterCall: (call, output) => afterCall(run, hooks, call, output),
    onDecision: (decision) => onDecision(run, hooks, decision),

    async beforeStop({ text }) {
      const { subagent } = run.config;
      const event = subagent?.depth ? "SubagentStop" : "Stop";
      const fields = { stop_hook_active: blockedStops > 0, last_assistant_message: text };
      const profile = subagent?.depth ? (subagent.profile ?? "general-purpose") : undefined;
      const answers = await runHooks(run, matchEvent(hooks, event, fields, profile));
      // With nobody to send a next message, a hook that may wake the model is waited for.
      if (!run.config.attended || run.parentRunId) await waitForWakingHooks(run);
      const late = lateAnswers.get(run.transcriptId)?.some(({ wakes }) => wakes) ? takeLateAnswers(run) : [];
      const blocks = [...answers.map(({ block }) => block), ...late.map(({ text }) => text)];
      const why = joinTexts(blocks);
      if (!why || answers.some(({ halt }) => halt)) return undefined;
      if (blockedStops === MAX_BLOCKED_STOPS) {
        const reason = `A hook sent the model back to work ${MAX_BLOCKED_STOPS} times, and still blocks the stop: ${why}`;
        return { end: { code: "unfinished", reason } };
      }
      blockedStops++;
      run.notice("info", "stop_held", `A hook sent the model back to work: ${why}`);
      return { remind: `You may not stop yet. ${textForModel(run, event, blocks)}` };
    },
  };
}

function takeLateAnswers({ transcriptId }: Run) {
  const answers = lateAnswers.get(transcriptId) ?? [];
  lateAnswers.delete(transcriptId);
  return answers;
}

async function waitForWakingHooks(run: Run) {
  const running = run.once(wakingHooks).splice(0);
  if (running.length === 0 || run.signal.aborted) return;
  using _running = run.waitingFor("tool");
  await Promise.race([Promise.all(running), once(run.signal, "abort")]);
  run.signal.throwIfAborted();
}

/** Apart from the list of all that was skipped, since the person may believe that these protect the run. */
function warnOfWaitingGuards(run: Run, { length }: Hook[]) {
  if (length === 0 || run.parentRunId || run.slice > 1) return;
  const guards = length === 1 ? "A guard is off until you trust it" : `${length} guards are off until you trust them`;
  const text = `${guards}, so this run can do what ${length === 1 ? "it" : "they"} would refuse. To review, run \`xagent trust\`.`;
  run.notice("warning", "unguarded", text);
}

async function onSessionStart(run: Run, hooks: Hook[]) {
  const { store } = run.services;
  const source = store.entries.walkBack(run.transcriptId).some(({ kind }) => kind === "reply") ? "resume" : "startup";
  const answers = await runHooks(run, matchEvent(hooks, "SessionStart", { source, model: run.config.model }, source));
  startedSessions.add(run.sessionId);
  for (const { block } of answers) if (block) run.notice("warning", "hook_message", cutMiddle(block, MAX_TEXT_CHARS));
  if (answers.length === 0) return;
  const text = textForModel(run, "SessionStart", answers.map(contextOrOutput));
  run.transaction(() => store.sessions.setValue(run.sessionId, START_CONTEXT, text));
  run.refreshSections();
}

async function onPrompt(run: Run, hooks: Hook[], prompt: string, signal: AbortSignal): Promise<string | undefined> {
  const answers = await runHooks(run, matchEvent(hooks, "UserPromptSubmit", { prompt }), signal);
  const block = joinTexts(answers.map(({ block, halt }) => block ?? halt));
  if (block) return `A hook refused this message, so the model has not seen it: ${block}`;
  tellModel(run, "UserPromptSubmit", answers.map(contextOrOutput));
  return undefined;
}

/** A hook cannot approve a call. One that it does not block goes on through the gate. */
async function beforeCall(run: Run, hooks: Hook[], call: ToolCall): Promise<Objection | undefined> {
  const asks: HookAnswer["ask"][] = [];
  for (const view of viewsOf(call)) {
    const answers = await runHooks(run, matchCall(hooks, "PreToolUse", call, view, run.config.sandbox.root));
    const reason = joinTexts(answers.map((answer) => whyRefused(answer, view)));
    if (reason) return { refusal: { code: "hook", reason } };
    const contexts = answers.map(({ context }) => context);
    tellModel(run, "PreToolUse", contexts);
    asks.push(...answers.map(({ ask }) => ask));
  }
  const ask = joinTexts(asks);
  return ask ? { ask: `A hook requires your approval: ${ask}` } : undefined;
}

function whyRefused({ block, failure, updatedInput = {} }: HookAnswer, { input }: CallView): string | undefined {
  if (block) return `A hook refused this call: ${block}`;
  if (failure) return `${failure} A guard that fails refuses the call.`;
  // The hook may have meant to make the call safe, so the call must not run as it is.
  const rewrites = Object.entries(updatedInput).some(([key, value]) => !Bun.deepEquals(value, input[key]));
  return rewrites ? `A hook allows this call only with the arguments ${JSON.stringify(updatedInput)}.` : undefined;
}

async function afterCall(run: Run, hooks: Hook[], call: ToolCall, { text, isError, details }: ToolOutput) {
  const event = isError ? "PostToolUseFailure" : "PostToolUse";
  if (!hooks.some((hook) => hook.event === event)) return;
  const shown = run.services.redactor.maskOwn(text);
  for (const view of viewsOf(call)) {
    const streams = call.tool === "bash" ? { stdout: shown, stderr: "" } : {};
    const response = { ...details, ...streams, text: shown, filePath: view.input.file_path, success: true };
    const fields = isError ? { error: shown } : { tool_response: response };
    const answers = await runHooks(run, matchCall(hooks, event, call, view, run.config.sandbox.root, fields));
    const texts = answers.flatMap(({ block, context }) => [block, context]);
    tellModel(run, event, texts);
  }
}

/** Nothing waits for these hooks, and their answers are ignored: only the person decides. */
function onDecision(run: Run, hooks: Hook[], decision: Decision) {
  const isApproval = decision.kind === "approval";
  const type = isApproval ? "permission_prompt" : "elicitation_dialog";
  const title = run.config.productName;
  const message = isApproval ? `${title} needs your permission to use ${decision.tool}` : `${title} has a question`;
  startInBackground(run, matchEvent(hooks, "Notification", { notification_type: type, title, message }, type));
  if (!isApproval) return;
  const { tool, action } = decision;
  const [view] = viewsOf({ tool, input: action.args, effect: { kind: action.effect, reads: action.paths ?? [] } });
  if (view) startInBackground(run, matchCall(hooks, "PermissionRequest", decision, view, run.config.sandbox.root));
}

const contextOrOutput = ({ context, plain }: HookAnswer) => context ?? plain;

const joinTexts = (texts: (string | undefined)[]) =>
  cutMiddle([...new Set(texts.filter(Boolean))].join("\n\n"), MAX_TEXT_CHARS);

function textForModel(run: Run, event: HookEvent, texts: (string | undefined)[]): string {
  const text = cutMiddle(joinTexts(texts), run.window.resultChars).toWellFormed();
  return text && `A ${event} hook says:\n${text}`;
}

function tellModel(run: Run, event: HookEvent, texts: (string | undefined)[]) {
  const text = textForModel(run, event, texts);
  if (text) run.addNote(text);
}
