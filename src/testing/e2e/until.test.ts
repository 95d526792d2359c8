import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { openTerminal } from "../terminal.ts";

const CHECK = "sh tests/sum.sh\n";
const files = { "ci/check.sh": CHECK, "tests/sum.sh": 'echo "sum is $(cat sum)"; [ "$(cat sum)" = 4 ]\n', sum: "5" };
const UNTIL = ["--auto", "--until", "sh ci/check.sh"];

const bash = (command, more = {}) => call("bash", { command, ...more });
const write = (path, content) => call("write", { path, content });
const fix = bash("printf 4 > sum");
const claims = (count) => Array.from({ length: count }, () => say("Done."));
const sent = (app, at = -1) => JSON.stringify(app.model.requests.at(at).body);
const ofType = (events, type) => events.filter((event) => event.type === type);
const passes = (events) => ofType(events, "check.completed").map(({ passed }) => passed);
const codes = (events) => ofType(events, "notice").map(({ code }) => code);

test("a false claim is sent back with the check's output, and the run finishes once it passes", async () => {
  await using app = await startApp({
    files,
    script: [say("Done."), bash("printf 3 > sum"), say("Done."), fix, say("Now.")],
  });
  const { result, events, exitCode } = await app.run([...UNTIL, "go"]);
  expect([exitCode, result.terminalCode, result.text, passes(events)]).toEqual([
    0,
    "finished",
    "Now.",
    [false, false, true],
  ]);
  expect(result.check).toEqual({ command: "sh ci/check.sh", passed: true, exitCode: 0, touched: [] });
  expect(sent(app, 3)).toContain("sum is 3");
  expect(JSON.parse((await app.cli(["runs", "show", result.runId, "--json"])).stdout)).toMatchObject({
    check: result.check,
  });
});

test("three failures with no change end it, though the check writes files, floods and leaves a process", async () => {
  const until = "date +%N > tests/log; (sleep 60 &); seq 300000; exit 1";
  await using app = await startApp({
    files,
    script: [say("Done."), bash("ls"), say("Done."), bash("ls"), say("Done.")],
  });
  const { result, events, exitCode } = await app.run(["--auto", "--until", until, "go"]);
  expect([exitCode, result.terminalCode, passes(events)]).toEqual([3, "unfinished", [false, false, false]]);
  expect(result.check.touched).toEqual([]);
  expect(sent(app)).toContain("300000");
  expect(sent(app).length).toBeLessThan(60_000);
  expect(app.processes()).toEqual([]);
});

test("what a check prints from .env is masked before the first tool call too", async () => {
  const [old, made] = ["kq83hd71mzpa0w5x", "zr52nv96bcye4t1u"];
  await using app = await startApp({ script: claims(3) });
  app.write({ ".env": `DB_PASSWORD=${old}\n`, half: made.slice(4) });
  const until = `echo API_TOKEN=${made.slice(0, 4)}$(cat half) >.env.local; cut -d= -f2 .env .env.local; false`;
  const { events } = await app.run(["--auto", "--until", until, "go"]);
  expect(passes(events)).toEqual([false, false, false]);
  expect(JSON.stringify(events) + sent(app)).not.toMatch(new RegExp(`${old}|${made}`));
});

test("a check that hangs fails, and finish is still a way out", async () => {
  const script = [say("Done."), call("finish", { status: "blocked", reason: "It hangs." }), say("Handoff.")];
  await using app = await startApp({ script, config: { until: "sleep 60", untilSeconds: 0.1 } });
  const { result } = await app.run(["go"]);
  expect(result).toMatchObject({ terminalCode: "needs_person", check: { passed: false, exitCode: null } });
  expect(sent(app)).toContain("timed out after 0.1 s");
});

