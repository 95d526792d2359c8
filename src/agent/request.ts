/** One request of the conversation: send it, repair it if it is refused, and store the reply. */

import { type Block, textOf } from "../protocol/conversation.ts";
import { promptTokens } from "../protocol/usage.ts";
import { ProviderError, type Reply } from "../providers/model.ts";
import type { Agent } from "./agent.ts";
import { compactAfterOverflow } from "./compaction.ts";
import { requestWithRetries } from "./retry.ts";
import { ReplyStream } from "./stream.ts";

const MAX_REPAIRS = 3;

/** Gets the next reply and stores it. A request that is too long, or whose reasoning is refused, is repaired and resent. */
export async function askModel(agent: Agent): Promise<Reply> {
  for (let repairs = 0; ; repairs++) {
    const shown = new ReplyStream(agent);
    try {
      return storeReply(agent, await requestWithRetries(agent, () => nextRequest(agent), shown), shown);
    } catch (error) {
      if (!(error instanceof ProviderError) || repairs === MAX_REPAIRS) throw error;
      await repair(agent, error);
    }
  }
}

function nextRequest(agent: Agent) {
  agent.sendSections();
  // A handoff cannot act on a message, so one that comes now waits for the loop.
  if (!agent.endAfterHandoff) agent.deliverMessages();
  const { prefix, messages } = agent.transcript;
  return { prefix, messages, maxOutput: agent.window.maxOutput, cacheKey: agent.log.transcriptId };
}

async function repair(agent: Agent, error: ProviderError) {
  if (error.details.staleReasoning && hasReasoning(agent)) {
    agent.log.transaction(() => agent.transcript.restatePrefix());
    agent.notice(
      "info",
      "reasoning_dropped",
      "The service refused the earlier reasoning, so the run goes on without it.",
    );
    return;
  }
  if (error.code !== "context_overflow") throw error;
  const spent = agent.budget.noteCompactionNeeded();
  if (!spent) return compactAfterOverflow(agent, error);
  // There is no room even to ask for a handoff. The next slice begins by compacting.
  agent.stop(agent.endAfterHandoff ?? spent);
}

const hasReasoning = ({ transcript }: Agent) =>
  transcript.messages.some((message) => message.role === "assistant" && message.blocks.some((block) => block.native));

function storeReply(agent: Agent, reply: Reply, shown: ReplyStream): Reply {
  const contextTokens = reply.usage && promptTokens(reply.usage) + reply.usage.outputTokens;
  let blocks = keptBlocks(reply);
  const tokensSent = agent.transcript.tokens;
  agent.log.transaction(() => {
    if (blocks.length > 0) blocks = agent.transcript.appendReply(blocks, contextTokens);
    shown.complete();
    if (reply.usage) agent.charge(reply.usage, contextTokens);
    else chargeByEstimate(agent, tokensSent, agent.transcript.tokens - tokensSent);
  });
  agent.signal.throwIfAborted();

  // A reply that goes on from a cut one is the rest of the same text.
  agent.text = (agent.cutRepliesInARow > 0 ? agent.text : "") + textOf(blocks);
  agent.cutRepliesInARow = reply.stop === "end" ? 0 : agent.cutRepliesInARow + 1;
  agent.budget.steps++;
  return { ...reply, blocks };
}

/** Of an incomplete reply only the text is kept: its last call may look whole and lack a field. */
function keptBlocks({ blocks, stop }: Reply): Block[] {
  const said = blocks.filter((block) => block.type !== "text" || /\S/.test(block.text));
  if (stop !== "end")
    return said.flatMap((block) => (block.type === "text" ? [{ type: "text", text: block.text }] : []));
  return said.some((block) => block.type !== "reasoning") ? said : [];
}

/** A limit must hold also on a server that reports no usage. Clients are never shown these guesses as usage. */
function chargeByEstimate(agent: Agent, inputTokens: number, outputTokens: number) {
  const { limits, fastMode } = agent.config;
  if (limits.costUsd === 0 && limits.newTokens === 0) return;
  if (agent.budget.estimatedTokens === 0) {
    const text = "The service reports no usage, so the limits go by estimates, with nothing cached.";
    agent.notice("warning", "usage_estimated", text);
  }
  const tokens = { inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0 };
  agent.budget.estimatedTokens += inputTokens + outputTokens;
  agent.sharedCost.spentUsd += agent.model.costOf?.(tokens, fastMode) ?? 0;
}
