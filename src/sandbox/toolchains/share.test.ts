import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { makeTempFolder } from "../platform/temp-folder.ts";
import { matches, share } from "./share.ts";

function fill(top, paths) {
  for (const path of paths) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), "");
  }
}

test("matches finds the files that a glob does", async () => {
  await using top = makeTempFolder();
  const folders = ["", "a/", "ab/", ".c/", "a/ab/", "a/.c/", "ab/a/a/"];
  const files = folders.flatMap((folder) => ["x.jar", "y.pom", ".z"].map((name) => folder + name));
  fill(top.path, files);
  const start = fc.array(fc.constantFrom("*", "a", "a*", ".c", "{a,.c}"), { maxLength: 3 });
  const end = fc.constantFrom("**", "**/*.jar", "*.{jar,pom}", ".z");
  fc.assert(
    fc.property(start, end, (parts, last) => {
      const pattern = [...parts, last].join("/");
      const found = [...matches(top.path, pattern)].map(([path]) => path);
      expect(found.sort()).toEqual(files.filter((path) => new Bun.Glob(pattern).match(path)).sort());
    }),
    { seed: 1 },
  );
});

test("past the limit nothing is shared, since half an index is worse than none", async () => {
  await using top = makeTempFolder();
  fill(top.path, ["theirs/a", "theirs/b", "theirs/c"]);
  const folders = { original: join(top.path, "theirs"), own: join(top.path, "own"), isHidden: () => false };
  await share({ link: ["*"] }, { ...folders, limit: 2 });
  expect(readdirSync(top.path)).toEqual(["theirs"]);
  await share({ link: ["*"] }, { ...folders, limit: 3 });
  expect(readdirSync(folders.own).sort()).toEqual(["a", "b", "c"]);
});
