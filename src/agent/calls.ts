/** A reply's tool calls, from their arguments to their stored results. Each call gets exactly one result. */

import { messageOf } from "../lib/errors.ts";
import { newId } from "../lib/ids.ts";
import { cutEnd, cutMiddle } from "../lib/text.ts";
import { unlessAborted } from "../lib/wait.ts";
import type { Call, Part } from "../protocol/conversation.ts";
import type { Refusal } from "../protocol/records.ts";
import type { Agent } from "./agent.ts";
import { checkArguments, readArguments } from "./arguments.ts";
import { refusalText } from "./prompt/notes.ts";
import { LiveText } from "./stream.ts";
import { type AgentTool, type CallInfo, displayOf, isChange, type ToolOutput, type ValidCall } from "./tool.ts";

const MAX_PARALLEL_READS = 16;
const MIN_RESULT_CHARS = 600;
const MAX_REASON_CHARS = 2_000;
const MAX_LIVE_CHARS = 256_000;
/** Tools cut their own output, and then add a line on how to go on. */
const FOOTER_CHARS = 1_000;
/** How long an interrupted tool has to say how far it got. */
const GRACE_MS = 2_000;

/** Either a call may run, or this is its result. */
type Admission = { tool: AgentTool; allowed: ValidCall } | { refusal: Refusal } | { error: string };

/** The calls pass the gate in order. Reads then run side by side, and changes one at a time. */
export async function runCalls(agent: Agent, calls: Call[]) {
  const { resultChars, replyResultChars } = agent.window;
  const maxChars = Math.max(MIN_RESULT_CHARS, Math.min(resultChars, Math.floor(replyResultChars / calls.length)));
  const reads: Promise<void>[] = [];
  try {
    for (const call of calls) {
      const store = (output: ToolOutput) => storeOutput(agent, call, maxChars, output);
      const admission = await admit(agent, call, { callId: call.callId, maxChars });
      if ("refusal" in admission) storeRefusal(agent, call, admission.refusal);
      if ("error" in admission) store({ text: admission.error, isError: true });
      if (!("tool" in admission)) continue;

      const { effect } = admission.allowed;
      if (isChange(effect) || reads.length === MAX_PARALLEL_READS) await Promise.all(reads.splice(0));
      agent.signal.throwIfAborted();
      const running = execute(agent, admission.tool, admission.allowed, store);
      if (isChange(effect) || effect.kind === "own") await running;
      else reads.push(running);
    }
  } finally {
    await Promise.all(reads);
  }
  agent.signal.throwIfAborted();
}

async function admit(agent: Agent, call: Call, info: CallInfo): Promise<Admission> {
  const { args, problem } = announce(agent, call);
  const spent = agent.budget.spent(agent.clock.workedMs);
  if (spent) {
    agent.endAfterHandoff ??= spent;
    return { refusal: { code: "budget", reason: spent.reason ?? "" } };
  }
  agent.budget.toolCalls++;
  agent.workLog.lastTool = call.tool;

  const tool = agent.tools.find(({ name }) => name === call.tool);
  if (!tool) return noSuchTool(agent, call.tool);
  if (problem) return { error: problem };
  try {
    const verdict = await agent.gate.check(tool, checkArguments(tool, args), info);
    return "refusal" in verdict ? verdict : { tool, allowed: verdict };
  } catch (error) {
    agent.signal.throwIfAborted();
    return { error: messageOf(error) };
  }
}

function announce(agent: Agent, { callId, tool, json }: Call) {
  const read = readArguments(json);
  agent.signal.throwIfAborted();
  const display = displayOf(
    agent.tools.find(({ name }) => name === tool),
    read.args,
  );
  agent.emit({ type: "tool.started", callId, tool, args: read.args, display });
  return read;
}

/** A tool that exists but was not given to this run is refused. Any other name is a mistake. */
function noSuchTool({ config, isWithheld }: Agent, name: string): Admission {
  const instead = config.tools.length > 0 ? `Use one of: ${config.tools.join(", ")}.` : "You have no tools.";
  return isWithheld(name)
    ? { refusal: { code: "capability", reason: `This run does not have ${name}. ${instead}` } }
    : { error: `There is no tool named ${name}. ${instead}` };
}

