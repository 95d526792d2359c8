/**
 * The built-in providers and their models, as data. Each table lists its newest models first. A price or window
 * that is left out comes from the price list.
 */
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
  addressVariables: [{ name: "ANTHROPIC_BASE_URL" }],
  movable: true,
  priceList: "anthropic",
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  keysPage: "https://platform.claude.com/settings/keys",
  makes: ["anthropic"],
  defaultModel: "claude-opus-5-6",
  models: {
    "claude-opus-5-6": { ...CLAUDE_5, price: listPrice(4, 20, 0.2) },
    "claude-sonnet-5-6": CLAUDE_5,
    "claude-fable-5-2": CLAUDE_5,
    "claude-opus-5-5": CLAUDE_5,
    "claude-sonnet-5-5": CLAUDE_5,
    "claude-haiku-5-5": CLAUDE_5,
    "claude-fable-5-1": CLAUDE_5,
    "claude-opus-5": CLAUDE_5,
    "claude-sonnet-5": CLAUDE_5,
    "claude-haiku-4-5": {
      contextWindow: 200_000,
      maxOutput: 64_000,
      efforts: [],
      thinking: "budget",
      takesImages: true,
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
  addressVariables: [{ name: "OPENAI_BASE_URL" }],
  movable: true,
  priceList: "openai",
  keyVariables: ["OPENAI_API_KEY"],
  keysPage: "https://platform.openai.com/api-keys",
  makes: ["responses", "chat"],
  defaultModel: "gpt-6.2-sol",
  models: {
    "gpt-6.2-sol": { ...GPT, price: gptPrice(2, 10, 0.1) },
    "gpt-6.3-astra": { ...GPT, price: gptPrice(8, 40, 0.4) },
    "gpt-6.1-terra": { ...MAY_SKIP_REASONING, price: gptPrice(1, 5, 0.05) },
    "gpt-6-luna": MAY_SKIP_REASONING,
    "gpt-6.2-astra": { ...GPT, price: gptPrice(8, 40, 0.4) },
    "gpt-6.1-sol": GPT,
    "gpt-6-astra": GPT,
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

export const CHATGPT = "chatgpt";

/** A provider of its own, so that no run moves between a plan and a billed key unasked. Each plan has its own models. */
const chatgpt: Provider = {
  name: CHATGPT,
  label: "ChatGPT",
  details:
    "Runs use your ChatGPT plan, and each plan has its own models. A run never moves between the plan and a billed key unless you ask.",
  api: "responses",
  baseUrl: openai.baseUrl,
  signIn: "ChatGPT",
  keyVariables: [],
  defaultModel: openai.defaultModel,
  models: {},
};

const openrouter: Provider = {
  name: "openrouter",
  label: "OpenRouter",
  api: "chat",
  baseUrl: "https://openrouter.ai/api/v1",
  movable: true,
  signIn: "OpenRouter",
  keyVariables: ["OPENROUTER_API_KEY"],
  keysPage: "https://openrouter.ai/settings/keys",
  defaultModel: "~anthropic/claude-opus-latest",
  models: {
    "~anthropic/claude-opus-latest": {},
    "~anthropic/claude-sonnet-latest": {},
    "~anthropic/claude-haiku-latest": {},
  },
};

const DEEPSEEK_V4: ModelInfo = { contextWindow: 1_000_000, maxOutput: 384_000, efforts: ["none", ...LOW_TO_MAX] };

const deepseek: Provider = {
  name: "deepseek",
  label: "DeepSeek",
  api: "chat",
  baseUrl: "https://api.deepseek.com",
  movable: true,
  priceList: "deepseek",
  keyVariables: ["DEEPSEEK_API_KEY"],
  keysPage: "https://platform.deepseek.com/api_keys",
  defaultModel: "deepseek-flash",
  models: { "deepseek-flash": DEEPSEEK_V4, "deepseek-v4-pro": DEEPSEEK_V4 },
  unlisted: { contextWindow: 128_000, maxOutput: 8_192 },
};

const GEMINI: ModelInfo = { contextWindow: 1_000_000, maxOutput: 65_536, takesImages: true };

const gemini: Provider = {
  name: "gemini",
  label: "Google Gemini",
  api: "chat",
  baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
  priceList: "google",
  keyVariables: ["GEMINI_API_KEY"],
  keysPage: "https://aistudio.google.com/apikey",
  defaultModel: "gemini-3.8-flash",
  models: {
    "gemini-3.8-flash": { ...GEMINI, efforts: ["low", "medium", "high"] },
    "gemini-4-argon": GEMINI,
    "gemini-3.1-pro-preview": { ...GEMINI, efforts: ["low", "medium", "high"] },
  },
  unlisted: GEMINI,
};

const azure: Provider = {
  name: "azure",
  label: "Azure OpenAI",
  details: "A model's id is the name of your deployment, so there is no default model.",
  api: "responses",
  baseUrl: "",
  addressVariables: [
    { name: "AZURE_OPENAI_ENDPOINT", toBaseUrl: (url) => url.replace(/(\/openai(\/.*)?|\/*)$/, "/openai/v1") },
  ],
  addresses: {
    hosts: /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/,
    example: "https://<resource>.openai.azure.com",
  },
  priceList: "azure",
  keyVariables: ["AZURE_OPENAI_API_KEY"],
  models: {},
  unlisted: { contextWindow: 128_000, maxOutput: 16_384 },
};

const bedrockUrl = (region: string) =>
  /^[a-z\d-]+$/.test(region) ? `https://bedrock-mantle.${region}.api.aws/v1` : "";

const bedrock: Provider = {
  name: "bedrock",
  label: "Amazon Bedrock",
  details:
    "xagent uses Bedrock's Mantle endpoint. It speaks Anthropic Messages to Claude, OpenAI Responses to GPT, and Chat Completions to the other models.",
  api: "chat",
  baseUrl: bedrockUrl("us-east-1"),
  addressVariables: [
    { name: "AWS_BEDROCK_BASE_URL", toBaseUrl: (url) => url.replace(/(\/openai|\/anthropic)?(\/v1)?\/*$/, "/v1") },
    { name: "AWS_REGION", toBaseUrl: bedrockUrl },
    { name: "AWS_DEFAULT_REGION", toBaseUrl: bedrockUrl },
  ],
  addresses: { hosts: /^bedrock-mantle\.[a-z\d-]+\.api\.aws$/, example: bedrockUrl("eu-west-1") },
  routes: [
    // The key goes as a bearer token alone, not twice as it does to other gateways.
    { models: /\banthropic\./, api: "anthropic", path: "/anthropic", headers: { "x-api-key": null } },
    { models: /\bopenai\.gpt-\d/, api: "responses", path: "/openai/v1" },
  ],
  priceList: "aws",
  keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
  keysPage: "https://console.aws.amazon.com/bedrock/home#/api-keys",
  defaultModel: "anthropic.claude-opus-5-5",
  models: {
    "anthropic.claude-opus-5-5": {},
    "anthropic.claude-sonnet-5-5": {},
    "anthropic.claude-haiku-5-5": {},
    "openai.gpt-6.1-sol": { contextWindow: 872_000 },
  },
  unlisted: { contextWindow: 128_000, maxOutput: 8_000 },
};

/** A service with one address and one key, which speaks Chat Completions. Its first model is its default. */
const hosted = (
  facts: Pick<
    Provider,
    "name" | "label" | "details" | "baseUrl" | "keyVariables" | "keysPage" | "priceList" | "models"
  >,
): Provider => ({ api: "chat", defaultModel: Object.keys(facts.models)[0], ...facts });

/** These reason at length, and their reasoning counts as output. */
const LONG_REPLIES: ModelInfo = { maxOutput: 32_768 };

const HOSTED = [
  hosted({
    name: "mistral",
    label: "Mistral",
    baseUrl: "https://api.mistral.ai/v1",
    priceList: "mistral",
    keyVariables: ["MISTRAL_API_KEY"],
    keysPage: "https://console.mistral.ai/api-keys",
    models: { "mistral-medium-latest": { ...LONG_REPLIES, contextWindow: 262_144 }, "mistral-large-4": LONG_REPLIES },
  }),
  hosted({
    name: "groq",
    label: "Groq",
    baseUrl: "https://api.groq.com/openai/v1",
    priceList: "groq",
    keyVariables: ["GROQ_API_KEY"],
    keysPage: "https://console.groq.com/keys",
    models: { "openai/gpt-oss-120b": { efforts: ["low", "medium", "high"], takesImages: false } },
  }),
  hosted({
    name: "xai",
    label: "xAI",
    baseUrl: "https://api.x.ai/v1",
    priceList: "x-ai",
    keyVariables: ["XAI_API_KEY"],
    keysPage: "https://console.x.ai",
    models: { "grok-4.7": LONG_REPLIES },
  }),
  hosted({
    name: "cerebras",
    label: "Cerebras",
    baseUrl: "https://api.cerebras.ai/v1",
    priceList: "cerebras",
    keyVariables: ["CEREBRAS_API_KEY"],
    keysPage: "https://cloud.cerebras.ai",
    models: { "gpt-oss-120b": { efforts: ["low", "medium", "high"], takesImages: false } },
  }),
  hosted({
    name: "together",
    label: "Together AI",
    baseUrl: "https://api.together.ai/v1",
    priceList: "together",
    keyVariables: ["TOGETHER_API_KEY"],
    keysPage: "https://api.together.ai/settings/api-keys",
    models: { "moonshotai/Kimi-K3": { ...LONG_REPLIES, contextWindow: 1_000_000 } },
  }),
  hosted({
    name: "fireworks",
    label: "Fireworks AI",
    baseUrl: "https://api.fireworks.ai/inference/v1",
    priceList: "fireworks",
    keyVariables: ["FIREWORKS_API_KEY"],
    keysPage: "https://app.fireworks.ai/settings/users/api-keys",
    models: { "accounts/fireworks/models/kimi-k3": LONG_REPLIES },
  }),
  hosted({
    name: "moonshot",
    label: "Moonshot AI",
    baseUrl: "https://api.moonshot.ai/v1",
    priceList: "moonshotai",
    keyVariables: ["MOONSHOT_API_KEY"],
    keysPage: "https://platform.moonshot.ai/console/api-keys",
    models: { "kimi-k3": LONG_REPLIES, "kimi-k2.7-code": LONG_REPLIES },
  }),
  hosted({
    name: "zai",
    label: "Z.AI",
    details: "This is not the endpoint of the Coding Plan, which Z.AI keeps for the tools that it lists.",
    baseUrl: "https://api.z.ai/api/paas/v4",
    priceList: "zai",
    keyVariables: ["ZAI_API_KEY"],
    keysPage: "https://z.ai/manage-apikey/apikey-list",
    models: { "glm-5.3": LONG_REPLIES, "glm-5.3-flash": LONG_REPLIES },
  }),
];

/** OLLAMA_HOST is a URL, or a bare host with or without a port. */
function ollamaUrl(host: string): string {
  const bare = host.replace(/\/+$/, "").replace(/^:/, "127.0.0.1:");
  const root = bare.includes("://") ? bare : `http://${bare}${/:\d+$/.test(bare) ? "" : ":11434"}`;
  return root.endsWith("/v1") ? root : `${root}/v1`;
}

const local = (name: string, label: string, port: number, ...keyVariables: string[]): Provider => ({
  name,
  label,
  api: "chat",
  baseUrl: `http://127.0.0.1:${port}/v1`,
  isLocal: true,
  keyVariables,
  keyIsOptional: true,
  models: {},
});

const LOCAL: Provider[] = [
  {
    ...local("ollama", "Ollama", 11434),
    addressVariables: [{ name: "OLLAMA_HOST", toBaseUrl: ollamaUrl }],
    movable: true,
  },
  local("lmstudio", "LM Studio", 1234, "LM_API_TOKEN"),
  local("llamacpp", "llama.cpp", 8080, "LLAMA_API_KEY"),
  local("vllm", "vLLM", 8000, "VLLM_API_KEY"),
];

/** With no model chosen, the first of these that has a key is used. */
export const BUILT_IN: readonly Provider[] = [
  anthropic,
  openai,
  chatgpt,
  openrouter,
  deepseek,
  gemini,
  azure,
  bedrock,
  ...HOSTED,
  ...LOCAL,
];

/** Their models cannot be run by anyone else, so a model of that name behind any gateway is the same model. */
export const MAKERS = [anthropic, openai, gemini];

/** This provider plays a file, so it has no address, key or catalogue. */
export const REPLAY = "replay";

export const builtIn = (name: string) => BUILT_IN.find((provider) => provider.name === name);

export function splitRef(ref: string): { provider: string; id: string } {
  const slash = ref.indexOf("/");
  return { provider: ref.slice(0, Math.max(slash, 0)), id: ref.slice(slash + 1) };
}
