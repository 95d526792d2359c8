import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { openTerminal } from "../terminal.ts";

const ESCAPE = "\x1b]0;stolen\x07";

/** Returns once nothing runs, since a session moves only then. */
async function ask(app, terminal, prompt, answer) {
  terminal.send(prompt);
  await terminal.until(answer);
  await eventually(async () => JSON.parse((await app.cli(["rpc", "runs", "list"])).stdout).runs[0].endedAt);
}

test.concurrent("/history edits a message, takes the files back, moves between branches and forks", async () => {
  const script = [
    say("First answer."),
    call("write", { path: "b.txt", content: "b" }),
    say(`Second answer.${ESCAPE}`),
    say("Third answer."),
    say("Fourth answer."),
    say("Fifth answer."),
  ];
  await using app = await startApp({ script });
  await using terminal = await openTerminal(app, { args: ["--auto", "--model", "anthropic/claude-opus-5-5"] });
  const said = () =>
    app.model.requests.at(-1).messages.flatMap(({ text }) => text.match(/\b\w+ (wish|answer)(?!")/g) ?? []);
  await ask(app, terminal, "first wish", "First answer.");
  await ask(app, terminal, "second wish", "Second answer.");

  terminal.send("/tree");
  await terminal.until(/Agent: +Second answer\..*here/);
  terminal.press("up", "enter");
  await terminal.until("Take the files back too?");
  terminal.press("escape");
  await terminal.until(/Agent: +Second answer\..*here/);
  expect(app.read("b.txt")).toBe("b");
  terminal.press("enter");
  await terminal.until("Take the files back too?");
  terminal.send("yes");
  expect(await terminal.until("start a new branch")).toMatch(/Deleted 1 path.*b\.txt.*second wish/s);
  expect([existsSync(join(app.repo, "b.txt")), terminal.text().includes("Second answer")]).toEqual([false, false]);

  terminal.press("ctrl+u");
  terminal.send("/model anthropic/claude-sonnet-5-5");
  await terminal.until("claude-sonnet-5-5");
  await ask(app, terminal, "third wish", "Third answer.");
  expect(said()).toEqual(["first wish", "First answer", "third wish"]);
  expect(app.model.requests.at(-1).raw).not.toContain("undid");

  terminal.send("/history");
  await terminal.until(/╭ You: +second wish.*╰ Agent: +Second answer.*You: +third wish/s);
  terminal.press("up", "up", "enter");
  await terminal.until("goes on from here");
  await ask(app, terminal, "fourth wish", "Fourth answer.");
  expect(said()).toEqual(["first wish", "First answer", "second wish", "Second answer", "fourth wish"]);
  expect(app.model.requests.at(-1)).toMatchObject({ model: "claude-opus-5-5", raw: expect.stringContaining("undid") });

  terminal.send("/history");
  await terminal.until(/Fourth answer\..*here/);
  terminal.press("ctrl+home", "down", "ctrl+n");
  await terminal.until("forked from");
  await ask(app, terminal, "fifth wish", "Fifth answer.");
  expect(said()).toEqual(["first wish", "First answer", "fifth wish"]);
  expect((await app.cli(["sessions"])).stdout).toMatch(/Fork of first wish\n.* first wish\n$/);
  expect(terminal.raw()).not.toContain("\x1b]0;stolen");
});

test.concurrent("/btw answers in an overlay while the run goes on, and /usage counts it and the reflection", async () => {
  const held = Promise.withResolvers();
  const script = ({ system, results, newText }) => {
    if (system.includes("look back at one finished run")) return say('{"outcome":"none"}');
    if (system.includes("on the side"))
      return newText.startsWith("slow") ? { hang: true } : say(`Only listing.${ESCAPE}`);
    return results.length > 0 ? held.promise : calls(...Array(5).fill(["ls", {}]));
  };
  await using app = await startApp({ script });
  await app.cli(["plugins", "enable", "lessons"]);
  await using terminal = await openTerminal(app);
  const runs = async (kind) =>
    JSON.parse((await app.cli(["rpc", "runs", "list", JSON.stringify({ kind })])).stdout).runs;
  terminal.send("look around");
  await eventually(() => app.model.requests[1]);

  terminal.send("/btw what now?");
  await terminal.until(/Side question.*what now\?.*Only listing\./s);
  terminal.send("/btw slow one");
  await terminal.until(/slow one.*Thinking/s);
  terminal.press("escape");
  await terminal.untilGone("Side question");
  await eventually(async () => (await runs("side_question"))[0].terminalCode === "aborted");

  held.resolve(say("All seen."));
  expect(await terminal.until("All seen.")).not.toContain("Only listing");
  await eventually(async () => (await runs("reflection"))[0]?.endedAt);
  terminal.send("/usage");
  await terminal.until(/3 runs.*Reflection.*Side question: what now\?/s);
  expect(terminal.raw()).not.toContain("\x1b]0;stolen");
});

test.concurrent("/wiki: searches, follows links, edits, restores, creates and deletes", async () => {
  await using app = await startApp({ env: { EDITOR: "sed -i s/Tag/Sign/" } });
  const wiki = join(app.xagentHome, "wiki");
  const release = join(wiki, "library/release.md");
  app.write({ [join(wiki, "home.md")]: `# Start${ESCAPE}\nSee [[release]].`, [release]: "# Releasing\nOld way." });
  const { version } = JSON.parse((await app.cli(["wiki", "show", "--json", "library/release"])).stdout);
  await app.cli([
    "rpc",
    "wiki",
    "write",
    JSON.stringify({ path: "library/release", text: "# Releasing\nTag the commit.", base: version }),
  ]);
  await using terminal = await openTerminal(app, { size: [120, 40] });

  terminal.send("/wiki:");
  await terminal.until(/Start.*Library.*Releasing/s);
  terminal.press("enter");
  await terminal.until(/Links to.*library\/release\.md/s);
  terminal.press("down", "enter");
  await terminal.until(/Linked from.*Tag the commit.*home\.md.*Earlier versions/s);
  terminal.press("ctrl+e");
  await terminal.until("Sign the commit");
  terminal.press("ctrl+end", "enter");
  await terminal.until("Old way.");
  terminal.press("ctrl+s");
  await terminal.until("Restored.");
  expect(app.read(release)).toBe("# Releasing\nOld way.");

  terminal.press("left", "left");
  await terminal.until("New note");
  terminal.press("ctrl+end", "enter");
  await terminal.until("A name for the note");
  terminal.send("ideas");
  await terminal.until(/This project.*ideas/s);
  terminal.type("ways");
  await terminal.untilGone("New note");
  await terminal.until((screen) => screen.includes("Releasing") && !screen.includes("ideas"));
  terminal.press("ctrl+x");
  await terminal.until("Delete library/release.md?");
  terminal.send("yes");
  await terminal.until("Its text is kept");
  expect([existsSync(release), terminal.raw().includes("\x1b]0;stolen")]).toEqual([false, false]);
});
