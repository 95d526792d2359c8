import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { startApp } from "../app.ts";
import { examples, MANUAL } from "../manual.ts";
import { call, say } from "../model-server/script.ts";
import { XAGENT } from "../process.ts";
import { openTerminal, untilCard, untilSettled } from "../terminal.ts";

const PAGE = "docs/first-hour.md";
const blocks = (language) => examples(language).flatMap(({ page, code }) => (page === PAGE ? [code] : []));

const runTests = call("bash", { command: "node --test" });
const edit = (old_string, new_string) => call("edit", { path: "slug.mjs", old_string, new_string });
const read = call("read", { path: "slug.mjs" });
const script = [
  [runTests, read, edit("replace(", "replaceAll("), runTests, say("Fixed.")],
  [say("<proposed_plan>\n# Accents\nNormalize the title in slug.mjs, and run node --test.\n</proposed_plan>")],
  [read, edit("title.", 'title.normalize("NFD").replace(/\\p{M}/gu, "").'), say("Implemented.")],
  [read, edit('replaceAll(" ", "-")', 'split(/\\W+/).join("-")'), say("Done.")],
  [edit("split(/\\W+/)", "match(/\\w+/g)"), say("Now it is done.")],
  [say('{"findings":[]}')],
  [read, edit("(title)", "(title, maxLength)"), edit('join("-")', 'join("-").slice(0, maxLength)'), say("Added.")],
].flat();

test("the first hour goes as its page says", async () => {
  await using app = await startApp({ script, git: false, env: { PATH: `${dirname(XAGENT)}:${process.env.PATH}` } });
  const [commands, outputs] = [blocks("sh"), blocks("text")];
  const cwd = join(app.repo, "slug");
  const page = MANUAL.find(({ page }) => page === PAGE).text;

  async function runNextBlock(folder = cwd) {
    const shell = Bun.spawn(["sh", "-ec", `exec 2>&1\n${commands.shift()}`], { cwd: folder, env: app.env });
    const output = await shell.stdout.text();
    expect(await shell.exited, output).toBe(0);
    return output;
  }
  const openNextBlock = () =>
    openTerminal(app, { cwd, size: [100, 50], command: ["sh", "-c", `exec ${commands.shift()}`] });
  /** The page may leave lines out, but those that it shows must come in this order. */
  function expectNextOutput(actual) {
    const lines = outputs.shift().split("\n").filter(Boolean).map(RegExp.escape);
    expect(actual).toMatch(new RegExp(lines.join(".*"), "s"));
  }

  await runNextBlock(app.repo);
  await runNextBlock(app.repo);

  await using terminal = await openNextBlock();
  function type(line) {
    expect(page).toContain(`\`${line}\``);
    terminal.send(line);
  }
  expectNextOutput(await untilCard(terminal, "Allow once"));
  terminal.press("down", "enter");
  expectNextOutput(await untilSettled(terminal, "Fixed."));

  type("/diff");
  await terminal.until("M slug.mjs");
  terminal.press("escape");
  await terminal.until("Fixed.");
  type("/undo");
  expectNextOutput(await terminal.until("`/redo` reverses"));
  expect(app.read("slug/slug.mjs")).not.toContain("replaceAll");
  type("/redo");
  await terminal.until("`/undo` reverses");

  type("!touch ~/outside.txt");
  expectNextOutput(await untilSettled(terminal, "again outside"));
  expect(existsSync(join(app.home, "outside.txt"))).toBe(false);

  type("/plan turn accented letters into plain ones");
  expectNextOutput(await untilCard(terminal, "Plan ready"));
  terminal.press("down", "enter");
  await untilSettled(terminal, "Implemented.");
  type("/quit");
  expect(await terminal.child.exited).toBe(0);

  expectNextOutput(await runNextBlock());
  expect(await runNextBlock()).toMatch(/^\+export const slug.*No findings/ms);

  expect(await runNextBlock()).toMatch(/^run_\w+ +\w+ +add a maxLength option/m);
  await using attached = await openNextBlock();
  await untilSettled(attached, "Added.");
  expect(app.read("slug/slug.mjs")).toContain("slice(0, maxLength)");
  expect([commands, outputs]).toEqual([[], []]);
});
