import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, statSync } from "node:fs";
import { API_KEY, startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually, lacks } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { LEVELS, markedSleep, ORDINARY_USER, startShell } from "../shell.ts";

const FULL_PERMISSION = { flags: ["--full-permission"] };
const lastResult = (app) => app.model.requests.at(-1).results.at(-1).text;
const job = (id, action, more) => () => call("job", { id, action, ...more });

describe.skipIf(LEVELS.length === 0)("bash", () => {
  test("gives output in order, and says how the command ended", async () => {
    await using app = await startShell();
    const { results } = await app.play([
      "echo one; echo two >&2; echo three",
      "printf partial; exit 3",
      "cat; test -t 1 || echo no terminal; { : < /dev/tty; } 2>/dev/null || echo none at all",
      "yes | head -1",
      "printf 'caf\\303'; sleep 0.05; printf '\\251 \\377'",
      "kill -9 $$",
      { command: "echo so far; sleep 600", timeout: 1 },
    ]);
    expect(results).toMatchObject([
      { text: "one\ntwo\nthree\n", ok: true, details: { exitCode: 0 } },
      { text: "partial\n[exit 3]", ok: false, details: { exitCode: 3 } },
      { text: "no terminal\nnone at all\n" },
      { text: "y\n" },
      { text: "café \ufffd" },
      { text: "[exit 137]", ok: false },
      {
        text: expect.stringMatching(/^so far\n\[timed out after 1 s/),
        ok: false,
        details: { exitCode: null, timedOut: true },
      },
    ]);
  });

  test("SHELL is the person's, or else the bash that runs the command", async () => {
    await using app = await startShell();
    expect((await app.play(["printenv SHELL"])).results[0].text).toEndWith("/bash\n");
    app.env.SHELL = "/bin/zsh";
    expect((await app.play(["printenv SHELL"])).results[0].text).toBe("/bin/zsh\n");
  });

  test("bad input gets a result that says what to change, and nothing runs", async () => {
    await using app = await startShell();
    const { results } = await app.play([
      " ",
      "touch a\0",
      `touch a # ${"é".repeat(64_000)}`,
      { command: "touch a", timeout: 120_000 },
      { command: "touch a", grants: ["constructor"] },
      { command: "touch a", scope: "read", grants: ["ssh"] },
      job("job-7", "output"),
    ]);
    const expected = [
      "is empty",
      "NUL",
      "write it to a file",
      "in seconds",
      "ssh, gh, gpg, docker",
      "no grants",
      "no job job-7",
    ];
    expect(results).toMatchObject(expected.map((words) => ({ ok: false, text: expect.stringContaining(words) })));
    expect(app.has("a")).toBe(false);
  });

  test("cwd is the folder to run in, and a name that bash does not know runs nothing", async () => {
    await using app = await startShell({}, { files: { "sub/file": "" } });
    const { results } = await app.play([
      { command: "pwd", cwd: "sub" },
      { command: "touch stray", cwd: "missing" },
      { command: "touch stray", workdir: "sub" },
    ]);
    expect(results.map(({ text }) => text)).toEqual([
      `${app.repo}/sub\n`,
      expect.stringContaining("there is no folder missing"),
      expect.stringMatching(/workdir.*cwd/),
    ]);
    expect(app.has("stray")).toBe(false);
  });

  test("colour codes are stripped, also when they arrive in pieces", async () => {
    await using app = await startShell();
    const link = String.raw`\033]8;;file:///a\033\\link\033]8;;\033\\`;
    const { results } = await app.play([String.raw`printf '\033[1;3'; sleep 0.05; printf '1mred\033[0m ${link}\r\n'`]);
    expect(results[0].text).toBe("red link\r\n");
  });

  test("a JVM's echo of the sandbox's options is left out, and not that of others", async () => {
    await using app = await startShell();
    const { results } = await app.play(['printf "Picked up JAVA_TOOL_OPTIONS: %s\\n" "$JAVA_TOOL_OPTIONS" -Xmx1g']);
    expect(results[0].text).toBe("Picked up JAVA_TOOL_OPTIONS: -Xmx1g\n");
  });

  test("a server that is left behind is named, and is let tidy up", async () => {
    await using app = await startShell();
    const server = `setsid sh -c 'trap "rm pid; exit" TERM; touch pid; sleep 600 & wait' &`;
    const { results } = await app.play([`${server} until [ -e pid ]; do sleep 0.02; done`, "seq 9 | head -1"]);
    expect(results.map(({ text }) => text)).toEqual([expect.stringMatching(/so killed: sh\. .*background/), "1\n"]);
    expect(app.has("pid")).toBe(false);
  });

  test("a working folder that is gone is named, and nothing runs elsewhere", async () => {
    await using app = await startShell({}, { files: { "sub/file": "" } });
    const { results } = await app.play(["rm -r ../sub", "touch stray"], { cwd: `${app.repo}/sub` });
    expect(results[1].text).toContain("is gone");
    expect(app.has("stray")).toBe(false);
  });

  test("output streams while the command runs, and an interrupt keeps it", async () => {
    await using app = await startShell();
    const running = app.begin(["trap 'echo tidied; exit' TERM; echo first; sleep 600 & wait"]);
    await running.until("tool.output", ({ text }) => text === "first\n");
    running.child.kill("SIGINT");
    const { outcomes, exitCode } = await running.finished();
    expect([exitCode, outcomes[0].text]).toEqual([130, "first\ntidied\n[interrupted, and stopped part-way]"]);
  });

  test("long output comes as head and tail, and read gives the rest", async () => {
    await using app = await startShell();
    const way = () => /in (\S+): grep it, or read it from offset (\d+)/.exec(lastResult(app));
    const { results } = await app.play([
      "seq 200000",
      () => call("read", { path: way()[1], offset: 100_000, limit: 1 }),
    ]);
    expect(results[0].text).toMatch(/^1\n2\n[\s\S]*characters cut\. The whole output[\s\S]*\n200000\n$/);
    expect(results[0].text.match(/characters cut/g)).toHaveLength(1);
    expect(results[1].text).toContain("100000");
  });

  test("a flood is capped on disk, and a command cannot touch the saved copy", async () => {
    await using app = await startShell();
    let bytes;
    const { results } = await app.play([
      "yes 😀😀😀 | head -n 5000000; echo end",
      () => {
        const path = /The first 16 MB of the output are in (\S+):/.exec(lastResult(app))[1];
        bytes = statSync(path).size;
        return call("bash", { command: `ln -s /dev/null $(dirname ${path})/2.txt || rm ${path}` });
      },
    ]);
    expect(bytes).toBe(16 << 20);
    expect(results[0].text).toEndWith("😀\nend\n");
    expect(results[0].text).not.toContain("\ufffd");
    expect(results[1].ok).toBe(false);
  });

  test("the agent's key is masked in the result, the stream and the saved copy", async () => {
    await using app = await startShell({}, { files: { key: API_KEY } });
    let saved;
    const run = await app.play([
      "head -c 9 key; sleep 0.1; tail -c +10 key; yes $(cat key) | head -n 50000",
      () => {
        saved = app.read(/in (\S+): grep/.exec(lastResult(app))[1]);
        return say("Done.");
      },
    ]);
    expect(saved).toBe(`[redacted]${"[redacted]\n".repeat(50_000)}`);
    for (const half of [API_KEY.slice(0, 9), API_KEY.slice(-9)])
      expect(run.stdout + lastResult(app)).not.toContain(half);
  });

  test("read-only commands in one reply run side by side", async () => {
    await using app = await startShell();
    const meet = (mine, theirs) => [
      "bash",
      { command: `echo > $TMPDIR/${mine}; until [ -e $TMPDIR/${theirs} ]; do sleep 0.02; done`, scope: "read" },
    ];
    const { results } = await app.play([() => calls(meet("a", "b"), meet("b", "a"))], { flags: [] });
    expect(results.map(({ ok }) => ok)).toEqual([true, true]);
  });

  test("the tools are small and the same everywhere; what varies is in a section", async () => {
    await using plain = await startShell();
    const sandbox = { network: false, writable: ["~/out"], grants: { deploy: { description: "the staging key" } } };
    await using custom = await startShell({ level: "none" }, { config: { sandbox } });
    await Promise.all([plain.play([]), custom.play([], FULL_PERMISSION)]);
    const tools = (app) =>
      JSON.stringify(app.model.requests[0].tools.filter(({ name }) => ["bash", "job"].includes(name)));
    expect(tools(custom)).toBe(tools(plain));
    expect(tools(plain).length).toBeWithin(500, 1_600);
    expect(custom.model.requests[0].newText).toMatch(
      /\/out\..*no network.*docker, git-config, deploy \(the staging key\)/,
    );
  });
});

describe.skipIf(LEVELS.length === 0)("job", () => {
  test("gives only new output, and then how it ended", async () => {
    await using app = await startShell();
    const command = "echo first; touch up; until [ -e go ]; do sleep 0.02; done; echo second; exit 4";
    const until = (words) => () =>
      lastResult(app).includes(words) ? say("Done.") : call("job", { id: "job-1", action: "output" });
    const { results } = await app.play([{ command, background: true }, "touch go", ...Array(9).fill(until("exit 4"))]);
    const told = results.filter(({ details }) => details.jobId === "job-1");
    expect(told[0]).toMatchObject({ ok: true, details: { running: true } });
    expect(told.map(({ text }) => text.replace("[job-1: running]", "")).join("")).toBe(
      "first\nsecond\n[job-1: exit 4]",
    );
    expect(told.at(-1)).toMatchObject({ ok: false, details: { running: false, exitCode: 4 } });
  });

  test("wait lasts until a text, the time limit or the end, for one request each", async () => {
    await using app = await startShell();
    const command = "echo ready; until [ -e go ]; do sleep 0.02; done; sleep 0.3; echo built; sleep 0.3; exit 4";
    const { results } = await app.play([
      { command, background: true },
      job("job-1", "wait", { text: "ready" }),
      job("job-1", "wait", { text: "ready", timeout: 0.1 }),
      "touch go",
      job("job-1", "wait", { text: "built" }),
      job("job-1", "wait"),
    ]);
    expect(results[1].text).toEndWith('[job-1: running, and has printed "ready"]');
    expect(results[2].text).toBe('[job-1: running after 0.1 s, and has not printed "ready"]');
    expect(results[4].text).toStartWith("built\n");
    expect(results[5]).toMatchObject({ text: "[job-1: exit 4]", ok: false, details: { exitCode: 4 } });
    expect(app.model.requests).toHaveLength(7);
  });

  test.skipIf(lacks(Bun.which("python3")))("what Python prints can be waited for", async () => {
    await using app = await startShell({}, { env: { PYENV_ROOT: process.env.PYENV_ROOT } });
    const command = `python3 -c 'import time; print("ready"); time.sleep(600)'`;
    const { results } = await app.play([
      { command, background: true },
      job("job-1", "wait", { text: "ready", timeout: 20 }),
    ]);
    expect(results[1].text).toContain("has printed");
  });

  test("its end reaches the model once, unasked", async () => {
    await using app = await startShell();
    const toldIn = () => app.model.requests.filter(({ newText }) => newText.includes("job-1 has ended: exit 4."));
    const untilTold = () => (toldIn().length > 0 ? say("Done.") : call("bash", { command: "sleep 0.05" }));
    const command = "until [ -e go ]; do sleep 0.02; done; exit 4";
    const { result } = await app.play([
      { command, background: true },
      "touch go",
      "sleep 0.1",
      "true",
      ...Array(99).fill(untilTold),
    ]);
    expect([toldIn().length, result.text]).toEqual([1, "Done."]);
  });

  test.each([...LEVELS, ...ORDINARY_USER.slice(0, 1)])("$name: one with a terminal takes input", async (setup) => {
    await using app = await startShell(setup);
    const ask = 'test -t 0 && read -p "Name? " name < /dev/tty && echo "Hello, $name" && exec cat';
    const { results } = await app.play([
      { command: ask, tty: true },
      job("job-1", "wait", { text: "Name? " }),
      job("job-1", "input", { text: "Ada\n" }),
      job("job-1", "wait", { text: "Hello, Ada\n" }),
      job("job-1", "input", { text: "\u0003" }),
      job("job-1", "wait"),
      { command: "sleep 600", background: true },
      job("job-2", "input", { text: "x" }),
    ]);
    const heard = results.slice(0, 4).map(({ text }) => text.replace(/\[job-1: running.*\]/, ""));
    expect(heard.join("")).toMatch(/^Name\? \nAda\nHello, Ada\n$/);
    expect(results[5].details.exitCode).toBe(130);
    expect(results[7].text).toContain("tty: true");
  });

  test("typing needs what the job needed", async () => {
    await using app = await startApp();
    const host = startHost(app);
    app.model.play([call("bash", { command: "sh", tty: true }), say("Done.")]);
    const { sessionId } = await host.run({ permission: "auto" });
    app.model.play([call("job", { id: "job-1", action: "input", text: "touch made\n" }), say("Done.")]);
    await host.run({ sessionId, permission: "ask" });
    expect(host.of("tool.refused")).toMatchObject([{ tool: "job", code: "needs_person" }]);
  });

  test("belongs to its session: it outlasts a run, is unknown to others, and goes with the session", async () => {
    await using app = await startApp();
    const host = startHost(app);
    const { sleep, alive } = markedSleep();
    async function ask(turn, params) {
      app.model.play([turn, say("Done.")]);
      return (await host.run({ permission: "auto", ...params })).sessionId;
    }
    const sessionId = await ask(call("bash", { command: sleep, background: true }));
    await eventually(() => alive() === 1);
    await ask(call("job", { id: "job-1", action: "stop" }));
    expect(lastResult(app)).toContain("no job job-1");
    await ask(call("bash", { command: "echo $TMPDIR" }), { sessionId });
    const temp = lastResult(app).trim();
    expect([alive(), existsSync(temp)]).toEqual([1, true]);
    await host.call("sessions.remove", { sessionId });
    expect([alive(), existsSync(temp)]).toEqual([0, false]);
  });

  test("there can be only so many", async () => {
    await using app = await startShell();
    const start = ["bash", { command: "sleep 600", scope: "read", background: true }];
    const { results } = await app.play([() => calls(...Array(17).fill(start))]);
    expect(results.filter(({ ok }) => !ok)).toMatchObject([{ text: expect.stringContaining("Stop one first: job-") }]);
  });
});

const PLACES = [
  ...[...LEVELS, ...ORDINARY_USER.slice(0, 1)].flatMap((setup) => [
    [setup, "workspace"],
    [setup, "outside"],
  ]),
  ...LEVELS.slice(-1).map(() => [{ name: "none", level: "none" }, "outside"]),
];

for (const [setup, scope] of PLACES) {
  describe.concurrent(`${setup.name}, scope ${scope}: no process outlives`, () => {
    /** Three that are hard to end: one ignores SIGTERM, one has its own session, one its own session and no parent. */
    const stubborn = (sleep) => `trap '' TERM HUP; ${sleep} & setsid ${sleep} & (setsid sh -c '${sleep} &' &);`;
    const once = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;

    test("its shell, which does not wait for them, or its job", async () => {
      await using app = await startShell(setup);
      const { sleep, alive } = markedSleep();
      const running = app.begin(
        [
          { command: `${stubborn(sleep)} ${once("go")}`, scope },
          () => call("bash", { command: `echo ${alive()}; ${stubborn(sleep)} wait`, scope, background: true }),
          async () => (await eventually(() => alive() === 3)) && call("job", { id: "job-1", action: "stop" }),
          () => say(`${alive()} left`),
        ],
        FULL_PERMISSION,
      );
      await eventually(() => alive() === 3);
      app.write({ go: "" });
      const { outcomes, result } = await running.finished();
      expect(outcomes[1].text + outcomes[2].text).toMatch(/\b0\n.*job-1: stopped/s);
      expect(result.text).toBe("0 left");
    });

    test("xagent, even on SIGKILL, and no temp folder is left", async () => {
      await using app = await startShell(setup);
      const { sleep, alive } = markedSleep();
      const command = `mkdir -p $TMPDIR/a/b; ${stubborn(sleep)} wait`;
      const running = app.begin(
        [
          { command, scope, background: true },
          { command, scope },
        ],
        FULL_PERMISSION,
      );
      await eventually(() => alive() === 6);
      const temps = () => readdirSync(app.env.TMPDIR).filter((name) => name.startsWith("xagent"));
      expect(temps()).toHaveLength(1);
      running.child.kill("SIGKILL");
      await eventually(() => alive() === 0 && temps().length === 0);
    });
  });
}

test.each([...LEVELS, ...LEVELS.slice(-1).map((setup) => ({ ...setup, abi: 4, name: "reduced, Landlock ABI 4" }))])(
  "$name: a command cannot kill its supervisor, and a job ends when xagent exits",
  async (setup) => {
    await using app = await startShell(setup);
    const { sleep, alive } = markedSleep();
    const { results } = await app.play([
      `setsid ${sleep} & kill -9 $PPID 2>/dev/null; echo on`,
      { command: sleep, background: true },
      async () => (await eventually(() => alive() === 1)) && say("Done."),
    ]);
    expect([results[0].text, alive()]).toEqual([expect.stringMatching(/^on\n\[Still running.*\]$/), 0]);
  },
);
