import { expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { startApp } from "../app.ts";
import { commandTree, unknownFlags } from "../command-tree.ts";
import { call, say } from "../model-server/script.ts";
import { lacks, XAGENT } from "../process.ts";

const ROOT = join(import.meta.dir, "../../..");
const shellBlocks = (markdown) => [...markdown.matchAll(/^```sh\n(.*?)^```/gms)].map(([, text]) => text);
/** By the shell, or by xagent for a task's check. */
const ALWAYS_SET = /^(HOME|PATH|PWD|XAGENT_TASK|XAGENT_RUN)$/;

const change = call("bash", { command: "echo new > a.txt" });
const plan = "<proposed_plan>\n# Rate limiting\nAdd a bucket to a.txt, and run make test.\n</proposed_plan>";
const finding = { path: "new.txt", line: 1, severity: "high", title: "Wrong", detail: "It is." };

/** By heading: what the model does, and then the recipe's exit code and output. */
const RECIPES = {
  "Keep the answer, and see what it cost": [[say("Fixed.")], 0, /^Fixed\.\ncost: 0\.\d+\n$/],
  "Follow the commands as they run": [[change, say("Fixed.")], 0, /^echo new > a\.txt\n$/],
  "Fail a build on a review": [[say(JSON.stringify({ findings: [finding] }))], 3, /^high {2}new\.txt:1 {2}Wrong\n/],
  "Get an answer that a script can read": [[say('{"bugs":["off by one"]}')], 1, /^false\n$/],
  "Plan first, and go on only with a plan": [[say(plan), say("Implemented.")], 0, /^true\nImplemented\.\n$/],
  "Take back work that does not pass": [[change, say("Upgraded.")], 0, /Restored 1 path:\n {2}a\.txt/],
  "An unattended job": [[call("write", { path: "../b.txt", content: "" }), say("No.")], 3, /outside the workspace/],
};

for (const section of (await Bun.file(join(ROOT, "docs/recipes.md")).text()).split(/^## /m).slice(1)) {
  const heading = section.split("\n", 1)[0];
  test.skipIf(lacks(Bun.which("jq")))(`recipe: ${heading}`, async () => {
    const [script, code, output] = RECIPES[heading];
    const env = { PATH: `${dirname(XAGENT)}:${process.env.PATH}` };
    await using app = await startApp({
      script,
      env,
      files: { "a.txt": "old\n", Makefile: "test:\n\tgrep -q old a.txt\n" },
    });
    app.write({ "new.txt": "uncommitted\n" });
    const shell = Bun.spawn(["sh", "-ec", shellBlocks(section)[0]], { cwd: app.repo, env: app.env, stderr: "ignore" });
    expect([await shell.stdout.text(), await shell.exited]).toEqual([expect.stringMatching(output), code]);
  });
}

test("no script in the manual counts on a variable that may be unset", async () => {
  const unset = [];
  for (const page of ["README.md", ...new Bun.Glob("docs/*.md").scanSync(ROOT)]) {
    for (const block of shellBlocks(await Bun.file(join(ROOT, page)).text())) {
      for (const [, name] of block.matchAll(/\$\{?([A-Z][A-Z_]+)\b(?!:[-?])/g))
        if (!ALWAYS_SET.test(name) && !block.includes(`${name}=`)) unset.push(`${page}: ${name}`);
    }
  }
  expect(unset).toEqual([]);
});

test("every command line in the manual uses commands and flags that exist", async () => {
  const tree = await commandTree();
  const wrong = [];
  for (const page of ["README.md", ...new Bun.Glob("docs/*.md").scanSync(ROOT)]) {
    const text = await Bun.file(join(ROOT, page)).text();
    const lines = [...shellBlocks(text), ...(text.match(/(?<=`)xagent [^`\n]+/g) ?? [])].join("\n");
    wrong.push(...unknownFlags(tree, lines).map((problem) => `${page}: ${problem}`));
  }
  expect(wrong).toEqual([]);
});
