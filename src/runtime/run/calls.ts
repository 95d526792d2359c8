/** Takes one reply's calls through the gate in order. Reads then run side by side, and changes one at a time. */

import type { Effect } from "../../agent/gate/effect.ts";
import { passGate } from "../../agent/gate/gate.ts";
import { messageOf } from "../../lib/errors.ts";
import type { Call } from "../../protocol/conversation.ts";
import type { Refusal } from "../../protocol/records.ts";
import { type CallContext, describeCall, type Tool } from "../tool.ts";
import { checkArguments, readArguments } from "./arguments.ts";
import { execute } from "./execute.ts";
import { featureTools } from "./offered-tools.ts";
import { recordOutput, recordRefusal } from "./results.ts";
import type { Run } from "./run.ts";

const MAX_SIDE_BY_SIDE = 16;
const MIN_RESULT_CHARS = 600;

/** Either a call may run, or this is its result. */
type Admission = { tool: Tool; input: unknown; effect: Effect } | { refusal: Refusal } | { error: string };

export async function runCalls(run: Run, calls: Call[]) {
  const { resultChars, replyResultChars } = run.window;
  const maxChars = Math.max(MIN_RESULT_CHARS, Math.min(resultChars, Math.floor(replyResultChars / calls.length)));
  const reads: Promise<void>[] = [];
  try {
    for (const call of calls) {
      const context = { run, callId: call.callId, maxChars };
      const admission = await admit(call, context);
      if ("refusal" in admission) recordRefusal(run, call, admission.refusal);
      if ("error" in admission) recordOutput(context, call.tool, { text: admission.error, isError: true });
      if (!("tool" in admission)) continue;

      const { tool, input, effect } = admission;
      const isChange = changesThings(effect);
      if (isChange || reads.length === MAX_SIDE_BY_SIDE) await Promise.all(reads.splice(0));
      run.signal.throwIfAborted();
      const running = execute(tool, input, { ...context, effect }, isChange);
      if (isChange || effect.kind === "own") await running;
      else reads.push(running);
    }
  } finally {
    await Promise.all(reads);
  }
  run.signal.throwIfAborted();
}

const changesThings = ({ kind, grants }: Effect) => !!grants?.length || !["own", "read", "network"].includes(kind);

export function announce(run: Run, call: Call) {
  const read = readArguments(call.json);
  run.signal.throwIfAborted();
  const display = describeCall(run.services.features, call.tool, read.args);
  run.emit({ type: "tool.started", callId: call.callId, tool: call.tool, args: read.args, display });
  return read;
}

async function admit(call: Call, context: CallContext): Promise<Admission> {
  const { run } = context;
  const { args, problem } = announce(run, call);

  const spent = run.budget.spent(run.clock.workedMs);
  if (spent) {
    run.windDown ??= spent;
    return { refusal: { code: "budget", reason: spent.reason ?? "" } };
  }
  run.budget.toolCalls++;
  run.evidence.lastTool = call.tool;

  const tool = run.terms.tools.find(({ name }) => name === call.tool);
  if (!tool) return noSuchTool(run, call.tool);
  if (problem) return { error: problem };
  try {
    const input = checkArguments(tool, args);
    const verdict = await passGate(tool, input, context);
    return "refusal" in verdict ? verdict : { tool, input, effect: verdict.effect };
  } catch (error) {
    run.signal.throwIfAborted();
    return { error: messageOf(error) };
  }
}

/** A tool that exists but was not given to this run is refused. Any other name is a mistake. */
function noSuchTool(run: Run, name: string): Admission {
  const instead = run.config.tools.length > 0 ? `Use one of: ${run.config.tools.join(", ")}.` : "You have no tools.";
  const known = [...featureTools(run.services), ...(run.terms.child?.parent.terms.tools ?? [])];
  return known.some((tool) => tool.name === name)
    ? { refusal: { code: "capability", reason: `This run does not have ${name}. ${instead}` } }
    : { error: `There is no tool named ${name}. ${instead}` };
}
