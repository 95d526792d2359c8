import type { Provider } from "../provider.ts";

export const openrouter: Provider = {
  name: "openrouter",
  label: "OpenRouter",
  api: "chat",
  baseUrl: "https://openrouter.ai/api/v1",
  keyVariables: ["OPENROUTER_API_KEY"],
  keysPage: "https://openrouter.ai/settings/keys",
  defaultModel: "~anthropic/claude-opus-latest",
  models: {},
};
