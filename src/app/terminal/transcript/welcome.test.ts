import { expect, test } from "bun:test";
import { drawWelcome } from "./welcome.ts";

function markOf(productName, width) {
  const lines = drawWelcome({ productName, model: "a/b", effort: null }, width, 40).map((line) =>
    Bun.stripANSI(line).trim(),
  );
  return lines.slice(lines.findIndex(Boolean), lines.indexOf("What shall we work on?") - 1);
}

test("several words are the first letter over the rest, letter-spaced", () => {
  expect(markOf("Tiny code  Helper", 40)).toEqual([
    "▀█████████▀",
    "███",
    "███",
    "███",
    "▀▀▀",
    "",
    "C O D E   H E L P E R",
  ]);
});

test("a single word is the whole mark, as large as fits", () => {
  expect([80, 40, 24].map((width) => markOf("Atlas", width).length)).toEqual([5, 3, 1]);
  expect(markOf("助手", 80)).toEqual(["助手"]);
});

test("on a low screen the mark shrinks, and no count is parted from its noun", () => {
  const more = ["Loaded 3 instruction files, 1 skill, 1 permission rule, 1 agent", "Off until trusted", "1 problem"];
  const lines = drawWelcome({ productName: "X Agent", model: "a/b", effort: null }, 60, 20, more);
  expect(lines.length).toBeLessThanOrEqual(14);
  expect(lines.join("\n")).toMatch(/▀.*1 permission rule,\n +1 agent\n/s);
});
