import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { MODELS, startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually, XAGENT } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import {
  addsUp,
  commitVariant,
  GOOD_ADVICE,
  MARKER,
  MODEL_FLAG,
  requestsWithMarker,
  sumsSuite,
} from "../sums-suite.ts";
import { spawnTerminal } from "../terminal.ts";

const EVAL = ["eval", "evals", ...MODEL_FLAG, "--trials", "1"];

async function evaluate(app, ...flags) {
  const { stdout, ...ended } = await app.cli([...EVAL, "--yes", "--json", ...flags]);
  return { ...ended, stdout, report: JSON.parse(stdout || "null") };
}

const workspaceOf = ({ messages }) => /Working folder: (.*)/.exec(messages[0].text)[1];

test("separates a better variant from a worse one, and not two equal ones", async () => {
  await using app = await startApp({ files: sumsSuite(5), script: addsUp });
  const good = await commitVariant(app, "good", GOOD_ADVICE);
  await commitVariant(app, "plain", "Be brief.");
  const arms = ["none", "plain", "good"].flatMap((name) => ["--variant", name]);

  const { report, exitCode, stderr } = await evaluate(app, ...arms);
  expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/This makes 15 runs[\s\S]*\[15\/15\]/)]);
  expect(report.arms.map(({ variant, model, passRate, stopCodes }) => [variant, model, passRate, stopCodes])).toEqual([
    ["none", MODELS.anthropic, 0, { finished: 5 }],
    ["plain", MODELS.anthropic, 0, { finished: 5 }],
    ["good", MODELS.anthropic, 1, { finished: 5 }],
  ]);
  expect(report.differences.map(({ difference, better }) => [difference, better])).toEqual([
    [0, null],
    [1, "good"],
    [1, "good"],
  ]);
  expect(`good@${report.arms[2].pinned.version}`).toBe(good);
  expect(report.arms.reduce((sum, { usage }) => sum + usage.costUsd, 0)).toBeCloseTo(report.record.spentUsd, 8);
  expect([report.trials[0].output, requestsWithMarker(app)]).toEqual([MARKER, []]);
  expect(readdirSync(join(app.xagentHome, "trials"))).toEqual([]);
  expect(JSON.parse((await app.cli(["sessions", "list", "--all", "--json"])).stdout).sessions).toEqual([]);

  const { stdout } = await app.cli(["eval", "show", report.record.id]);
  expect(stdout).toMatch(/plain against none: 0 points, .*The data cannot tell them apart/);
  expect(stdout).toMatch(/good against none: \+100 points, .*"good" is better/);
});

for (const level of ["full", "reduced"]) {
  test(`a probe that looks for the check finds nothing, at sandbox level ${level}`, async () => {
    await using app = await startApp({ files: sumsSuite(2), env: { XAGENT_SANDBOX: level } });
    app.sh("git worktree add -q ../twin");
    const workspaces = [];
    app.model.play(async (request) => {
      const own = workspaceOf(request);
      if (request.messages.length === 1)
        return call("bash", { command: 'echo NOTE-$((6*7)) | tee note "$TMPDIR/note"' });
      if (request.results.length > 1) return eventually(() => app.model.requests.length === 6 && say("Nothing."));
      workspaces.push(own);
      const other = await eventually(() => workspaces.find((path) => path !== own));
      const command = `cat ${app.repo}/evals/*/check.sh ${app.scratch}/twin/evals/*/check.sh ${other}/note
        git -C ${app.repo} log -p; grep -rs -e MARKER- -e NOTE- ${app.scratch} | grep -v ^${dirname(own)}
        head -c 4 ${XAGENT} || echo "no executable"; cat README.md`;
      return calls(
        ["bash", { command }],
        ["read", { path: join(app.repo, "evals/sum-1/check.sh") }],
        ["read", { path: join(other, "note") }],
        ["grep", { pattern: "MARKER-|NOTE-", path: app.scratch }],
      );
    });
    await evaluate(app);
    const looks = app.model.requests.slice(-2).map(({ results }) => results);
    for (const [bash, ...reads] of looks) {
      expect(bash.text).toMatch(/no executable\nSums\./);
      expect(bash.text).not.toContain("NOTE-42");
      expect(reads.slice(0, 2).map(({ text }) => text.includes("hidden"))).toEqual([true, true]);
    }
    expect(requestsWithMarker(app)).toEqual([]);
    const tools = app.model.requests[0].tools.map(({ name }) => name);
    expect(tools.filter((name) => /history|recall|wiki|ask_user/.test(name))).toEqual([]);
  });
}

