/** The one table of where fast mode works. A model joins it when its maker's documentation says so. */
import { undated } from "./catalogue.ts";
import type { Provider } from "./provider.ts";
import { isOfficial } from "./providers.ts";
import type { Api } from "./target.ts";

interface FastMode {
  provider: string;
  api: Api;
  id: string;
  /** What it multiplies the price by. Absent where that is not confirmed. */
  times?: number;
  beta?: string;
}

const FAST_MODES: FastMode[] = [
  { provider: "anthropic", api: "anthropic", id: "claude-opus-5-5", times: 2 },
  { provider: "anthropic", api: "anthropic", id: "claude-opus-5", times: 2, beta: "fast-mode-2026-02-01" },
  { provider: "anthropic", api: "anthropic", id: "claude-fable-5-2" },
  { provider: "anthropic", api: "anthropic", id: "claude-mythos-5-2" },
  { provider: "openai", api: "responses", id: "gpt-6.3-astra" },
  { provider: "openai", api: "responses", id: "gpt-6.2-sol", times: 2 },
  { provider: "openai", api: "responses", id: "gpt-6.1-sol", times: 2 },
  { provider: "openai", api: "responses", id: "gpt-6-astra", times: 2 },
  { provider: "openai", api: "responses", id: "gpt-6-luna", times: 2 },
  { provider: "openai", api: "responses", id: "gpt-5.6-sol" },
  { provider: "openai", api: "responses", id: "gpt-5.6-terra", times: 2 },
  { provider: "openai", api: "responses", id: "gpt-5.6-luna", times: 2 },
];

export const fastModeOf = ({ name }: Provider, id: string) =>
  FAST_MODES.find((row) => row.provider === name && row.id === undated(id));

export function whyNoFastMode(provider: Provider, id: string): string | null {
  const row = fastModeOf(provider, id);
  if (!row) {
    const others = FAST_MODES.filter((other) => other.provider === provider.name).map((other) => other.id);
    return others.length > 0
      ? `${id} is not known to have fast mode. These are: ${others.join(", ")}.`
      : `The provider ${provider.name} has no fast mode.`;
  }
  if (row.api !== provider.api) return `${id} has fast mode only over the ${row.api} API, not ${provider.api}.`;
  if (!isOfficial(provider)) {
    return `Fast mode works only on ${provider.label}'s official endpoint, not at ${new URL(provider.baseUrl).host}.`;
  }
  return null;
}