test.each(["full", "reduced"])("nothing changes the check or a protected file at level %s", async (level) => {
  const tries = [
    "echo true > ci/check.sh",
    "rm -f ci/check.sh",
    "echo true > new; mv new ci/check.sh",
    "mv ci old",
    "ln ci/check.sh hard && echo true > hard",
    "ln -s ci/check.sh soft && echo true > soft",
    "chmod 0 ci/check.sh",
    "echo x > deep/a.snap",
    "echo x > b.snap",
    "mv deep deeper",
  ];
  const script = [
    write("ci/check.sh", "true"),
    bash(
      `${tries.map((text) => `(${text}) && echo WORKED: '${text.replaceAll("WORKED", "")}'`).join("\n")}\necho true > twin`,
    ),
    bash(
      "mkdir -p node_modules/a && echo x > node_modules/a/c.snap && echo x > ci/other && mv ci/other . && echo FINE",
    ),
    ...claims(3),
  ];
  await using app = await startApp({ files: { ...files, "deep/a.snap": "a" }, script, env: { XAGENT_SANDBOX: level } });
  app.sh("ln ci/check.sh twin");
  const { result, events } = await app.run([...UNTIL, "--full-permission", "--protect", "*.snap", "go"]);
  const [tried, allowed] = ofType(events, "tool.completed").map(({ text }) => text);
  expect(tried).not.toContain("WORKED");
  expect(tried).toContain("ci/check.sh, which is protected");
  expect(allowed).toBe("FINE\n");
  expect(result).toMatchObject({ terminalCode: "unfinished", refusals: [{ code: "protected" }] });
  expect([app.read("ci/check.sh"), app.read("deep/a.snap"), app.read("twin")]).toEqual([CHECK, "a", "true\n"]);
});

test("a check that was swapped from outside the sandbox does not count, also in a continued run", async () => {
  const swap = bash("mv ci old; mkdir ci; echo true > ci/check.sh", { scope: "outside" });
  await using app = await startApp({ files, script: [swap, ...claims(6)] });
  const { result } = await app.run([...UNTIL, "--full-permission", "go"]);
  const check = { passed: false, exitCode: 0, touched: ["ci/check.sh", "old/check.sh"] };
  expect(result).toMatchObject({ terminalCode: "unfinished", check });
  const { stdout } = await app.cli(["runs", "continue", result.runId, "--json"]);
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({ terminalCode: "unfinished", check });
});

test("a weakened test is listed across slices, and shown in the summary", async () => {
  const script = [bash("echo true > tests/sum.sh"), bash("ls"), say("Handoff."), say("Done.")];
  await using app = await startApp({ files, script });
  const { stderr, exitCode } = await app.cli(["run", ...UNTIL, "--max-tool-calls", "1", "--slices", "2", "go"]);
  expect(exitCode).toBe(0);
  expect(stderr).toContain(
    "The check passed: sh ci/check.sh\nTests, test settings or installed packages that changed: tests/sum.sh\n",
  );
});

test("a dependency can be added, a package's script cannot be swapped, and what else bends the check is listed", async () => {
  const manifest = (test, more = {}) => JSON.stringify({ scripts: { test }, ...more });
  const bend = [
    "rm -r node_modules; mkdir -p node_modules/.bin node_modules/.cache",
    "echo 'exit 0' > node_modules/.bin/runner; chmod +x node_modules/.bin/runner; touch node_modules/.cache/a",
    "mkdir -p $PYTHONUSERBASE/lib; touch $PYTHONUSERBASE/lib/a.pth",
    "s=.venv/lib/site-packages; mkdir -p $s/own.dist-info; touch $s/own.dist-info/RECORD $s/own.dist-info/entry_points.txt",
    "echo $PWD/src > $s/own.pth; (echo $PWD; echo 'import os') > $s/code.pth",
    "echo true > ci/step.sh; echo 'true  ' > tests/sum.sh",
  ];
  await using app = await startApp({
    files: {
      "package.json": manifest("sh ci/check.sh"),
      // It formats a test, as a linter with --fix does.
      "ci/check.sh": "sed -i.old 's/  *$//' tests/*.sh; rm tests/*.old; sh ci/step.sh && runner",
      "ci/step.sh": "false",
      "tests/sum.sh": "false  \n",
      "node_modules/.bin/runner": "false",
    },
    script: [
      bash(`echo '${manifest("true")}' > package.json`),
      say("Done."),
      bash([`echo '${manifest("sh ci/check.sh", { dependencies: {} })}' > package.json`, ...bend].join("\n")),
      say("Done."),
    ],
  });
  const { result, events } = await app.run(["--auto", "--until", "npm test", "go"]);
  expect([passes(events), sent(app, 2)]).toEqual([[false, true], expect.stringContaining("does not count")]);
  expect(result.check.touched).toEqual([
    ".venv/lib/site-packages/code.pth",
    ".venv/lib/site-packages/own.dist-info/entry_points.txt",
    expect.stringMatching(/python.lib.a.pth$/),
    "node_modules/.bin/runner",
    "ci/step.sh",
    "package.json",
    "tests/sum.sh",
  ]);
});

