import { expect, test } from "bun:test";
import { BUILT_IN_COMMANDS } from "../../protocol/built-in-commands.ts";
import { COMMAND_FILES, commandNamed, fileOf } from "./commands.ts";

const NAMES = BUILT_IN_COMMANDS.map(({ name }) => name);

test("each built-in command has a file of its own, and each file is listed", () => {
  expect(Object.keys(COMMAND_FILES).sort()).toEqual(NAMES.map(fileOf).sort());
});

test("each file exports a command that runs or opens a page", () => {
  expect(NAMES.filter((name) => !("run" in commandNamed(name) || "page" in commandNamed(name)))).toEqual([]);
});
