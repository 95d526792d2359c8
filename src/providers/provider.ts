/** What describes a provider and its models. */
import type { Effort, JsonObject } from "../protocol/run-config.ts";
import type { Api, Endpoint, ExtraHeaders } from "./model.ts";

/** A service that serves models. To build one in, add it to built-in.ts. */
export interface Provider {
  name: string;
  label: string;
  /** What the manual says of it besides the facts below, in sentences. */
  details?: string;
  api: Api;
  /** Empty for a service that gives each customer an address of their own. */
  baseUrl: string;
  /** The variables that move it to another address, in order, and how each is written if not as a base URL. */
  addressVariables?: { name: string; toBaseUrl?(value: string): string }[];
  /** For a service with many addresses: their hosts, and one address to show as an example. */
  addresses?: { hosts: RegExp; example: string };
  /** The models that it serves over another API, at `path` in place of the base URL's `/v1`. */
  routes?: { models: RegExp; api: Api; path: string; headers?: ExtraHeaders }[];
  /** With a `baseUrl` in config.json at another host, it is still this provider. Any other becomes the user's own. */
  movable?: boolean;
  /** It runs on the user's machine, and needs a key only if it was started with one. */
  isLocal?: boolean;
  /** Where its key is looked for, in order. With none, it is taken to need no key. */
  keyVariables: string[];
  keyIsOptional?: boolean;
  /** A stored account comes before a key in the environment. */
  prefersStoredKey?: boolean;
  /** A shell command that prints the key. */
  keyCommand?: string | undefined;
  headers?: ExtraHeaders | undefined;
  /** Merged into every request. */
  body?: JsonObject | undefined;
  /** Where a person gets a key. */
  keysPage?: string;
  /** The service whose sign-in it offers. ChatGPT has no other way in, and OpenRouter also takes a key. */
  signIn?: "ChatGPT" | "OpenRouter" | undefined;
  /** The APIs that this provider is the maker of. */
  makes?: Api[];
  defaultModel?: string | undefined;
  /** The models to offer, newest first. What is said of one here corrects the price list. */
  models: Record<string, ModelInfo>;
  /** Its name in the price list. */
  priceList?: string;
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
