import { afterEach, beforeEach, expect, spyOn, test } from "bun:test";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "../../testing/process.ts";
import { Folder } from "./folder.ts";
import { openReal, takeSnapshot } from "./read.ts";
import { writeFiles } from "./write.ts";

let scratch;
const at = (name) => join(scratch, name);
const write = (name, text) => ({ target: takeSnapshot(at(name)), bytes: text === null ? null : Buffer.from(text) });
const tree = () =>
  Object.fromEntries(
    fs
      .readdirSync(scratch, { recursive: true })
      .map((name) => [name, fs.statSync(at(name)).isFile() ? fs.readFileSync(at(name), "utf8") : "folder"]),
  );

beforeEach(() => {
  scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "xagent-write-")));
  for (const name of ["a", "b", "c"]) fs.writeFileSync(at(name), `old ${name}`);
});
afterEach(() => fs.rmSync(scratch, { recursive: true, force: true }));

const everyKind = () => [write("a", "new a"), write("b", null), write("d/e/f", "new f"), write("c", "new c")];

test("a set of writes leaves nothing else behind", () => {
  writeFiles(everyKind());
  expect(tree()).toEqual({ a: "new a", c: "new c", d: "folder", "d/e": "folder", "d/e/f": "new f" });
  expect(fs.statSync(at("d/e/f")).mode & 0o777).toBe(0o666 & ~process.umask());
});

test("whichever rename fails, every file is put back", () => {
  const before = { files: tree(), inode: fs.statSync(at("a")).ino };
  const rename = Folder.prototype.rename;
  for (const failing of [1, 2, 3, 4]) {
    let count = 0;
    using _fault = spyOn(Folder.prototype, "rename").mockImplementation(function (name, to) {
      if (++count === failing) throw Object.assign(new Error(), { code: "ENOSPC" });
      return rename.call(this, name, to);
    });
    expect(() => writeFiles(everyKind())).toThrow("the disk is full. Nothing was changed.");
    expect({ files: tree(), inode: fs.statSync(at("a")).ino }).toEqual(before);
  }
});

test("a file that changed or appeared since its snapshot stops the whole set", () => {
  for (const name of ["c", "new"]) {
    const writes = [write("a", "mine"), write(name, "mine")];
    fs.writeFileSync(at(name), "theirs");
    expect(() => writeFiles(writes)).toThrow("changed during this call");
    expect(tree()).toMatchObject({ a: "old a", [name]: "theirs" });
  }
});

test("a NUL cannot shorten a name", () => {
  expect(() => writeFiles([{ target: { path: at("a\0b/x") }, bytes: Buffer.from("x") }])).toThrow();
  expect(Object.keys(tree()).sort()).toEqual(["a", "b", "c"]);
});

test("a process that keeps swapping a folder for a symlink gets no write outside, and no read", async () => {
  for (const folder of ["inside", "outside"]) {
    fs.mkdirSync(at(folder));
    fs.writeFileSync(at(`${folder}/file`), folder);
  }
  fs.symlinkSync(at("outside"), at("link"));
  // A write that finds no folder makes one, which is then moved out of the way.
  const swap = `const { renameSync } = require("fs");
    const move = (from, to) => { try { renameSync(from, to); return true; } catch { return false; } };
    for (let made = 0; ; ) for (const name of ["inside", "link"]) {
      while (!move(name, "d")) move("d", "made-" + made++);
      Bun.sleepSync(Math.random() < 0.01 ? 1 : 0);
      move("d", name);
    }`;
  await using _swapper = Bun.spawn([process.execPath, "-e", swap], { cwd: scratch });
  await eventually(() => fs.existsSync(at("d")));

  const seen = { written: 0, inside: 0, outside: 0, refused: 0 };
  const attempt = (work) => {
    try {
      work();
    } catch (error) {
      if (error.message.includes("symlink")) seen.refused++;
    }
  };
  const rarest = () => Math.min(seen.written, seen.inside, seen.refused);
  for (let tries = 0; tries < 3000 || (rarest() < 20 && tries < 1_000_000); tries++) {
    attempt(() => {
      using file = openReal(at("d/file"));
      seen[file.readAt(0, 20).toString()]++;
    });
    attempt(() => {
      if (!fs.existsSync(at("d"))) return;
      writeFiles([{ target: { path: at(`d/new-${tries}`) }, bytes: Buffer.from("x") }]);
      seen.written++;
    });
  }
  expect(rarest()).toBeGreaterThanOrEqual(20);
  expect(seen.outside).toBe(0);
  expect(fs.readdirSync(at("outside"))).toEqual(["file"]);
});
