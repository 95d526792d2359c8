import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { png } from "../pictures.ts";
import { eventually } from "../process.ts";
import { openTerminal, spawnTerminal } from "../terminal.ts";

const numbered = ({ index }) => say(`Reply ${index}.`);
const UNTIL_GO = "until [ -e go ]; do sleep 0.02; done";

/** Presses Enter, and gives the request that the model then gets. */
async function submit(app, terminal) {
  const { length } = app.model.requests;
  terminal.press("enter");
  await terminal.until((screen) => screen.includes(`Reply ${length}.`) && !screen.includes("esc interrupts"));
  return app.model.requests[length];
}

test.concurrent("lines, editing keys, pastes, history and modes", async () => {
  await using app = await startApp({ script: numbered });
  await app.run(["asked in an earlier session"]);
  await using terminal = await openTerminal(app, { size: [60, 24] });

  terminal.type("one two");
  terminal.press("ctrl+w", "shift+enter");
  // Text on both sides of a line break, all at once, would be a paste.
  terminal.type("b\\\r");
  terminal.press("end");
  terminal.type("c\n");
  terminal.press("end");
  terminal.type("end");
  terminal.press("ctrl+a", "ctrl+k", "ctrl+y", "ctrl+y");
  expect((await submit(app, terminal)).newText).toEndWith("one \nb\nc\nendend");

  terminal.paste("all:\r\tmake \x1b[31mit\x07\r\n");
  await terminal.until("␉make it\\u{7}");
  terminal.paste("x".repeat(8_000_001));
  await terminal.until("The paste was dropped");
  const long = Array.from({ length: 3000 }, (_, line) => `line\t${line}`).join("\n");
  terminal.paste(long);
  await terminal.until("+3000 lines]");
  expect(app.model.requests).toHaveLength(2);
  expect((await submit(app, terminal)).newText).toEndWith(`all:\n\tmake it\\u{7}\n${long}`);
  expect(terminal.text()).toContain("more lines · ctrl+o");

  terminal.press("up");
  await terminal.until(/─\n› one\n {2}b\n/);
  terminal.press("ctrl+c", "ctrl+r");
  terminal.type("EARLIER ask");
  await terminal.until("History: 1 of 1");
  terminal.press("enter");
  await terminal.until("─\n› asked in an earlier session\n─");

  terminal.press("shift+tab");
  await terminal.until("· auto");
  terminal.press("shift+tab", "shift+tab", "shift+tab", "shift+tab");
  terminal.press("enter");
  await eventually(() => app.model.requests[3]);
  expect(app.model.requests[3].newText).toContain("proposed_plan");
  await terminal.until("· plan");
});

test.concurrent("what is typed and sent before the harness has loaded is not lost", async () => {
  await using app = await startApp({ script: numbered });
  await using terminal = spawnTerminal(app);
  await terminal.until("›");
  terminal.send("early");
  // Without a key between them, the two lines would be a paste.
  terminal.press("end");
  terminal.type("next");
  await terminal.until(/Reply 0\.[\s\S]*› next/);
});

test.concurrent("@ completes at the caret and attaches files and pictures, also to a live run", async () => {
  await using app = await startApp({
    files: {
      "src/parser.ts": "PARSER",
      "my notes.md": "NOTES",
      "shot.png": png(4, 4),
      "a.bin": "\0",
      ".gitignore": "parsed.log",
      "parsed.log": "",
    },
    script: (request) => (request.index === 2 ? call("bash", { command: UNTIL_GO, scope: "read" }) : numbered(request)),
  });
  await using terminal = await openTerminal(app);
  terminal.type("see  now");
  terminal.press("left", "left", "left", "left");
  terminal.type("@pars");
  expect(await terminal.until("› src/parser.ts")).not.toContain("parsed.log");
  terminal.press("tab");
  terminal.type(", @notes");
  await terminal.until("› my notes.md");
  terminal.press("enter");
  terminal.type(" and @types/node");
  const { newText } = await submit(app, terminal);
  expect(newText).toMatch(/see @src\/parser\.ts, @"my notes\.md" and @types\/node now[\s\S]*PARSER[\s\S]*NOTES/);
  expect(terminal.text()).toContain("Attached src/parser.ts, my notes.md");

  terminal.paste(`'${app.repo}/shot.png' `);
  expect((await submit(app, terminal)).messages.at(-1).images).toHaveLength(1);

  terminal.send("@a.bin is what?");
  await terminal.until(/Cannot attach[\s\S]*─\n› @a\.bin is what\?/);
  terminal.press("ctrl+c");
  terminal.send("wait");
  await terminal.until("● Run");
  terminal.send("look at @shot.png.");
  await terminal.until("Attached shot.png");
  app.write({ go: "" });
  await terminal.until("Reply 3.");
  expect(app.model.requests[3].messages.at(-1).images).toHaveLength(1);
});

test.concurrent("Enter runs the command that was typed, whatever the menu showed a moment ago", async () => {
  await using app = await startApp();
  await using terminal = await openTerminal(app);
  terminal.type("/");
  await terminal.until("› /help");
  terminal.send("rename quick");
  await terminal.until('This session is now "quick".');
  terminal.type("/qui");
  await terminal.until("› /quit");
  terminal.press("enter");
  expect(await terminal.child.exited).toBe(0);
});

test.concurrent("!command runs in the sandbox and joins the conversation, and one key runs it again outside", async () => {
  await using app = await startApp({ script: numbered });
  await using terminal = await openTerminal(app, { size: [100, 40] });
  const outside = join(app.scratch, "outside.txt");
  terminal.send("!touch inside; echo sum-$((2+3))");
  await terminal.until((screen) => screen.includes("│ sum-5") && !screen.includes("Running"));
  terminal.press("ctrl+t");
  terminal.send("!touch ../outside.txt");
  await terminal.until("Run it again outside  ctrl+t");
  terminal.press("enter");
  expect([existsSync(join(app.repo, "inside")), existsSync(outside), app.model.requests.length]).toEqual([
    true,
    false,
    0,
  ]);
  terminal.press("ctrl+t");
  await terminal.until((screen) => screen.includes("outside the sandbox") && !screen.includes("Running"));
  expect(existsSync(outside)).toBe(true);
  expect(terminal.text().match(/! touch/g)).toHaveLength(3);

  terminal.send(`!echo begun-$((1+1)); ${UNTIL_GO}`);
  await terminal.until("│ begun-2");
  terminal.send("!true");
  await terminal.until("↳ !true");
  terminal.press("ctrl+x");
  await terminal.untilGone("↳ !true");
  terminal.send("what happened?");
  await terminal.until("what happened? · waiting");
  terminal.press("escape");
  await terminal.until("Reply 0.");
  expect(app.model.requests[0].newText).toMatch(
    /sum-5[\s\S]*scope "outside"[\s\S]*begun-2\n\[interrupted[\s\S]*what happened\?/,
  );

  app.write({ "sub/a": "" });
  await using resumed = await openTerminal(app, { size: [100, 40], args: ["--continue", "--cwd", "sub"] });
  expect(resumed.text()).toMatch(
    /! touch inside.*\n {2}│ sum-5[\s\S]*exit 1[\s\S]*outside the sandbox[\s\S]*interrupted/,
  );
  resumed.send("!pwd");
  await resumed.until(`│ ${app.repo}/sub`);
});
