/** What describes a provider and its models. */
import type { Effort } from "../protocol/run-config.ts";
import type { Api, Endpoint } from "./model.ts";

/** A service that serves models. To build one in, add it to built-in.ts. */
export interface Provider {
  name: string;
  label: string;
  api: Api;
  baseUrl: string;
  /** The variable that moves it to another address, and how that is written if not as a base URL. */
  addressVariable?: { name: string; toBaseUrl?(value: string): string };
  /** Where its key is looked for, in order. With none, it is taken to need no key. */
  keyVariables: string[];
  /** Where a person gets a key. */
  keysPage?: string;
  /** The APIs that this provider is the maker of. */
  makes?: Api[];
  defaultModel?: string;
  models: Record<string, ModelInfo>;
  /** What to assume of a model that is not listed. Without it, the server is asked. */
  unlisted?: ModelInfo;
  /** The models that have fast mode, and the API over which they have it. List one when its maker documents it. */
  fastMode?: { api: Api; models: Record<string, FastMode> };
}

/** What is known of a model. Whatever is left out is unknown. */
export interface ModelInfo {
  /** The most tokens that a request may hold. */
  contextWindow?: number | undefined;
  maxOutput?: number | undefined;
  efforts?: readonly Effort[];
  thinking?: Endpoint["thinking"];
  takesImages?: boolean;
  price?: Price | undefined;
}

/** US dollars per million tokens. A model with any rate unconfirmed has no price at all: a partial sum would mislead. */
export interface Price {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** A request with a longer prompt than `above` is billed, whole, at these multiples. */
  longPrompt?: { above: number; input: number; output: number };
}

interface FastMode {
  /** What it multiplies the price by. Absent where that is not confirmed. */
  priceFactor?: number;
  /** Anthropic's beta flag, on a model that needs one. */
  beta?: string;
}