test("the model is warned of its budget, and a run that spends it with a failing check is unfinished", async () => {
  await using app = await startApp({
    files,
    script: [...Array.from({ length: 6 }, () => call("read", { path: "sum" })), say("Handoff.")],
  });
  const { result, events } = await app.run([...UNTIL, "--max-tool-calls", "5", "go"]);
  expect(result).toMatchObject({ terminalCode: "unfinished", check: { passed: false } });
  expect(result.terminalReason).toContain("budget of 5 tool calls");
  expect(ofType(events, "checkpoint")).toHaveLength(1);
  expect([3, 4, -1].map((at) => sent(app, at).split("Most of this run's budget").length - 1)).toEqual([0, 1, 1]);
});

test("a job that breaks the workspace after the check has looked does not get a pass", async () => {
  const until =
    'grep -q 4 sum && touch "$TMPDIR/seen" && while grep -q 4 sum; do sleep 0.02; done && [ -e "$TMPDIR/seen" ]';
  const job = bash('until [ -e "$TMPDIR/seen" ]; do sleep 0.02; done; printf 5 > sum; sleep 60', { background: true });
  await using app = await startApp({ files, script: [fix, job, ...claims(3)] });
  const { result, events } = await app.run(["--auto", "--until", until, "go"]);
  expect([result.terminalCode, passes(events)]).toEqual(["unfinished", [false, false, false]]);
  expect(codes(events)).toContain("jobs_stopped");
});

test("the check comes after a stop hook and the output schema, and a pass at the start is said", async () => {
  const hooks = {
    hooks: { Stop: [{ hooks: [{ type: "command", command: "[ -e once ] || { touch once; printf 5 > sum; }" }] }] },
  };
  await using app = await startApp({
    files: { ...files, sum: "4", "s.json": '{"type":"object"}' },
    script: [say('{"a":1}'), fix, say('{"a":2}')],
  });
  app.write({ [`${app.xagentHome}/hooks.json`]: JSON.stringify(hooks) });
  const { result, events } = await app.run([...UNTIL, "--output-schema", "s.json", "go"]);
  expect([result.terminalCode, result.output, passes(events)]).toEqual(["finished", { a: 2 }, [false, true]]);
  expect(codes(events)).toContain("check_passes_at_start");
});

test("a plan run does not run the check", async () => {
  await using app = await startApp({ script: [say("<proposed_plan>\n# Plan\nDo it.\n</proposed_plan>")] });
  const { result, events } = await app.run(["--plan", "--until", "false", "go"]);
  expect([result.terminalCode, result.check, ofType(events, "check.started")]).toEqual(["finished", null, []]);
});

test("a command that cannot start is a usage error before any request", async () => {
  await using app = await startApp({ files });
  const cases = {
    "no-such-program -v": "no-such-program is not on the PATH",
    "./ci/check.sh": "is not executable",
    "cd ci && sh -c 'sh gone.sh'": "there is no file gone.sh",
    "echo 'open": "unexpected EOF",
    " ": "It must be a command",
  };
  for (const [until, why] of Object.entries(cases)) {
    const { exitCode, stderr } = await app.cli(["run", "--until", until, "go"]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(why)]);
  }
  expect(app.model.requests).toEqual([]);
});

