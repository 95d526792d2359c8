import { expect, test } from "bun:test";
import { readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { MODELS, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { MARKER, MODEL_FLAG, requestsWithMarker, sumsSuite } from "../sums-suite.ts";

const FILES = { answer: "wrong\n", "tests/expected": "right\n", "check.sh": "cmp answer tests/expected\n" };
const FLAGS = ["--auto", "--until", "sh check.sh", "--attempts"];
const FIX = "echo right >answer";

/** Each attempt runs the command of its number, and then only says that it is done. */
const attemptsRun =
  (commands, before = (_number) => {}) =>
  async ({ raw, messages }) => {
    const number = Number(/\/run_\w+\/(\d+)\//.exec(raw)?.[1]);
    if (messages.some(({ calls }) => calls.length > 0)) return say(`Done by ${number}.`);
    await before(number);
    return call("bash", { command: commands[number - 1] });
  };

const worktreesOf = (app) => readdirSync(join(app.xagentHome, "worktrees"));
const TREE = `find . -name .git -prune -o -print | sort | while read -r f; do
  echo "$f $(ls -ld "$f" | cut -c1-10) $(readlink "$f" || { test -d "$f" || cksum <"$f"; })"; done`;
const GIT = "git status --short; git for-each-ref; git worktree list; git stash list";

test("attempts start from uncommitted work, and the smallest that touched no tests lands as one change", async () => {
  const old = { gone: "1", "dir/a": "a", "to-dir": "f", "to-link/x": "x", "src/staged": "1", tool: "", blob: "" };
  await using app = await startApp({ files: { ...FILES, ...old, ".gitignore": "node_modules\n.env\nout\n" } });
  app.write({ "src/staged": "2", untracked: "u", ".worktreeinclude": ".env", ".env": "A=1", "node_modules/m": "" });
  app.sh(`git add src; rm gone; git init -q ../lib; cd ../lib; echo 1 >f; git add f; git commit -qm One; cd ../repo
    git -c protocol.file.allow=always submodule add -q ../lib lib; echo dirty >lib/f`);
  const [tree, git, status] = [app.sh(TREE), app.sh(GIT), app.sh("git status --short")];
  const work = `cd ..; ${FIX}; rm -r dir to-dir to-link; mkdir to-dir out; echo y >to-dir/y; ln -s to-dir to-link
    chmod +x tool; printf '\\0\\1' >blob; echo new >lib/f; echo o >out/o; echo B=2 >.env`;
  app.model.play(
    attemptsRun([
      "cd ..; echo wrong >tests/expected",
      `cd ..; ${FIX}; seq 100 >long; git commit -qam Mine; git branch mine; git stash -u; git stash pop`,
      `(cd ..; git status --short; cat .env; ls node_modules); ${work}`,
      `touch ${app.repo}/escaped`,
    ]),
  );
  const flags = ["--auto", "--until", "cd .. && sh check.sh", "--attempts", "4"];
  const models = ["--model", MODELS.anthropic, "--model", MODELS.responses];
  const run = await app.run([...flags, ...models, "Fix it."], { cwd: join(app.repo, "src") });
  expect(run.result).toMatchObject({ terminalCode: "finished", text: "Done by 3.", check: { passed: true } });
  expect(run.exitCode).toBe(0);
  const { attempts } = run.of("attempts.completed")[0];
  expect(attempts).toMatchObject([
    { model: MODELS.anthropic, landed: false, check: { passed: true, touched: ["tests/expected"] } },
    { model: MODELS.responses, landed: false, terminalCode: "finished", lines: 102 },
    { model: MODELS.anthropic, landed: true },
    { model: MODELS.responses, landed: false, terminalCode: "unfinished" },
  ]);
  const seen = run.of("tool.completed").find(({ runId }) => runId === attempts[2].runId).text;
  expect(seen).toContain(`${status}A=1ls: `);
  expect(run.of("notice").map(({ code }) => code)).toContain("attempts_copying");
  expect(run.of("notice").find(({ code }) => code === "attempts_lack").text).toContain("node_modules");

  const left = "cat answer to-link/y lib/f .env; test -x tool; test -s blob; ! ls dir long out escaped 2>&-";
  expect(app.sh(left)).toBe("right\ny\nnew\nA=1");
  expect(worktreesOf(app)).toEqual([]);
  expect(await app.cli(["runs", "undo"])).toMatchObject({ exitCode: 0 });
  expect([app.sh(TREE), app.sh(GIT)]).toEqual([tree, git]);
});

test("with no repository too, a table says how each ended if none passes, and nothing lands over an edit", async () => {
  await using app = await startApp({ files: FILES, git: false, config: { attempts: 2 } });
  app.model.play(attemptsRun(["echo no >answer", "mkdir __pycache__; touch __pycache__/a"]));
  const none = await app.cli(["run", ...FLAGS.slice(0, -1), "Fix it."]);
  expect(none.stdout).toMatch(/^1 .* unfinished, check failed +1 file, 2 lines +none\n2 .* failed +none /m);
  const [, failed] = /^Attempt 1's change: xagent runs diff (\w+)$/m.exec(none.stdout);
  expect((await app.cli(["runs", "diff", failed])).stdout).toContain("-wrong\n+no");
  expect(none.stderr).toMatch(/Attempt 1: .*echo no >answer.*Attempt 1 of 2 ended.*None of 2 attempts passed/s);
  expect([none.exitCode, app.read("answer")]).toEqual([3, "wrong\n"]);

  app.model.play(attemptsRun([`${FIX}; touch new`, "true"], () => app.write({ answer: "mine\n" })));
  const { result } = await app.run([...FLAGS, "2", "Fix it."]);
  expect(result.terminalReason).toContain("nothing landed: answer was changed in the workspace meanwhile");
  expect(app.sh("cat answer; ls")).toBe("mine\nanswer\ncheck.sh\ntests\n");

  // With no commit yet. The edit is to another file, so the change lands, but is not called finished.
  app.sh("git init -q; git add answer");
  app.model.play(attemptsRun([FIX, FIX], () => app.write({ "tests/expected": "other\n" })));
  const stale = (await app.run([...FLAGS, "2", "Fix it."])).result;
  expect(stale).toMatchObject({ terminalCode: "unfinished", check: { passed: false } });
  expect([app.read("answer"), app.read("tests/expected"), worktreesOf(app)]).toEqual(["right\n", "other\n", []]);
});

test("when every attempt must install packages, one that touched no tests still wins; a power cut's copies go", async () => {
  await using app = await startApp({ files: FILES });
  app.write({ [join(app.xagentHome, "worktrees/run_0123456789abcdef/1/repo/a")]: "left" });
  const install = "mkdir -p node_modules/a; touch node_modules/a/index.js";
  app.model.play(attemptsRun([`${install}; echo wrong >tests/expected`, `${install}; ${FIX}; seq 9 >more`]));
  const { result } = await app.run([...FLAGS, "2", "Fix it."]);
  expect([result.terminalCode, app.read("answer"), worktreesOf(app)]).toEqual(["finished", "right\n", []]);
});

test("a check with the workspace's full path runs on the copy, and attempts take no subagent's slot", async () => {
  await using app = await startApp({ files: FILES });
  app.model.play(attemptsRun([FIX, "true", "true", "true"], () => app.write({ answer: "mine\n" })));
  const { result } = await app.run([
    "--auto",
    "--until",
    `cd ${app.repo} && sh check.sh`,
    "--attempts",
    "4",
    "Fix it.",
  ]);
  expect(result.terminalReason).toStartWith("Attempt 1 passed, but nothing landed");

  app.model.play(() => call("spawn_subagent", { title: "Help", brief: "Look." }));
  const { stdout } = await app.cli(["runs", "continue", result.runId, "--json", "--max-tool-calls", "1"]);
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.find(({ type }) => type === "tool.completed")).toMatchObject({
    tool: "spawn_subagent",
    isError: false,
  });
});

test("an attempt that passes but runs out of budget does not land, and the diff of each of its slices is named", async () => {
  await using app = await startApp({ files: FILES });
  app.model.play(() => call("bash", { command: FIX }));
  const { result } = await app.run([...FLAGS, "2", "--max-tool-calls", "1", "--slices", "2", "Fix it."]);
  expect([result.terminalCode, app.read("answer")]).toEqual(["unfinished", "wrong\n"]);
  expect(result.terminalReason).toMatch(
    /^Attempt 1 passed the check but did not finish.* diff \w+; xagent runs diff \w+$/,
  );
  const [first] = /run_\w+/.exec(result.terminalReason);
  expect((await app.cli(["runs", "diff", first])).stdout).toContain("+right");
});

test("a landing that a crash cut short can be undone", async () => {
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`many/${at}`, "old\n"]));
  await using app = await startApp({ files: { ...FILES, ...many } });
  const { promise: hasPid, resolve } = Promise.withResolvers();
  const work = `${FIX}; mkdir added; touch added/a; for f in many/*; do echo new >$f; done`;
  app.model.play(attemptsRun([work, "true"], () => hasPid));
  const { runId } = JSON.parse((await app.cli(["run", "--detach", "--json", ...FLAGS, "2", "Fix it."])).stdout);
  const [pid] = app.owners();
  const watcher = watch(join(app.repo, "many"), () => {
    watcher.close();
    process.kill(pid, "SIGKILL");
  });
  resolve(undefined);
  await app.cli(["rpc", "runs", "wait", JSON.stringify({ runId })]);
  expect(app.read("answer")).toBe("right\n");
  await app.cli(["runs", "undo", runId]);
  expect(app.sh("git diff --stat; ls")).toBe("answer\ncheck.sh\nmany\ntests\n");
});

