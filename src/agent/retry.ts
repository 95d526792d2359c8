/** The one retry loop. The SDKs' own are off, since they are silent and cover no stream that has started. */

import { sleep } from "../lib/wait.ts";
import { type ModelRequest, ProviderError, type Reply } from "../providers/model.ts";
import type { Agent } from "./agent.ts";
import { prefixKey } from "./prompt/prefix.ts";
import { shareWindow } from "./prompt/window.ts";
import type { ReplyStream } from "./stream.ts";

type Request = Pick<ModelRequest, "prefix" | "messages" | "maxOutput" | "cacheKey">;

const MAX_BACKOFF_MS = 30_000;
const MAX_RETRY_AFTER_MS = 600_000;
const MAX_WAIT_BEFORE_FALLBACK_MS = 10_000;

/** A wrong address should fail in seconds, while a run with work behind it should outlast a two-minute outage. */
function maxAttempts(agent: Agent, error: ProviderError): number {
  if (error.code === "stalled") return 3;
  return agent.budget.steps === 0 ? 5 : 10;
}

/** `request` is called for each attempt, since the person may have said something during the wait. */
export async function requestWithRetries(agent: Agent, request: () => Request, shown?: ReplyStream): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await attemptOnce(agent, request(), shown);
    } catch (error) {
      const discardedMessageIds = shown?.discard() ?? [];
      agent.signal.throwIfAborted();
      if (!(error instanceof ProviderError)) throw error;
      const { retryable, retryAfterMs, usage } = error.details;
      agent.charge(usage, null);
      // One quick retry first, since a switch loses the prompt cache and the model's reasoning.
      const isWorthWaiting = retryable && attempt === 1 && (retryAfterMs ?? 0) <= MAX_WAIT_BEFORE_FALLBACK_MS;
      if (isBusy(error) && !isWorthWaiting && (await fallBack(agent, error, discardedMessageIds))) {
        attempt = 0;
        continue;
      }
      if (!retryable) throw error;

      const attempts = maxAttempts(agent, error);
      const waitMs = retryAfterMs ?? Math.min(MAX_BACKOFF_MS, 250 * 2 ** attempt) * (1 - Math.random() / 4);
      const wait = `${(waitMs / 1000).toFixed(1)} s`;
      if (attempt >= attempts) throw new ProviderError(error.code, `${error.message} (Tried ${attempt} times.)`);
      if (waitMs > MAX_RETRY_AFTER_MS)
        throw new ProviderError(error.code, `${error.message} (It asks to wait ${wait}.)`);

      const text = `Retrying in ${wait} (attempt ${attempt + 1} of ${attempts}). ${error.message}`;
      agent.emit({ type: "notice", level: "warning", code: "retry", text, discardedMessageIds });
      using _waiting = agent.clock.during("model");
      await sleep(waitMs, agent.signal);
    }
  }
}

const isBusy = ({ code, details }: ProviderError) => code === "provider_rate_limit" || !!details.isOverloaded;

/** The rest of the run goes to the next model. As at any change of model, the earlier reasoning is left behind. */
async function fallBack(agent: Agent, { message }: ProviderError, discardedMessageIds: string[]): Promise<boolean> {
  const from = agent.model.ref;
  const model = await agent.openFallback();
  if (!model) return false;
  agent.model = model;
  agent.window = shareWindow(model.contextWindow, model.maxOutput);
  agent.log.transaction(() => {
    const key = prefixKey({ ...agent.config, model: model.ref, account: model.account }, agent.tools);
    agent.transcript.restatePrefix({ key });
    agent.emit({ type: "model.changed", from, to: model.ref, reason: message });
    const text = `Going on with ${model.ref} in place of ${from}. ${message}`;
    agent.emit({ type: "notice", level: "warning", code: "model_fallback", text, discardedMessageIds });
  });
  return true;
}

async function attemptOnce(agent: Agent, request: Request, shown: ReplyStream | undefined): Promise<Reply> {
  agent.signal.throwIfAborted();
  const abort = new AbortController();
  const passOnAbort = () => abort.abort();
  let silence: ProviderError | undefined;
  let timer: Timer | undefined;
  const giveUpAfter = (limit: "firstTokenSeconds" | "streamIdleSeconds") => {
    clearTimeout(timer);
    const seconds = agent.config.limits[limit];
    if (seconds === 0) return;
    timer = setTimeout(() => {
      const message = `The model sent nothing for ${seconds} s. If it is only slow, raise limits.${limit}.`;
      silence = new ProviderError("stalled", message, { retryable: true });
      abort.abort();
    }, seconds * 1000);
  };

  using beforeFirstToken = agent.clock.during("model");
  agent.signal.addEventListener("abort", passOnAbort);
  giveUpAfter("firstTokenSeconds");
  try {
    return await agent.model.stream({
      ...request,
      effort: agent.config.effort,
      fastMode: agent.config.fastMode && !agent.model.whyNoFastMode,
      signal: abort.signal,
      onDelta(kind, text) {
        beforeFirstToken[Symbol.dispose]();
        agent.clock.progress();
        giveUpAfter("streamIdleSeconds");
        if (kind !== "progress") shown?.push(kind, text);
      },
      onNotice: (code, text) => agent.notice("warning", code, text),
    });
  } catch (error) {
    throw silence ?? error;
  } finally {
    clearTimeout(timer);
    agent.signal.removeEventListener("abort", passOnAbort);
  }
}
