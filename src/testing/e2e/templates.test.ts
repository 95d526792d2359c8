import { expect, test } from "bun:test";
import { startEditor } from "../acp-editor.ts";
import { startApp } from "../app.ts";
import { say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal } from "../terminal.ts";

const FILES = {
  ".xingular/prompts/quit.md": "Not the way out",
  "../home/.xagent/prompts/fix.md": "The home's",
  ".claude/commands/fix.md": "Claude's",
  ".xingular/prompts/fix.md":
    "\ufeff---\r\ndescription: Fix: a bug\r\nargument-hint: [id] [file]\r\n---\r\nFix $1 in $2.\r\nAll: $ARGUMENTS\r\n",
  "../home/.xagent/prompts/Daily Notes.md": "# Write the notes\n",
  ".claude/commands/git/spec.plan.md": "Plan it. !`touch ran`",
  ".claude/commands/help.md": "Not the help",
  ".claude/commands/rc.md": "Not an alias",
  "../home/.xagent/prompts/ship.md": "The home's",
  ".claude/commands/ship.md": "---\ndescription: Never closed",
  ".claude/skills/review/SKILL.md": "---\ndescription: Review code\n---\nBODY-review",
  "../home/.xagent/plugins/kit/package.json": '{"name":"kit","description":"A kit"}',
  "../home/.xagent/plugins/kit/prompts/draft.md": "Draft it",
};
const said = ({ newText }) => newText.split("</harness>").at(-1).trim();

test("a template expands the same in the terminal, a script, a host, a steering message and an editor", async () => {
  const typed = '/fix 12 "my file.ts"';
  await using app = await startApp({ files: FILES });
  const host = startHost(app);
  app.model.play(async ({ index }) => {
    if (index === 0) await host.call("runs.steer", { runId: (await host.until("run.started")).runId, text: typed });
    return say("Answered.");
  });
  await host.run({ prompt: typed });
  await app.run([typed]);
  const session = await (await startEditor(app)).open();
  await session.prompt(typed);
  await using terminal = await openTerminal(app);
  terminal.send(typed);
  await terminal.until("Answered.");
  expect(app.model.requests.map(said)).toEqual(Array(5).fill('Fix 12 in my file.ts.\nAll: 12 "my file.ts"'));

  const { availableCommands } = await eventually(() => session.of("available_commands_update")[0]);
  const { commands } = await host.call("commands.list", {});
  expect(availableCommands.map(({ name }) => name)).toEqual(
    commands.flatMap(({ name, kind }) => (kind === "built-in" ? [] : name)),
  );
  expect(availableCommands).toContainEqual({ name: "fix", description: "Fix: a bug", input: { hint: "[id] [file]" } });
});

test("an editor hears of a template that a run wrote, and is told of an unknown command", async () => {
  await using app = await startApp({
    script() {
      app.write({ ".xingular/prompts/ship.md": "Ship it" });
      return say("Done.");
    },
  });
  const session = await (await startEditor(app)).open();
  const listed = () =>
    session
      .of("available_commands_update")
      .at(-1)
      ?.availableCommands.map(({ name }) => name);
  expect(await eventually(listed)).toEqual(["skill:plugin-authoring"]);
  await session.prompt();
  await eventually(() => listed().includes("ship"));
  await expect(session.prompt("/shipp")).rejects.toThrow("Did you mean /ship?");
  await session.prompt("/ship");
  expect(app.model.requests.map(said)).toEqual(["Do the task.", "Ship it"]);
});

test("core names are reserved, an unknown word is an error, and a path is text", async () => {
  await using app = await startApp({ files: FILES, script: () => say("ok") });
  const host = startHost(app);
  const { commands, problems } = await host.call("commands.list", {});
  expect(
    commands.filter(({ kind }) => kind === "template").map(({ name, description }) => [name, description]),
  ).toEqual([
    ["kit:draft", "Draft it"],
    ["claude:help", "Not the help"],
    ["claude:rc", "Not an alias"],
    ["daily-notes", "Write the notes"],
    ["fix", "Fix: a bug"],
    ["git:spec.plan", "Plan it. !`touch ran`"],
  ]);
  expect(commands.filter(({ name }) => /^(help|rc)$/.test(name))).toMatchObject([{ name: "help", kind: "built-in" }]);
  expect(problems.map(({ problem }) => problem.match(/reserved|not closed/)[0])).toEqual(["reserved", "not closed"]);

  for (const [prompt, error] of Object.entries({
    "/fxi 1": "There is no command /fxi. Did you mean /fix?",
    "/draft": "Did you mean /kit:draft?",
    "/ship": "ship.md: Its frontmatter is not closed",
    "/help": "only in the terminal",
    "/constructor": "There is no command",
  })) {
    await expect(host.start({ prompt })).rejects.toThrow(error);
  }
  expect((await host.call("sessions.list", {})).sessions).toEqual([]);
  expect(await app.cli(["run", "/fixx"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("/fix?") });

  const texts = ["/etc/hosts is wrong", "/notes.txt", "// a comment", "use /fix"];
  for (const prompt of [...texts, "/spec.plan now"]) await host.run({ prompt });
  expect(app.model.requests.map(said)).toEqual([
    ...texts,
    expect.stringMatching(/^Plan it. !`touch ran`\n\nnow.*Exit code 1/s),
  ]);
  expect(app.sh("ls")).toBe("");
});

test("in the terminal: the $ palette, completion, help, and the skills and plugins pages", async () => {
  await using app = await startApp({ files: FILES, script: () => say("Answered.") });
  await using terminal = await openTerminal(app, { size: [120, 40] });
  terminal.type("first  last");
  terminal.press(...Array(5).fill("left"));
  terminal.type("$rev");
  await terminal.until(/› \$review +Review code/);
  terminal.press("enter");
  terminal.type("!");
  await terminal.until("first $review! last");
  terminal.press("enter");
  await terminal.until("Answered.");
  expect(app.model.requests[0].newText).toMatch(/BODY-review.*first \$review! last$/s);

  terminal.type("/dra");
  await terminal.until(/› \/kit:draft +Draft it/);
  terminal.press("ctrl+u");
  terminal.send("/help");
  await terminal.until("Commands");
  terminal.type("fix");
  await terminal.until(/\/fix \[id\] \[file\] +Fix: a bug/);
  terminal.press("escape");

  terminal.send("/skills");
  await terminal.until(/This project.*review.*Built in.*plugin-authoring/s);
  terminal.press("tab");
  await terminal.until(/kit +A kit +on/);
  terminal.press("enter");
  await terminal.until(/kit +A kit +off/);
  terminal.press("escape");
  terminal.send("/kit:draft");
  await terminal.until("kit is turned off");

  app.write({ "../home/.xagent/config.json": "{" });
  terminal.send("/help");
  await terminal.until("/resume");
});
