import { expect, test } from "bun:test";
import { join } from "node:path";
import { PAGES, REFERENCE } from "./pages.ts";

// A page cannot be rendered while one of its definitions has no description.
test.each(Object.keys(PAGES))("docs/reference/%s is what the definitions give", async (name) => {
  const stored = await Bun.file(join(REFERENCE, name)).text();
  expect(stored, `docs/reference/${name} is stale: run npm run docs`).toBe(await PAGES[name]());
});

test("environment.md has each variable of xagent's own that the source reads, and no other", async () => {
  const read = new Set();
  for (const path of new Bun.Glob("**/*.ts").scanSync(join(import.meta.dir, "../.."))) {
    if (path.startsWith("testing/") || path.endsWith(".test.ts")) continue;
    const source = await Bun.file(join(import.meta.dir, "../..", path)).text();
    for (const [, name] of source.matchAll(/(?:env|data)\.(XAGENT_\w+)/g)) read.add(name);
  }
  const page = await Bun.file(join(REFERENCE, "environment.md")).text();
  expect(new Set(page.match(/XAGENT_\w+/g))).toEqual(read);
});
