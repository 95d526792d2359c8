/** The built-in providers and their models, as data. Each table lists its newest models first. */
import type { Effort } from "../protocol/run-config.ts";
import type { ModelInfo, Price, Provider } from "./provider.ts";

const LOW_TO_MAX: readonly Effort[] = ["low", "medium", "high", "xhigh", "max"];

/** Both makers bill a write to their default cache at a quarter more than plain input. */
const listPrice = (input: number, output: number, cacheRead: number): Price => ({
  input,
  output,
  cacheRead,
  cacheWrite: input * 1.25,
});

const CLAUDE_5: ModelInfo = {
  contextWindow: 1_000_000,
  maxOutput: 128_000,
  efforts: LOW_TO_MAX,
  thinking: "adaptive",
  takesImages: true,
};

const anthropic: Provider = {
  name: "anthropic",
  label: "Anthropic",
  api: "anthropic",
  baseUrl: "https://api.anthropic.com",
  addressVariable: { name: "ANTHROPIC_BASE_URL" },
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  keysPage: "https://platform.claude.com/settings/keys",
  makes: ["anthropic"],
  defaultModel: "claude-opus-5-6",
  models: {
    "claude-opus-5-6": { ...CLAUDE_5, price: listPrice(4, 20, 0.2) },
    "claude-sonnet-5-6": CLAUDE_5,
    "claude-fable-5-2": CLAUDE_5,
    "claude-opus-5-5": { ...CLAUDE_5, price: listPrice(4, 20, 0.2) },
    "claude-sonnet-5-5": { ...CLAUDE_5, price: listPrice(2, 10, 0.2) },
    "claude-haiku-5-5": {
      ...CLAUDE_5,
      price: { ...listPrice(0.1, 0.5, 0.01), longPrompt: { above: 100_000, input: 5, output: 5 } },
    },
    "claude-fable-5-1": { ...CLAUDE_5, price: listPrice(10, 50, 0.25) },
    "claude-opus-5": { ...CLAUDE_5, price: listPrice(5, 25, 0.5) },
    "claude-sonnet-5": { ...CLAUDE_5, price: listPrice(2, 10, 0.2) },
    "claude-haiku-4-5": {
      contextWindow: 200_000,
      maxOutput: 64_000,
      efforts: [],
      thinking: "budget",
      takesImages: true,
      price: listPrice(1, 5, 0.1),
    },
  },
  unlisted: { contextWindow: 200_000, maxOutput: 32_000, takesImages: true },
  fastMode: {
    api: "anthropic",
    models: {
      "claude-opus-5-5": { priceFactor: 2 },
      "claude-opus-5": { priceFactor: 2, beta: "fast-mode-2026-02-01" },
      "claude-fable-5-2": {},
      "claude-mythos-5-2": {},
    },
  },
};

// Of the advertised 1,050,000 tokens, 128,000 are kept for output.
const GPT: ModelInfo = {
  contextWindow: 922_000,
  maxOutput: 128_000,
  efforts: LOW_TO_MAX,
  thinking: "adaptive",
  takesImages: true,
};
const MAY_SKIP_REASONING: ModelInfo = { ...GPT, efforts: ["none", ...LOW_TO_MAX] };

const gptPrice = (input: number, output: number, cacheRead: number): Price => ({
  ...listPrice(input, output, cacheRead),
  longPrompt: { above: 272_000, input: 2, output: 1.5 },
});

