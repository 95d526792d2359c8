/** The agent's loop. Read this first. */

import { callsOf } from "../protocol/conversation.ts";
import type { Refusal } from "../protocol/records.ts";
import { ProviderError, type Reply } from "../providers/model.ts";
import type { Agent, StopVerdict } from "./agent.ts";
import { type Ending, FINISHED } from "./budget.ts";
import { refuseCall, runCalls } from "./calls.ts";
import { compactIfNearlyFull, dropOldImages } from "./compaction.ts";
import { REPLY_CUT, REPLY_PAUSED } from "./prompt/notes.ts";
import { askModel } from "./request.ts";
import { faultOfReply } from "./unusable-reply.ts";

const MAX_CUT_REPLIES = 3;
const MAX_REMINDERS = 2;

/** Returns when the run has ended. If it throws, or `agent.signal` aborts, the caller ends the run with that cause. */
export async function loop(agent: Agent) {
  for (;;) {
    await agent.inbox.screen();
    agent.deliverMessages();
    const ending = agent.endAfterHandoff ? await askForHandoff(agent, agent.endAfterHandoff) : await step(agent);
    if (ending && (await agent.end(ending))) return;
  }
}

/** One request, and whatever its reply calls for. Returns an ending if the model is done. */
async function step(agent: Agent): Promise<Ending | undefined> {
  dropOldImages(agent);
  await compactIfNearlyFull(agent);
  agent.hooks.beforeRequest();
  const reply = await askModel(agent);
  const calls = callsOf(reply.blocks);
  if (calls.length === 0) return checkStop(agent, reply);
  agent.unusableRepliesInARow = 0;
  await runCalls(agent, calls);
  return undefined;
}

/** The model has stopped calling tools. A waiting message, a faulty reply or a hook may send it back to work. */
async function checkStop(agent: Agent, reply: Reply): Promise<Ending | undefined> {
  if (!agent.inbox.isEmpty()) return undefined;
  const verdict = reply.stop === "end" ? await judgeAnswer(agent, reply) : afterCut(agent, reply);
  if (!verdict) return FINISHED;
  if ("end" in verdict) return verdict.end;
  agent.log.transaction(() => {
    agent.addNote(verdict.remind);
    verdict.inSameTransaction?.();
  });
  return undefined;
}

async function judgeAnswer(agent: Agent, { blocks }: Reply): Promise<StopVerdict | undefined> {
  const { text, config } = agent;
  // `text` begins with any replies that were cut short, and those alone are no answer.
  const fault = faultOfReply(blocks.length > 0 ? text : "", config.tools, !!config.outputSchema);
  agent.unusableRepliesInARow = fault ? agent.unusableRepliesInARow + 1 : 0;
  if (!fault) return agent.hooks.beforeStop({ text, outOfBudget: agent.budget.spent(agent.clock.workedMs) });
  if (agent.unusableRepliesInARow > MAX_REMINDERS) return { end: { code: "invalid_output", reason: fault.reason } };
  agent.notice("warning", "reply_unusable", fault.notice);
  return { remind: fault.reminder };
}

function afterCut(agent: Agent, { stop }: Reply): StopVerdict {
  if (agent.cutRepliesInARow <= MAX_CUT_REPLIES) return { remind: stop === "cut" ? REPLY_CUT : REPLY_PAUSED };
  const setting = `models["${agent.model.ref}"].maxOutput`;
  const reason = `The model's replies keep being cut short. Lower the effort, or raise ${setting}.`;
  return { end: { code: "unfinished", reason } };
}

/** The last request of a run that is already ending. Whatever the model replies, the run ends for the same cause. */
async function askForHandoff(agent: Agent, ending: Ending): Promise<Ending> {
  const refusal: Refusal =
    ending.code === "needs_person"
      ? { code: "capability", reason: "You have already finished this run." }
      : { code: "budget", reason: ending.reason ?? "" };
  try {
    for (const call of callsOf((await askModel(agent)).blocks)) refuseCall(agent, call, refusal);
  } catch (error) {
    if (!(error instanceof ProviderError) || error.code === "fast_mode_rejected") throw error;
    agent.text = "";
    agent.notice("warning", "handoff_failed", `The model wrote no handoff. ${error.message}`);
  }
  return ending;
}
