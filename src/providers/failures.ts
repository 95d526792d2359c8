/** Turns each failure of a request into an error with its cause, the service's own message, and the next step. */

import * as z from "zod";
import { messageOf } from "../lib/errors.ts";
import { connectionAdvice, isLoopback, needsSetting, proxyAdvice } from "../lib/network.ts";
import { cutEnd } from "../lib/text.ts";
import type { TerminalCode } from "../protocol/records.ts";
import { planFailure } from "./chatgpt-api.ts";
import { type Endpoint, ProviderError } from "./model.ts";

const MAX_WORDS_CHARS = 600;
const MAX_EVIDENCE_CHARS = 8000;

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const OVERFLOW = anyOf(
  // Anthropic, Bedrock, Fireworks, Ollama, Z.AI.
  /(prompt|input) (is )?too long|prompt exceeds max length|request_too_large/,
  // OpenAI, Azure, Groq, Cerebras, DeepSeek, Mistral, vLLM, OpenRouter, xAI, LiteLLM.
  /context_?(length|window)_?exceeded|maximum (context|prompt|model) length|reduce the length of the messages/,
  /tokens exceed the configured limit|greater than max_model_len/,
  // llama.cpp, LM Studio, Together, MiniMax.
  /exceed(s|ed)? (the )?(available |model's )?context (limit|window|size|length)|exceed_context_size|n_keep.{1,20}>= n_ctx/,
  /(greater|longer) than the (model's )?context length|context length of only|not fit in(to)? the context/,
  /context (size has been exceeded|window exceeds limit)|`max_new_tokens` must be/,
  // Gemini, Moonshot.
  /exceeds the maximum number of tokens allowed|exceeded model token limit/,
);
const NAMED_WINDOW = anyOf(
  /(?:\d|tokens) > (\d{3,})|(\d{3,}) maximum context length|n_ctx\W{1,4}(\d{3,})|`max_new_tokens` must be <= (\d{3,})/,
  /(?:(?:context|prompt|model) length|context size|tokens allowed|token limit|configured limit|while limit|max_total_tokens)(?: is| of only| of)?[ :(=]{1,3}(\d{3,})/,
);
/** Groq and OpenAI, on a request that is larger than a whole minute's allowance. */
const OVER_MINUTE_LIMIT = /tokens per min\w* \(\w+\): Limit (\d+), Requested (\d+)/i;
const STALE_REASONING =
  /bound to a different conversation|invalid .?signature|thinking.{0,40}cannot be modified|invalid_encrypted_content|items are not persisted|required .?reasoning.? item|required following item|(corrupted|invalid) thought.signature|thought.signature is not valid/i;
const QUOTA_SPENT = anyOf(
  /insufficient_quota|billing_error|billing_hard_limit|spend_limit_reached|credit balance|API usage limits/,
  /insufficient (balance|credits)|key limit exceeded|exceeded_current_quota|all available credits|budget_exceeded/,
  // Z.AI's and Ollama's plans.
  /"code":"?13(08|09|10)\b|reached your \w+ usage limit/,
  // Gemini names a wait even when the quota is the day's, or is none at all.
  /"quotaId":"\w*PerDay|limit: 0, model/,
);
/** OpenAI says this when credit is spent, but Gemini also when it only wants a wait. */
const OVER_QUOTA = /exceeded your current quota/i;
/** Gemini and xAI answer 400 to a wrong key, and so does LiteLLM when it has no database to look the key up in. */
const WRONG_KEY =
  /API key (not valid|expired)|pass a valid API key|API_KEY_INVALID|Incorrect API key|no_db_connection/i;
export const isWrongKey = (status: unknown, body: string) => status === 401 || (status === 400 && WRONG_KEY.test(body));
const NAMED_WAIT = /(?:"retryDelay":"|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?(?:ms(?![a-z])|h|m(?!il)|s))+)/i;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const FAST_MODE = /\bspeed\b|fast[ _-]mode|service[ _]tier|priority (tier|processing)/i;
/** OpenAI's code `invalid_prompt` is a refusal. OpenRouter's error type of that name is a malformed message. */
const POLICY = /content_filter|content_policy|"code":"invalid_prompt"|bio_policy|policy_violation|"flagged_input"/;
const IMAGE = /image|\bvision\b|multi-?modal/i;

/** The status that an error in the middle of a stream would have had, by its type or code. */
const STATUS_BY_NAME: [RegExp, number][] = [
  [/rate_limit|throttling/i, 429],
  [/authentication_error|permission_error|invalid_api_key/, 401],
  [/"invalid_|not_found/, 400],
];

/** An error that the service itself sent, as a response or as an event. Both SDKs throw this shape. */
interface ServiceError {
  status?: number | undefined;
  headers?: Headers | undefined;
  /** The body, if it was JSON. */
  error?: unknown;
  message?: string;
}

const isServiceError = (error: unknown): error is ServiceError =>
  error instanceof Error && "headers" in error && error.headers !== undefined;

export function asProviderError(error: unknown, endpoint: Endpoint, fastMode: boolean): ProviderError {
  if (error instanceof ProviderError) return error;
  if (isServiceError(error)) return serviceFailure(error, endpoint, fastMode);
  // The SDKs wrap a failure to connect, and pass on whatever goes wrong after that.
  if (!(error instanceof Error && error.cause)) return brokenReply(endpoint, `broke off (${causeOf(error)})`);
  const next =
    connectionAdvice(error, endpoint.baseUrl, aboutProxyOf(endpoint)) ||
    "Check the network, the address, and that the server is running.";
  const message = `Could not reach ${endpoint.provider} at ${addressOf(endpoint)} (${causeOf(error.cause)}). ${next}`;
  return new ProviderError("provider_unreachable", message, { retryable: !needsSetting(error), isUnreachable: true });
}

const aboutProxyOf = ({ baseUrl }: Endpoint) => (isLoopback(baseUrl) ? "" : proxyAdvice(baseUrl));

/** Servers in Python quote the refused part of the request, whose text could match any of the patterns above. */
const withoutQuotedInput = (key: string, value: unknown) => (key === "input" ? undefined : value);

export function serviceFailure(failure: ServiceError, endpoint: Endpoint, fastMode: boolean): ProviderError {
  const evidence = cutEnd(
    JSON.stringify(failure.error, withoutQuotedInput) ?? failure.message ?? "",
    MAX_EVIDENCE_CHARS,
  );
  const { words, code } = readErrorBody(failure.error);
  const status = failure.status ?? code ?? STATUS_BY_NAME.find(([name]) => name.test(evidence))?.[1] ?? 500;
  const quoted = cutEnd(
    (words ?? evidence.replace(/^\d+ (status code )?/, "")).replace(/\s+/g, " ").trim(),
    MAX_WORDS_CHARS,
  );
  const said = `${endpoint.provider} ${failure.status ? `answered ${status}` : "reported"}: ${quoted.replace(/(?<![.!?…])$/, ".")}`;
  const fail = (code: TerminalCode, next: string, details?: ProviderError["details"]) =>
    new ProviderError(code, `${said} ${next}`, details);
  const later = { retryable: true, retryAfterMs: retryAfterMs(failure.headers) ?? namedWaitMs(evidence) };
  const rejection = { body: evidence, said };

  const ofPlan = planFailure(evidence, said, endpoint, later.retryAfterMs);
  if (ofPlan) return ofPlan;
  if (isWrongKey(status, evidence)) return fail("provider_auth", endpoint.advice.auth);
  // Without TLS, a proxy's own answers cannot be told from the server's.
  const aboutProxy = endpoint.baseUrl.startsWith("http:") ? aboutProxyOf(endpoint) : "";
  if (status === 407 && aboutProxy) return fail("provider_unreachable", aboutProxy);
  if (fastMode && status < 500 && FAST_MODE.test(evidence)) {
    return fail("fast_mode_rejected", "The request was not resent. Send it again without fast mode.");
  }
  if (status === 402 || QUOTA_SPENT.test(evidence) || (OVER_QUOTA.test(evidence) && !NAMED_WAIT.test(evidence))) {
    return fail("provider_rate_limit", "Add credit or raise the account's limit, or use another account.", {
      rejection,
    });
  }
  const [, perMinute = 0, requested = 0] = OVER_MINUTE_LIMIT.exec(evidence)?.map(Number) ?? [];
  if (requested > perMinute && perMinute > 0) {
    // No wait can help, but a smaller request can.
    return fail("context_overflow", "Raise the account's limit of tokens a minute, or use another model.", {
      contextWindow: perMinute,
      rejection: { ...rejection, contextWindow: perMinute, isPerMinute: true },
    });
  }
  if (status === 429 || (status === 413 && evidence.includes("rate_limit"))) {
    return fail("provider_rate_limit", "Wait and try again, or use another account.", later);
  }
  if (status === 413 || OVERFLOW.test(evidence)) {
    const named = OVERFLOW.test(evidence) ? NAMED_WINDOW.exec(evidence)?.slice(1).find(Boolean) : undefined;
    const contextWindow = Number(named) || undefined;
    return fail("context_overflow", endpoint.advice.overflow, {
      contextWindow,
      rejection: { ...rejection, contextWindow },
    });
  }
  if (POLICY.test(evidence)) return fail("model_refusal", AFTER_REFUSAL);
  if (status === 403) return fail("provider_auth", endpoint.advice.auth);
  if (status >= 300 && status < 400) {
    const location = failure.headers?.get("location")?.split("?")[0] ?? "another address";
    return fail("provider_rejected", `It redirects to ${location}, which is not followed. Correct the base URL.`);
  }

  // llama.cpp answers 500 to an image or a history that it cannot take. A gateway's error page may hold any word.
  const body = status < 500 ? evidence : (words ?? "");
  const details = { rejection: { body, said, isAboutImage: IMAGE.test(body) } };
  if (status >= 500 || status === 408 || status === 409) {
    const retryable = failure.headers?.get("x-should-retry") !== "false";
    return fail("provider_unreachable", aboutProxy || "Try again later, or use another model.", {
      ...later,
      retryable,
      isOverloaded: true,
      // The others pass by themselves, so a change to the request would be taken for the cure and remembered.
      ...(status === 500 && details),
    });
  }
  const next =
    status === 404
      ? `Check the model's name (xagent models lists them) and the base URL, ${addressOf(endpoint)}.`
      : "Check the model and its settings, or use another model.";
  return fail("provider_rejected", next, { staleReasoning: STALE_REASONING.test(evidence), ...details });
}

const AFTER_REFUSAL = "Reword the request, or use another model.";

export const modelRefusal = (explanation: string | null | undefined) =>
  new ProviderError(
    "model_refusal",
    `The model declined to answer${explanation ? ` (${cutEnd(explanation, MAX_WORDS_CHARS)})` : ""}. ${AFTER_REFUSAL}`,
  );

export const brokenReply = (endpoint: Endpoint, how: string) =>
  new ProviderError(
    "provider_unreachable",
    `The reply from ${endpoint.provider} ${how}. If this goes on, check the network, and that ${addressOf(endpoint)} serves the ${endpoint.api} API.`,
    { retryable: true },
  );

export const replyTooLarge = () =>
  new ProviderError(
    "provider_rejected",
    "The reply grew larger than any model writes, so it was dropped. Check that the server limits its output.",
  );

/** Bun's advice to programmers is of no use to a person. */
const causeOf = (error: unknown) => messageOf(error).replace(/\.? For more information, pass .*/, "");

/** Without any password or query, which may hold a secret. */
function addressOf({ baseUrl }: Endpoint): string {
  const url = URL.parse(baseUrl);
  return url ? url.origin + url.pathname.replace(/\/$/, "") : baseUrl;
}

function readErrorBody(body: unknown): { words?: string | undefined; code?: number | undefined } {
  if (typeof body === "string") return { words: body };
  if (Array.isArray(body)) return readErrorBody(body[0]);
  const text = z.string().optional().catch(undefined);
  const fields = z
    .object({
      error: z.unknown().optional(),
      message: text,
      detail: text,
      code: z.int().min(400).max(599).optional().catch(undefined),
      // OpenRouter's own message only says that the provider behind it failed.
      metadata: z.object({ raw: text }).optional().catch(undefined),
    })
    .safeParse(body).data;
  if (fields?.error) return readErrorBody(fields.error);
  return {
    words: [fields?.message ?? fields?.detail, fields?.metadata?.raw].filter(Boolean).join(": ") || undefined,
    code: fields?.code,
  };
}

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const [milliseconds, after] = [headers?.get("retry-after-ms"), headers?.get("retry-after")];
  const readings = [
    milliseconds && Number(milliseconds),
    after && Number(after) * 1000,
    after && Date.parse(after) - Date.now(),
  ];
  const wait = readings.find(Number.isFinite);
  return typeof wait === "number" ? Math.max(0, wait) : undefined;
}

/** Such as `36s`, `1m2.5s`, `250ms` or `6 seconds`. */
function namedWaitMs(evidence: string): number | undefined {
  const parts = NAMED_WAIT.exec(evidence)?.[1]?.matchAll(/([\d.]+) ?(ms|h|m|s)/g) ?? [];
  const wait = [...parts].reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  return wait || undefined;
}
