import { compactAfterOverflow } from "../../agent/compaction/compact.ts";
import { type Block, textOf } from "../../protocol/conversation.ts";
import { promptTokens } from "../../protocol/usage.ts";
import { ProviderError, type Reply } from "../../providers/model.ts";
import { ReplyStream } from "./reply-stream.ts";
import { requestWithRetries } from "./retry.ts";
import type { Run } from "./run.ts";
import { deliverSteering } from "./steering.ts";
import { tellSections } from "./tell-sections.ts";

const MAX_MENDS = 3;

/** Gets the next reply and stores it. A request that is too long, or whose reasoning is refused, is mended and resent. */
export async function askModel(run: Run): Promise<Reply> {
  for (let mends = 0; ; mends++) {
    const shown = new ReplyStream(run);
    try {
      return storeReply(run, await requestWithRetries(run, () => nextRequest(run), shown), shown);
    } catch (error) {
      if (!(error instanceof ProviderError) || mends === MAX_MENDS) throw error;
      await mend(run, error);
    }
  }
}

function nextRequest(run: Run) {
  tellSections(run);
  // A handoff cannot act on a message, so one that comes now waits for the loop.
  if (!run.windDown) deliverSteering(run);
  const { prefix, messages } = run.transcript;
  return { prefix, messages, maxOutput: run.window.maxOutput, cacheKey: run.transcriptId };
}

async function mend(run: Run, error: ProviderError) {
  if (error.facts.staleReasoning && hasReasoning(run)) {
    run.record(() => run.transcript.dropReasoning());
    run.notice(
      "info",
      "reasoning_dropped",
      "The service refused the earlier reasoning, so the run goes on without it.",
    );
    return;
  }
  if (error.code !== "context_overflow") throw error;
  const spent = run.budget.noteCompactionNeeded();
  if (!spent) return compactAfterOverflow(run, error);
  // There is no room even to ask for a handoff. The next slice begins by compacting.
  run.stop(run.windDown ?? spent);
}

const hasReasoning = ({ transcript }: Run) =>
  transcript.messages.some((message) => message.role === "assistant" && message.blocks.some((block) => block.native));

function storeReply(run: Run, reply: Reply, shown: ReplyStream): Reply {
  const contextTokens = reply.usage && promptTokens(reply.usage) + reply.usage.outputTokens;
  let blocks = keptBlocks(reply);
  const tokensSent = run.transcript.tokens;
  run.record(() => {
    if (blocks.length > 0) blocks = run.transcript.appendReply(blocks, contextTokens);
    shown.complete();
    if (reply.usage) run.charge(reply.usage, contextTokens);
    else run.chargeByEstimate(tokensSent, run.transcript.tokens - tokensSent);
  });
  run.signal.throwIfAborted();

  // A reply that goes on from a cut one is the rest of the same text.
  run.text = (run.cutRepliesInARow > 0 ? run.text : "") + textOf(blocks);
  run.cutRepliesInARow = reply.stop === "end" ? 0 : run.cutRepliesInARow + 1;
  run.budget.steps++;
  return { ...reply, blocks };
}

/** Of an incomplete reply only the text is kept: its last call may look whole and lack a field. */
function keptBlocks({ blocks, stop }: Reply): Block[] {
  const said = blocks.filter((block) => block.type !== "text" || /\S/.test(block.text));
  if (stop !== "end")
    return said.flatMap((block) => (block.type === "text" ? [{ type: "text", text: block.text }] : []));
  return said.some((block) => block.type !== "reasoning") ? said : [];
}
