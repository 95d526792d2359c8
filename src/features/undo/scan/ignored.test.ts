import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { findWorkspace } from "../../../sandbox/git/workspace.ts";
import { trackedPaths } from "./git-index.ts";
import { ignoreRules } from "./ignored.ts";
import { COLUMNS, statsByPath, statsOf } from "./stats.ts";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "xagent-test-")));
afterAll(() => rmSync(scratch, { recursive: true }));

function repository(name, files, init = "") {
  const root = join(scratch, name);
  for (const file of files) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), "");
  }
  function sh(command) {
    const { success, stdout, stderr } = Bun.spawnSync(["sh", "-ec", command], {
      cwd: root,
      env: { PATH: process.env.PATH, HOME: scratch },
    });
    if (!success) throw new Error(stderr.toString());
    return stdout.toString();
  }
  sh(`git init -q ${init}`);
  return { root, sh, git: findWorkspace(root).git };
}

test("paths are ignored exactly as git ignores them", async () => {
  const folders = ["", "a/", "[b] c/", "a/a/", "a/[b] c/"];
  const files = folders.flatMap((folder) => ["x.o", "y", "名à"].map((name) => folder + name));
  const { root, git, sh } = repository("rules", files);
  const part = fc.constantFrom("a", "y", "*.o", "*", "**", "?", "[a-x]*", "名à", "\\[b] c");
  const pattern = fc
    .tuple(
      fc.constantFrom("", "", "!", "#"),
      fc.constantFrom("", "/"),
      fc.array(part, { minLength: 1, maxLength: 2 }),
      fc.constantFrom("", "", "/", "  "),
    )
    .map(([lead, anchor, parts, end]) => lead + anchor + parts.join("/") + end);
  const file = fc
    .tuple(fc.constantFrom("", "\uFEFF"), fc.array(pattern, { maxLength: 3 }), fc.constantFrom("\n", "\r\n"))
    .map(([mark, lines, end]) => mark + lines.map((line) => line + end).join(""));
  const places = [".git/info/exclude", ".gitignore", "a/.gitignore", "[b] c/.gitignore"];

  const property = fc.property(fc.tuple(...places.map(() => file)), (texts) => {
    for (const [at, place] of places.entries()) writeFileSync(join(root, place), texts[at]);
    const byGit = sh("git ls-files -zo --exclude-standard").split("\0");
    const isIgnored = ignoreRules({ root, git }, "");
    // As in a scan, nothing is looked at inside a folder that is ignored.
    const isSeen = (path, isFolder = false) =>
      path === "." || (isSeen(dirname(path), true) && !isIgnored(path, isFolder));
    expect(files.filter((path) => isSeen(path))).toEqual(files.filter((path) => byGit.includes(path)));
  });
  await fc.assert(property, { seed: 9, numRuns: Number(process.env.RUNS ?? 100) });
});

test.each([
  [2, ""],
  [3, "--object-format=sha256"],
  [4, ""],
])("an index of version %d says what is tracked %s", (version, init) => {
  const long = `long/${"n".repeat(200)}`;
  const tracked = ["a-b", "a.c", "a/b", long, "m", "名/😀", "名/\uFF5E"];
  const { git, sh } = repository(`index-${version}`, tracked, init);
  sh(`git add ${version === 2 ? "" : "--intent-to-add"} .; git update-index --index-version ${version}`);
  const asked = [...tracked, "a", "long", "名", "a/c", "b", "lon", "m/x", "z"];
  expect(asked.filter(trackedPaths(git))).toEqual([...tracked, "a", "long", "名"]);
});

test.each([2, 4])("a split index of version %d is read together with its shared part", (version) => {
  const files = Array.from({ length: 400 }, (_, at) => `${Math.floor(at / 200)}/${at}`);
  const { git, sh } = repository(`split-${version}`, files);
  sh(`git config splitIndex.maxPercentChange 100; git add .; git update-index --index-version ${version}`);
  sh("git update-index --split-index");
  sh("git rm -qrf --cached 0 1/333; echo changed >1/399; touch a; git add 1/399 a");
  expect(sh("git rev-parse --shared-index-path")).toContain("sharedindex");
  expect([...files, "a"].filter(trackedPaths(git))).toEqual(sh("git ls-files").trim().split("\n"));
});

test("a sparse index says what is tracked in the part that is checked out", () => {
  const { git, sh } = repository("sparse", ["away/deep/x", "here/x", "top"]);
  sh("git add .; git -c user.name=T -c user.email=t@example.invalid commit -qm A");
  expect(sh("git sparse-checkout set --cone --sparse-index here; git ls-files --sparse")).toBe("away/\nhere/x\ntop\n");
  expect(["away", "here/x", "here/y", "top"].filter(trackedPaths(git))).toEqual(["away", "here/x", "top"]);
});

test("the portable way to stat agrees with Linux's own", () => {
  const { root, sh } = repository("stats", ["名", "folder/x"]);
  sh("ln -s nowhere link; echo text >名; touch -t 196001010000 folder");
  const names = [".", "名", "folder", "link", "missing"];
  const [fast, portable] = [statsOf(root, names), statsByPath(root, names)];
  for (const [at, value] of portable.entries()) expect(fast[at]).toBeCloseTo(value, 2);
  expect(names.map((_, at) => portable[at * COLUMNS] !== 0)).toEqual([true, true, true, true, false]);
});
