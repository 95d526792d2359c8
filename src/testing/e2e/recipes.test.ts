import { expect, test } from "bun:test";
import { dirname } from "node:path";
import { startApp } from "../app.ts";
import { commandTree, unknownFlags } from "../command-tree.ts";
import { examples, MANUAL } from "../manual.ts";
import { call, say } from "../model-server/script.ts";
import { lacks, XAGENT } from "../process.ts";

const SCRIPTS = examples("sh", "bash");
/** By the shell, or by xagent for a task's check. */
const ALWAYS_SET = /^(HOME|PATH|PWD|XAGENT_TASK|XAGENT_RUN)$/;

const change = call("bash", { command: "echo new > a.txt" });
const plan = "<proposed_plan>\n# Rate limiting\nAdd a bucket to a.txt, and run make test.\n</proposed_plan>";
const finding = { path: "new.txt", line: 1, severity: "high", title: "Wrong", detail: "It is." };

/** By a piece of the script, on whichever page it is: what the model does, and then the exit code and output. */
const RECIPES = {
  ".usage.costUsd": [[say("Fixed.")], 0, /^Fixed\.\ncost: 0\.\d+\n$/],
  "tool.started": [[change, say("Fixed.")], 0, /^echo new > a\.txt\n$/],
  "xagent review --base main --max-cost": [
    [say(JSON.stringify({ findings: [finding] }))],
    3,
    /^high {2}new\.txt:1 {2}Wrong\n/,
  ],
  "jq -e '.bugs": [[say('{"bugs":["off by one"]}')], 1, /^false\n$/],
  ".plan.outcome": [[say(plan), say("Implemented.")], 0, /^true\nImplemented\.\n$/],
  "|| xagent runs undo": [[change, say("Upgraded.")], 0, /Restored 1 path:\n {2}a\.txt/],
  "| xagent rpc sessions run -": [[say("A demo.")], 0, /"runs".*"runId": ?"run_/s],
  "exit $status": [[call("write", { path: "../b.txt", content: "" }), say("No.")], 3, /outside the workspace/],
};

for (const [piece, [script, code, output]] of Object.entries(RECIPES)) {
  test.skipIf(lacks(Bun.which("jq")))(`the recipe with ${piece}`, async () => {
    const recipe = SCRIPTS.find(({ code }) => code.includes(piece))?.code;
    expect(recipe, "No script in the manual has this text. Change or remove its row in RECIPES.").toBeDefined();
    const env = { PATH: `${dirname(XAGENT)}:${process.env.PATH}` };
    await using app = await startApp({
      script,
      env,
      files: { "a.txt": "old\n", Makefile: "test:\n\tgrep -q old a.txt\n" },
    });
    app.write({ "new.txt": "uncommitted\n" });
    const shell = Bun.spawn(["sh", "-ec", recipe], { cwd: app.repo, env: app.env, stderr: "ignore" });
    expect([await shell.stdout.text(), await shell.exited]).toEqual([expect.stringMatching(output), code]);
  });
}

test.skipIf(lacks(Bun.which("jq")))("the recipe that undoes a run leaves an earlier one alone", async () => {
  const env = { PATH: `${dirname(XAGENT)}:${process.env.PATH}` };
  const files = { "a.txt": "old\n", Makefile: "test:\n\tfalse\n" };
  await using app = await startApp({ script: [change, say("Changed."), say("Nothing to do.")], env, files });
  await app.run(["--auto", "earlier work"]);
  const { code } = SCRIPTS.find(({ code }) => code.includes("|| xagent runs undo"));
  await Bun.spawn(["sh", "-c", code], { cwd: app.repo, env: app.env, stdout: "ignore", stderr: "ignore" }).exited;
  expect([app.model.requests.length, app.read("a.txt")]).toEqual([3, "new\n"]);
});

test("every script in the manual parses, and counts on no variable that may be unset", () => {
  const wrong = [];
  for (const { page, code } of SCRIPTS) {
    const { stderr } = Bun.spawnSync(["bash", "-nc", code.replace(/<\w+>/g, "placeholder")]);
    if (stderr.length > 0) wrong.push(`${page}: ${stderr}`);
    // The examples of --help are single lines, in which a variable stands for a secret.
    if (page.includes("reference/")) continue;
    for (const [, name] of code.matchAll(/\$\{?([A-Z][A-Z_]+)\b(?!:[-?])/g))
      if (!ALWAYS_SET.test(name) && !code.includes(`${name}=`)) wrong.push(`${page}: ${name}`);
  }
  expect(wrong).toEqual([]);
});

test("every command line in the manual uses commands and flags that exist", async () => {
  const tree = await commandTree();
  const inText = MANUAL.flatMap(({ page, text }) =>
    (text.match(/(?<=`)xagent [^`\n]+/g) ?? []).map((code) => ({ page, code })),
  );
  const wrong = [...SCRIPTS, ...inText].flatMap(({ page, code }) =>
    unknownFlags(tree, code).map((problem) => `${page}: ${problem}`),
  );
  expect(wrong).toEqual([]);
});
