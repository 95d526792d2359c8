import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { MODELS, startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal, untilCard } from "../terminal.ts";

const WRITE = call("write", { path: "a.txt", content: "written" });
const writes = ({ results }) => (results.length > 0 ? say("It is **written**.") : WRITE);

test.concurrent("another session's approval is counted, listed as it comes, and answered from the page", async () => {
  await using app = await startApp({ script: writes });
  await using terminal = await openTerminal(app);
  terminal.send("/rename Mine");
  await terminal.until('now "Mine"');
  terminal.send("/ps");
  await terminal.until("New task");
  const host = startHost(app);
  const { runId } = await host.start({ prompt: "Write \x1b[2Jthe file", attended: true });
  await terminal.until(/Waiting for you\n.*\? Write the file +repo \(main\) +\d+s · \$.*\n +Make this change\?/);
  expect((await app.cli(["sessions"])).stdout).toMatch(/waiting for approval +Write the file/);
  terminal.press("escape");
  await terminal.until("1 waiting /ps");
  terminal.send("/resume");
  await terminal.until(/Write the file +waiting for approval/);
  terminal.press("escape");
  await terminal.until("1 waiting /ps");

  terminal.send("/ps");
  await terminal.until("ctrl+y answer");
  terminal.press("ctrl+y");
  expect(await untilCard(terminal, "Make this change?")).not.toContain("1 waiting");
  terminal.press("enter");
  await terminal.until(/Lately ended\n.*✓ Write the file.*\n +Done: It is/);
  expect([(await host.call("runs.wait", { runId })).status, app.read("a.txt")]).toEqual(["completed", "written"]);
  terminal.press("escape");
  expect(await terminal.untilGone("Lately ended")).not.toMatch(/waiting|written/);
});

test.concurrent("the page attaches to a run, and stops one after a typed yes", async () => {
  await using app = await startApp({ script: () => call("bash", { command: "sleep 600" }) });
  const host = startHost(app);
  const { runId } = await host.start({ prompt: "Sleep on it", permission: "auto" });
  await using terminal = await openTerminal(app, { size: [120, 40] });
  terminal.send("/ps");
  await terminal.until(/Working\n.*Sleep on it.*\n +Run sleep 600/);
  terminal.press("enter");
  await terminal.until("esc interrupts");
  terminal.send("/ps");
  await terminal.until("ctrl+x stop");
  terminal.press("ctrl+x");
  await terminal.until('Stop "Sleep on it" in repo (main)?');
  terminal.send("yes");
  await terminal.until(/Lately ended\n.*Sleep on it.*\n +Interrupted/);
  expect((await host.call("runs.find", { runId })).terminalCode).toBe("aborted");
});

test.concurrent("a new task gets a worktree and this session's settings, and outlives the terminal", async () => {
  const held = Promise.withResolvers();
  await using app = await startApp({ script: (request) => held.promise.then(() => writes(request)) });
  await app.cli(["login", "openai", "--account", "work"], { stdin: "key-of-work" });
  await using terminal = await openTerminal(app, {
    args: ["--auto", "--model", MODELS.responses, "--account", "work"],
  });
  const worktrees = async () => JSON.parse((await app.cli(["rpc", "worktrees", "list"])).stdout).worktrees;
  terminal.send("/ps");
  await terminal.until("enter new task");
  terminal.press("enter");
  await terminal.until("What is the task?");
  terminal.send("/no-such-command");
  await terminal.until("There is no command");
  expect(await worktrees()).toEqual([]);
  terminal.press("ctrl+u");
  terminal.send("Write it");
  await terminal.until(/Write it +repo \(xagent\/wt-.*Started on the branch/s);
  terminal.press("escape");
  await terminal.untilGone("Started on");
  terminal.press("ctrl+d");
  expect(await terminal.child.exited).toBe(0);
  held.resolve();
  const [{ path }] = await worktrees();
  await eventually(() => existsSync(join(path, "a.txt")));
  expect(existsSync(join(app.repo, "a.txt"))).toBe(false);
  expect(app.model.requests.at(-1)).toMatchObject({
    api: "responses",
    headers: { authorization: "Bearer key-of-work" },
  });
});

test.concurrent.each(["quit", "SIGKILL"])("the title follows the run, and is restored at %s", async (end) => {
  await using app = await startApp({
    script: familyModel(
      [call("spawn_subagent", { title: "Mend it", brief: "BRIEF-A" }), call("wait_subagents"), say("Mended.")],
      { "BRIEF-A": [WRITE, say("Written.")] },
    ),
  });
  await using terminal = await openTerminal(app);
  const { xterm } = terminal;
  const titles = [];
  await eventually(() => terminal.raw().includes("\x1b]0;repo"));
  expect(terminal.raw().indexOf("\x1b[22;0t")).toBeWithin(0, terminal.raw().indexOf("\x1b]0;"));
  xterm.onTitleChange((title) => title.includes(" · repo") && titles.push(title.split(" · ")[0]));
  terminal.send("go");
  await untilCard(terminal, "Make this change?");
  terminal.press("enter");
  await eventually(() => titles.includes("Done"));
  expect(titles).toEqual(["Working", "Waiting", "Working", "Done"]);
  if (end === "quit") terminal.press("ctrl+d");
  else terminal.child.kill(end);
  await eventually(() => terminal.raw().includes("\x1b[23;0t"));
  expect(terminal.raw().split("\x1b[23;0t")).toEqual([expect.any(String), expect.not.stringContaining("\x1b]0;")]);
});

test.concurrent("the status line stops counting a waiting run when its process is killed", async () => {
  await using app = await startApp({ script: [WRITE] });
  await app.cli(["run", "--detach", "--attended", "go"]);
  await using terminal = await openTerminal(app);
  await terminal.until("1 waiting");
  app.killOwners();
  await terminal.untilGone("1 waiting");
});

test.concurrent("--full-permission does not follow the person into another workspace's session, and is there on return", async () => {
  await using app = await startApp({ files: { "../other/a": "" }, script: () => say("Answered.") });
  const other = (await app.run(["Hi."], { cwd: join(app.scratch, "other") })).result.sessionId;
  const own = (await app.run(["Hi."])).result.sessionId;
  await using terminal = await openTerminal(app, { args: ["--full-permission"] });
  await terminal.until("Full Permission");
  terminal.send(`/resume ${other}`);
  await terminal.untilGone("Full Permission");
  terminal.send(`/resume ${own}`);
  await terminal.until("Full Permission");
});
