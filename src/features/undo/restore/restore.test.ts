import { expect, test } from "bun:test";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DiskPath } from "./path-handle.ts";
import { restore } from "./restore.ts";

test("a slow undo lets other work run, and spares a file that is saved meanwhile where a folder was", async () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "xagent-test-")));
  using _scratch = { [Symbol.dispose]: () => rmSync(root, { recursive: true }) };
  const moves = ["a", "b"].map((path) => {
    mkdirSync(join(root, path));
    chmodSync(join(root, path), 0o755);
    return { path, before: { kind: "folder", mode: 0o755 }, after: undefined };
  });

  const openPath = (path, expected) => new DiskPath(path, expected);
  const { done, left } = await restore(moves, root, openPath, ({ path }) => {
    if (path !== "b") return;
    Bun.sleepSync(20);
    setImmediate(() => {
      rmdirSync(join(root, "a"));
      writeFileSync(join(root, "a"), "mine");
    });
  });
  expect([done, [...left.values()]]).toEqual([[moves[1]], [{ reason: "changed_since", subject: "a" }]]);
  expect(readFileSync(join(root, "a"), "utf8")).toBe("mine");
});