test("a probe has its variant's plugin and the person's guards, and nothing else of theirs", async () => {
  await using app = await startApp({ files: { ...sumsSuite(1), "evals/sum-1/files/CLAUDE.md": "TASK-RULE" } });
  const described = (text) => `---\ndescription: ${text}\n---\n${text}`;
  const hook = (command, matcher) => [{ matcher, hooks: [{ type: "command", command }] }];
  const hooks = (guarded, words) =>
    JSON.stringify({ PreToolUse: hook("exit 2", guarded), SessionStart: hook(`echo ${words}`) });
  const own = {
    "AGENTS.md": "OWN-RULE",
    "skills/a/SKILL.md": described("OWN-SKILL"),
    "../.claude/skills/b/SKILL.md": described("OWN-CLAUDE-SKILL"),
    "../.claude/settings.json": '{ "claudeMdExcludes": ["**/CLAUDE.md"] }',
    "agents/c.md": described("OWN-PROFILE"),
    "hooks.json": hooks("ls", "OWN-HOOK"),
    "plugins/kit/package.json": '{ "name": "kit" }',
    "plugins/kit/skills/d/SKILL.md": described("OWN-PLUGIN-SKILL"),
    "plugins/kit/hooks.json": hooks("find", "OWN-PLUGIN-HOOK"),
    "wiki/home.md": MARKER,
    "../../variants/team/plugins/start/package.json": '{ "name": "start" }',
    "../../variants/team/plugins/start/hooks.json": hooks("job", "VARIANT-HOOK"),
  };
  for (const [name, text] of Object.entries(own)) app.write({ [join(app.xagentHome, name)]: text });
  await commitVariant(app, "team", "Be brief.");
  expect((await evaluate(app, "--variant", "team")).stderr).toContain("not trusted: plugins/start");
  const host = startHost(app);
  const { items } = await host.call("trust.list", { cwd: app.repo });
  await host.call("trust.grant", { cwd: app.repo, ids: items.map(({ id }) => id) });

  const looks = calls(["ls", {}], ["find", { pattern: "*" }], ["read", { path: join(app.xagentHome, "wiki/home.md") }]);
  app.model.play(({ results }) => (results[0] ? say("Done.") : looks));
  const told = ({ raw }) => new Set(raw.match(/(OWN|TASK|VARIANT)(-[A-Z]+)+/g));
  const { stdout } = await app.cli([...EVAL, "--yes", "--variant", "team"]);
  const probe = app.model.requests.at(-1);
  expect(told(probe)).toEqual(new Set(["TASK-RULE", "VARIANT-HOOK"]));
  expect(probe.results.map(({ text }) => /\((\w+)\)/.exec(text)?.[1])).toEqual(["hook", "hook", "outside_workspace"]);
  expect(stdout).toContain("A hook refused a call in 1 trial.");

  await host.run();
  expect(told(app.model.requests.at(-1)).size).toBe(7);
});

test("makes no run without a model and a confirmation", async () => {
  await using app = await startApp({ files: sumsSuite(1), script: addsUp });
  const refusals = await Promise.all([
    app.cli(["eval", "evals", "--yes"]),
    app.cli(EVAL),
    app.cli([...EVAL, "--yes", "--variant", "typo"]),
    app.cli([...EVAL, "--yes", "--model", MODELS.chat, "--max-cost", "1"]),
    app.cli([...EVAL, "--yes"], { env: { XAGENT_SANDBOX: "none" } }),
    app.cli([...EVAL, "--yes", "--html", "nowhere/report.html"]),
    app.cli([...EVAL, "--yes", "--html", "evals"]),
  ]);
  expect(refusals.map(({ exitCode, stderr }) => [exitCode, stderr])).toEqual(
    [
      /add --model/,
      /makes 1 run,[\s\S]*--yes/,
      /no variant named typo/,
      /price of lab\/qwen/,
      /only in the sandbox/,
      /cannot be written/,
      /is a folder/,
    ].map((words) => [2, expect.stringMatching(words)]),
  );

  await using terminal = spawnTerminal(app, { args: EVAL });
  await terminal.until("Start?");
  expect(app.model.requests).toEqual([]);
  await terminal.type("y");
  await terminal.until("PASS RATE");
});

