import { listPrice } from "../price.ts";
import { type Facts, LOW_TO_MAX, type Provider } from "../provider.ts";

const CLAUDE_5: Facts = {
  contextWindow: 1_000_000,
  maxOutput: 128_000,
  efforts: LOW_TO_MAX,
  thinking: "adaptive",
  takesImages: true,
};

export const anthropic: Provider = {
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
};
