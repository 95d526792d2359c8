/** The one retry loop. The SDKs' own are off, since they are silent and cover no stream that has started. */

import { sleep } from "../../lib/wait.ts";
import { type ModelRequest, ProviderError, type Reply } from "../../providers/model.ts";
import type { ReplyStream } from "./reply-stream.ts";
import type { Run } from "./run.ts";

type Request = Pick<ModelRequest, "prefix" | "messages" | "maxOutput" | "cacheKey">;

const MAX_BACKOFF_MS = 30_000;
const MAX_RETRY_AFTER_MS = 600_000;

/** A wrong address should fail in seconds, while a run with work behind it should outlast a two-minute outage. */
function maxAttempts(run: Run, error: ProviderError): number {
  if (error.code === "stalled") return 3;
  return run.budget.steps === 0 ? 5 : 10;
}

/** `request` is called for each attempt, since the person may have said something during the wait. */
export async function requestWithRetries(run: Run, request: () => Request, shown?: ReplyStream): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await attemptOnce(run, request(), shown);
    } catch (error) {
      const discardedMessageIds = shown?.discard() ?? [];
      run.signal.throwIfAborted();
      if (!(error instanceof ProviderError)) throw error;
      const { retryable, retryAfterMs, usage } = error.facts;
      run.charge(usage, null);
      if (!retryable) throw error;

      const attempts = maxAttempts(run, error);
      const waitMs = retryAfterMs ?? Math.min(MAX_BACKOFF_MS, 250 * 2 ** attempt) * (1 - Math.random() / 4);
      const wait = `${(waitMs / 1000).toFixed(1)} s`;
      if (attempt >= attempts) throw new ProviderError(error.code, `${error.message} (Tried ${attempt} times.)`);
      if (waitMs > MAX_RETRY_AFTER_MS)
        throw new ProviderError(error.code, `${error.message} (It asks to wait ${wait}.)`);

      const text = `Retrying in ${wait} (attempt ${attempt + 1} of ${attempts}). ${error.message}`;
      run.emit({ type: "notice", level: "warning", code: "retry", text, discardedMessageIds });
      using _waiting = run.clock.during("model");
      await sleep(waitMs, run.signal);
    }
  }
}

async function attemptOnce(run: Run, request: Request, shown: ReplyStream | undefined): Promise<Reply> {
  run.signal.throwIfAborted();
  const abort = new AbortController();
  const passOnAbort = () => abort.abort();
  let silence: ProviderError | undefined;
  let timer: Timer | undefined;
  const giveUpAfter = (limit: "firstTokenSeconds" | "streamIdleSeconds") => {
    clearTimeout(timer);
    const seconds = run.config.limits[limit];
    if (seconds === 0) return;
    timer = setTimeout(() => {
      const message = `The model sent nothing for ${seconds} s. If it is only slow, raise limits.${limit}.`;
      silence = new ProviderError("stalled", message, { retryable: true });
      abort.abort();
    }, seconds * 1000);
  };

  using beforeFirstToken = run.clock.during("model");
  run.signal.addEventListener("abort", passOnAbort);
  giveUpAfter("firstTokenSeconds");
  try {
    return await run.terms.model.stream({
      ...request,
      effort: run.config.effort,
      fastMode: run.config.fastMode,
      signal: abort.signal,
      onDelta(kind, text) {
        beforeFirstToken[Symbol.dispose]();
        run.clock.progress();
        giveUpAfter("streamIdleSeconds");
        if (kind !== "progress") shown?.push(kind, text);
      },
      onImagesRefused: (reason) => run.notice("warning", "images_dropped", `Going on without the images. ${reason}`),
    });
  } catch (error) {
    throw silence ?? error;
  } finally {
    clearTimeout(timer);
    run.signal.removeEventListener("abort", passOnAbort);
  }
}