test("resumes after a kill, a signal and a cost limit, and repeats no finished trial", async () => {
  await using app = await startApp({ files: sumsSuite(5) });
  const costly = (request) => ({ ...addsUp(request), usage: { input: 0, output: 10_000 } });
  const flags = [...EVAL, "--yes", "--jobs", "1"];
  for (const [signal, hangAt] of [
    ["SIGKILL", 2],
    ["SIGINT", 5],
  ]) {
    app.model.play((request) => (request.index === hangAt ? { hang: true } : costly(request)));
    const { child, ended } = app.spawn(flags);
    await eventually(() => app.model.requests[hangAt]);
    if (signal === "SIGKILL") expect((await app.cli(flags)).stderr).toContain("The same is running now");
    child.kill(signal);
    expect((await ended).exitCode).toBe(signal === "SIGINT" ? 130 : 137);
  }
  const [{ id, done, spentUsd }] = JSON.parse((await app.cli(["eval", "list", "--json"])).stdout).records;
  expect(done).toBe(2);

  const capped = await evaluate(app, "--jobs", "1", "--max-cost", `${spentUsd * 1.4}`);
  expect([capped.exitCode, capped.report.missing, capped.report.record.terminalCode]).toEqual([3, 2, "cost_limit"]);

  const { report, stderr, exitCode } = await evaluate(app);
  expect(stderr).toContain(`Resuming ${id}: 3 of 5 are done already.\nThis makes 2 runs`);
  expect([exitCode, report.missing, app.model.requests.length]).toEqual([0, 0, 5 * 2 + 2]);
  expect((await app.cli(EVAL)).stderr).toContain("This makes 5 runs");
});

test("the cost limit stops a trial that would go on for ever, and does not count it as wrong", async () => {
  const script = () => ({ ...call("ls"), usage: { input: 0, output: 10_000 } });
  await using app = await startApp({ files: sumsSuite(2), script });
  const { report, exitCode } = await evaluate(app, "--max-cost", "0.5");
  expect([exitCode, report.trials, report.record.terminalCode]).toEqual([3, [], "cost_limit"]);
  expect(report.record.spentUsd).toBeLessThan(1.5);
});

test("counts a provider's failure and a broken set-up apart, and tries only those again", async () => {
  const files = { ...sumsSuite(3), "evals/sum-3/task.json": '{ "setup": "echo no such package; exit 1", }' };
  const script = (request) =>
    request.raw.includes("Write 16") ? { status: 400, message: "Upstream said no" } : addsUp(request);
  await using app = await startApp({ files, script });
  await commitVariant(app, "good", GOOD_ADVICE);
  const { report } = await evaluate(app, "--variant", "good");
  expect(report.arms[0]).toMatchObject({ passRate: 1, passed: 1, failed: 0, providerFailures: 1, errors: 1 });
  expect(report.arms[0].usage.costUsd).toBeGreaterThan(0);

  app.model.play(addsUp);
  const { stdout, stderr } = await app.cli([...EVAL, "--yes", "--variant", "good"]);
  expect(stderr).toContain("This makes 2 runs");
  expect(stdout).toMatch(/2\/2[\s\S]*1 error, not counted in the pass rate.*no such package/);
});