/** A call that the run's end cuts off gets no result here. It gets one when the run is settled. */
async function execute(agent: Agent, tool: AgentTool, call: ValidCall, store: (output: ToolOutput) => void) {
  const live = liveOutput(agent, call);
  const run = async () => tool.run(call.input, { ...call, output: live.push });
  let output: ToolOutput;
  agent.runningCalls.add(call.callId);
  try {
    using _running = agent.clock.during("tool");
    output = await unlessAborted(agent.hooks.aroundCall(call, run), agent.signal, GRACE_MS);
  } catch (error) {
    if (agent.signal.aborted) return live.end();
    output = { text: messageOf(error), isError: true };
  }
  agent.workLog.noteCall(call, output);
  agent.log.transaction(() => {
    live.end();
    store(output);
  });
  if (!agent.signal.aborted) agent.runningCalls.delete(call.callId);
}

function liveOutput(agent: Agent, { callId, tool }: ValidCall) {
  const show = (text: string) => agent.emit({ type: "tool.output", callId, tool, text });
  let live: LiveText | undefined = new LiveText(agent.redactor, show);
  let chars = 0;
  return {
    push(text: string) {
      live?.push(text);
      chars += text.length;
      if (!live || chars <= MAX_LIVE_CHARS) return;
      live.abandon();
      live = undefined;
      show("\n[Further output is not shown live.]\n");
    },
    end() {
      live?.end();
      live = undefined;
    },
  };
}

function resultText({ redactor }: Agent, maxChars: number, output: ToolOutput): string {
  const masked = redactor.maskOwn(output.text);
  return /\S/.test(masked) ? cutMiddle(masked, maxChars + FOOTER_CHARS).toWellFormed() : "(no output)";
}

function storeOutput(agent: Agent, { callId, tool }: Call, maxChars: number, output: ToolOutput) {
  const { images = [], isError = false, details = {} } = output;
  const text = resultText(agent, maxChars, output);
  agent.log.transaction(() => {
    agent.transcript.append({ kind: "result", callId, tool, text, images, isError, details });
    agent.emit({ type: "tool.completed", callId, tool, isError, text, details });
    output.inSameTransaction?.();
  });
}

function storeRefusal(agent: Agent, { callId, tool }: Call, refusal: Refusal) {
  const { redactor, window } = agent;
  const text = refusalText({ ...refusal, reason: cutMiddle(redactor.maskOwn(refusal.reason), window.resultChars) });
  const reason = cutEnd(redactor.redact(refusal.reason), MAX_REASON_CHARS);
  agent.log.transaction(() => {
    const result = { callId, tool, text: text.toWellFormed(), images: [], isError: true };
    agent.transcript.append({ kind: "result", ...result, refusal: { ...refusal, reason } });
    agent.emit({ type: "tool.refused", callId, tool, ...refusal, reason });
  });
}

export function refuseCall(agent: Agent, call: Call, refusal: Refusal) {
  announce(agent, call);
  storeRefusal(agent, call, refusal);
}

/** A call that the person makes, as with `!`. The model is not asked: it sees the call as part of their next message. */
export interface DirectCall {
  tool: AgentTool;
  /** As clients are shown them. */
  args: object;
  input: unknown;
  toParts(result: string): Part[];
}

export async function runDirectCall(agent: Agent, { tool, args, input, toParts }: DirectCall) {
  const ids = { callId: newId("call"), tool: tool.name };
  const maxChars = agent.window.resultChars;
  announce(agent, { type: "call", ...ids, json: JSON.stringify(args) });
  const verdict = await agent.gate.check(tool, input, { callId: ids.callId, maxChars });
  if ("refusal" in verdict) return agent.emit({ type: "tool.refused", ...ids, ...verdict.refusal });
  await execute(agent, tool, verdict, (output) => {
    const { isError = false, details = {} } = output;
    const outcome = { text: resultText(agent, maxChars, output), isError, details };
    agent.transcript.append({ kind: "request", parts: toParts(outcome.text), outcome });
    agent.emit({ type: "tool.completed", ...ids, ...outcome });
  });
}
