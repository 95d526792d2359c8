import { expect, test } from "bun:test";
import { join } from "node:path";
import { adviceForCommand, adviceForFlag, HABITS } from "../../app/cli/habits.ts";
import { schemaChecker } from "../../lib/json-schema.ts";
import { startApp } from "../app.ts";
import { commandTree, unknownFlags } from "../command-tree.ts";

const tree = await commandTree();

test("advice names only flags and commands that exist, and no habit is listed twice", () => {
  const flags = [...tree.values()].flatMap(({ options }) => options.map(({ long }) => long));
  const advice = HABITS.map(([, text]) => text).join("\n");
  const commands = [...advice.matchAll(/`(xagent [^`]+)`/g)].map(([, command]) => command);
  expect(unknownFlags(tree, commands.join("\n"))).toEqual([]);
  expect(advice.match(/--[a-z-]+/g).filter((flag) => ![...flags, "--version"].includes(flag))).toEqual([]);
  const typed = HABITS.flatMap(([forms]) => forms.split(", ").map((form) => form.split(" ")[0]));
  expect(typed.filter((word, at) => typed.indexOf(word) !== at || tree.has(word))).toEqual([]);
});

test("a request that starts like a command is still a request", () => {
  for (const words of ["update the readme", "install deps", "resume the old work", "export it as CSV"])
    expect(adviceForCommand(words.split(" "))).toBeUndefined();
  expect(adviceForFlag("-pc")).toContain("xagent run");
});

test("-m is short for --model wherever that is a flag", () => {
  const options = [...tree.values()].flatMap(({ options }) => options.filter(({ long }) => long === "--model"));
  expect(new Set(options.map(({ short }) => short))).toEqual(new Set(["-m"]));
});

test("another agent's flag or command is an error that names ours, and sends nothing", async () => {
  await using app = await startApp();
  for (const [typed, ours] of [
    ["-p hi", "xagent run"],
    ["run -c hi", "--continue"],
    ["--resume", "--session <id>"],
    ["run --output-format=json hi", "--json"],
    ["exec --full-auto hi", "xagent run"],
    ["auth login", "xagent login"],
    ["run --jsno hi", "Did you mean --json?"],
  ]) {
    const { exitCode, stderr } = await app.cli(typed.split(" "));
    expect([typed, exitCode, stderr]).toEqual([typed, 2, expect.stringContaining(ours)]);
  }
  expect(app.model.requests).toEqual([]);
});

test("config.json may name the printed schema, which describes the keys and refuses mistakes", async () => {
  await using app = await startApp({ config: { $schema: "./config.schema.json" } });
  expect((await app.cli(["sessions"])).exitCode).toBe(0);
  const schema = JSON.parse((await app.cli(["config", "schema"])).stdout);
  const problemsOf = schemaChecker(schema);
  expect(problemsOf(JSON.parse(app.read(join(app.xagentHome, "config.json"))))).toEqual([]);
  expect(schema.properties.limits.properties.minutes).toMatchObject({ default: 60, description: expect.any(String) });
  for (const wrong of [{ modle: "a/b" }, { permission: "yes" }, { plan: { shell: 1 } }, { sandbox: { hide: "x" } }])
    expect(problemsOf(wrong)).not.toEqual([]);
});
