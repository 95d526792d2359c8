/** A model as the agent sees it, and the endpoint that an API adapter turns into one. */

import type { Block, Message, Prefix } from "../protocol/conversation.ts";
import type { TerminalCode } from "../protocol/records.ts";
import type { Effort, JsonObject } from "../protocol/run-config.ts";
import type { Usage } from "../protocol/usage.ts";
import type { KnownWindow, ModelMemory, OnNotice } from "./memory.ts";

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
  onNotice: OnNotice;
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
  /** Why a run that nobody attends may not use it. */
  whyNotUnattended?: string | undefined;
  /** One attempt. It resolves only when the stream reached its proper end, and otherwise throws a ProviderError. */
  stream(request: ModelRequest): Promise<Reply>;
}

/** An error that a changed request might not get. */
export interface RequestRejection {
  /** The whole of it, as JSON if it came as that. */
  body: string;
  /** A sentence with the service's words. */
  said: string;
  /** The most tokens that it allows in a request. */
  contextWindow?: number | undefined;
  /** That figure is the account's limit of tokens a minute, not the model's window. */
  isPerMinute?: boolean;
  /** The service may take the request without its images. */
  isAboutImage?: boolean;
}

interface ErrorDetails {
  /** The same request may succeed later. */
  retryable?: boolean;
  retryAfterMs?: number | undefined;
  /** The service answered, but cannot serve this model now. */
  isOverloaded?: boolean;
  /** No connection could be made. */
  isUnreachable?: boolean;
  /** The service would not take the replayed reasoning, and may take the request without it. */
  staleReasoning?: boolean;
  rejection?: RequestRejection;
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
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }
}

export type Api = "anthropic" | "responses" | "chat";

/**
 * Gives the key for one request, or null for a server that needs none. `refused` is a key that the service has just
 * refused: a source that can get another does so.
 */
export type ApiKey = (refused?: string) => Promise<string | null>;

/** By lower-case name. Null removes a header that would be sent. */
export type ExtraHeaders = Record<string, string | null>;

/** Where a request goes, and all that an adapter needs to know of it. An adapter reads nothing from the environment itself. */
export interface Endpoint {
  /** Its name in `provider/id`. */
  provider: string;
  id: string;
  api: Api;
  /** As that API's SDK takes it: without `/v1` for Anthropic, with it for OpenAI. */
  baseUrl: string;
  apiKey: ApiKey;
  /** From config.json. They go over what the adapter would send. */
  headers?: ExtraHeaders | undefined;
  body?: JsonObject | undefined;
  /** A ChatGPT plan pays for it: see chatgpt-api.ts. */
  isPlan?: boolean;
  /** The API maker's own provider, the only one that may be sent the SDK's custom headers and organisation. */
  isMaker: boolean;
  /** The efforts that the model takes, lowest first; another is moved to the nearest. Null if unknown: it is sent as asked. */
  efforts: readonly Effort[] | null;
  /** How the model is asked to reason. Anthropic tells `adaptive` from `budget`; elsewhere only `none` matters. */
  thinking: "adaptive" | "budget" | "none" | "unknown";
  /** Null if unknown. */
  takesImages: boolean | null;
  /** Anthropic's beta flag for fast mode, on a model that needs one. */
  fastModeBeta: string | null;
  /** The model's own settings, for a server that would replace them when a request has none. */
  sampling?: { temperature: number; top_p: number } | undefined;
  memory: ModelMemory;
  window: KnownWindow;
  /** What a reply cost, at the speed that it was really served. */
  cost(tokens: Omit<Usage, "costUsd">, servedFast: boolean): number | null;
  /** The next step to name when the service refuses the key, or says that the request is too long. */
  advice: { auth: string; overflow: string };
}

/** Speaks one API. */
export type Adapter = (endpoint: Endpoint) => Model["stream"];
