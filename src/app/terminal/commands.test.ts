import { expect, test } from "bun:test";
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
