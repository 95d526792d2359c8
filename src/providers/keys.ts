/** API keys: cleaning and checking one, and listing all that this process holds so that they can be hidden. */

import type { Env } from "../lib/home.ts";
import { isPlainWord } from "../lib/redaction/patterns.ts";
import { XagentError } from "../protocol/errors.ts";
import { readSecrets, readSignIns, signInTokens } from "./account-files.ts";
import { BUILT_IN } from "./built-in.ts";
import type { ProviderConfig, ProviderContext } from "./config.ts";

/** Long tokens run to a few thousand characters, and servers refuse a header much over this. */
const MAX_KEY_CHARS = 8_000;

/** Without what pasting or a careless .env file leaves around a key: whitespace, a BOM, a pair of quotes. */
export const bareKey = (text: string) =>
  text
    .trim()
    .replace(/^(["'`])(.*)\1$|^[“‘](.*)[”’]$/s, "$2$3")
    .trim();

function whyNotAKey(key: string): string | undefined {
  if (key === "") return "is empty";
  if (key.length > MAX_KEY_CHARS) return `is longer than ${MAX_KEY_CHARS} characters`;
  if (/[\r\n]/.test(key)) return "has more than one line";
  if (key.includes("\0")) return "is not UTF-8 text";
  if (/^[A-Z][A-Z_]*(KEY|TOKEN)=/.test(key)) return "begins with the name of a variable";
  const at = key.search(/[^!-~]/);
  if (at === -1) return undefined;
  const code = key.codePointAt(at)?.toString(16).toUpperCase().padStart(4, "0");
  return `has ${key[at] === " " ? "a space" : `U+${code}, which a header cannot carry,`} at character ${at + 1}`;
}

/** The key as it goes into a header. The error names where it came from, and never repeats it. */
export function usableKey(text: string, source: string): string {
  const key = bareKey(text);
  const problem = whyNotAKey(key);
  if (problem) throw new XagentError("invalid_config", `${source} ${problem}. Copy the key again, and only the key.`);
  return key;
}

/** The SDKs' other secrets. xagent makes no use of them, but they open the same accounts. */
const SDK_SECRETS = [
  "ANTHROPIC_ADMIN_KEY",
  "ANTHROPIC_ENVIRONMENT_KEY",
  "ANTHROPIC_IDENTITY_TOKEN",
  "ANTHROPIC_WEBHOOK_SIGNING_KEY",
  "ANTHROPIC_WORK_SECRET",
  "OLLAMA_API_KEY",
  "OPENAI_ADMIN_KEY",
  "OPENAI_WEBHOOK_SECRET",
];

/** Where the search services' keys are read from. */
export const SEARCH_KEYS = { brave: ["BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"], tavily: ["TAVILY_API_KEY"] };

/** Each holds `Name: value` lines, often with a gateway's key among them. */
const HEADER_VARIABLES = ["ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"];
const SECRET_HEADER =
  /^[^:\n]*(?:auth|key|token|secret|cookie|pass|credential)[^:\n]*:\s*(?:(?:bearer|basic) )?(.+)/gim;

/** A value that is a key by its form, whatever the header's name. */
const KEY_VALUE = /^(?:bearer|basic) (.+)|^(\S*(?=[a-z]*\d)[a-z\d]{20}\S*)$/i;

function headerSecrets(config: ProviderConfig, env: Env): string[] {
  const configured = Object.values(config.providers).flatMap(({ headers = {} }) => Object.entries(headers));
  const lines = [...HEADER_VARIABLES.map((name) => env[name]), ...configured.map((header) => header.join(": "))];
  return [
    ...lines.flatMap((text = "") => [...text.matchAll(SECRET_HEADER)].flatMap(([, value]) => value ?? [])),
    ...configured.flatMap(
      ([, value]) =>
        KEY_VALUE.exec(value ?? "")
          ?.slice(1)
          .find(Boolean) ?? [],
    ),
  ];
}

function secretVariables(config: ProviderConfig): string[] {
  const configured = Object.values(config.providers).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
  return [
    ...BUILT_IN.flatMap((provider) => provider.keyVariables),
    ...SDK_SECRETS,
    ...Object.values(SEARCH_KEYS).flat(),
    ...configured,
  ];
}

/** The environment variables that hold a provider's key. */
export const keyVariables = (config: ProviderConfig) => [
  ...new Set([...secretVariables(config), ...HEADER_VARIABLES, "ANTHROPIC_IDENTITY_TOKEN_FILE"]),
];

/** Every credential that xagent holds, whether or not this run uses it. */
export function ownCredentials(config: ProviderConfig, { env, home }: ProviderContext): string[] {
  return [
    ...secretVariables(config).flatMap((name) => env[name] ?? []),
    ...headerSecrets(config, env),
    ...Object.values(readSecrets(home)).map(({ key }) => key),
    ...signInTokens(readSignIns(home).accounts),
  ]
    .map(bareKey)
    .filter((key) => !isPlainWord(key));
}
