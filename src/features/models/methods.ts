import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { Effort } from "../../protocol/run-config.ts";
import { readSignIns } from "../../providers/account-files.ts";
import { accountsOf, isReady } from "../../providers/accounts.ts";
import { splitRef } from "../../providers/built-in.ts";
import { modelInfo, whyNoFastMode } from "../../providers/catalogue.ts";
import { configuredModel, storeDefaultModel } from "../../providers/default-model.ts";
import { resolveModel } from "../../providers/model-names.ts";
import { openModel } from "../../providers/open-model.ts";
import { ping } from "../../providers/probe.ts";
import type { Provider } from "../../providers/provider.ts";
import { allProviders, findProvider, isOfficial, originOf } from "../../providers/providers.ts";
import { listModels } from "../../providers/server-info.ts";
import type { UserConfig } from "../../runtime/config.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";

const ModelRecord = z.object({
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
type ModelRecord = z.infer<typeof ModelRecord>;

function modelRecord(
  provider: Provider,
  id: string,
  ready: boolean,
  config: UserConfig,
  planWindow?: number,
): ModelRecord {
  const { contextWindow, maxOutput, efforts, price } = modelInfo(provider, id, config);
  const fastModeReason = whyNoFastMode(provider, id);
  return {
    model: `${provider.name}/${id}`,
    provider: provider.name,
    id,
    ready,
    contextWindow: contextWindow ?? planWindow ?? null,
    maxOutput: maxOutput ?? null,
    efforts: efforts ? [...efforts] : null,
    price: price
      ? { input: price.input, output: price.output, cacheRead: price.cacheRead, cacheWrite: price.cacheWrite }
      : null,
    fastModeSupported: fastModeReason === null,
    fastModeReason,
  };
}

const planWindows = (account: string | undefined, { home }: Services) =>
  readSignIns(home).accounts.find(({ name }) => name === account)?.windows;

async function askServer(provider: Provider, services: Services): Promise<{ ids: string[]; problem?: string }> {
  try {
    const ids = await listModels(provider, services);
    if (ids) return { ids };
    const problem = `${provider.name} gave no list of models. Check that it is running at ${originOf(provider.baseUrl)}, and any key that it needs.`;
    return { ids: [], problem };
  } catch (error) {
    return { ids: [], problem: messageOf(error) };
  }
}

export const methods = {
  "models.list": defineMethod({
    description: "Lists the models of the catalogue, of config.json, and of the servers that the person has set up.",
    params: z.strictObject({
      provider: z
        .string()
        .optional()
        .describe("Only this provider's. One that serves many makers' models is then asked for them."),
    }),
    result: z.object({
      models: z.array(ModelRecord),
      defaultModel: z.string().nullable().describe("What a new session gets when it names no model."),
      problems: z.array(z.string()).describe("Servers that could not be asked."),
    }),
    async handle(params, { services }) {
      const config = services.userConfig();
      const providers =
        params.provider === undefined
          ? allProviders(config, services.env)
          : [findProvider(params.provider, config, services.env)];
      const defaultModel = configuredModel(config, services) ?? null;
      const named = [...Object.keys(config.models), ...(defaultModel ? [defaultModel] : [])].map(splitRef);

      const lists = await Promise.all(
        providers.map(async (provider) => {
          const ready = isReady(provider, services);
          const listed = Object.keys(provider.models);
          const isOwnServer = listed.length === 0 && (!isOfficial(provider) || provider.signIn === "ChatGPT");
          const isAsked = ready && !provider.unlisted && (params.provider !== undefined || isOwnServer);
          const served = isAsked ? await askServer(provider, services) : { ids: [] };
          const windows =
            provider.signIn === "ChatGPT" ? planWindows(accountsOf(provider, services)[0], services) : undefined;
          const ids = new Set([
            ...listed,
            ...named.flatMap((ref) => (ref.provider === provider.name ? ref.id : [])),
            ...served.ids,
          ]);
          return { ...served, models: [...ids].map((id) => modelRecord(provider, id, ready, config, windows?.[id])) };
        }),
      );
      return {
        models: lists.flatMap(({ models }) => models),
        defaultModel,
        problems: lists.flatMap(({ problem }) => problem ?? []),
      };
    },
  }),

  "models.setDefault": defineMethod({
    description: "Stores the model for runs that name none. XAGENT_MODEL and config.json's `model` still come first.",
    params: z.strictObject({ model: z.string().trim().describe("provider/id, or a short name that is unambiguous.") }),
    result: z.object({
      model: z.string().describe("provider/id"),
      note: z.string().nullable().describe("Why runs do not get it yet, if they do not."),
    }),
    async handle(params, { services }) {
      const config = services.userConfig();
      const model = await resolveModel(params.model, config, services);
      const provider = findProvider(splitRef(model).provider, config, services.env);
      storeDefaultModel(model, services);
      if (configuredModel(config, services) === model) return { model, note: null };
      const obstacle = services.env.XAGENT_MODEL
        ? "XAGENT_MODEL is unset"
        : config.model
          ? '"model" is removed from config.json'
          : `${provider.name} has a key`;
      return { model, note: `${model} is stored as the default, but is not used until ${obstacle}.` };
    },
  }),

  "models.check": defineMethod({
    description: "Opens a model as a run would, and sends it one short request.",
    params: z.strictObject({ model: z.string(), account: z.string().optional() }),
    result: z.object({
      problem: z.string().nullable().describe("Null if the model answered."),
      notices: z.array(z.string()).describe("What xagent had to assume or change for it."),
    }),
    async handle({ model, account }, { services }) {
      const notices: string[] = [];
      const problem = await openModel({ model, account, workingDirectory: "/" }, services.userConfig(), services)
        .then((opened) => ping(opened, (notice) => notices.push(notice)))
        .then(() => null, messageOf);
      return services.redactor.redactDeep({ problem, notices });
    },
  }),
};
