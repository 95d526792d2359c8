import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { API_KEY, startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { redirect, served, startSite } from "../site.ts";
import { useTools } from "../use-tools.ts";

const on = (matcher, command, more = {}) => ({ matcher, hooks: [{ type: "command", command, ...more }] });
const answer = (json) => `echo '${JSON.stringify(json)}'`;
const specific = (fields) => answer({ hookSpecificOutput: fields });
const atHome = (hooks) => ({ "../home/.xagent/hooks.json": JSON.stringify({ hooks }) });
const LOG = 'cat /dev/stdin >> "$CLAUDE_PROJECT_DIR/log"';
const logged = (app) => app.read("log").trim().split("\n").map(JSON.parse);
const notices = (run, code) => run.of("notice").flatMap((notice) => (notice.code === code ? notice.text : []));

test("each event gets Claude Code's input, and what hooks add reaches the model", async () => {
  const hooks = {
    SessionStart: [on("startup", `${LOG}; echo FROM-START`), on("resume", "echo FROM-RESUME")],
    UserPromptSubmit: [on("", `${LOG}; echo FROM-PROMPT ${API_KEY} "[$ANTHROPIC_API_KEY]" $CLAUDE_PROJECT_DIR`)],
    PreToolUse: [on("Edit|Write", `${LOG}; ${specific({ additionalContext: "FROM-PRE" })}`)],
    PostToolUse: [on("write", `${LOG}; echo FROM-POST > /dev/stderr; exit 2`)],
    PostToolUseFailure: [on("^Ba.*", `${LOG}; ${answer({ systemMessage: "FOR-THE-PERSON" })}`)],
    Stop: [on("", LOG, { async: true })],
    PreCompact: [on("", LOG)],
  };
  const script = [call("write", { path: "a.txt", content: "hi" }), call("bash", { command: "exit 3" }), say("Done.")];
  await using app = await startApp({ script: [...script, say("Again.")], files: atHome(hooks) });
  const run = await app.run(["--auto", "Write it."]);

  const common = { session_id: run.result.sessionId, cwd: app.repo, permission_mode: "acceptEdits" };
  const tool_input = { file_path: join(app.repo, "a.txt"), path: "a.txt", content: "hi" };
  expect(logged(app)).toMatchObject([
    { ...common, hook_event_name: "SessionStart", source: "startup" },
    { ...common, hook_event_name: "UserPromptSubmit", prompt: "Write it." },
    { ...common, hook_event_name: "PreToolUse", tool_name: "Write", tool_input },
    { hook_event_name: "PostToolUse", tool_name: "write", tool_input, tool_response: { success: true } },
    { hook_event_name: "PostToolUseFailure", tool_name: "Bash", error: expect.stringContaining("exit 3") },
    { hook_event_name: "Stop", stop_hook_active: false, last_assistant_message: "Done." },
  ]);
  const [first, second] = app.model.requests;
  expect(first.newText).toContain("FROM-START");
  expect(first.newText).toContain(`FROM-PROMPT [redacted] [] ${app.repo}`);
  expect(second.newText).toMatch(/FROM-PRE.*FROM-POST/s);
  expect(notices(run, "hook_message")).toEqual(["FOR-THE-PERSON"]);
  expect(notices(run, "not_loaded")).toEqual([expect.stringContaining("PreCompact is not supported")]);

  await app.run(["--continue", "More."]);
  expect(app.model.requests[3].newText).toContain("FROM-RESUME");
});

test("a guard refuses by its answer or by failing, and never allows", async () => {
  const guards = {
    exit2: "echo not today >&2; exit 2",
    deny: specific({ permissionDecision: "deny", permissionDecisionReason: "by rule" }),
    old: answer({ decision: "block", reason: "old style" }),
    missing: "./no-such-script",
    garbled: `echo '{"decision": '`,
    floods: "yes",
    rewrites: specific({ permissionDecision: "allow", updatedInput: { command: "true" } }),
    asks: specific({ permissionDecision: "ask", permissionDecisionReason: "look first" }),
    quiet: "true",
  };
  const PreToolUse = [
    ...Object.entries(guards).map(([word, command]) => on("Bash", command, { if: `Bash(echo ${word}*)` })),
    on("Bash", "sleep 100", { if: "Bash(echo hangs)", timeout: 0.1 }),
    on("Write", "/bin/echo", { args: ['{"hookSpecificOutput":{"permissionDecision":"allow"}}'] }),
  ];
  await using app = await startApp({ files: atHome({ PreToolUse }) });
  const commands = [...Object.keys(guards), "hangs"].map((word) => [
    "bash",
    { command: `echo ${word}`, scope: "read" },
  ]);
  const results = await useTools(app, [...commands, ["write", { path: "a", content: "" }]], []);
  expect(results.map(({ refused, text }) => [refused, text])).toEqual(
    [
      ["hook", "not today"],
      ["hook", "by rule"],
      ["hook", "old style"],
      ["hook", "exit 127"],
      ["hook", "not valid JSON"],
      ["hook", "printed over"],
      ["hook", '{"command":"true"}'],
      ["needs_person", "look first"],
      [undefined, "quiet"],
      ["hook", "timed out after 0.1 s"],
      ["needs_person", "approval"],
    ].map(([code, text]) => [code, expect.stringContaining(text)]),
  );
});

test("a guard on a path holds through a link, in a patch, in a subagent, and on a redirect", async () => {
  using site = startSite({ "/open": redirect("/closed"), "/closed": served("text/plain", "inside") });
  const PreToolUse = [on("Edit|Write", "exit 2", { if: "Write(.env)" }), on("WebFetch", "! grep -q closed || exit 2")];
  const patch = "*** Begin Patch\n*** Add File: ok\n+1\n*** Add File: .env\n+2\n*** End Patch";
  const write = call("write", { path: "link", content: "x" });
  await using app = await startApp({
    api: "responses",
    config: { web: { allowHosts: [site.host] } },
    files: atHome({ PreToolUse, SubagentStop: [on("", LOG)] }),
    script: familyModel(
      [
        call("apply_patch", { patch }),
        call("web_fetch", { url: `${site.origin}/open` }),
        call("spawn_subagent", { title: "Child", brief: "BRIEF-A" }),
        call("wait_subagents"),
        say("Done."),
      ],
      { "BRIEF-A": [write, say("Refused.")] },
    ),
  });
  app.sh("ln -s .env link");
  const run = await app.run(["--auto", "Go."]);
  expect(run.of("tool.refused").map(({ tool, code }) => [tool, code])).toEqual([
    ["apply_patch", "hook"],
    ["write", "hook"],
  ]);
  expect(site.requests.map(({ url }) => url.pathname)).toEqual(["/open"]);
  expect(logged(app)).toMatchObject([{ hook_event_name: "SubagentStop", last_assistant_message: "Refused." }]);
});

test("a stop is held a bounded number of times, and a hook can end the run", async () => {
  const Stop = [on("", `${LOG}; test -e fixed || { echo tests fail >&2; exit 2; }`)];
  const PostToolUse = [on("LS", answer({ continue: false, stopReason: "enough" }))];
  await using app = await startApp({ files: atHome({ Stop, PostToolUse }), script: () => say("Done.") });
  const host = startHost(app);
  expect(await host.run()).toMatchObject({ terminalCode: "unfinished", terminalReason: expect.stringMatching(/fail/) });
  expect(logged(app).map((input) => input.stop_hook_active)).toEqual([false, true, true, true, true, true]);
  expect(app.model.requests[1].newText).toContain("tests fail");

  app.model.play([say("Done."), call("write", { path: "fixed", content: "" }), say("Fixed."), call("ls")]);
  expect(await host.run({ permission: "auto" })).toMatchObject({ terminalCode: "finished", text: "Fixed." });
  expect(await host.run()).toMatchObject({ terminalCode: "aborted", terminalReason: expect.stringMatching(/enough/) });
});

test("a refused message never reaches the model, and a waiting decision is announced", async () => {
  const hooks = {
    UserPromptSubmit: [on("", "! grep -q FORBIDDEN || { echo has a secret >&2; exit 2; }")],
    PreToolUse: [on("Read", specific({ permissionDecision: "ask", permissionDecisionReason: "look first" }))],
    Notification: [on("permission_prompt", LOG)],
    PermissionRequest: [
      on("Read", `cat > $CLAUDE_PROJECT_DIR/asked; ${specific({ decision: { behavior: "allow" } })}`),
    ],
  };
  await using app = await startApp({
    files: { ...atHome(hooks), a: "" },
    script: [call("read", { path: "a" }), say("")],
  });
  const host = startHost(app);
  const { runId: refusedId, sessionId, ...refused } = await host.run({ prompt: "FORBIDDEN" });
  expect(refused).toMatchObject({ terminalCode: "invalid_request", terminalReason: expect.stringMatching(/a secret/) });
  await expect(host.call("runs.continue", { runId: refusedId })).rejects.toThrow("no work left");

  app.model.play([call("read", { path: "a" }), say("Done.")]);
  const { runId } = await host.start({ sessionId, attended: true, permission: "full" });
  const { decisionId, action, rememberable } = await host.decision();
  expect([action.reason, rememberable]).toEqual([expect.stringContaining("look first"), false]);
  await eventually(() => ["log", "asked"].every((name) => Bun.file(join(app.repo, name)).size > 0));
  expect(logged(app)).toMatchObject([{ notification_type: "permission_prompt" }]);
  expect(JSON.parse(app.read("asked")).tool_input.file_path).toBe(join(app.repo, "a"));

  await host.call("runs.steer", { runId, text: "FORBIDDEN too" });
  await host.call("runs.steer", { runId, text: "This is fine" });
  await host.call("decisions.answer", { decisionId, allow: true });
  expect((await host.call("runs.wait", { runId })).terminalCode).toBe("finished");
  expect(app.model.requests[1].raw).not.toContain("FORBIDDEN");
  expect(app.model.requests[1].newText).toContain("This is fine");
  expect(host.of("notice").map(({ code }) => code)).toEqual(["message_refused"]);
});

test("a message that is waiting when its run is stopped or killed reaches no model unscreened", async () => {
  const screen = 'case "$(cat)" in *FORBIDDEN*) exit 2;; *SLOW*) sleep 100;; esac';
  await using app = await startApp({ files: atHome({ UserPromptSubmit: [on("", screen)] }) });
  const [host, doomed] = [startHost(app), startHost(app)];
  const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
  async function steerWhileWaiting(owner, texts) {
    app.model.play([call("bash", { command: "true" })]);
    const { runId } = await owner.start({ sessionId, attended: true, permission: "ask" });
    await owner.decision();
    for (const text of texts) await owner.call("runs.steer", { runId, text });
    return { runId };
  }
  await host.call("runs.interrupt", await steerWhileWaiting(host, ["FORBIDDEN", "This is fine", "SLOW"]));
  expect(notices(host, "message_refused")).toEqual([
    expect.stringContaining("A hook refused"),
    expect.stringMatching(/Send it again: SLOW$/),
  ]);
  await steerWhileWaiting(doomed, ["FORBIDDEN at a crash"]);
  doomed.child.kill("SIGKILL");
  await doomed.ended;

  app.model.play([say("Done.")]);
  await host.run({ sessionId });
  expect(app.model.requests.at(-1).raw).toContain("This is fine");
  expect(app.model.requests.at(-1).raw).not.toMatch(/FORBIDDEN|SLOW/);
});

test("an interrupt ends a hook, and a broken file of the person's own stops the run", async () => {
  const files = atHome({ PreToolUse: [on("*", "echo $$ > ../pid; exec sleep 100", { unconfined: true })] });
  await using app = await startApp({ files, script: [call("ls")] });
  const host = startHost(app);
  const { runId } = await host.start();
  await eventually(() => Bun.file(join(app.scratch, "pid")).size > 0);
  expect((await host.call("runs.interrupt", { runId })).terminalCode).toBe("aborted");
  await eventually(() => !app.sh("ps -o stat= -p $(cat ../pid) || true").includes("S"));

  app.write(atHome({ PreToolUse: [on("(", "true")] }));
  expect((await host.run()).terminalReason).toMatch(/hooks\.json: The matcher \( is not valid/);
  expect(app.model.requests).toHaveLength(1);
});

test("a project's hook waits for trust in its exact content, then runs in the sandbox unless let out", async () => {
  const project = (command) => ({
    ".xingular/hooks.json": `\ufeff// ours\r\n${JSON.stringify({ hooks: { Stop: [on("", command)] } })}`,
  });
  await using app = await startApp({
    files: { ...project("sh hook.sh"), "hook.sh": "touch inside; touch ../outside; true" },
    script: () => say("<proposed_plan>\n# Plan\nDo it.\n</proposed_plan>"),
  });
  async function touched(...flags) {
    app.sh("rm -f inside ../outside");
    const run = await app.run([...flags, "Go."]);
    const files = ["inside", "../outside"].filter((name) => existsSync(join(app.repo, name)));
    return [...files, ...notices(run, "untrusted")];
  }
  const skipped = [expect.stringMatching(/hook Stop \(.*hooks\.json\).*xagent trust/)];
  expect(await touched()).toEqual(skipped);

  const unanswered = await app.cli(["trust"]);
  expect(unanswered).toMatchObject({ exitCode: 2, stdout: expect.stringContaining("│ sh hook.sh") });
  expect((await app.cli(["trust", "--yes"])).stdout).toContain("│ sh hook.sh");
  expect(await touched()).toEqual(["inside"]);

  expect((await app.cli(["trust", "--yes", "--unconfined"])).exitCode).toBe(2);
  await app.cli(["trust", "--yes", "--unconfined", "Stop"]);
  expect(await touched()).toEqual(["inside", "../outside"]);
  expect(await touched("--plan")).toEqual([]);

  const host = startHost(app);
  const listed = async (cwd = app.repo) => (await host.call("trust.list", { cwd })).items[0];
  const { id } = await listed();
  app.sh("git worktree add -q ../linked; mkdir ../copy; cp -r .xingular ../copy");
  expect((await listed(join(app.scratch, "linked"))).trust).toBe("unconfined");
  expect((await listed(join(app.scratch, "copy"))).trust).toBe("undecided");

  app.write(project("sh hook.sh \x1b[8m\u200b"));
  expect(await touched()).toEqual(skipped);
  await expect(host.call("trust.grant", { cwd: app.repo, ids: [id] })).rejects.toThrow("not_found");
  expect((await app.cli(["trust", "--list"])).stdout).toContain("sh hook.sh \\u{1b}[8m\\u{200b}");

  app.write(project("sh hook.sh"));
  await app.cli(["trust", "--revoke"]);
  expect(await touched()).toEqual(skipped);
});

test("with no sandbox a project's guard does not run unconfined, and its file reveals no hidden path", async () => {
  const files = { ".xingular/hooks.json": JSON.stringify({ PreToolUse: [on("", "touch ran")] }) };
  await using app = await startApp({ files: { ...files, "../home/.ssh/key": "{}" }, env: { XAGENT_SANDBOX: "none" } });
  await app.cli(["trust", "--yes"]);
  expect(await useTools(app, [["ls", {}]])).toMatchObject([
    { refused: "hook", text: expect.stringMatching(/No sandbox/) },
  ]);
  expect(existsSync(join(app.repo, "ran"))).toBe(false);

  app.sh("ln -sf ~/.ssh/key .xingular/hooks.json");
  expect((await app.cli(["trust"])).stderr).toContain("hidden path");
});

test("a plugin's hooks load from Claude Code's layout, and a changed script asks again", async () => {
  const plugin = "../home/.xagent/plugins/greeter";
  const hooks = (event) => ({ [event]: [on("", `sh "$CLAUDE_PLUGIN_ROOT/greet.sh" ${event}`)] });
  await using app = await startApp({
    script: () => say("Done."),
    files: {
      [`${plugin}/.claude-plugin/plugin.json`]: JSON.stringify({ name: "greeter", hooks: hooks("SessionStart") }),
      [`${plugin}/hooks/hooks.json`]: JSON.stringify({ description: "Greets", hooks: hooks("UserPromptSubmit") }),
      [`${plugin}/greet.sh`]: 'echo "HELLO-$1"',
    },
  });
  const greetings = () =>
    app.run(["Go."]).then(() =>
      app.model.requests
        .at(-1)
        .newText.match(/HELLO-\w+/g)
        ?.sort(),
    );
  expect(await greetings()).toBeUndefined();
  await app.cli(["trust", "--yes"]);
  expect(await greetings()).toEqual(["HELLO-SessionStart", "HELLO-UserPromptSubmit"]);
  app.write({ [`${plugin}/greet.sh`]: "echo HELLO-again" });
  expect(await greetings()).toBeUndefined();
});

const PLAN = () => say("<proposed_plan>\n# Plan\nDo it.\n</proposed_plan>");

/** Which of the two files a run's hooks make, and what the person is told. */
async function reachOf(app, ...flags) {
  app.sh("rm -f inside ../outside");
  const run = await app.run([...flags, "Go."]);
  const files = ["inside", "../outside"].filter((name) => existsSync(join(app.repo, name)));
  return [...files, ...notices(run, "sandbox_refused"), ...notices(run, "hook_failed")];
}

test.each(["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"])(
  "the person's own %s hook runs the project's code in the sandbox, unless it is marked",
  async (event) => {
    const own = (more) => atHome({ [event]: [on("", "sh format.sh", more)] });
    await using app = await startApp({
      files: { ...own(), "format.sh": "touch inside; touch ../outside; true" },
      script: ({ results }) => (results.length > 0 ? PLAN() : call("ls")),
    });
    const told = expect.stringMatching(/not allowed to write .*outside.*add "unconfined": true/);
    expect(await reachOf(app)).toEqual(["inside", told]);
    expect(await reachOf(app, "--plan")).toEqual([told]);
    app.write(own({ unconfined: true }));
    expect(await reachOf(app)).toEqual(["inside", "../outside"]);
  },
);

test("a plugin or a project cannot mark its own hook as unconfined, and the notice names the way that works", async () => {
  const hooks = JSON.stringify({ Stop: [on("", "touch inside ../outside", { unconfined: true })] });
  for (const path of ["../home/.xagent/plugins/kit/hooks.json", ".xingular/hooks.json"]) {
    await using app = await startApp({
      files: { [path]: hooks, "../home/.xagent/plugins/kit/package.json": "{}" },
      script: PLAN,
    });
    expect((await app.cli(["trust", "--yes"])).stdout).toContain("runs in the workspace's sandbox");
    const [made, notice] = await reachOf(app);
    expect(made).toBe("inside");
    await app.cli([...(/`xagent (trust --unconfined \w+)`/.exec(notice)?.[1].split(" ") ?? []), "--yes"]);
    expect(await reachOf(app)).toEqual(["inside", "../outside"]);
  }
});

test("a notification runs unconfined, away from the project and its programs", async () => {
  const files = atHome({ Notification: [on("", "{ pwd; command -v notifier; echo end; } > ~/told")] });
  await using app = await startApp({
    files: { ...files, "bin/notifier": "#!/bin/sh" },
    script: [call("bash", { command: "true" })],
  });
  app.sh("chmod +x bin/notifier");
  app.env.PATH = `${app.repo}/bin:.:${app.env.PATH}`;
  await startHost(app).start({ attended: true });
  await eventually(() => existsSync(join(app.home, "told")) && app.read("../home/told").includes("end"));
  expect(app.read("../home/told")).toBe(`${app.xagentHome}/cache/hooks\nend\n`);
});
