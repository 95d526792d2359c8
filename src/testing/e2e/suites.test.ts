/** The shipped suites, as the executable holds them. */
import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { lacks } from "../process.ts";
import { MODEL_FLAG } from "../sums-suite.ts";

const SUITES = join(import.meta.dir, "../../features/eval/suites");
const MINUTES = 60_000;

/** The scratch home has none of the person's toolchains, so their managers are told where those are. */
const env = {
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  PYENV_ROOT: process.env.PYENV_ROOT,
};

const hasAll = (...programs) => !lacks(programs.every((program) => Bun.which(program)));

async function verify(suite) {
  await using app = await startApp({ env, git: false });
  if (Bun.which("python3")) {
    // A version manager's shim takes longer to start than most of these checks do to run.
    const python = app.sh("python3 -c 'import sys; print(sys.executable)'").trim();
    app.env.PATH = `${join(app.scratch, "bin")}:${app.env.PATH}`;
    mkdirSync(join(app.scratch, "bin"));
    symlinkSync(python, join(app.scratch, "bin/python3"));
  }
  const { tasks } = JSON.parse((await app.cli(["eval", "verify", suite, "--json"])).stdout);
  const cases = tasks.flatMap(({ task, cases }) => cases.map((each) => ({ task, ...each })));
  if (process.env.CI) expect(tasks.filter(({ skipped }) => skipped)).toEqual([]);
  expect(cases.filter(({ ok }) => !ok)).toEqual([]);
  expect(tasks.filter(({ skipped, cases }) => !skipped && !cases.some(({ name }) => name === "solution"))).toEqual([]);
  return { tasks, cases };
}

async function evaluate(app, suite, tasks, overrides = {}) {
  const only = tasks.flatMap((task) => ["--task", task]);
  const { stdout } = await app.cli(
    ["eval", suite, ...MODEL_FLAG, ...only, "--trials", "1", "--yes", "--json"],
    overrides,
  );
  return JSON.parse(stdout);
}

test(
  "each coding check passes its solution, and fails the untouched task and a solution with one flaw",
  async () => {
    const { tasks, cases } = await verify("coding");
    expect(tasks).toHaveLength(20);
    const unbuilt = /SyntaxError|IndentationError|syntax error|error(\[E\d+\])?: |does not hold/;
    expect(cases.filter(({ name, output }) => name.startsWith("wrong/") && unbuilt.test(output))).toEqual([]);
  },
  10 * MINUTES,
);

test(
  "each planning check passes its solution, and fails no plan and a bad one for the reason in its name",
  async () => {
    const { tasks, cases } = await verify("planning");
    expect(tasks).toHaveLength(8);
    for (const { name, output } of cases.filter(({ name }) => name !== "solution")) {
      expect(output).toMatch(new RegExp(`^${name.replace("untouched", "no-plan").replace("wrong/", "")}: .*$`));
    }
  },
  5 * MINUTES,
);

test.if(hasAll("node"))("a model that fixes a coding task passes it", async () => {
  const content = readFileSync(join(SUITES, "coding/split-chunks/solution/files/src/lines.js"), "utf8");
  await using app = await startApp({
    script: [
      calls(["read", { path: "src/lines.js" }], ["bash", { command: "git ls-files" }]),
      call("write", { path: "src/lines.js", content }),
      call("bash", { command: "node tests/import.test.js" }),
      say("Lines and letters now survive being cut between chunks."),
    ],
  });
  const { trials } = await evaluate(app, "coding", ["split-chunks"]);
  expect(trials).toMatchObject([{ outcome: "pass", terminalCode: "finished" }]);
  expect(app.model.requests[1].results[1].text).toBe(
    "README.md\npackage.json\nsrc/import.js\nsrc/lines.js\ntests/import.test.js\n",
  );
});

test.if(hasAll("node"))("a model that asks what is open, and plans on the answer, passes a planning task", async () => {
  const plan = readFileSync(join(SUITES, "planning/purge-history/solution/answer.md"), "utf8");
  const question = { label: "Keep", question: "For how long?", choices: [{ label: "A month" }, { label: "A year" }] };
  await using app = await startApp({
    script: [
      call("read", { path: "docs/policy.md" }),
      call("ask_user", { questions: [question] }),
      say(`<proposed_plan>\n${plan}</proposed_plan>`),
    ],
  });
  const { trials } = await evaluate(app, "planning", ["purge-history"]);
  expect(trials).toMatchObject([{ outcome: "pass", output: "" }]);
  expect(app.model.requests[0].raw).toContain("Write (new) after a name");
  expect(app.model.requests[2].results.map(({ text }) => text).join()).toContain("18 months");
});

test("a toolchain that is missing or broken is reported as that, and no run is made", async () => {
  await using app = await startApp();
  const PATH = join(app.scratch, "bin");
  mkdirSync(PATH);
  for (const program of ["bash", "sh", "git"]) symlinkSync(Bun.which(program), join(PATH, program));
  const fakes = { python3: "exit 127", node: "echo v18.19.0", cc: "exit 1", rustc: "exit 1" };
  for (const [name, body] of Object.entries(fakes))
    writeFileSync(join(PATH, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });

  const [coding, planning] = await Promise.all([
    evaluate(app, "coding", ["build-waves", "lost-cents", "promises", "ring-buffer", "table-widths"], {
      env: { PATH },
    }),
    evaluate(app, "planning", ["double-page"], { env: { PATH } }),
  ]);
  expect(coding.skipped).toEqual([{ task: "build-waves", reason: "go not on the PATH" }]);
  expect([...coding.trials, ...planning.trials].map(({ outcome, output }) => [outcome, output])).toEqual(
    ["Python 3.9", "Node.js 20", "a C compiler", "Rust", "Node.js 20"].map((tool) => [
      "error",
      expect.stringContaining(tool),
    ]),
  );
  expect(app.model.requests).toEqual([]);
});
