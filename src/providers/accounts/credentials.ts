import { isPlainWord } from "../../lib/redaction/dummy-key.ts";
import type { UserConfig } from "../../runtime/config.ts";
import type { Services } from "../../runtime/services.ts";
import { BUILT_IN } from "../providers.ts";
import { readSecrets } from "./account-files.ts";
import { bareKey } from "./key.ts";

/** The SDKs' other secrets. xagent makes no use of them, but they open the same accounts. */
const SDK_SECRETS = [
  "ANTHROPIC_ADMIN_KEY",
  "ANTHROPIC_ENVIRONMENT_KEY",
  "ANTHROPIC_IDENTITY_TOKEN",
  "ANTHROPIC_WEBHOOK_SIGNING_KEY",
  "ANTHROPIC_WORK_SECRET",
  "AWS_BEARER_TOKEN_BEDROCK",
  "AZURE_OPENAI_API_KEY",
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

function secretVariables(config: UserConfig): string[] {
  const configured = Object.values(config.providers).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
  return [
    ...BUILT_IN.flatMap((provider) => provider.keyVariables),
    ...SDK_SECRETS,
    ...Object.values(SEARCH_KEYS).flat(),
    ...configured,
  ];
}

/** The environment variables that hold a provider's key. */
export const keyVariables = (config: UserConfig) => [
  ...new Set([...secretVariables(config), ...HEADER_VARIABLES, "ANTHROPIC_IDENTITY_TOKEN_FILE"]),
];

/** Every credential that xagent holds, whether or not this run uses it. */
export function ownCredentials(config: UserConfig, { env, home }: Services): string[] {
  const headers = HEADER_VARIABLES.flatMap((name) => [...(env[name] ?? "").matchAll(SECRET_HEADER)]);
  return [
    ...secretVariables(config).flatMap((name) => env[name] ?? []),
    ...headers.flatMap(([, value]) => value ?? []),
    ...Object.values(readSecrets(home)).map(({ key }) => key),
  ]
    .map(bareKey)
    .filter((key) => !isPlainWord(key));
}
