import type { Block, Message, Prefix } from "../protocol/conversation.ts";
import type { TerminalCode } from "../protocol/records.ts";
import type { Effort } from "../protocol/run-config.ts";
import type { Usage } from "../protocol/usage.ts";

export interface ModelRequest {
  prefix: Prefix;
  messages: readonly Message[];
  effort: Effort | null;
  fastMode: boolean;
  maxOutput: number;
  /** The same for every request that should share a prompt cache. Null for a request that nothing will extend. */
  cacheKey: string | null;
  signal: AbortSignal;
  /** Called for everything that the model produces, and never for a keep-alive. `progress` has nothing to show. */
  onDelta(kind: "text" | "reasoning" | "progress", text: string): void;
  /** The service refused an image, so the request is sent again with a note in place of each. */
  onImagesRefused(reason: string): void;
}

export interface Reply {
  blocks: Block[];
  /** `cut`: it ran out of output tokens or time. `paused`: the service asks to be called again to go on. */
  stop: "end" | "cut" | "paused";
  /** Null when the service reported none. */
  usage: Usage | null;
}

/** One model on one account, ready to be asked. */
export interface Model {
  /** `provider/id`. */
  ref: string;
  account: string | null;
  /** The most tokens that a request may hold. */
  contextWindow: number;
  maxOutput: number;
  priced: boolean;
  costOf?(tokens: Omit<Usage, "costUsd">, servedFast: boolean): number | null;
  /** Its price is known only at standard speed. */
  unpricedWhenFast?: boolean;
  /** The edit format that the model was trained on. */
  editTool: "edit" | "apply_patch";
  /** Why fast mode cannot be used, or null if it can. */
  whyNoFastMode: string | null;
  /** One attempt. It resolves only when the stream reached its proper end, and otherwise throws a ProviderError. */
  stream(request: ModelRequest): Promise<Reply>;
}

interface FailureFacts {
  /** The same request may succeed later. */
  retryable?: boolean;
  retryAfterMs?: number | undefined;
  /** The service would not take the replayed reasoning, and may take the request without it. */
  staleReasoning?: boolean;
  /** The service's words, if they speak of an image: it may take the request without any. */
  aboutImage?: string | undefined;
  /** The window that an overflow error named. */
  contextWindow?: number | undefined;
  /** What the failed attempt was billed, if that is known. */
  usage?: Usage | null;
}

/** Its message has the service's own words, and what to do next. */
export class ProviderError extends Error {
  constructor(
    readonly code: TerminalCode,
    message: string,
    readonly facts: FailureFacts = {},
  ) {
    super(message);
  }
}
