import { expect, test } from "bun:test";
import { lstatSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "../../testing/process.ts";
import { pluginDigest } from "./plugin-digest.ts";

test("a digest is remembered once its files have settled, and no change gets past it", async () => {
  const top = mkdtempSync(join(tmpdir(), "xagent-digest-"));
  using _removed = { [Symbol.dispose]: () => rmSync(top, { recursive: true }) };
  const sh = (command) => expect(Bun.spawnSync(["sh", "-ec", command], { cwd: top }).exitCode).toBe(0);
  const tick = () => {
    sh("touch clock");
    return lstatSync(join(top, "clock")).ctimeMs;
  };
  const stored = new Map();
  let writes = 0;
  const settings = { get: (key) => stored.get(key), set: (key, value) => stored.set(key, value) && writes++ };
  const plugin = { name: "p", folder: join(top, "p") };
  const later = () => pluginDigest(plugin, settings, Date.now() + 60_000);

  sh("mkdir -p p/a/b; echo 1 > p/a/b/run; touch -t 202001010000 p/a/b/run; ln -s a p/link");
  const first = pluginDigest(plugin, settings, 0);
  expect(writes).toBe(0);
  expect([later(), later(), writes]).toEqual([first, first, 1]);
  sh("touch p/.DS_Store; mkdir p/node_modules");
  const seen = new Set([first]);
  expect(later()).toBe(first);

  for (const change of [
    "echo 2 > p/a/b/run; touch -t 202001010000 p/a/b/run",
    "touch p/a/b/new",
    "mv p/a/b/new p/a/b/other",
    "rm p/link; ln -s b p/link",
    "rm -r p/a; touch p/a",
  ]) {
    const before = tick();
    await eventually(() => tick() > before);
    sh(change);
    expect(seen).not.toContain(later());
    seen.add(later());
  }
});
