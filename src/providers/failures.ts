/** Turns each failure of a request into an error with its cause, the service's own message, and the next step. */
import * as z from "zod";
import { messageOf } from "../lib/errors.ts";
import { connectionAdvice, needsSetting, proxyAdvice } from "../lib/network.ts";
import { cutEnd } from "../lib/text.ts";
import type { TerminalCode } from "../protocol/records.ts";
import { type Endpoint, ProviderError } from "./model.ts";

const MAX_WORDS_CHARS = 600;
const MAX_EVIDENCE_CHARS = 8000;

const OVERFLOW =
  /prompt is too long|exceeds? (the )?(available )?context (limit|window|size)|context_length_exceeded|maximum context length|exceed_context_size|request_too_large/i;
const NAMED_WINDOW = /(?:> |maximum context length is |"n_ctx":)(\d{3,})/;
const STALE_REASONING =
  /bound to a different conversation|invalid .?signature|thinking.{0,40}cannot be modified|invalid_encrypted_content|items are not persisted|required .?reasoning.? item|required following item/i;
const QUOTA_SPENT =
  /insufficient_quota|exceeded your current quota|billing_error|billing_hard_limit|spend_limit_reached|credit balance|API usage limits|insufficient (balance|credits)|key limit exceeded/i;
const FAST_MODE = /\bspeed\b|fast[ _-]mode|service[ _]tier|priority (tier|processing)/i;
/** OpenAI's code `invalid_prompt` is a refusal. OpenRouter's error type of that name is a malformed message. */
const POLICY = /content_filter|content_policy|"code":"invalid_prompt"|bio_policy|policy_violation|"flagged_input"/;
const IMAGE = /image|\bvision\b|multi-?modal/i;

/** The status that an error in the middle of a stream would have had, by its type or code. */
const STATUS_BY_NAME: [RegExp, number][] = [
  [/rate_limit/, 429],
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
    connectionAdvice(error, endpoint.baseUrl) || "Check the network, the address, and that the server is running.";
  const message = `Could not reach ${endpoint.provider} at ${addressOf(endpoint)} (${causeOf(error.cause)}). ${next}`;
  return new ProviderError("provider_unreachable", message, { retryable: !needsSetting(error) });
}

export function serviceFailure(failure: ServiceError, endpoint: Endpoint, fastMode: boolean): ProviderError {
  const evidence = cutEnd(JSON.stringify(failure.error) ?? failure.message ?? "", MAX_EVIDENCE_CHARS);
  const { words, code } = readErrorBody(failure.error);
  const status = failure.status ?? code ?? STATUS_BY_NAME.find(([name]) => name.test(evidence))?.[1] ?? 500;
  const quoted = cutEnd(
    (words ?? evidence.replace(/^\d+ (status code )?/, "")).replace(/\s+/g, " ").trim(),
    MAX_WORDS_CHARS,
  );
  const said = `${endpoint.provider} ${failure.status ? `answered ${status}` : "reported"}: ${quoted.replace(/(?<![.!?…])$/, ".")}`;
  const fail = (code: TerminalCode, next: string, details?: ProviderError["details"]) =>
    new ProviderError(code, `${said} ${next}`, details);
  const later = { retryable: true, retryAfterMs: retryAfterMs(failure.headers) };

  if (status === 401) return fail("provider_auth", endpoint.advice.auth);
  // Without TLS, a proxy's own answers cannot be told from the server's.
  const aboutProxy = endpoint.baseUrl.startsWith("http:") ? proxyAdvice(endpoint.baseUrl) : "";
  if (status === 407 && aboutProxy) return fail("provider_unreachable", aboutProxy);
  if (fastMode && status < 500 && FAST_MODE.test(evidence)) {
    return fail("fast_mode_rejected", "The request was not resent. Send it again without fast mode.");
  }
  if (status === 402 || QUOTA_SPENT.test(evidence)) {
    return fail("provider_rate_limit", "Add credit or raise the account's limit, or use another account.");
  }
  if (status === 429) return fail("provider_rate_limit", "Wait and try again, or use another account.", later);
  if (status === 413 || OVERFLOW.test(evidence)) {
    const contextWindow = Number(NAMED_WINDOW.exec(evidence)?.[1]) || undefined;
    return fail("context_overflow", endpoint.advice.overflow, { contextWindow });
  }
  if (POLICY.test(evidence)) return fail("model_refusal", AFTER_REFUSAL);
  if (status === 403) return fail("provider_auth", endpoint.advice.auth);
  if (status >= 300 && status < 400) {
    const location = failure.headers?.get("location")?.split("?")[0] ?? "another address";
    return fail("provider_rejected", `It redirects to ${location}, which is not followed. Correct the base URL.`);
  }

  // llama.cpp answers 500 to an image that it cannot take. A gateway's error page may mention images by chance.
  const aboutImage = IMAGE.test(status < 500 ? evidence : (words ?? "")) ? said : undefined;
  if (status >= 500 || status === 408 || status === 409) {
    const retryable = failure.headers?.get("x-should-retry") !== "false";
    return fail("provider_unreachable", aboutProxy || "Try again later, or use another model.", {
      ...later,
      retryable,
      isOverloaded: true,
      aboutImage,
    });
  }
  const next =
    status === 404
      ? `Check the model's name (xagent models lists them) and the base URL, ${addressOf(endpoint)}.`
      : "Check the model and its settings, or use another model.";
  return fail("provider_rejected", next, { staleReasoning: STALE_REASONING.test(evidence), aboutImage });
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
  const text = z.string().optional().catch(undefined);
  const fields = z
    .object({
      error: z.unknown().optional(),
      message: text,
      code: z.int().min(400).max(599).optional().catch(undefined),
      // OpenRouter's own message only says that the provider behind it failed.
      metadata: z.object({ raw: text }).optional().catch(undefined),
    })
    .safeParse(body).data;
  if (fields?.error) return readErrorBody(fields.error);
  return {
    words: [fields?.message, fields?.metadata?.raw].filter(Boolean).join(": ") || undefined,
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