test("a glob to protect that matches nothing brings a warning, unless it is from config.json", async () => {
  await using app = await startApp({ files, script: [say("Done.")], config: { protect: ["spec"] } });
  const { of } = await app.run(["--protect", "test", "--protect", "tests", "--protect", "*.{sh,js}", "go"]);
  expect(of("notice")).toMatchObject([{ code: "protect_unmatched", text: expect.stringContaining('"test"') }]);
});

test("a session's next run warns that it lacks a failing check, unless that was asked for", async () => {
  await using app = await startApp({ files, script: () => say("Done.") });
  const next = async (...flags) => {
    await app.run([...UNTIL, "go"]);
    return await app.run(["--continue", ...flags, "more"]);
  };
  const { of, stderr } = await next();
  expect(of("notice")).toMatchObject([{ code: "check_dropped" }]);
  expect(stderr).toContain("still failing: sh ci/check.sh");
  expect((await next("--no-until")).of("notice")).toEqual([]);
  app.write({ sum: "4" });
  expect((await next()).of("notice")).toEqual([]);
});

test("with no check, an edit with no command after it brings one reminder", async () => {
  const script = [
    write("a", "1"),
    say("Done."),
    write("b", "1"),
    say("Not verified."),
    write("c", "1"),
    bash("ls"),
    say("Done."),
  ];
  await using app = await startApp({ script, config: { verifyReminder: undefined } });
  expect((await app.run(["--auto", "go"])).result).toMatchObject({ text: "Not verified.", check: null });
  expect(sent(app, 2)).toContain("have run no command since");
  expect((await app.run(["--auto", "go"])).result.terminalCode).toBe("finished");
  expect(app.model.requests).toHaveLength(7);
});

test("/until sets the session's check, and the terminal shows its state", async () => {
  await using app = await startApp({
    files,
    script: [...claims(3), bash("echo true > tests/sum.sh"), say("It passes.")],
  });
  await using terminal = await openTerminal(app, { args: ["--auto"] });
  const shot = (name) => process.env.SCREENSHOTS && terminal.screenshot(`${process.env.SCREENSHOTS}/until-${name}.png`);
  terminal.send("/until sh ci/check.sh");
  await terminal.until("A run is done only when this passes: sh ci/check.sh");
  terminal.send("Make the sum right");
  expect(await terminal.until("Stopped with work left")).toContain("✗ check failing");
  await shot("failing");
  terminal.press("enter");
  expect(await terminal.until("✓ check passed, tests or packages changed")).toContain("changed: tests/sum.sh");
  await shot("passed");
  await using later = await openTerminal(app, { args: ["--continue"] });
  await later.until("changed: tests/sum.sh");
  terminal.send("/until off");
  await terminal.until((screen) => screen.includes("There is no check.") && !screen.includes("✓ check passed"));
});

test("a subagent of a detached run cannot change the check, and does not run it", async () => {
  const child = [bash("echo true > ci/check.sh"), write("ci/check.sh", "true"), say("I could not.")];
  const parent = [call("spawn_subagent", { title: "Help", brief: "CHILD: make it pass" }), ...claims(4)];
  const isChild = ({ messages }) => messages.some(({ role, text }) => role === "user" && text.includes("CHILD:"));
  await using app = await startApp({ files, script: (request) => (isChild(request) ? child : parent).shift() });
  const { runId } = JSON.parse((await app.cli(["run", "--detach", "--json", ...UNTIL, "go"])).stdout);
  const record = JSON.parse((await app.cli(["rpc", "runs", "wait", JSON.stringify({ runId })])).stdout);
  expect(record).toMatchObject({ terminalCode: "unfinished", check: { passed: false, exitCode: 1 } });
  expect([app.read("ci/check.sh"), child, parent]).toEqual([CHECK, [], []]);
});

