import { type Facts, LOW_TO_MAX, type Provider } from "../provider.ts";

const V4: Facts = { contextWindow: 1_000_000, maxOutput: 32_000, efforts: ["none", ...LOW_TO_MAX] };

export const deepseek: Provider = {
  name: "deepseek",
  label: "DeepSeek",
  api: "chat",
  baseUrl: "https://api.deepseek.com",
  keyVariables: ["DEEPSEEK_API_KEY"],
  keysPage: "https://platform.deepseek.com/api_keys",
  defaultModel: "deepseek-flash",
  models: { "deepseek-flash": V4, "deepseek-v4-pro": V4 },
  unlisted: { contextWindow: 128_000, maxOutput: 8_192 },
};
