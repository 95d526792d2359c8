/** What a transcript is made of. Text here is as it came, and is cleaned when it is drawn. */

import type { Refusal, Stop } from "../../../protocol/records.ts";
import type { JsonObject } from "../../../protocol/run-config.ts";
import type { NoteLevel } from "../../../ui/terminal/context.ts";

export interface Request {
  kind: "request";
  text: string;
  /** Said of the message, under it. */
  remark: string;
}

export interface Message {
  kind: "reply" | "reasoning";
  text: string;
  /** Set while it streams. */
  since?: number | undefined;
  tookMs?: number;
}

export interface Call {
  kind: "call";
  tool: string;
  args: unknown;
  /** The person typed it, after a `!`. */
  isOwn?: boolean;
  state: "running" | "waiting" | "done" | "failed";
  /** The output so far, then the result. */
  text: string;
  details?: JsonObject | undefined;
  refusal?: Refusal | undefined;
}

export interface Note {
  kind: "note";
  text: string;
  tone: NoteLevel;
}

export interface Compaction {
  kind: "compaction";
  /** The summary, where it is known. */
  text: string;
  tokens?: [before: number, after: number] | undefined;
}

export interface Ending extends Omit<Stop, "runId"> {
  kind: "ending";
  tookMs?: number;
}

export type Item = (Request | Message | Call | Note | Compaction | Ending) & {
  /** Raised by each change, so that what has not changed is not drawn again. */
  revision?: number;
};

export const note = (text: string, tone: NoteLevel = "info"): Note => ({ kind: "note", text, tone });

export function change<Changed extends Item>(item: Changed | undefined, fields: Partial<Changed>) {
  if (item) Object.assign(item, fields, { revision: (item.revision ?? 0) + 1 });
}

export const argumentOf = ({ args }: Call, name: string): unknown =>
  typeof args === "object" && args !== null ? Reflect.get(args, name) : undefined;

export function textArgumentOf(call: Call, name: string): string {
  const value = argumentOf(call, name);
  return typeof value === "string" ? value : "";
}
