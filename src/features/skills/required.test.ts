import { expect, test } from "bun:test";
import { mentionsIn } from "./required.ts";

test.each([
  ["$review this, then $pdf-tools.", ["review", "pdf-tools"]],
  ['($a) "$b" `$c`\n$d, $e-', ["a", "b", "c", "d", "e"]],
  ["$Review $größe $next.js", ["review", "größe", "next.js"]],
  ["$HOME $MY_VAR a$b $$c \\$d $ e", []],
  ["  /skill:PDF make one", ["pdf"]],
  ["see /skill:pdf", []],
  [`$${"a".repeat(65)}`, []],
])("%j", (message, names) => {
  expect(mentionsIn(message)).toEqual(names);
});
