import type { Effort } from "../protocol/run-config.ts";
import type { Usage } from "../protocol/usage.ts";
import type { Model } from "./model.ts";

export type Api = "anthropic" | "responses" | "chat";

/** All that a wire adapter needs to know of where a request goes. It reads nothing from the environment itself. */
export interface Target {
  /** Its name in `provider/id`. */
  provider: string;
  id: string;
  api: Api;
  /** As that API's SDK takes it: without `/v1` for Anthropic, with it for OpenAI. */
  baseUrl: string;
  /** Null for a server that needs none. */
  apiKey: string | null;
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
  /** What a reply cost, at the speed that it was really served. */
  cost(tokens: Omit<Usage, "costUsd">, servedFast: boolean): number | null;
  /** The next step to name when the service refuses the key, or says that the request is too long. */
  advice: { auth: string; overflow: string };
}

/** One wire format. */
export type Adapter = (target: Target) => Model["stream"];
