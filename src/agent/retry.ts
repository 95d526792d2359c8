/** The one retry loop. The SDKs' own are off, since they are silent and cover no stream that has started. */

import { sleep } from "../lib/wait.ts";
import { type ModelRequest, ProviderError, type Reply } from "../providers/model.ts";
import type { Agent } from "./agent.ts";
import { prefixKey } from "./prompt/prefix.ts";
import { shareWindow } from "./prompt/window.ts";
import type { ReplyStream } from "./stream.ts";

type Request = Pick<ModelRequest, "prefix" | "messages" | "maxOutput" | "cacheKey">;

const MAX_BACKOFF_MS = 60_000;
/** For a first request. */
const MAX_RETRY_AFTER_MS = 600_000;
const MAX_WAIT_BEFORE_FALLBACK_MS = 10_000;
/** After these, a service that keeps asking for no wait at all gets one anyway. */
const QUICK_RETRIES = 3;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** `request` is called for each attempt, since the person may have said something during the wait. */
export async function requestWithRetries(agent: Agent, request: () => Request, shown?: ReplyStream): Promise<Reply> {
  let retries = retrySchedule(agent);
  for (let attempt = 1; ; attempt++) {
    try {
      const reply = await attemptOnce(agent, request(), shown);
      agent.wasAnswered = true;
      return reply;
    } catch (error) {
      const discardedMessageIds = shown?.discard() ?? [];
      agent.signal.throwIfAborted();
      if (!(error instanceof ProviderError)) throw error;
      const { retryable, retryAfterMs, usage } = error.details;
      agent.charge(usage, null);
      // One quick retry first, since a switch loses the prompt cache and the model's reasoning.
      const isWorthWaiting = retryable && attempt === 1 && (retryAfterMs ?? 0) <= MAX_WAIT_BEFORE_FALLBACK_MS;
      if (isBusy(error) && !isWorthWaiting && (await fallBack(agent, error, discardedMessageIds))) {
        [attempt, retries] = [0, retrySchedule(agent)];
        continue;
      }
      if (!retryable) throw error;

      const { waitMs, progress } = retries(error, attempt);
      const text = `Retrying in ${seconds(waitMs)} (${progress}). ${error.message}`;
      const retryAt = new Date(Date.now() + waitMs).toISOString();
      agent.emit({ type: "notice", level: "warning", code: "retry", text, retryAt, discardedMessageIds });
      using _waiting = agent.clock.during("retry");
      await sleep(waitMs, agent.signal);
    }
  }
}

/**
 * Gives the wait before the next attempt, or throws if there is to be none. A wrong address should fail in seconds,
 * while a run with work behind it outwaits an outage. A broken reply is paid for, so those are always counted.
 */
function retrySchedule(agent: Agent) {
  const { waitMinutes } = agent.config.limits;
  let [counted, waitedMs] = [0, 0];
  return (error: ProviderError, attempt: number) => {
    const { retryAfterMs, isUnreachable } = error.details;
    const giveUp = (why: string) => new ProviderError(error.code, `${error.message} (${why})`);
    if (agent.wasAnswered && (isBusy(error) || isUnreachable)) {
      const leftMs = (waitMinutes || Number.POSITIVE_INFINITY) * 60_000 - waitedMs;
      if (leftMs <= 0) throw giveUp(`Tried for ${waitMinutes} minutes, which is limits.waitMinutes.`);
      if ((retryAfterMs ?? 0) > leftMs)
        throw giveUp(`It asks to wait ${seconds(retryAfterMs ?? 0)}, past limits.waitMinutes.`);
      const ownMs =
        retryAfterMs === undefined ? backoff(attempt) : attempt > QUICK_RETRIES ? backoff(attempt - QUICK_RETRIES) : 0;
      const waitMs = Math.min(leftMs, MAX_TIMER_MS, Math.max(retryAfterMs ?? 0, ownMs));
      waitedMs += waitMs;
      return { waitMs, progress: `attempt ${attempt + 1}` };
    }
    const attempts = error.code === "stalled" ? 3 : agent.wasAnswered ? 10 : 5;
    const waitMs = retryAfterMs ?? backoff(counted + 1);
    if (++counted >= attempts) throw giveUp(`Tried ${attempt} times.`);
    if (waitMs > MAX_RETRY_AFTER_MS) throw giveUp(`It asks to wait ${seconds(waitMs)}.`);
    return { waitMs, progress: `attempt ${counted + 1} of ${attempts}` };
  };
}

const backoff = (attempt: number) => Math.min(MAX_BACKOFF_MS, 250 * 2 ** attempt) * (1 - Math.random() / 4);

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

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
    const limitSeconds = agent.config.limits[limit];
    if (limitSeconds === 0) return;
    timer = setTimeout(() => {
      const message = `The model sent nothing for ${limitSeconds} s. If it is only slow, raise limits.${limit}.`;
      silence = new ProviderError("stalled", message, { retryable: true });
      abort.abort();
    }, limitSeconds * 1000);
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
