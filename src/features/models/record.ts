import * as z from "zod";
import { Effort } from "../../protocol/run-config.ts";
import { modelInfo, whyNoFastMode } from "../../providers/catalogue.ts";
import type { Provider } from "../../providers/provider.ts";
import type { UserConfig } from "../../runtime/config.ts";

export const ModelRecord = z.object({
  model: z.string().describe("provider/id, as a run takes it."),
  provider: z.string(),
  id: z.string(),
  ready: z.boolean().describe("Its provider has a key, or needs none."),
  contextWindow: z.number().nullable().describe("Null where it is not known before a run asks the server."),
  maxOutput: z.number().nullable(),
  efforts: z.array(Effort).nullable().describe("Null where it is not known."),
  price: z
    .object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() })
    .nullable()
    .describe("US dollars per million tokens, for a short prompt at standard speed. Null where it is not known."),
  fastModeSupported: z.boolean().describe("Fast mode may cost more, and promises no speed."),
  fastModeReason: z.string().nullable().describe("Why it is not supported."),
});
export type ModelRecord = z.infer<typeof ModelRecord>;

export function modelRecord(provider: Provider, id: string, ready: boolean, config: UserConfig): ModelRecord {
  const { contextWindow, maxOutput, efforts, price } = modelInfo(provider, id, config);
  const fastModeReason = whyNoFastMode(provider, id);
  return {
    model: `${provider.name}/${id}`,
    provider: provider.name,
    id,
    ready,
    contextWindow: contextWindow ?? null,
    maxOutput: maxOutput ?? null,
    efforts: efforts ? [...efforts] : null,
    price: price
      ? { input: price.input, output: price.output, cacheRead: price.cacheRead, cacheWrite: price.cacheWrite }
      : null,
    fastModeSupported: fastModeReason === null,
    fastModeReason,
  };
}
