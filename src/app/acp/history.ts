/** A stored conversation, told again. The branch says which runs belong to it; their events have the diffs. */
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { RunEvent } from "../../protocol/events.ts";
import type { SessionEntry } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import { textBlock } from "./content.ts";
import { chunkOf, type Updates } from "./updates.ts";

/** Pieces of what a later event gives whole. */
const ONLY_LIVE: RunEvent["type"][] = ["message.delta", "tool.output"];

export async function* history(
  client: Client,
  entries: SessionEntry[],
  updates: Updates,
): AsyncGenerator<SessionUpdate> {
  const told = new Set<string>();
  for (const { kind, entryId, runId, text } of entries) {
    if (kind === "request") {
      yield { sessionUpdate: "user_message_chunk", messageId: `request_${entryId}`, content: textBlock(text) };
    }
    if (runId === null || told.has(runId)) continue;
    told.add(runId);
    for await (const event of eventsOf(client, runId)) {
      if (ONLY_LIVE.includes(event.type)) continue;
      const update = event.type === "message.completed" ? chunkOf(event) : updates.of(event);
      if (update) yield update;
    }
  }
}

async function* eventsOf(client: Client, runId: string) {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const { events }: { events: RunEvent[] } = await client.call("runs.events", { runId, after });
    yield* events;
    after = events.at(-1)?.seq;
  }
}
