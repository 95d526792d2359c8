import * as z from "zod";
import { asRecord, fitTokens } from "../../agent/prompt/record.ts";
import { recordOf } from "../../agent/prompt/summary-request.ts";
import { tokensIn } from "../../agent/prompt/window.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { RunRecord, StartedRun } from "../../protocol/records.ts";
import { checkOnOwner, findRun, interruptRun } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import { settingsOf } from "../../runtime/session.ts";
import { startRun } from "../../runtime/start.ts";
import system from "./instructions.md" with { type: "text" };

const SideQuestion = z.object({
  ...RunRecord.pick({ runId: true, status: true, terminalCode: true, terminalReason: true, usage: true }).shape,
  question: z.string(),
  answer: z.string().describe("As far as it has come."),
  revision: z.int(),
});

export const methods = {
  "sideQuestions.start": defineMethod({
    description:
      "Asks about a session's conversation without entering it, also while a run is live there. The answer is a run with no tools, in a session of its own; its events follow.",
    params: z.strictObject({ sessionId: z.string(), question: z.string().trim().min(1, "is empty").max(8_000) }),
    result: StartedRun,
    async handle({ sessionId: about, question }, { services, connection }) {
      const { workingDirectory } = services.store.sessions.get(about);
      const { model, account, effort } = settingsOf(services.store, about);
      const briefing = { system, record: (maxTokens: number) => conversationExcerpt(services, about, maxTokens) };
      const { runId, sessionId } = await startRun(
        services,
        {
          special: { kind: "side_question", tools: [], features: [], about, briefing, isAwaited: true },
          prompt: question,
          cwd: workingDirectory,
          model,
          account,
          effort,
          variant: "none",
          // A model can still ask for a tool that it does not have, again and again.
          limits: { toolCalls: 2, slices: 1 },
        },
        connection.host,
      );
      connection.followRun({ runId, sessionId });
      return { runId, sessionId };
    },
  }),

  "sideQuestions.read": defineMethod({
    description:
      "Gives a side question's answer so far: at once if `revision` is absent or old or the run has settled, otherwise on the next change.",
    params: z.strictObject({ runId: z.string(), revision: z.int().optional() }),
    result: SideQuestion,
    async handle({ runId, revision }, { services, connection }) {
      const { store, notifiers } = services;
      using _checking = checkOnOwner(services, findRun(services, runId).sessionId);
      const hasNews = () => store.events.lastSeq(runId) !== revision || findRun(services, runId).endedAt !== null;
      return await notifiers.events.until(
        () => (hasNews() ? readSideQuestion(services, runId) : undefined),
        connection.signal,
      );
    },
  }),

  "sideQuestions.interrupt": defineMethod({
    description: "Stops a side question. The conversation's own run goes on.",
    params: z.strictObject({ runId: z.string() }),
    result: SideQuestion,
    async handle({ runId }, { services, connection }) {
      if (readSideQuestion(services, runId).status === "running") await interruptRun(services, runId, connection);
      return readSideQuestion(services, runId);
    },
  }),
};

function readSideQuestion(services: Services, runId: string): z.infer<typeof SideQuestion> {
  const { kind, goal, status, terminalCode, terminalReason, usage } = findRun(services, runId);
  if (kind !== "side_question") {
    throw invalidRequest(`${runId} is not a side question. Use the runs methods for it.`);
  }
  const events = services.store.events.ofRun(runId, 0, -1);
  const messages = new Map<string, string>();
  for (const event of events) {
    if (event.type === "notice") for (const id of event.discardedMessageIds ?? []) messages.delete(id);
    if (event.type !== "message.delta" && event.type !== "message.completed") continue;
    const before = event.type === "message.delta" ? (messages.get(event.messageId) ?? "") : "";
    if (event.kind === "text") messages.set(event.messageId, before + event.text);
  }
  const answer = [...messages.values()].join("\n\n");
  return { runId, status, terminalCode, terminalReason, usage, question: goal, answer, revision: events.length };
}

/** What a side question sees of a conversation: its end in full, and of the rest only the requests and summaries. */
function conversationExcerpt({ store, redactor }: Services, sessionId: string, maxTokens: number): string {
  const quarter = maxTokens >> 2;
  const newestFirst: string[] = [];
  let left = maxTokens;
  let isWhole = true;
  for (const stored of store.entries.walkBack(sessionId)) {
    if (!isWhole && !["request", "steering", "compaction"].includes(stored.kind)) continue;
    // Redacted before it is cut: half of a credential no longer looks like one.
    const entry = redactor.redactDeep(stored.masked ?? stored);
    const record = entry.kind === "compaction" ? [`[summary of all above]\n${entry.summary}`] : recordOf(entry);
    const text = fitTokens(record.join("\n\n"), isWhole ? quarter : quarter >> 1);
    if (!text) continue;
    left -= tokensIn(text) + 1;
    if (left < 0) break;
    newestFirst.push(text);
    if (isWhole && left < 2 * quarter) {
      isWhole = false;
      newestFirst.push("[Above this line, the agent's replies and calls are left out.]");
    }
  }
  return asRecord(newestFirst.reverse().join("\n\n") || "Nothing has been said yet.");
}
