import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { calls, say } from "../model-server/script.ts";
import { eventually, lacks, XAGENT } from "../process.ts";
import { openTerminal, spawnTerminal } from "../terminal.ts";

const FAMILY = "👨‍👩‍👧‍👦";

/** Under a shell that outlives it, and reports the tty's settings from before and after. */
const underShell = (app, options = {}) => {
  const script = `before=$(stty -g); sh -c 'echo $$ > ../pid; exec "$@"' - "$@"; code=$?
    [ "$(stty -g)" = "$before" ] && echo "same tty, code $code" || echo "other tty, code $code"; read _`;
  return openTerminal(app, { ...options, command: ["sh", "-c", script, "-", XAGENT, "go"] });
};

const isRestored = ({ xterm, raw }) =>
  xterm.buffer.active.type === "normal" &&
  xterm.modes.mouseTrackingMode === "none" &&
  xterm.modes.wraparoundMode &&
  !xterm.modes.bracketedPasteMode &&
  !xterm.modes.sendFocusMode &&
  [
    ["[?25l", "[?25h"],
    ["[>7u", "[<u"],
    ["[>4;2m", "[>4;0m"],
    ["[?2031h", "[?2031l"],
  ].every(([on, off]) => raw().lastIndexOf(on) <= raw().lastIndexOf(off));

const signal = (name) => (_terminal, app) => process.kill(+app.read("../pid"), name);

test.concurrent.each([
  ["/quit", 0, (terminal) => terminal.send("/quit")],
  ["Ctrl+C", 0, (terminal) => terminal.press("ctrl+c")],
  ["SIGTERM", 143, signal("SIGTERM")],
  ["SIGHUP", 129, signal("SIGHUP")],
])("%s leaves the tty as it was, with the last answer and the way to resume", async (_, code, leave) => {
  await using app = await startApp({ script: [say("The last answer.")] });
  await using terminal = await underShell(app);
  await terminal.until((screen) => screen.includes("The last answer.") && !screen.includes("esc interrupts"));
  leave(terminal, app);
  const screen = await terminal.until("tty, code");
  expect(screen.trim()).toMatch(
    new RegExp(`^The last answer\\.\n\nTo resume: xagent --session ses_\\w+\nsame tty, code ${code}$`),
  );
  expect(isRestored(terminal)).toBe(true);
});

test.concurrent("a crash leaves the tty as it was, and its cause in sight", async () => {
  await using app = await startApp({ script: [say("Done.")] });
  await using terminal = await underShell(app);
  await terminal.until("% context");
  using store = new Database(join(app.xagentHome, "state/xagent.db"));
  store.run("PRAGMA busy_timeout = 9000; ALTER TABLE events RENAME TO lost");
  await Bun.write(join(app.xagentHome, "state/events.bell"), "1");
  expect(await terminal.until("tty, code")).toMatch(/no such table: events[\s\S]*same tty, code 1/);
  expect(isRestored(terminal)).toBe(true);
});

test.concurrent.each(["SIGKILL", "SIGQUIT"])(
  "even after %s the screen, the mouse and the keyboard are given back",
  async (name) => {
    await using app = await startApp({ script: [say("Done.")] });
    await using terminal = await underShell(app);
    expect(isRestored(terminal)).toBe(false);
    signal(name)(terminal, app);
    await terminal.until(() => isRestored(terminal));
    if (name === "SIGQUIT") await terminal.until("same tty, code 131");
  },
);

test.concurrent("Ctrl+Z and $EDITOR get the tty as it was, and the draft is there afterwards", async () => {
  await using app = await startApp();
  // It survives Ctrl+C, as an editor does.
  app.write({
    "../edit": `trap 'echo interrupted' INT; stty -g > ../in-editor; echo "editing $(cat "$1")"; until read more; do :; done; echo " $more" >> "$1"`,
  });
  const env = { PS1: "prompt> ", EDITOR: "exec sh ../edit" };
  await using terminal = spawnTerminal(app, { command: ["sh", "-i"], env });
  terminal.send(`stty -g > ../before; ${XAGENT}`);
  await terminal.until("What shall");
  terminal.type("my draft");
  terminal.press("ctrl+z");
  await terminal.until("Stopped");
  expect(isRestored(terminal)).toBe(true);
  terminal.send("stty -g > ../stopped; fg");
  await terminal.until("› my draft");

  terminal.press("ctrl+g");
  await terminal.until("editing my draft");
  expect(isRestored(terminal)).toBe(true);
  terminal.press("ctrl+c");
  await terminal.until("interrupted");
  terminal.send("and more");
  await terminal.until("› my draft and more");
  expect([app.read("../stopped"), app.read("../in-editor")]).toEqual([app.read("../before"), app.read("../before")]);

  terminal.press("ctrl+c", "ctrl+c");
  terminal.until(() => isRestored(terminal)).then(() => terminal.send("echo ended-$?"));
  expect(await terminal.until("ended-0")).not.toContain("To resume");
  expect(JSON.parse((await app.cli(["rpc", "sessions", "list", "{}"])).stdout).sessions).toEqual([]);
});

