/** What a test says to the scripted model, and what it learns of each request. The same for all three wire formats. */
import type { Api } from "../../providers/model.ts";

interface ScriptedCall {
  name: string;
  args?: unknown;
  /** Sent as it is, in place of `args`. */
  rawArgs?: string;
  id?: string;
}

export interface Turn {
  text?: string;
  reasoning?: string;
  calls?: ScriptedCall[];
  /** By default, a token for every four bytes. `input` leaves out what was cached. Null reports no usage. */
  usage?: { input?: number; cacheRead?: number; cacheWrite?: number; output?: number } | null;
  stop?: "max_tokens" | "refusal";
  /** The reason for stopping, in the API's own words. On Responses it makes the reply incomplete. */
  reason?: string;
  /** By default, a request for fast mode is served at that speed. */
  servedFast?: boolean;
  /** Characters in each delta. By default a block is one delta. */
  chunkChars?: number;
  /** The pause before the response, and between its events. */
  delayMs?: number;
  chunkDelayMs?: number;
  /** What happens instead of the rest of the stream. `silence` sends nothing more; `pings` sends only keep-alives. */
  fault?: { afterEvents: number; kind: "reset" | "end" | "error" | "garbage" | "silence" | "pings" };
}

export interface HttpFault {
  status: number;
  message?: string;
  headers?: Record<string, string>;
  /** In place of the API's usual envelope around `message`. */
  body?: unknown;
}

/** A stream given event by event, in the API's own terms, for what only some servers send. */
interface RawStream {
  events: Record<string, unknown>[];
}

export type Answer = Turn | HttpFault | RawStream | { hang: true };

interface SeenResult {
  callId: string;
  text: string;
  /** Only Anthropic's format carries this; elsewhere it is false. */
  isError: boolean;
}

export interface SeenMessage {
  role: "user" | "assistant" | "tool";
  text: string;
  reasoning: string;
  images: { mediaType: string; data: string }[];
  calls: { callId: string; name: string; args: unknown }[];
  results: SeenResult[];
}

export interface SeenRequest {
  api: Api;
  /** Its place among all requests, rejected ones too. */
  index: number;
  headers: Record<string, string>;
  raw: string;
  body: Record<string, unknown>;
  model: string;
  fastMode: boolean;
  system: string;
  tools: { name: string; description: string; schema: unknown }[];
  messages: SeenMessage[];
  /** The results that answer the last assistant turn. */
  results: SeenResult[];
  /** The text of every user message after the last assistant turn. */
  newText: string;
}

/** A list is played in order, one answer for each request that is not rejected. */
export type Script = Answer[] | ((request: SeenRequest) => Answer | Promise<Answer>);

export const say = (text: string): Turn => ({ text });

export const call = (name: string, args: unknown = {}): Turn => ({ calls: [{ name, args }] });

export const calls = (...pairs: [name: string, args: unknown][]): Turn => ({
  calls: pairs.map(([name, args]) => ({ name, args })),
});
