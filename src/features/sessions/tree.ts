/** A session's entries as a tree of messages, and the points in it from which a conversation can go on. */
import { callsOf, type Entry, type StoredEntry, textOf } from "../../protocol/conversation.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { EntryLink } from "../../store/entries.ts";
import type { Store } from "../../store/store.ts";

interface Message {
  kind: "request" | "steering" | "reply" | "compaction";
  text: string;
  attachments: number;
}

/** A reply that only makes calls is a step between two messages. */
export function messageIn(stored: StoredEntry): Message | undefined {
  const entry: Entry = stored.masked ?? stored;
  if (entry.kind === "request" || entry.kind === "steering") {
    const attachments = entry.outcome ? 0 : entry.parts.length - 1;
    return { kind: entry.kind, text: textOf(entry.parts.slice(0, 1)), attachments };
  }
  if (entry.kind !== "reply" && entry.kind !== "compaction") return undefined;
  const text = entry.kind === "reply" ? textOf(entry.blocks) : entry.summary;
  return text ? { kind: entry.kind, text, attachments: 0 } : undefined;
}

export class Tree {
  /** Parents come before their children. */
  readonly links: Map<number, EntryLink>;
  readonly #children: Map<number | null, EntryLink[]>;

  constructor(
    private readonly store: Store,
    private readonly sessionId: string,
  ) {
    const links = store.entries.links(sessionId);
    this.links = new Map(links.map((link) => [link.id, link]));
    this.#children = Map.groupBy(links, ({ parentId }) => parentId);
  }

  entry(id: number): StoredEntry {
    const [entry] = this.store.entries.walkBack(this.sessionId, id);
    if (entry) return entry;
    const advice = `\`xagent sessions tree ${this.sessionId}\` lists its messages.`;
    throw new XagentError("not_found", `Session ${this.sessionId} has no entry ${id}. ${advice}`);
  }

  /** Results are the bulk of a session, and are not read. */
  message = ({ id, kind }: EntryLink) => (kind === "result" ? undefined : messageIn(this.entry(id)));

  /** From that entry up to the root. */
  *branch(id: number | null): Generator<EntryLink> {
    for (let link = this.links.get(id ?? 0); link; link = this.links.get(link.parentId ?? 0)) yield link;
  }

  /** Where a message in place of this one would follow. What the model was told for this one is told afresh. */
  before(id: number): number | null {
    return this.branch(id).find((link) => link.id !== id && link.kind !== "sections")?.id ?? null;
  }

  /** Where a message after this one would follow: past the steps that it led to, so that no call lacks its result. */
  after(id: number): number | null {
    const { runId } = this.entry(id);
    const between = [id];
    let isLast = true;
    for (const at of between) {
      for (const child of this.#children.get(at) ?? []) {
        if (this.message(child)) isLast = false;
        else between.push(child.id);
      }
    }
    // The end of a branch is returned to as it was left, with any settings changed since its last message.
    const own = isLast ? between : between.filter((at) => this.links.get(at)?.runId === runId);
    return this.settled(own.reduce((latest, at) => Math.max(latest, at)));
  }

  /** That entry, unless a live run has yet to answer the calls before it: then the one before those calls. */
  settled(id: number | null): number | null {
    let results = 0;
    for (const link of this.branch(id)) {
      if (link.kind === "result") results++;
      if (link.kind !== "reply") continue;
      const reply = this.entry(link.id);
      return reply.kind === "reply" && callsOf(reply.blocks).length > results ? link.parentId : id;
    }
    return id;
  }
}