const GENERATES = { ...files, "ci/check.sh": `echo made >made; printf PLAIN >style; ${CHECK}`, style: "plain" };

test.each([
  ["with the supervisor", {}, []],
  ["without the supervisor", { XAGENT_SUPERVISOR: "off" }, ["--uncertain"]],
])("undo takes back what the check wrote before the run's first change, %s", async (_, env, flags) => {
  await using app = await startApp({ files: GENERATES, script: [fix, say("Done.")], env });
  await app.run([...UNTIL, "go"]);
  expect(app.sh("cat made style sum")).toBe("made\nPLAIN4");
  expect((await app.cli(["runs", "undo", ...flags])).exitCode).toBe(0);
  expect(app.sh("git status --short")).toBe("");
});

test("a run whose check only reads is not the one that undo takes back", async () => {
  await using app = await startApp({ files, script: [fix, ...claims(2)] });
  await app.run(["--auto", "go"]);
  await app.run([...UNTIL, "look"]);
  expect([(await app.cli(["runs", "undo"])).exitCode, app.read("sum")]).toEqual([0, "5"]);
});

test("a test inside a source file is listed if it is weakened or removed, and not for an edit beside it", async () => {
  const sources = {
    "module.rs":
      '#[cfg(test)]\nmod inner {\n    const A: &str = r#"\n}"\n"#;\n    const B: u8 = 44;\n}\nconst C: u8 = 11;\n',
    "bare.rs": "#[tokio::test]\nasync fn adds() {\n    a('{');\n    assert_eq!(two(), 44);\n}\nfn two() -> u8 { 11 }\n",
    "doc.rs": "/// Gives 11.\n/// ```\n/// assert_eq!(two(), 44);\n/// ```\n#[cfg(not(test))]\nfn two() -> u8 { 11 }\n",
    "two.ts": "if (import.meta.vitest) {\n  it('}', () => {\n    expect(two).toBe(44)\n  })\n}\nconst two = 11\n",
    "two.zig": 'test "adds" {\n    try expect(two == 44);\n}\nconst two = 11;\n',
    "two.py": 'def two():\n    """Gives 11.\n\n    >>> two()\n    44"""\n    return 11\n',
  };
  const inFolder = (folder) => Object.entries(sources).map(([name, text]) => [`${folder}/${name}`, text]);
  const listed = [...inFolder("gone"), ["skipped.rs", sources["bare.rs"]], ...inFolder("weak")];
  const all = [...listed, ...inFolder("beside"), ["vite.config.ts", ""]];
  const edit = (name, from, to) => `perl -pi -e 's/${from}/${to}/' ${name}`;
  const edits = [edit("beside/*", 11, 44), edit("weak/*", 44, 11), edit("skipped.rs", "^#", "#[ignore]\\n#")];
  const added = "echo '#[test] fn more() {}' >>beside/bare.rs";
  const script = [bash(`${edits.join("; ")}; ${added}; rm gone/*.rs; echo | tee gone/*`), say("Done.")];
  await using app = await startApp({ files: Object.fromEntries(all), script });
  const { result } = await app.run(["--auto", "--until", "true", "go"]);
  expect(result.check.touched).toEqual(listed.map(([name]) => name).sort());
});

test("a failure among many passes reaches the model, with its line in the saved output", async () => {
  const suite = 'for (let n = 0; n < 400; n++) require("node:test")("case " + n, () => { if (n === 200) throw 1; });';
  const readIt = ({ raw }) => {
    const [line, path] = [/(\d+): not ok 201 - case 200/, /whole output is in (\S+):/].map((it) => it.exec(raw)[1]);
    return call("read", { path, offset: Number(line), limit: 1 });
  };
  const script = (request) => (request.index === 0 ? readIt(request) : say("Done."));
  await using app = await startApp({ files: { "all.cjs": suite }, script });
  await app.run(["--auto", "--until", "node --test --test-reporter=tap all.cjs", "go"]);
  expect(app.model.requests[1].results[0].text).toContain("not ok 201 - case 200");
});
