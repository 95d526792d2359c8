import { afterAll, expect, test } from "bun:test";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { shellWords } from "../../lib/text.ts";
import { NamedFiles } from "./named-files.ts";
import { splitCommands } from "./words.ts";
import { isTracedTest } from "./workspace.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "xagent-named-")));
afterAll(() => rmSync(root, { recursive: true }));

const scripts = {
  pretest: "node ci/lint.js src/a.ts",
  test: "jest tests/a.test.js && npm run test",
  unit: "node tests/a.test.js",
  all: "run-s unit 'lint:*'",
  "lint:a": "node ci/lint.js",
};
const empty = `check.sh Makefile Cargo.toml tsconfig.json app.py src/a.ts tests/test_a.py tests/a.test.js ci/lint.js
  expected.txt out.txt report.xml dist/a.js sub/check.sh sub/Makefile node_modules/.bin/jest`.split(/\s+/);
const files = {
  ...Object.fromEntries(empty.map((name) => [name, ""])),
  "a.out": "\0",
  Makefile:
    "check: lint a.out\n\t./a.out\nlint:\n\t@sh check.sh\n\t$(CC) src/a.ts\n\tnode ci/lint.js\nother:\n\tpython app.py\n",
  "ci/all.sh":
    'cd "$(dirname "$0")/.."\n. "$ROOT/ci/lib"\npython app.py\nnode ci/lint.js\nnpm run unit\nmake lint\nsh ci/all.sh\n',
  "ci/lib": '"$(dirname "$0")"/last.sh',
  "ci/last.sh": "",
  "package.json": JSON.stringify({ scripts }),
};
for (const [name, text] of Object.entries(files)) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), text);
}

const named = (command) => [...new NamedFiles(command, root, root).paths].map((path) => relative(root, path)).sort();

test.each([
  ["./check.sh", "check.sh"],
  ["CI=1 timeout 60 bash -e check.sh 2>&1 | tee out.txt", "check.sh"],
  [`sh -c 'cd sub && ./check.sh'`, "sub/check.sh"],
  ["npm test", "ci/lint.js"],
  ["pnpm run unit", ""],
  ["yarn all", "ci/lint.js"],
  ["sh ci/all.sh", "ci/all.sh"],
  ["bun test", ""],
  ["make check", "Makefile check.sh ci/lint.js"],
  ["make -C sub check && ./a.out", "sub/Makefile"],
  ["./a.out", "a.out"],
  ["pytest tests/test_a.py::test_one --junitxml report.xml", "tests/test_a.py"],
  ["uv run pytest tests", ""],
  ["python3 -m unittest tests.test_a", "tests/test_a.py"],
  ["node --test tests/*.js", "tests/a.test.js"],
  ["cargo test", ""],
  ["npx tsc -p . && node dist/a.js", "tsconfig.json"],
  ["python app.py > out.txt && diff out.txt expected.txt", "app.py expected.txt"],
  ["grep -q fixed src/a.ts && ruff check app.py && node --check ci/lint.js", ""],
])("%s protects: %s", (command, expected) => {
  expect(
    named(command)
      .filter((name) => existsSync(join(root, name)))
      .join(" "),
  ).toBe(expected);
});

test.each([
  ["CI=1 time pytest -q", "pytest"],
  ["sh -c 'pytest'", "pytest"],
  ["npx vitest run", "npx"],
  ["npx -y pnpm@10 test", "npx"],
  ["uv run --with rich pytest", "uv"],
  ["uv run sh -c pytest", "uv"],
  ["pnpm exec jest", "pnpm"],
  ["bundle exec rspec", "bundle"],
  ["timeout -s KILL 60 make", "timeout"],
  ["time -p make", undefined],
  ["PATH=.venv/bin:$PATH pytest", undefined],
  ["PATH=.venv/bin:$PATH; pytest", undefined],
  ['cd "$APP" && ./check.sh', undefined],
])("to start, %s needs: %s", (command, program) => {
  expect(new NamedFiles(command, root, root).first.program).toBe(program);
});

test("a file that would take the check's place cannot be made", () => {
  expect(named("make")).toContain("GNUmakefile");
  expect(named("npm test")).toContain(".npmrc");
  expect(named("cargo test")).toContain(".cargo");
  expect(named("python -m pytest")).toContain("pytest.py");
});

test("a shell script is followed to its helpers and its package scripts, but not to the work", () => {
  const { helpers, packageScripts } = new NamedFiles("sh ci/all.sh", root, root);
  const found = [...helpers].filter((path) => existsSync(path)).map((path) => relative(root, path));
  expect(found.sort()).toEqual(["Makefile", "check.sh", "ci/all.sh", "ci/last.sh", "ci/lib", "ci/lint.js"]);
  expect(packageScripts.map(({ name }) => name)).toEqual(["preunit", "unit", "postunit"]);
});

test("quoted words come back as they were", () => {
  let seed = 1;
  const next = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed;
  };
  const signs = [..."ab '\"\\$;&|<>()`#\n*é"];
  for (let round = 0; round < 300; round++) {
    const word = () => Array.from({ length: 1 + (next() % 6) }, () => signs[next() % signs.length]).join("");
    const words = [word(), word(), word()];
    expect(splitCommands(shellWords(words))).toEqual([{ words, inputs: [], outputs: [] }]);
  }
});

test("tests and their configuration are told from other files", () => {
  const tests =
    "a_test.go src/a.spec.ts test.js FooTest.java conftest.py vitest.config.ts spec/x.rb run-tests.sh go.mod .pytest.ini expected.txt".split(
      " ",
    );
  const others = "src/latest.ts contest.py inspect.js README.md target/debug/a_test".split(" ");
  expect([...tests, ...others].filter(isTracedTest)).toEqual(tests);
});