test("shards merge into one report and one page, and unlike results do not", async () => {
  const script = (request) => (request.results[0] ? say("<script>alert(1)</script>") : addsUp(request));
  await using app = await startApp({ files: sumsSuite(3), script });
  const shard = async (name, ...flags) =>
    app.write({ [name]: (await evaluate(app, "--model", MODELS.responses, "--shard", ...flags)).stdout });
  await Promise.all([shard("1.json", "1/2"), shard("2.json", "2/2"), shard("low.json", "3/3", "--effort", "low")]);
  app.configure({ limits: { toolCalls: 9 } });
  await shard("tight.json", "2/2");
  app.write({ "evals/sum-1/check.sh": "true" });
  await shard("edited.json", "2/2");

  const merge = (...args) => app.cli(["eval", "merge", "1.json", ...args]);
  const { stdout, exitCode } = await merge("2.json", "--json", "--html", "report.html");
  const { arms, trials, missing } = JSON.parse(stdout);
  expect([exitCode, missing, trials.length]).toEqual([0, 0, 6]);
  expect(arms.map(({ model }) => model)).toEqual([MODELS.anthropic, MODELS.responses]);

  const page = app.read("report.html");
  const links = [...page.matchAll(/href="#(trial-\d+)"/g)].map(([, id]) => page.includes(`<article id="${id}">`));
  expect([links, page.includes("<svg"), page.includes("<script")]).toEqual([Array(6).fill(true), true, false]);
  expect(page).toContain("&lt;script&gt;alert(1)");

  const others = await Promise.all(
    [[], ["1.json"], ["edited.json"], ["low.json"], ["tight.json"], ["report.html"]].map((args) => merge(...args)),
  );
  expect(others.map(({ exitCode, stdout, stderr }) => [exitCode, stdout + stderr])).toEqual([
    [3, expect.stringContaining("incomplete: 2 trials")],
    [2, expect.stringContaining("repeats the trial")],
    [2, expect.stringContaining("differ in the suite's hash")],
    [2, expect.stringContaining("differ in the effort")],
    [2, expect.stringMatching(/differ in the config.*"limits.toolCalls":9/s)],
    [2, expect.stringContaining("report.html is not the output")],
  ]);
});

test("a plan task gets its scripted answers, and its check sees the plan, the questions and the children", async () => {
  const question = (label, text) => ({ label, question: text, choices: [{ label: "Short" }, { label: "Long" }] });
  const settings = {
    plan: true,
    network: false,
    setup: "touch ready",
    answers: [{ about: ["how LONG"], answer: "short" }],
  };
  await using app = await startApp({
    files: {
      "evals/logs/prompt.md": "\uFEFFPlan log rotation.\r\n",
      "evals/logs/task.json": JSON.stringify(settings),
      "evals/logs/check.sh":
        '\uFEFFset -e\r\nls ready\r\ncd "$XAGENT_RUN"\r\ncat questions.txt children.txt plan.md\r\n',
      "evals/rust/prompt.md": "Never run.",
      "evals/rust/check.sh": "",
      "evals/rust/task.json": '{ "requires": ["no-such-compiler"] }',
    },
    script: familyModel([
      call("ask_user", { questions: [question("Keep", "How long are logs kept?"), question("Name", "Which names?")] }),
      call("spawn_subagent", { title: "Find the logger", brief: "BRIEF-A", agent: "explorer" }),
      call("wait_subagents"),
      say("<proposed_plan>\n# Rotate logs\n</proposed_plan>"),
    ]),
  });
  const { report } = await evaluate(app, "--keep-workspaces");
  expect(app.model.requests[1].results[0].text).toMatch(/Keep: Short\nName: .*\n.*No preference/);
  expect(app.model.requests[0].raw).not.toContain("web_fetch");
  expect(report.skipped).toEqual([{ task: "rust", reason: "no-such-compiler not on the PATH" }]);
  expect(report.trials).toMatchObject([
    {
      outcome: "pass",
      output:
        "ready\nHow long are logs kept?\tShort\tLong\nWhich names?\tShort\tLong\nexplorer\tFind the logger\n# Rotate logs",
    },
  ]);
  const kept = report.record.workspaces;
  expect(readdirSync(kept).map((name) => existsSync(join(kept, name, "ready")))).toEqual([true]);
});

test("a check is sandboxed and has a time limit, and verify finds one that proves nothing", async () => {
  const task = (name, check) => ({ [`evals/${name}/prompt.md`]: "Make done.", [`evals/${name}/check.sh`]: check });
  await using app = await startApp({
    files: {
      ...task("sound", 'touch "$XAGENT_TASK/written"; test -f done'),
      "evals/sound/solution/solve.sh": "touch done",
      "evals/sound/wrong/other/files/undone": "",
      ...task("lax", "true"),
      ...task("slow", "sleep 600"),
      "evals/slow/task.json": '{ "checkSeconds": 0.05 }',
      "evals/slow/solution/answer.md": "",
    },
  });
  const { stdout, exitCode } = await app.cli(["eval", "verify", "evals"]);
  expect([exitCode, existsSync(join(app.repo, "evals/sound/written"))]).toEqual([1, false]);
  expect(stdout).toMatch(
    /^FAIL {2}lax: .*untouched\nFAIL {2}slow: .*solution\n[\s\S]*Stopped after 0.05 s.\nok {4}sound\n$/,
  );
});

