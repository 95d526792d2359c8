/** Asks a model server what it serves. No answer, or one in another format, gives undefined. */

import * as z from "zod";
import { directIfLoopback, readAtMost } from "../lib/network.ts";
import { chooseAccount } from "./accounts.ts";
import type { ProviderContext } from "./config.ts";
import { isWrongKey } from "./failures.ts";
import type { Api, ExtraHeaders } from "./model.ts";
import type { Provider } from "./provider.ts";

const TIMEOUT_MS = 3_000;
/** The first request would spend this time loading the model anyway. */
const LOAD_TIMEOUT_MS = 120_000;
const MAX_ANSWER_BYTES = 16_000_000;

interface Server {
  api: Api;
  baseUrl: string;
  apiKey: string | null;
  signIn?: Provider["signIn"];
  headers?: ExtraHeaders | undefined;
}

interface ServedWindow {
  contextWindow: number;
  maxOutput?: number | undefined;
  /** How to give this kind of server a larger window. */
  raise: string;
}

const tokens = z.int().positive().optional().catch(undefined);

const ServedModels = z.array(
  z.object({
    id: z.string(),
    max_model_len: tokens,
    context_length: tokens,
    context_window: tokens,
    max_context_length: tokens,
    max_completion_tokens: tokens,
    top_provider: z.object({ max_completion_tokens: tokens }).optional().catch(undefined),
  }),
);
/** A ChatGPT plan's list, which marks the models that are not meant to be shown. */
const PlanModels = z
  .object({ models: z.array(z.looseObject({ slug: z.string(), visibility: z.string().default("list") })) })
  .transform(({ models }): unknown =>
    models.flatMap((model) => (model.visibility === "list" ? { ...model, id: model.slug } : [])),
  )
  .pipe(ServedModels);
/** Together's list is a bare array, and Ollama's is null while it has no model. */
const ModelList = z.union([
  z.object({ data: ServedModels.nullable() }).transform(({ data }) => data ?? []),
  ServedModels,
  PlanModels,
]);
const LmStudioModels = z.object({ data: z.array(z.object({ id: z.string(), loaded_context_length: tokens })) });
const LlamaProps = z.object({ default_generation_settings: z.object({ n_ctx: tokens }) });
const OllamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });

const send = (server: Server, url: string, init: RequestInit = {}) =>
  fetch(url, {
    headers: headersFor(server),
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
    ...directIfLoopback(url),
    ...init,
  });

async function ask<T>(server: Server, url: string, schema: z.ZodType<T>, init?: RequestInit) {
  try {
    const response = await send(server, url, init);
    const body = await readAtMost(response.body, MAX_ANSWER_BYTES);
    return body && response.ok ? schema.parse(await new Blob([body]).json()) : undefined;
  } catch {
    return undefined;
  }
}

function headersFor({ apiKey, headers }: Server) {
  const all = Object.entries({ authorization: apiKey && `Bearer ${apiKey}`, ...headers });
  return all.filter((header): header is [string, string] => header[1] !== null);
}

const rootOf = ({ baseUrl }: Server) => baseUrl.replace(/\/v1$/, "");

const listUrl = ({ baseUrl, api }: Server) => `${baseUrl}${api === "anthropic" ? "/v1" : ""}/models`;

export const servedModels = (server: Server) => ask(server, listUrl(server), ModelList);

/** The ids that a provider lists for its default account. */
export async function listModels(provider: Provider, context: ProviderContext) {
  const apiKey = await chooseAccount(provider, undefined, context).apiKey();
  return (await servedModels({ ...provider, apiKey }))?.map(({ id }) => id);
}

export async function refusesKey(server: Server): Promise<boolean> {
  try {
    const response = await send(server, listUrl(server));
    const body = await readAtMost(response.body, MAX_ANSWER_BYTES);
    return isWrongKey(response.status, await new Blob([body ?? ""]).text());
  } catch {
    return false;
  }
}

/** Most hosted services, and vLLM, give the window in their list of models. */
async function fromList(server: Server, id: string): Promise<ServedWindow | undefined> {
  const models = await servedModels(server);
  // A suffix such as :nitro only steers OpenRouter's routing, and is not in its list.
  const [model] = [id, id.replace(/:\w+$/, "")].flatMap((name) => models?.find((served) => served.id === name) ?? []);
  if (model?.max_model_len) {
    return { contextWindow: model.max_model_len, raise: "Restart vLLM with a larger --max-model-len." };
  }
  const contextWindow = model?.context_length ?? model?.context_window ?? model?.max_context_length;
  const maxOutput = model?.top_provider?.max_completion_tokens ?? model?.max_completion_tokens;
  return contextWindow ? { contextWindow, maxOutput, raise: "Choose a model with a larger window." } : undefined;
}

/** It knows the window only of a model that is loaded. */
async function fromLmStudio(server: Server, id: string): Promise<ServedWindow | undefined> {
  const list = await ask(server, `${rootOf(server)}/api/v0/models`, LmStudioModels);
  const contextWindow = list?.data.find((model) => model.id === id)?.loaded_context_length;
  const raise = "Load the model in LM Studio with a larger context length.";
  return contextWindow ? { contextWindow, raise } : undefined;
}

async function fromLlamaCpp(server: Server, id: string): Promise<ServedWindow | undefined> {
  const props = await ask(server, `${rootOf(server)}/props?model=${encodeURIComponent(id)}`, LlamaProps);
  const contextWindow = props?.default_generation_settings.n_ctx;
  const raise = "Restart llama-server with a larger --ctx-size; --parallel may divide it between slots.";
  return contextWindow ? { contextWindow, raise } : undefined;
}

/** Ollama settles a model's window when it loads it, and silently cuts a prompt that is longer. */
async function fromOllama(server: Server, id: string): Promise<ServedWindow | undefined> {
  const loaded = () => ask(server, `${rootOf(server)}/api/ps`, OllamaLoaded);
  const isIt = ({ name }: { name: string }) => name === id || name === `${id}:latest`;
  let running = await loaded();
  if (running && !running.models.some(isIt)) {
    // With no prompt, this only loads the model.
    const load = { method: "POST", body: JSON.stringify({ model: id }), signal: AbortSignal.timeout(LOAD_TIMEOUT_MS) };
    await ask(server, `${rootOf(server)}/api/generate`, z.unknown(), load);
    running = await loaded();
  }
  const contextWindow = running?.models.find(isIt)?.context_length;
  return contextWindow ? { contextWindow, raise: "Restart Ollama with a larger OLLAMA_CONTEXT_LENGTH." } : undefined;
}

/** The window that the server really gives, which is often far less than the model's own. */
export async function servedWindow(server: Server, id: string): Promise<ServedWindow | undefined> {
  if (server.signIn === "ChatGPT") return fromList(server, id);
  const answers = await Promise.all([fromLlamaCpp, fromOllama, fromLmStudio, fromList].map((from) => from(server, id)));
  return answers.find(Boolean);
}

/** Ollama's /v1 sets both to 1 when a request has neither, over the model's own. The fallbacks are Ollama's defaults. */
export async function ollamaSampling(server: Server, id: string) {
  const show = { method: "POST", body: JSON.stringify({ model: id }) };
  const shown = await ask(server, `${rootOf(server)}/api/show`, z.object({ parameters: z.string().default("") }), show);
  if (!shown) return undefined;
  const own = (name: string) => new RegExp(`^${name}\\s+(\\d+(\\.\\d+)?)\\s*$`, "m").exec(shown.parameters)?.[1];
  return { temperature: Number(own("temperature") ?? 0.8), top_p: Number(own("top_p") ?? 0.9) };
}
