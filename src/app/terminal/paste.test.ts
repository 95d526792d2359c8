import { afterEach, beforeEach, expect, jest, test } from "bun:test";
import { PasteDetector } from "./paste.ts";

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** A number is a pause in milliseconds. A paste comes back in angle brackets. */
async function read(...chunks) {
  let emitted = "";
  const detector = new PasteDetector(
    (data) => {
      emitted += data.replace("\x1b[200~", "<").replace("\x1b[201~", ">");
    },
    () => false,
  );
  for (const chunk of [...chunks, 1_000]) {
    if (typeof chunk === "number") jest.advanceTimersByTime(chunk);
    else for (const key of chunk.split("")) detector.push(key);
    await new Promise(setImmediate);
  }
  return emitted;
}

test.each([
  ["typing", ["a", 90, "\r", 90, "b", 90, "\t", 90, "c"], "a\rb\tc"],
  ["a line with its Enter", ["one\r", 100, "two\r"], "one\rtwo\r"],
  ["keys typed ahead of a page", ["/help\rren\r"], "/help\rren\r"],
  ["a paste, a line at a time", ["one\r", 20, "two\r", 150, "three\r"], "<one\rtwo\rthree\r>"],
  ["a paste, a byte at a time", ["a", 1, "\r", 1, "b", 1, "\r"], "a<\rb\r>"],
  ["typing on after Enter has chosen a completion", ["\r and"], "\r and"],
  ["a held Enter", ["\r", 30, "\r", 30, "\r\r\r"], "\r\r\r\r\r"],
  ["fast typing", ["fi", 5, "x", 2, " it", 5, "\r"], "fix it\r"],
  ["a CRLF in two chunks", ["one\r", 5, "\ntwo"], "<one\r\ntwo>"],
  ["a paste that begins with a path", ["/etc/hosts\rtwo"], "</etc/hosts\rtwo>"],
  ["a paste with a control character", ["one\rtwo\x04three\r"], "<one\rtwo\x04three\r>"],
  ["Enter soon after a paste", ["one\rtwo", 80, "\r"], "<one\rtwo>\r"],
])("%s", async (_, chunks, emitted) => expect(await read(...chunks)).toBe(emitted));
