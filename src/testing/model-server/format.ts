/** What the server needs of a wire format, and the helpers that all three share. */
import type { Api } from "../../providers/model.ts";
import type { SeenMessage, SeenRequest, Turn } from "./script.ts";

export type StreamEvent = Record<string, unknown>;

/** A scripted turn with every default filled in. */
export interface Reply {
  text: string;
  reasoning: string;
  calls: { id: string; name: string; json: string }[];
  usage: { input: number; cacheRead: number; cacheWrite: number; output: number } | null;
  stop: Turn["stop"];
  reason: Turn["reason"];
  servedFast: boolean;
  /** Cuts a block's text into its deltas. */
  chunks(text: string): string[];
}

export interface Reading extends Pick<SeenRequest, "model" | "fastMode" | "system" | "tools" | "messages"> {
  /** Throws a Rejection for what this service alone refuses. */
  check(): void;
  events(reply: Reply): Iterable<StreamEvent>;
}

export interface WireFormat {
  api: Api;
  path: string;
  /** Throws a ZodError if the body has the wrong shape. */
  read(body: unknown): Reading;
  errorBody(status: number, message: string, code?: string): unknown;
  overflowBody(tokens: number, window: number): unknown;
  /** The service's failure in the middle of a stream. */
  errorEvent: StreamEvent;
  frame(event: StreamEvent): string;
  keepAlive: string;
  /** What follows the last event of a whole stream. */
  trailer: string;
}

/** A request that the real service would answer with a 400. */
export class Rejection extends Error {
  constructor(
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

export const seenMessage = (role: SeenMessage["role"], fields: Partial<SeenMessage> = {}): SeenMessage => ({
  role,
  text: "",
  reasoning: "",
  images: [],
  calls: [],
  results: [],
  ...fields,
});

export const joinTexts = (texts: string[]) => texts.filter(Boolean).join("\n\n");

export const namedFrame = (event: StreamEvent) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

export const randomId = (prefix: string) => `${prefix}_${crypto.randomUUID().slice(-12)}`;

export const digest = (...values: unknown[]) => Bun.hash(JSON.stringify(values)).toString(36);
