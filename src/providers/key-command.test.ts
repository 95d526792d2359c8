import { expect, test } from "bun:test";
import { Redactor } from "../lib/redaction/redactor.ts";
import { keyFromCommand } from "./key-command.ts";

const context = { env: {}, redactor: new Redactor(), trustedPath: () => process.env.PATH };
const keyOf = (text, refused, more = {}) => keyFromCommand({ text, setting: "It", ...more }, context, refused);
/** A command that prints a new token each time, which expires in `seconds`. */
function tokenFor(seconds) {
  const claims = Buffer.from(JSON.stringify({ exp: Math.round(Date.now() / 1000) + seconds })).toString("base64url");
  return `echo head.${claims}.$$`;
}

test("a token is kept until it is about to expire", async () => {
  const [lasting, expiring] = [tokenFor(3600), tokenFor(30)];
  expect(await keyOf(lasting)).toBe(await keyOf(lasting));
  expect(await keyOf(expiring)).not.toBe(await keyOf(expiring));
});

test("requests that are refused together share one new key", async () => {
  const old = await keyOf("echo key-$$");
  const [one, other] = await Promise.all([keyOf("echo key-$$", old), keyOf("echo key-$$", old)]);
  expect(one).not.toBe(old);
  expect([other, await keyOf("echo key-$$", old)]).toEqual([one, one]);
});

test.each([
  ["true", "printed nothing"],
  ["echo Hello; echo key", "has more than one line"],
  ["yes", "printed more than"],
  ["no-such-program", "exited with 127"],
  ["echo half-a-secret; echo half-a-secret >&2; exit 1", "exited with 1"],
])("%j is refused: %s", async (text, words) => {
  const { message } = await keyOf(text).catch((error) => error);
  expect(message).toContain(words);
  expect(message).not.toContain("half-a-secret");
});

test("a command that hangs is given up on", async () => {
  await expect(keyOf("sleep 600; :", undefined, { timeoutSeconds: 0.05 })).rejects.toThrow(
    "did not end in 0.05 seconds",
  );
});
