import { expect, test } from "bun:test";
import { checkCostLimit } from "../runtime/run-config.ts";
import { BUILT_IN } from "./built-in.ts";
import { costOf, editToolOf, modelInfo, whyNoFastMode } from "./catalogue.ts";
import { openModel } from "./open-model.ts";
import { allProviders, findProvider } from "./providers.ts";

const provider = (name, providers = {}, env = {}) => findProvider(name, { providers }, env);
const info = (name, id, models = {}) => modelInfo(provider(name), id, { models });
const tokens = (inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens) => ({
  inputTokens,
  cacheReadTokens,
  cacheWriteTokens,
  outputTokens,
});

test("each kind of token has its rate, and a long prompt raises them all", () => {
  const sol = info("openai", "gpt-6.2-sol").price;
  expect(costOf(sol, tokens(100_000, 100_000, 72_000, 10_000))).toBeCloseTo(0.2 + 0.01 + 0.18 + 0.1, 9);
  expect(costOf(sol, tokens(100_000, 100_000, 100_000, 10_000))).toBeCloseTo(2 * (0.2 + 0.01 + 0.25) + 1.5 * 0.1, 9);
  expect(costOf(info("anthropic", "claude-haiku-5-5").price, tokens(200_000, 0, 0, 10_000))).toBeCloseTo(0.125, 9);
});

test("a dated id is its model, but a newer id borrows nothing from an older one", () => {
  expect(info("openai", "gpt-6-luna-2026-09-01")).toEqual(info("openai", "gpt-6-luna"));
  expect(info("anthropic", "claude-opus-5-7")).toEqual({});
  expect(info("anthropic", "constructor")).toEqual({});
});

test("a resold model keeps its sizes and loses its price", () => {
  expect(info("openrouter", "anthropic/claude-opus-5.5")).toEqual({
    ...info("anthropic", "claude-opus-5-5"),
    price: undefined,
  });
});

test("an override changes only what it names", () => {
  const overridden = info("openai", "gpt-6-luna", { "openai/gpt-6-luna": { contextWindow: 9_000 } });
  expect(overridden).toEqual({ ...info("openai", "gpt-6-luna"), contextWindow: 9_000 });
});

test("only OpenAI's models get apply_patch, whoever serves them", () => {
  expect(["gpt-6.2-sol", "o3", "openai/gpt-6-luna"].map(editToolOf)).toEqual(Array(3).fill("apply_patch"));
  expect(["claude-opus-5-6", "qwen3", "olmo2"].map(editToolOf)).toEqual(Array(3).fill("edit"));
});

test("fast mode needs the provider, the API, the model and the official endpoint", () => {
  const why = (providers, env = {}, name = "openai") => whyNoFastMode(provider(name, providers, env), "gpt-6.2-sol");
  expect(why({})).toBeNull();
  expect(why({}, { OPENAI_BASE_URL: "https://API.openai.com:443/v1/" })).toBeNull();
  expect(why({}, { OPENAI_BASE_URL: "https://api.openai.com.example.invalid/v1" })).toContain("official endpoint");
  expect(why({ openai: { api: "chat" } })).toContain("responses API");
  expect(why({}, {}, "openrouter")).toContain("no fast mode");
});

test.each([
  ["ollama", { OLLAMA_HOST: "box" }, "http://box:11434/v1"],
  ["ollama", { OLLAMA_HOST: ":8000" }, "http://127.0.0.1:8000/v1"],
  ["ollama", { OLLAMA_HOST: "https://box/" }, "https://box/v1"],
  ["anthropic", { ANTHROPIC_BASE_URL: " http://box/claude/v1/\r" }, "http://box/claude"],
])("%s with %j is at %s", (name, env, baseUrl) => {
  expect(provider(name, {}, env).baseUrl).toBe(baseUrl);
});

test("a cost limit is refused in fast mode where that tier's price is unknown", async () => {
  const home = { accountDir: "/nonexistent", stateDir: "/nonexistent" };
  const services = { home, env: { OPENAI_API_KEY: "never-sent" }, store: { settings: new Map() } };
  const open = (model) => openModel({ model }, { providers: {}, models: {} }, services);
  const [astra, sol] = [await open("openai/gpt-6.3-astra"), await open("openai/gpt-6.2-sol")];
  const limits = { costUsd: 1 };
  expect(() => checkCostLimit({ limits, fastMode: true }, astra)).toThrow("in fast mode is unknown");
  expect(() => checkCostLimit({ limits, fastMode: false }, astra)).not.toThrow();
  expect(() => checkCostLimit({ limits, fastMode: true }, sol)).not.toThrow();
});

test("every default model has a window, and a price unless its service reports none to the list", () => {
  const defaults = BUILT_IN.filter(({ defaultModel, priceList }) => defaultModel && priceList);
  const lacking = (fact) =>
    defaults.filter((p) => !modelInfo(p, p.defaultModel, { models: {} })[fact]).map((p) => p.name);
  expect(lacking("contextWindow")).toEqual([]);
  expect(lacking("price")).toEqual(["together"]);
});

test("the price list gives whole ids their tiers, peak rates and input limits", () => {
  const info = (name, id) => modelInfo(provider(name), id, { models: {} });
  expect(info("xai", "grok-4.7").price).toMatchObject({ input: 2, longPrompt: { input: 2, output: 2 } });
  expect(info("deepseek", "deepseek-flash").price).toMatchObject({ input: 0.3, output: 1.2 });
  expect(info("openai", "gpt-5").contextWindow).toBe(272_000);
  expect(info("gemini", "gemini-3.8-flash-next")).toEqual({});
  expect(info("bedrock", "anthropic.claude-opus-5-5")).toMatchObject({ thinking: "adaptive", price: { input: 4.4 } });
});

test("a cloud's variable that is meant for another program breaks only that cloud", () => {
  const env = { AZURE_OPENAI_ENDPOINT: "<fill in>", AWS_REGION: "evil.invalid/" };
  expect(BUILT_IN.length - allProviders({ providers: {} }, env).length).toBe(2);
  expect(() => provider("bedrock", {}, env)).toThrow("AWS_REGION must be a region");
  expect(provider("bedrock", {}, { AWS_REGION: "eu-west-1" }).baseUrl).toContain("mantle.eu-west-1.api.aws");
});
