import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Redactor, StreamRedactor } from "./redactor.ts";

const OWN = "own key,with (odd) characters";
const BASE64_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
const PEM = `-----BEGIN RSA PRIVATE KEY-----\n${BASE64_LINE}\n${BASE64_LINE}\nab==\n-----END RSA PRIVATE KEY-----`;

/** Each text, and what it becomes. */
const CASES = [
  [OWN, "[redacted]"],
  [`sk-ant-api03-${"a1".repeat(20)}`, "[redacted]"],
  [`ghp_${"A1".repeat(18)}`, "[redacted]"],
  [`AKIA${"A2".repeat(8)}`, "[redacted]"],
  ["eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NSJ9.c2lnbmF0dXJlLXNpZw", "[redacted]"],
  ["Authorization: Bearer abcdef0123456789abcdef", "Authorization: Bearer [redacted]"],
  ["Authorization: Basic dXNlcjpwYXNzd29yZDEyMw==", "Authorization: Basic [redacted]"],
  [`aws_secret_access_key = ${"wJ4l".repeat(10)}`, "aws_secret_access_key = [redacted]"],
  ["postgres://app:hunter2!@db/app", "postgres://app:[redacted]@db/app"],
  [PEM, PEM.replaceAll(BASE64_LINE, "[redacted]")],
];

const INNOCENT = [
  "task-management-dashboard-component",
  "the bearer authentication_middleware runs first",
  "http://localhost:8080/@scope/name",
  "9fceb02d0ae598e95dc970b74767f19372d61af8",
  "日本語の文章です。😀",
  "const sk = risk-free;",
];

function redactor() {
  const made = new Redactor();
  made.learn([OWN, "short"]);
  return made;
}

test.each(CASES)("masks %j", (text, masked) => {
  expect(redactor().redact(`see ${text} here`)).toBe(`see ${masked} here`);
});

test.each([...INNOCENT, "a short word"])("leaves %s", (text) => {
  expect(redactor().redact(text)).toBe(text);
});

test("a key whose end was cut off is masked, and a mention of its first line hides nothing", () => {
  expect(redactor().redact(`${PEM.split("\nab==")[0]}\n[cut]`)).toEndWith("-----\n[redacted]\n[redacted]\n[cut]");
  const mention = "It starts with -----BEGIN PRIVATE KEY----- and then goes on.";
  expect(redactor().redact(mention)).toBe(mention);
});

test.each([
  "echo '-----BEGIN PRIVATE KEY-----'; touch UNSEEN; echo '-----END PRIVATE KEY-----'",
  "curl http://a:x&&reboot&&@b http://a:$SECRET@b",
])("no command can hide in a mask: %s", (command) => {
  expect(redactor().redact(command)).toBe(command);
});

test("the model's view masks only xagent's own credentials", () => {
  expect(redactor().maskOwn(`${OWN} ${PEM}`)).toBe(`[redacted] ${PEM}`);
});

test("however a stream is split, it comes out as the whole text would, and never as half a character", async () => {
  const word = fc.constantFrom(...CASES.map(([text]) => text), ...INNOCENT);
  const text = fc.array(fc.tuple(word, fc.constantFrom(" ", "\n", '"', ", ")), { maxLength: 8 });
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  await fc.assert(
    fc.property(text, sizes, (words, sizes) => {
      const whole = words.flat().join("");
      const stream = new StreamRedactor(redactor());
      const shown = [];
      for (let at = 0, i = 0; at < whole.length; i++) {
        const size = sizes[i % sizes.length];
        shown.push(stream.push(whole.slice(at, at + size)));
        at += size;
      }
      shown.push(stream.end());
      expect(shown.join("")).toBe(redactor().redact(whole));
      expect(shown.every((piece) => piece.isWellFormed())).toBe(true);
    }),
    { seed: 1, numRuns: 400 },
  );
});

test("a stream holds back only its last word, and not an endless one", () => {
  const stream = new StreamRedactor(redactor());
  expect(stream.push("Hello wor")).toBe("Hello ");
  expect(stream.push("x".repeat(20_000)).length).toBe(20_003);
});

const masks = (key) => {
  const made = new Redactor();
  made.learn([key]);
  return made.maskOwn(key) !== key;
};

test.each([
  ...["placeholder", "not-needed", "lm-studio", "your-api-key", "<YOUR_API_KEY_HERE>", "sk-no-key-required"],
  ...["dummy_key", "token-abc123", "sk-xxxxxxxx", "12345678", "Not needed", "sk-ant-dummy"],
])("the dummy key %s is not masked", (key) => {
  expect(masks(key)).toBe(false);
});

test("a passphrase, a password and a random key are masked, whatever words they hold", async () => {
  expect(
    ["correct-horse-battery", "my-secret-key", "hunterhunter", "test-key-!!!", "пароль-test"].filter(masks),
  ).toHaveLength(5);
  const random = fc.noBias(fc.uint8Array({ minLength: 8, maxLength: 32 }));
  await fc.assert(
    fc.property(
      fc.constantFrom("", "sk-", "test-", "dummy_"),
      random,
      fc.constantFrom("hex", "base64url"),
      (lead, bytes, form) => masks(lead + Buffer.from(bytes).toString(form)),
    ),
    { seed: 1, numRuns: 1000 },
  );
});
