import { expect, test } from "bun:test";
import { PEER_COMMANDS } from "../../ui/peer-commands.ts";
import { builtInCommands, resolveCommand } from "../../ui/slash-commands.ts";
import { FEATURES } from "../features.ts";

test("each feature's terminal.ts adds exactly the slash commands that its feature.ts declares", async () => {
  for (const { id, slashCommands = {}, terminal } of FEATURES) {
    const added = [];
    const add = (name) => added.push(name);
    const context = new Proxy({ addCommand: add, addTab: add }, { get: (known, key) => known[key] ?? (() => {}) });
    (await terminal?.())?.mount(context);
    expect({ id, names: added.sort() }).toEqual({ id, names: Object.keys(slashCommands).sort() });
  }
});

test("a peer's command names ours, unless the person has one of that name", () => {
  const builtIn = builtInCommands(FEATURES);
  const resolve = (line, ...own) =>
    resolveCommand(line, { commands: [...builtIn.map(({ route }) => route), ...own], unavailable: {} }, builtIn);
  const names = Object.keys(PEER_COMMANDS).flatMap((names) => names.split(" "));
  expect(names).toEqual([...new Set(names)]);
  expect(names.filter((name) => resolve(`/${name}`).kind !== "error")).toEqual([]);
  expect(resolve("/Clear all").message).toBe("There is no command /Clear. /new starts a new session.");
  expect(resolve("/status", { name: "status", kind: "template" }).kind).toBe("command");
  expect(resolve("/status", { name: "skill:status", kind: "skill" }).route.name).toBe("skill:status");
  const plugins = { name: "ops:status", kind: "template", source: "plugin" };
  expect(resolve("/status", plugins).message).toEndWith("Did you mean /ops:status?");
});