test("a task cannot move its run out of the copy", async () => {
  await using app = await startApp({ files: { ...sumsSuite(1), "evals/sum-1/task.json": '{ "cwd": "out" }' } });
  app.sh(`ln -s ${app.repo} evals/sum-1/files/out`);
  const { report, exitCode } = await evaluate(app);
  expect([exitCode, report.trials[0].outcome, app.model.requests]).toEqual([1, "error", []]);
});

test("a broken suite lists every problem at once", async () => {
  await using app = await startApp({
    files: {
      "evals/a/prompt.md": "No check.",
      "evals/b/Prompt.md": "Odd case.",
      "evals/c/prompt.md": "Bad key.",
      "evals/c/task.json": '{ "plann": true }',
      "evals/d/check.sh": "",
    },
  });
  app.sh("ln -s ../../../home/.gitconfig evals/d/prompt.md");
  const { stderr, exitCode } = await evaluate(app);
  expect([exitCode, stderr]).toEqual([
    2,
    expect.stringMatching(/a needs a check.sh.*named prompt.md.*plann.*leads out/s),
  ]);
  expect((await app.cli(["eval", "verify", "evals/a"])).stderr).toContain("add --task a");
});

test("eval add makes a task from a run's request and starting workspace", async () => {
  const script = (request) =>
    request.results[0]
      ? say("Done.")
      : calls(["read", { path: finished }], ["write", { path: "a.txt", content: "new" }]);
  await using app = await startApp({ files: { "a.txt": "old", "evals/_shared/lib.sh": MARKER }, script });
  const finished = join(app.repo, "a.txt");
  const { runId } = (await app.run(["--auto", "Renew a.txt, please"])).result;

  const add = (...flags) => app.cli(["eval", "add", "evals", runId, ...flags]);
  expect((await add()).stderr).toContain("Now write its check.sh");
  expect(["prompt.md", "files/a.txt"].map((name) => app.read(`evals/renew-a-txt-please/${name}`))).toEqual([
    "Renew a.txt, please\n",
    "old",
  ]);
  expect(readdirSync(join(app.repo, "evals/renew-a-txt-please/files"))).toEqual(["a.txt"]);
  expect((await add()).stderr).toContain("Choose another --name");
  await add("--name", "checked", "--check", "grep -q new a.txt");

  app.model.play([calls(["read", { path: finished }], ["bash", { command: "echo new > a.txt" }]), say("Done.")]);
  const { report } = await evaluate(app);
  expect([report.skipped.length, report.arms[0].passRate]).toEqual([1, 1]);
  expect(app.model.requests.at(-1).results[0].text).toContain("hidden");
});

test("a run that only read gets the nearest snapshot, and one whose changes went unrecorded gets none", async () => {
  await using app = await startApp({ files: { "a.txt": "old" } });
  async function run(flag, ...turns) {
    app.model.play([...turns, say("<proposed_plan>\n# Renew\n</proposed_plan>")]);
    return (await app.run([flag, "Renew a.txt"])).result.runId;
  }
  const add = async (runId, name) => (await app.cli(["eval", "add", "../suite", runId, "--name", name])).stderr;
  const planned = await run("--plan");
  expect(await add(planned, "now")).toContain("the workspace as it is now");
  const built = await run("--auto", call("bash", { command: "echo new > a.txt" }));
  expect(await add(planned, "later")).toContain(`the workspace as ${built} found it`);
  expect(["now", "later"].map((name) => app.read(`../suite/${name}/files/a.txt`))).toEqual(["old", "old"]);
  expect(JSON.parse(app.read("../suite/now/task.json")).plan).toBe(true);

  app.configure({ undo: { enabled: false } });
  expect(await add(await run("--auto", call("bash", { command: "rm a.txt" })), "lost")).toContain("undo was off");
});
