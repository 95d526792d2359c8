/** Short real requests that tell whether a key and a model work. None is retried after a failure. */

import { messageOf } from "../lib/errors.ts";
import { parseJsonObject } from "../lib/json.ts";
import { cutEnd } from "../lib/text.ts";
import { callsOf, type Message, type Prefix, textOf, textPart } from "../protocol/conversation.ts";
import { XagentError } from "../protocol/errors.ts";
import { ENV_ACCOUNT } from "./accounts.ts";
import type { ProviderConfig, ProviderContext } from "./config.ts";
import { type Model, ProviderError } from "./model.ts";
import { connectModel } from "./open-model.ts";
import type { Provider } from "./provider.ts";
import { originOf, routed } from "./providers.ts";
import { refusesKey, servedModels } from "./server-info.ts";

/** A local server may have to load the model first. */
const TIMEOUT_SECONDS = 120;

/** Is told of what xagent had to assume or change. */
type Report = (text: string) => void;

const user = (text: string): Message => ({ role: "user", results: [], parts: [textPart(text)] });

async function ask(model: Model, prefix: Prefix, messages: Message[], maxOutput: number, report: Report) {
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    return await model.stream({
      prefix,
      messages,
      effort: null,
      fastMode: false,
      maxOutput: Math.min(model.maxOutput, maxOutput),
      cacheKey: null,
      signal,
      onDelta() {},
      onNotice: (_code, text) => report(text),
    });
  } catch (error) {
    throw signal.aborted ? new Error(`${model.ref} gave no whole answer in ${TIMEOUT_SECONDS} s.`) : error;
  }
}

/** Throws unless the service takes a request. The reply may be cut short, so it costs next to nothing. */
export async function ping(model: Model, report: Report) {
  await ask(model, { system: "This is a test of the connection.", tools: [] }, [user("Reply with OK.")], 64, report);
}

const ADVICE = "Copy the key again, and check that it is for this service.";

/**
 * Tries a key before it is stored, and throws if it is refused. Many services list their models to anyone, so it takes
 * a real request.
 */
export async function checkKey(provider: Provider, key: string, config: ProviderConfig, context: ProviderContext) {
  const refusal = (said: string) =>
    new XagentError("invalid_config", context.redactor.redact(`The key was not stored. ${said}`));
  const notices: string[] = [];
  const server = { ...provider, apiKey: key };
  // Azure lists the models that could be deployed, not those that can be asked.
  const id = provider.defaultModel ?? (provider.unlisted ? undefined : (await servedModels(server))?.[0]?.id);
  if (id === undefined) {
    const origin = originOf(provider.baseUrl);
    if (await refusesKey(server)) throw refusal(`${origin} refused it. ${ADVICE}`);
    return { answered: null, problem: `${origin} named no model to try the key on.`, notices };
  }
  try {
    const account = { account: ENV_ACCOUNT, apiKey: async () => key, advice: ADVICE };
    const model = await connectModel(routed(provider, id), id, account, config, context);
    await ping(model, (notice) => notices.push(notice));
    return { answered: model.ref, problem: null, notices };
  } catch (error) {
    if (error instanceof ProviderError && error.code === "provider_auth") throw refusal(error.message);
    return { answered: null, problem: messageOf(error), notices };
  }
}

const TOOL = "get_password";

const WITH_TOOL: Prefix = {
  system: "You are a helpful assistant. Use the tool when you are asked to.",
  tools: [
    {
      name: TOOL,
      description: "Gives the password of a door.",
      schema: { type: "object", properties: { door: { type: "string" } }, required: ["door"] },
    },
  ],
};

const PASSWORD = "tangerine";
/** A small model does not call the tool every time. */
const TRIES = 3;
/** Enough for a model that reasons first. */
const MAX_OUTPUT = 4_000;

/** Has the model call a tool, and sends the result back. Throws if it cannot. False if its answer ignores the result. */
export async function toolRoundTrip(model: Model, report: Report): Promise<boolean> {
  const send = (messages: Message[]) => ask(model, WITH_TOOL, messages, MAX_OUTPUT, report);
  const question = user(`Call ${TOOL} for the door "front". Then tell me the password.`);
  let { blocks } = await send([question]);
  for (let tries = 1; tries < TRIES && callsOf(blocks).length === 0; tries++) ({ blocks } = await send([question]));

  const calls = callsOf(blocks);
  if (calls.length === 0) {
    const said = JSON.stringify(cutEnd(textOf(blocks).trim(), 200));
    throw new Error(
      `${model.ref} answers, but made no tool call in ${TRIES} tries. It last said ${said}. Use a model that can call tools, and turn tool calls on in its server: --jinja for llama.cpp, --enable-auto-tool-choice and --tool-call-parser for vLLM.`,
    );
  }
  const broken = calls.find(({ tool, json }) => tool !== TOOL || !isObject(json));
  if (broken) {
    const call = cutEnd(`${broken.tool}(${broken.json})`, 200);
    throw new Error(
      `${model.ref} made a malformed tool call: ${call}. Check its server's tool parser, or use another model.`,
    );
  }

  const text = `The password is ${PASSWORD}.`;
  const results = calls.map(({ callId, tool }) => ({ callId, tool, text, images: [], isError: false }));
  const answer = await send([question, { role: "assistant", blocks }, { role: "user", results, parts: [] }]);
  return textOf(answer.blocks).toLowerCase().includes(PASSWORD);
}

function isObject(json: string): boolean {
  try {
    parseJsonObject(json);
    return true;
  } catch {
    return false;
  }
}
