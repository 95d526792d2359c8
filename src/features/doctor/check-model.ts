import { textPart } from "../../protocol/conversation.ts";
import { chooseAccount } from "../../providers/accounts.ts";
import { REPLAY } from "../../providers/built-in.ts";
import { configuredModel, noModelError } from "../../providers/default-model.ts";
import { openModel } from "../../providers/open-model.ts";
import { checkedRef, findProvider, originOf } from "../../providers/providers.ts";
import type { Check } from "./check.ts";

const PATIENCE_SECONDS = 120;

/** Which model a run would get. Nothing is sent. */
export const checkModel: Check = (services, wanted) => {
  const config = services.userConfig();
  const ref = wanted.model ?? configuredModel(config, services);
  if (ref === undefined) {
    const [summary = "", ...details] = noModelError().message.split(/\n\s*- /);
    return { status: "warning", summary, details };
  }
  const name = checkedRef(ref).provider;
  if (name === REPLAY) return { status: "ok", summary: `${ref} is a recording.` };
  const provider = findProvider(name, config, services.env);
  const { account } = chooseAccount(provider, wanted.account, services);
  const key = account === null ? "no key" : `the account "${account}"`;
  return { status: "ok", summary: `${ref}, at ${originOf(provider.baseUrl)}, with ${key}.` };
};

/** One short request, with no retry. */
export const checkLive: Check = async (services, wanted) => {
  const config = services.userConfig();
  const choice = { model: wanted.model ?? configuredModel(config, services), account: wanted.account };
  const model = await openModel({ ...choice, workingDirectory: process.cwd() }, config, services);
  const signal = AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  try {
    await model.stream({
      prefix: { system: "This is a test of the connection.", tools: [] },
      messages: [{ role: "user", results: [], parts: [textPart("Reply with the word OK.")] }],
      effort: null,
      fastMode: false,
      maxOutput: Math.min(model.maxOutput, 1_000),
      cacheKey: null,
      signal,
      onDelta() {},
      onImagesRefused() {},
    });
  } catch (error) {
    throw signal.aborted ? new Error(`${model.ref} gave no whole answer in ${PATIENCE_SECONDS} s.`) : error;
  }
  return { status: "ok", summary: `${model.ref} answered. Its window is taken as ${model.contextWindow} tokens.` };
};
