/** The keys of config.json that describe providers and models, and what else this folder needs of the process. */

import * as z from "zod";
import type { Env, Home } from "../lib/home.ts";
import { section } from "../lib/json.ts";
import type { Redactor } from "../lib/redaction/redactor.ts";
import { JsonObject } from "../protocol/run-config.ts";
import { builtIn, REPLAY, splitRef } from "./built-in.ts";

export const ModelRef = z
  .string()
  .trim()
  .regex(/^[^/]+(\/.+)?$/, "must be provider/id, such as anthropic/claude-opus-5-6, or a name such as sonnet");

const perMillion = z.number().min(0);

/** The conversation itself, and the form of the reply that xagent reads. */
const OWN_FIELDS = ["messages", "input", "system", "instructions", "tools", "stream"];

export const providerEntry = () =>
  section({
    api: z.enum(["anthropic", "responses", "chat"]).optional(),
    baseUrl: z
      .url({ protocol: /^https?$/, error: "must be a URL such as http://127.0.0.1:8080/v1" })
      .refine((url) => !/\/(chat\/completions|responses|messages)\/?$/.test(url), "must stop before the method, at /v1")
      .optional(),
    headers: z
      .record(
        z.string(),
        z
          .string()
          .trim()
          .regex(/^[ -~]*$/, "must be one line of ASCII text")
          .nullable(),
      )
      .refine(
        (headers) => Object.keys(headers).every((name) => /^[\w.-]+$/.test(name)),
        "names must be of letters, digits and dashes",
      )
      .optional(),
    body: JsonObject.refine(
      (body) => !OWN_FIELDS.some((name) => name in body),
      `must not set ${OWN_FIELDS.join(", ")}, which xagent writes`,
    ).optional(),
    apiKeyCommand: z.string().trim().min(1).optional(),
    apiKeyEnv: z
      .string()
      .trim()
      .regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, not the key")
      .optional(),
  });

const modelConfig = () =>
  section({
    contextWindow: z.int().positive().optional(),
    maxOutput: z.int().positive().optional(),
    price: section({
      input: perMillion,
      output: perMillion,
      cacheRead: perMillion.optional(),
      cacheWrite: perMillion.optional(),
    }).optional(),
  });

export const ProviderSettings = z.record(z.string(), z.lazy(providerEntry)).default({});
export const ModelSettings = z.record(z.string(), z.lazy(modelConfig)).default({});

/** This folder's part of config.json. */
export interface ProviderConfig {
  model?: string | undefined;
  providers: z.infer<typeof ProviderSettings>;
  models: z.infer<typeof ModelSettings>;
}

export interface ProviderContext {
  env: Env;
  home: Home;
  /** It is told of each key that is read, so that the key is never shown. */
  redactor: Redactor;
  /** The user's PATH, without the folders that a command could write to. */
  trustedPath(): string;
  /** Holds the default model that a login chose. */
  store: { settings: { get(key: string): string | undefined; set(key: string, value: string): void } };
}

export const isProviderName = (name: string) => name !== REPLAY && /^\w[\w.-]*$/.test(name);

/** Without this check, an override under a misspelt name would never apply, and nobody would be told. */
export function checkProviderNames(
  { providers, models }: ProviderConfig,
  complain: (message: string, ...path: string[]) => void,
) {
  for (const [name, { baseUrl }] of Object.entries(providers)) {
    if (!isProviderName(name)) {
      complain(`the name must be of letters, digits, dots and dashes, and not "${REPLAY}"`, "providers", name);
    } else if (!baseUrl && !builtIn(name)) {
      complain("is needed, such as http://127.0.0.1:8080/v1", "providers", name, "baseUrl");
    }
  }
  for (const ref of Object.keys(models)) {
    const { provider, id } = splitRef(ref);
    if (id && (builtIn(provider) || Object.hasOwn(providers, provider))) continue;
    complain('must be provider/id, of a provider that is built in or under "providers"', "models", ref);
  }
}
