import { listPrice, type Price } from "../price.ts";
import { type Facts, LOW_TO_MAX, type Provider } from "../provider.ts";

// Of the advertised 1,050,000 tokens, 128,000 are kept for output.
const GPT: Facts = {
  contextWindow: 922_000,
  maxOutput: 128_000,
  efforts: LOW_TO_MAX,
  thinking: "adaptive",
  takesImages: true,
};
const MAY_SKIP_REASONING: Facts = { ...GPT, efforts: ["none", ...LOW_TO_MAX] };

const price = (input: number, output: number, cacheRead: number): Price => ({
  ...listPrice(input, output, cacheRead),
  longPrompt: { above: 272_000, input: 2, output: 1.5 },
});

export const openai: Provider = {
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
    "gpt-6.2-sol": { ...GPT, price: price(2, 10, 0.1) },
    "gpt-6.3-astra": { ...GPT, price: price(8, 40, 0.4) },
    "gpt-6.1-terra": { ...MAY_SKIP_REASONING, price: price(1, 5, 0.05) },
    "gpt-6-luna": { ...MAY_SKIP_REASONING, price: price(0.1, 0.5, 0.01) },
    "gpt-6.2-astra": { ...GPT, price: price(8, 40, 0.4) },
    "gpt-6.1-sol": { ...GPT, price: price(2, 10, 0.1) },
    "gpt-6-astra": { ...GPT, price: price(10, 50, 1) },
    "gpt-5.6-sol": MAY_SKIP_REASONING,
    "gpt-5.6-terra": MAY_SKIP_REASONING,
    "gpt-5.6-luna": MAY_SKIP_REASONING,
  },
  unlisted: { contextWindow: 128_000, maxOutput: 16_384 },
};