test("one cost cap spans the attempts, and what could not work is refused before any request", async () => {
  await using app = await startApp({ files: FILES });
  const refused = await Promise.all([
    app.cli(["run", "--attempts", "2", "Fix it."]),
    app.cli(["run", ...FLAGS, "2", ...MODEL_FLAG, "--model", MODELS.chat, "--max-cost", "1", "Fix it."]),
  ]);
  expect(refused).toMatchObject([
    { exitCode: 2, stderr: expect.stringContaining("needs a check") },
    { exitCode: 2, stderr: expect.stringContaining(`the price of ${MODELS.chat} is unknown`) },
  ]);
  expect(app.model.requests).toEqual([]);

  app.model.play(() => ({ ...call("bash", { command: "true" }), usage: { output: 30_000 } }));
  const run = await app.run([...FLAGS, "9", "--max-cost", "0.5", "Fix it."]);
  expect(run.result.terminalReason).toStartWith("The run reached its cost limit of $0.5. None of 9 attempts passed");
  const started = run.of("attempts.completed")[0].attempts.filter(({ runId }) => runId);
  expect(started).toHaveLength(3);
});

test("an interrupt or a crash lands nothing and leaves no worktree; a host's attempts have the conversation", async () => {
  await using app = await startApp({ files: FILES, script: [say("Noted.")] });
  const host = startHost(app);
  const first = await host.call("sessions.run", { cwd: app.repo, prompt: "The password is swordfish." });
  await host.call("runs.wait", { runId: first.runId });
  const fix = attemptsRun([FIX, FIX]);
  app.model.play((request) => (/\/run_\w+\/2\//.test(request.raw) ? { hang: true } : fix(request)));
  const params = { prompt: "Fix it.", permission: "auto", until: "sh check.sh", attempts: 2 };
  const hasPassed = async (sessionId) =>
    (await host.call("runs.list", { sessionId })).runs.some(({ check }) => check?.passed);

  const { runId, sessionId } = await host.call("sessions.run", { ...params, sessionId: first.sessionId });
  await eventually(() => hasPassed(sessionId));
  expect(await host.call("runs.interrupt", { runId })).toMatchObject({ terminalCode: "aborted" });
  expect(app.model.requests.every(({ raw }) => raw.includes("swordfish"))).toBe(true);
  expect([app.read("answer"), worktreesOf(app)]).toEqual(["wrong\n", []]);

  const before = app.owners();
  const detached = JSON.parse((await app.cli(["run", "--detach", "--json", ...FLAGS, "2", "Fix it."])).stdout);
  await eventually(() => hasPassed(detached.sessionId));
  expect(worktreesOf(app)).toEqual([detached.runId]);
  process.kill(
    app.owners().find((pid) => !before.includes(pid)),
    "SIGKILL",
  );
  await eventually(() => worktreesOf(app).length === 0);
  expect(await host.call("runs.wait", { runId: detached.runId })).toMatchObject({ terminalCode: "owner_gone" });
  expect(app.read("answer")).toBe("wrong\n");
});

test("an evaluation shows that attempts raise the pass rate of a model that succeeds one time in three", async () => {
  const until = JSON.stringify({ until: "grep -q 2 sum.txt && grep -q 3 sum.txt" });
  await using app = await startApp({ files: { ...sumsSuite(2), "evals/sum-1/task.json": until } });
  let [runs, attempts] = [0, 0];
  app.model.play(({ raw, messages }) => {
    if (messages.length > 1) return say("Done.");
    const turn = raw.includes("in a copy of") ? attempts++ : runs++;
    return call("write", { path: "sum.txt", content: turn % 3 === 0 ? "32" : "22" });
  });
  const arms = ["--until", "--attempts", "3", "--jobs", "1"];
  const { stdout } = await app.cli(["eval", "evals", ...MODEL_FLAG, ...arms, "--yes", "--json"]);
  const report = JSON.parse(stdout);
  expect(report.arms).toMatchObject([
    { label: "none", passed: 1, failed: 2, stopCodes: { finished: 3 } },
    { label: "none + until", passed: 1, failed: 2, stopCodes: { finished: 1, unfinished: 2 } },
    { label: "none + 3 attempts", passed: 3, failed: 0, stopCodes: { finished: 3 } },
  ]);
  expect((await app.cli(["eval", "show", report.record.id])).stdout).toMatch(/^none \+ 3 attempts .* 100% /m);
  expect(report.skipped).toEqual([{ task: "sum-2", reason: expect.stringContaining('no "until"') }]);
  expect(report.trials[0].output).toContain(MARKER);
  expect(requestsWithMarker(app)).toEqual([]);
});

// The file systems of macOS refuse such names.
test.skipIf(process.platform !== "linux")("a file whose name is not UTF-8 is named, and kept", async () => {
  await using app = await startApp({ files: { ...FILES, ".gitignore": "*.log\n" } });
  app.sh(String.raw`echo old >"$(printf 'old\351')"`);
  const work = String.raw`${FIX}; echo a >$'caf\351\351s\342\202'; mkdir -p new/$'d\377'; echo b >new/$'d\377/\376'; touch $'\351.log'`;
  app.model.play(attemptsRun([work, "true"]));
  const { result, stderr, of } = await app.run([...FLAGS, "2", "Fix it."]);
  const kept = join(app.xagentHome, "worktrees", `${result.runId}-left-out`);
  expect([result.terminalCode, app.read("answer")]).toEqual(["finished", "right\n"]);
  expect(stderr).toContain(`not UTF-8: caf\uFFFD\uFFFDs\uFFFD, new/d\uFFFD. They are kept in ${kept}`);
  expect(of("notice").find(({ code }) => code === "attempts_lack").text).toEndWith("not UTF-8: old\uFFFD");

  await app.run([...FLAGS, "2", "Again."]);
  expect(app.sh(String.raw`cd ${kept}; cat "$(printf 'caf\351\351s\342\202')" "$(printf 'new/d\377/\376')"`)).toBe(
    "a\nb\n",
  );
});
