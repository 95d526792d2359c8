/** A session with thousands of messages. Only its first run is played; the rest are written to the store directly. */
import { join } from "node:path";
import { newId } from "../lib/ids.ts";
import { type Entry, textPart } from "../protocol/conversation.ts";
import { openStore } from "../store/store.ts";
import type { App } from "./app.ts";

const answer = (turn: number) => `## Answer ${turn}.

The \`parse\` function **drops** the last field, because its loop stops one short. Two callers depend on that:

- the importer, which pads each row
- the exporter, which does not

\`\`\`ts
for (let at = 0; at < fields.length; at++) row.push(decode(fields[at], "utf-8"));
\`\`\``;

/** Each turn is four messages: `Question n.`, a call, its result `output-n.`, and `Answer n.` It uses one answer of the script. */
export async function seedLongSession(app: App, turns: number): Promise<string> {
  const { sessionId, runId: firstRunId } = (await app.run(["The very first request."])).result;
  const store = openStore(join(app.xagentHome, "state"), (text) => text);
  const { config } = store.runs.inputs(firstRunId);
  const ids = { sessionId, transcriptId: sessionId, parentRunId: null, resumedFromRunId: null };
  store.transaction(() => {
    for (let turn = 1; turn <= turns; turn++) {
      const [runId, callId, request] = [newId("run"), newId("call"), `Question ${turn}.`];
      const call = { type: "call", callId, tool: "read", json: '{"path":"src/parse.ts"}' } as const;
      const entries: Entry[] = [
        { kind: "request", parts: [textPart(request)] },
        { kind: "reply", blocks: [call], contextTokens: null },
        {
          kind: "result",
          callId,
          tool: "read",
          text: `${"a line\n".repeat(30)}output-${turn}.`,
          images: [],
          isError: false,
        },
        { kind: "reply", blocks: [{ type: "text", text: answer(turn) }], contextTokens: null },
      ];
      // No window holds such a session whole.
      if (turn % 200 === 0) entries.unshift({ kind: "compaction", summary: "A summary.", keptFrom: null });
      store.runs.create({ ...ids, runId, owner: "gone", config, checklist: [], goal: request, request });
      for (const entry of entries) store.entries.append(sessionId, runId, entry);
      store.runs.end(runId, { code: "finished", reason: null, text: answer(turn), output: null, plan: null });
    }
  });
  store.close();
  return sessionId;
}
