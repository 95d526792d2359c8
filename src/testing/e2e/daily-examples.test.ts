/** Runs the examples of the manual's pages on daily use, as they are written there. */
import { expect, test } from "bun:test";
import { dirname } from "node:path";
import { startApp } from "../app.ts";
import { examples } from "../manual.ts";
import { call, say } from "../model-server/script.ts";
import { lacks, XAGENT } from "../process.ts";

const env = { PATH: `${dirname(XAGENT)}:${process.env.PATH}` };

/** Runs the script on this page that has this text, and returns all that it printed. Every line must succeed. */
async function runExample(app, page, piece) {
  const { code } = examples("sh").find((example) => example.page === page && example.code.includes(piece));
  const shell = Bun.spawn(["sh", "-ec", `exec 2>&1\n${code}`], { cwd: app.repo, env: app.env });
  const output = await shell.stdout.text();
  expect(await shell.exited, output).toBe(0);
  return output;
}

test("the example of undo ends with only one file put back", async () => {
  const script = [call("bash", { command: "mv config.ts settings.ts; echo new > main.ts" }), say("Renamed.")];
  await using app = await startApp({ script, env, files: { "config.ts": "port\n", "main.ts": "old\n" } });
  await runExample(app, "docs/undo.md", "runs redo");
  expect(app.sh("ls; cat main.ts")).toBe("main.ts\nsettings.ts\nold\n");
});

test("the example of a worktree brings its commit to the checkout", async () => {
  const script = [call("bash", { command: "echo new > login.ts; git commit -qam Fix" }), say("Fixed.")];
  await using app = await startApp({ script, env, files: { "login.ts": "old\n" } });
  await runExample(app, "docs/undo.md", "worktree merge");
  expect(app.sh("cat login.ts; git branch")).toBe("new\n* main\n");
});

test("the example of plan mode plans twice, and then makes the change", async () => {
  const plan = say("<proposed_plan>\n# Rate limiting\nAdd a bucket.\n</proposed_plan>");
  const script = [plan, plan, call("write", { path: "bucket.ts", content: "new\n" }), say("Implemented.")];
  await using app = await startApp({ script, env });
  await runExample(app, "docs/terminal.md", "--plan");
  expect(app.read("bucket.ts")).toBe("new\n");
});

test.skipIf(lacks(Bun.which("npm")))("the example of a check goes on until it passes", async () => {
  const script = [say("Done."), call("write", { path: "a.txt", content: "new\n" }), say("Fixed.")];
  const files = { "test.sh": "grep -q new a.txt\n", "package.json": '{ "scripts": { "test": "sh test.sh" } }' };
  await using app = await startApp({ script, env, files });
  const output = await runExample(app, "docs/checks.md", "failing test");
  expect(output).toContain(examples("text").find(({ page }) => page === "docs/checks.md").code);
  expect(output).toContain("The check passed");
});
