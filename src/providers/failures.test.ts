import { expect, test } from "bun:test";
import { serviceFailure } from "./failures.ts";

const endpoint = {
  provider: "lab",
  baseUrl: "http://user:secret@127.0.0.1/v1?key=secret",
  advice: { auth: "Log in.", overflow: "Raise it." },
};
const fail = (status, error, fastMode = false) => serviceFailure({ status, error }, endpoint, fastMode);
const inStream = undefined;

test.each([
  [400, { error: { message: "prompt is too long: 213462 tokens > 200000 maximum" } }, 200_000],
  [400, { error: { message: "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000" } }, 200_000],
  [413, { error: { type: "request_too_large", message: "Request exceeds the maximum size" } }, undefined],
  [
    inStream,
    { code: "context_length_exceeded", message: "Your input exceeds the context window of this model." },
    undefined,
  ],
  [400, { message: "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens." }, 8192],
  [
    400,
    { code: 400, type: "exceed_context_size_error", message: "too long", n_prompt_tokens: 11_608, n_ctx: 8192 },
    8192,
  ],
  [500, { code: 500, type: "exceed_context_size_error", message: "too long", n_ctx: 4096 }, 4096],
  [inStream, "However, the model is loaded with context length of only 32768 tokens, which is not enough.", 32_768],
  [inStream, "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)", 7424],
  [400, { message: "prompt too long; exceeded max context length by 1024 tokens" }, undefined],
  [400, { message: "max_tokens=32000 cannot be greater than max_model_len=max_total_tokens=8192." }, 8192],
  [413, { message: "The body is too large: 40000000 > 33554432 bytes" }, undefined],
  [429, { message: "Request too large on tokens per min (TPM): Limit 30000, Requested 31538." }, 30_000],
])("%p %j is an overflow", (status, error, contextWindow) => {
  const { code, details } = fail(status, error);
  expect([code, details.contextWindow]).toEqual(["context_overflow", contextWindow]);
});

test.each([
  [400, [{ error: { code: 400, message: "API key not valid. Please pass a valid API key." } }], "provider_auth", false],
  [400, { detail: [{ msg: "Wrong type.", input: "the prompt is too long" }] }, "provider_rejected", false],
  [403, { message: "Not allowed." }, "provider_auth", false],
  [402, { message: "No credit." }, "provider_rate_limit", false],
  [429, { code: "insufficient_quota", message: "No." }, "provider_rate_limit", false],
  [
    429,
    { error: { message: "No.", details: { error_code: "enforced_spend_limit_reached" } } },
    "provider_rate_limit",
    false,
  ],
  [400, { error: { message: "Your credit balance is too low." } }, "provider_rate_limit", false],
  [400, { code: "content_filter", message: "Filtered." }, "model_refusal", false],
  [400, { code: "invalid_prompt", message: "Flagged." }, "model_refusal", false],
  [400, { code: 400, message: "Empty.", metadata: { error_type: "invalid_prompt" } }, "provider_rejected", false],
  [403, { code: 403, message: "Flagged.", metadata: { reasons: [], flagged_input: "…" } }, "model_refusal", false],
  [403, { code: 403, message: "Key limit exceeded." }, "provider_rate_limit", false],
  [400, { message: "Unknown parameter `speed`." }, "provider_rejected", false],
  [408, { message: "Timeout." }, "provider_unreachable", true],
  [inStream, { error: { type: "overloaded_error", message: "Overloaded" } }, "provider_unreachable", true],
  [inStream, { error: { type: "rate_limit_error", message: "Slow down." } }, "provider_rate_limit", true],
  [inStream, { error: { type: "invalid_request_error", message: "Bad." } }, "provider_rejected", false],
  [inStream, { code: 402, message: "No credit." }, "provider_rate_limit", false],
  [inStream, "the runner crashed", "provider_unreachable", true],
])("%p %j is %s, retryable: %p", (status, error, code, retryable) => {
  const failure = fail(status, error);
  expect([failure.code, failure.details.retryable ?? false]).toEqual([code, retryable]);
});

test.each([
  ["Please try again in 4.77s. Need more tokens?", 4770],
  ["Please try again in 1m2.5s.", 62_500],
  ["Please try again in 250ms.", 250],
  ["Please retry after 6 seconds.", 6000],
  ["Try again in 2 minutes.", 120_000],
  ["Try again in a while.", undefined],
])("%p asks for a wait of %p ms", (message, wait) => {
  expect(fail(429, { message }).details.retryAfterMs).toBe(wait);
});

test("in fast mode, a failure that is not about it keeps its own cause", () => {
  expect(fail(429, { message: "Slow down." }, true).code).toBe("provider_rate_limit");
  expect(fail(400, { message: "prompt is too long" }, true).code).toBe("context_overflow");
});

test("a gateway's error page is not taken for a refused image", () => {
  const page = serviceFailure({ status: 500, message: '502 <link type="image/png">' }, endpoint, false);
  expect(page.details.rejection.isAboutImage).toBe(false);
});

test("the message has the words of the provider behind a router, bounded, and no secret from the address", () => {
  const { message } = fail(404, {
    message: "Provider returned error",
    metadata: { raw: `No model. ${"x".repeat(9000)}` },
  });
  expect(message).toStartWith("lab answered 404: Provider returned error: No model.");
  expect(message).toEndWith("http://127.0.0.1/v1.");
  expect(message.length).toBeLessThan(800);
});

test("an outage is no reason to change the request, whatever its words", () => {
  const error = { message: "Unexpected content from upstream (reasoning_effort=high), still pulling the image." };
  const isRejection = (status) => fail(status, error).details.rejection !== undefined;
  expect([400, 408, 500, 502, 503, 529].filter(isRejection)).toEqual([400, 500]);
});