test.concurrent("no escape sequence from a model, a tool or a name reaches the terminal, live or on resume", async () => {
  const nasty = (id) => `${id}\x1b]0;PWNED\x07\x1b[?1049l\x1b]52;c;UFdORUQ=\x07\x9b2J\x1bP+q\x1b\\\x0e\u202e.`;
  const name = "name\x1b[5m\x9b";
  await using app = await startApp({
    files: { [`${name}/${name}.txt`]: nasty("file") },
    script: [
      {
        reasoning: nasty("thought"),
        chunkChars: 3,
        ...calls(
          ["bash", { command: `cat *.txt # ${nasty("command")}` }],
          ["write", { path: `${name}.ts`, content: nasty("diff") }],
          ["read", { path: `missing${name}` }],
          ["checklist_write", { items: [{ text: nasty("item"), status: "pending" }] }],
        ),
        text: `${nasty("said")} &#27;]0;PWNED&#7; &#155;2J [a](x&#27;[5m) \n\n\`\`\`${name}\n${nasty("code")}\n\`\`\`\n\n|${nasty("cell")}|\n|-|`,
      },
      { status: 400, message: nasty("error") },
    ],
  });
  app.sh("printf 'ref: refs/heads/b\\033[5m\\n' > .git/HEAD");
  for (const args of [["--auto", nasty("asked")], ["--continue"]]) {
    await using terminal = await openTerminal(app, { args, size: [200, 70], cwd: join(app.repo, name) });
    await terminal.until("Continue");
    terminal.press("ctrl+o");
    await terminal.until(
      /asked[\s\S]*thought[\s\S]*said[\s\S]*code[\s\S]*cell[\s\S]*│ file[\s\S]*diff[\s\S]*error[\s\S]*item/,
    );
    terminal.press("up");
    await terminal.until("─\n› asked");
    terminal.press("ctrl+c", "ctrl+c");
    await terminal.until("To resume");
    const ownTitles = ["", ...["", "Working · ", "Stopped · "].map((state) => `${state}repo · Xingular Agent`)];
    const raw = ownTitles.reduce((rest, title) => rest.replaceAll(`\x1b]0;${title}\x07`, ""), terminal.raw());
    for (const sequence of ["\x1b]0", "\x1b]52", "\x9b", "\x1bP", "\x0e", "\u202e", "\x1b[5m"]) {
      expect([sequence, raw.includes(sequence)]).toEqual([sequence, false]);
    }
    expect(terminal.raw().split("\x1b[?1049l")).toHaveLength(2);
  }
});

test.concurrent("wide characters and joined emoji wrap by their width, and any resize keeps the draft", async () => {
  await using app = await startApp({
    script: [say(`${"漢".repeat(50)}\n\n${FAMILY.repeat(30)}\n\n| a | b |\n|-|-|\n| 字 | c |\n\n- > \`\`\`\n  > 字\n`)],
  });
  await using terminal = await openTerminal(app, { size: [40, 30], args: ["go"] });
  await terminal.until("% context");
  const count = (text) =>
    terminal
      .lines()
      .map((line) => line.split(text).length - 1)
      .filter(Boolean);
  expect([count("漢"), count(FAMILY)]).toEqual([
    [18, 18, 14],
    [18, 12],
  ]);

  terminal.type(`下書き ${FAMILY} draft`);
  await terminal.until("draft");
  for (const [columns, rows] of [
    [2, 1],
    [5, 3],
    [300, 100],
    [12, 6],
    [60, 2],
  ]) {
    const frames = terminal.raw().split("\x1b[2J").length;
    terminal.resize(columns, rows);
    await terminal.until(() => terminal.raw().split("\x1b[2J").length > frames);
  }
  terminal.resize(80, 30);
  await terminal.until(new RegExp(`^─{80}\n› 下書き ${FAMILY} draft\n`, "m"));
  expect(count("漢")).toEqual([38, 12]);
});

test.concurrent.each([
  ["NO_COLOR", { NO_COLOR: "1" }, []],
  ["256 colours", { COLORTERM: undefined }, ["5"]],
])("with %s, no other colours are written", async (_, env, kinds) => {
  await using app = await startApp({
    script: [calls(["write", { path: "a.ts", content: "let a" }]), say("```ts\nlet b\n```")],
  });
  await using terminal = await openTerminal(app, { env, args: ["--full-permission", "go"] });
  await terminal.until(/1 \+ let a[\s\S]*let b/);
  expect(terminal.cell("Full Permission").isInverse()).toBeTruthy();
  const colours = terminal.raw().matchAll(/\[(?:[34]8;(\d)[\d;]*|([349][0-7]))m/g);
  expect([...new Set(colours.map(([, kind, basic]) => kind ?? basic))]).toEqual(kinds);
});

test.skipIf(lacks(Bun.which("tmux")))("it works in tmux", async () => {
  await using app = await startApp({ script: [say("Through 漢字 **tmux**.")] });
  const tmux = ["tmux", "-u", "-S", join(app.scratch, "tmux"), "-f", "/dev/null"];
  await using _server = { [Symbol.asyncDispose]: async () => void Bun.spawnSync([...tmux, "kill-server"]) };
  await using terminal = await openTerminal(app, { command: [...tmux, "new", `${XAGENT}; echo "code $?"; read _`] });
  terminal.paste("one\rtwo");
  terminal.press("shift+tab", "enter");
  await terminal.until(/Through 漢字 tmux\.[\s\S]*auto · \d+% context/);
  expect(app.model.requests[0].newText).toEndWith("one\ntwo");
  terminal.send("/copy");
  await eventually(() => Bun.spawnSync([...tmux, "show-buffer"]).stdout.toString() === "Through 漢字 **tmux**.");
  terminal.press("ctrl+d");
  await terminal.until(/To resume[\s\S]*code 0/);
});

test.concurrent("with no tty it points to xagent run, and a launch that fails says why on the normal screen", async () => {
  await using app = await startApp();
  expect(await app.cli(["hello there"])).toMatchObject({
    exitCode: 2,
    stdout: "",
    stderr: expect.stringContaining("xagent run"),
  });
  await using terminal = spawnTerminal(app, { args: ["--session", "nope"] });
  await terminal.until("There is no session nope");
  expect([await terminal.child.exited, isRestored(terminal)]).toEqual([2, true]);
});