const openai: Provider = {
  name: "openai",
  label: "OpenAI",
  api: "responses",
  baseUrl: "https://api.openai.com/v1",
  addressVariable: { name: "OPENAI_BASE_URL" },
  keyVariables: ["OPENAI_API_KEY"],
  keysPage: "https://platform.openai.com/api-keys",
  makes: ["responses", "chat"],
  defaultModel: "gpt-6.2-sol",
  models: {
    "gpt-6.2-sol": { ...GPT, price: gptPrice(2, 10, 0.1) },
    "gpt-6.3-astra": { ...GPT, price: gptPrice(8, 40, 0.4) },
    "gpt-6.1-terra": { ...MAY_SKIP_REASONING, price: gptPrice(1, 5, 0.05) },
    "gpt-6-luna": { ...MAY_SKIP_REASONING, price: gptPrice(0.1, 0.5, 0.01) },
    "gpt-6.2-astra": { ...GPT, price: gptPrice(8, 40, 0.4) },
    "gpt-6.1-sol": { ...GPT, price: gptPrice(2, 10, 0.1) },
    "gpt-6-astra": { ...GPT, price: gptPrice(10, 50, 1) },
    "gpt-5.6-sol": MAY_SKIP_REASONING,
    "gpt-5.6-terra": MAY_SKIP_REASONING,
    "gpt-5.6-luna": MAY_SKIP_REASONING,
  },
  unlisted: { contextWindow: 128_000, maxOutput: 16_384 },
  fastMode: {
    api: "responses",
    models: {
      "gpt-6.3-astra": {},
      "gpt-6.2-sol": { priceFactor: 2 },
      "gpt-6.1-sol": { priceFactor: 2 },
      "gpt-6-astra": { priceFactor: 2 },
      "gpt-6-luna": { priceFactor: 2 },
      "gpt-5.6-sol": {},
      "gpt-5.6-terra": { priceFactor: 2 },
      "gpt-5.6-luna": { priceFactor: 2 },
    },
  },
};

const openrouter: Provider = {
  name: "openrouter",
  label: "OpenRouter",
  api: "chat",
  baseUrl: "https://openrouter.ai/api/v1",
  keyVariables: ["OPENROUTER_API_KEY"],
  keysPage: "https://openrouter.ai/settings/keys",
  defaultModel: "~anthropic/claude-opus-latest",
  models: {},
};

const DEEPSEEK_V4: ModelInfo = { contextWindow: 1_000_000, maxOutput: 384_000, efforts: ["none", ...LOW_TO_MAX] };

const deepseek: Provider = {
  name: "deepseek",
  label: "DeepSeek",
  api: "chat",
  baseUrl: "https://api.deepseek.com",
  keyVariables: ["DEEPSEEK_API_KEY"],
  keysPage: "https://platform.deepseek.com/api_keys",
  defaultModel: "deepseek-flash",
  models: { "deepseek-flash": DEEPSEEK_V4, "deepseek-v4-pro": DEEPSEEK_V4 },
  unlisted: { contextWindow: 128_000, maxOutput: 8_192 },
};

/** OLLAMA_HOST is a URL, or a bare host with or without a port. */
function ollamaUrl(host: string): string {
  const bare = host.replace(/\/+$/, "").replace(/^:/, "127.0.0.1:");
  const root = bare.includes("://") ? bare : `http://${bare}${/:\d+$/.test(bare) ? "" : ":11434"}`;
  return root.endsWith("/v1") ? root : `${root}/v1`;
}

const ollama: Provider = {
  name: "ollama",
  label: "Ollama",
  api: "chat",
  baseUrl: "http://127.0.0.1:11434/v1",
  addressVariable: { name: "OLLAMA_HOST", toBaseUrl: ollamaUrl },
  keyVariables: [],
  models: {},
};

/** With no model chosen, the first of these that has a key is used. */
export const BUILT_IN: readonly Provider[] = [anthropic, openai, openrouter, deepseek, ollama];

/** This provider plays a file, so it has no address, key or catalogue. */
export const REPLAY = "replay";

export const builtIn = (name: string) => BUILT_IN.find((provider) => provider.name === name);

export function splitRef(ref: string): { provider: string; id: string } {
  const slash = ref.indexOf("/");
  return { provider: ref.slice(0, Math.max(slash, 0)), id: ref.slice(slash + 1) };
}
