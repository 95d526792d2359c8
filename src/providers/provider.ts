import type { Effort } from "../protocol/run-config.ts";
import type { Price } from "./price.ts";
import type { Api, Target } from "./target.ts";

/** What is known of a model. Whatever is left out is unknown. */
export interface Facts {
  /** The most tokens that a request may hold. */
  contextWindow?: number | undefined;
  maxOutput?: number | undefined;
  efforts?: readonly Effort[];
  thinking?: Target["thinking"];
  takesImages?: boolean;
  price?: Price | undefined;
}

/** A service that serves models. A built-in one is a file in built-in/ and a line in providers.ts. */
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
  models: Record<string, Facts>;
  /** What to assume of a model that is not listed. Without it, the server is asked. */
  unlisted?: Facts;
}

export const LOW_TO_MAX: readonly Effort[] = ["low", "medium", "high", "xhigh", "max"];
