/** A result names what the sandbox refused and the narrowest way through, and that way works. */
import { describe, expect, test } from "bun:test";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { attemptProgram, LEVELS, ORDINARY_USER, startShell, UNSUPERVISED } from "../shell.ts";

const notes = ({ results }) => results.map(({ text }) => text.split("\n").at(-1));
const oks = ({ results }) => results.map(({ ok }) => ok);
const tool = (name, args) => () => call(name, args);

/** A name in the real /tmp that nothing has. */
function nameInTmp() {
  const path = mkdtempSync("/tmp/xagent-name-");
  rmSync(path, { recursive: true });
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

for (const setup of [...LEVELS, ...ORDINARY_USER.slice(0, 1)]) {
  describe(setup.name, () => {
    test("the flag that the person is told lets the same commands through, and nothing beside them", async () => {
      await using app = await startShell(setup);
      app.write({ "../data/old": "", "../notes/list": "", "../notes/other": "", "../home/.ssh/key": "" });
      const steps = [
        "mkdir -p ~/.tool/deep && echo x > ~/.tool/deep/file",
        "echo x > ../data/new && mv ../data/new ../data/old",
        "echo x >> ../notes/list; true",
        "git config --global core.abbrev 9",
      ];
      const refused = await app.play(steps);
      const paths = ["home/.tool", "data", "notes/list", "home/.gitconfig"].map((name) => join(app.scratch, name));
      expect(notes(refused)).toEqual(
        paths.map((path) =>
          expect.stringContaining(`needs the grant write:${path}, which nobody can give in this run`),
        ),
      );
      expect(notes(refused)[1]).toContain(`refused to write ${app.scratch}/data/new.`);
      expect(refused.exitCode).toBe(0);

      const flags = [...refused.stderr.matchAll(/To allow it, pass (--allow) (\S+)\.\n/g)].flatMap((at) => at.slice(1));
      const beside = ["touch ~/.other", "echo x >> ../notes/other", "cat ~/.ssh/key", "chmod 700 ~"];
      const allowed = await app.play([...steps, ...beside], { flags: ["--auto", ...flags] });
      expect(oks(allowed)).toEqual([...steps.map(() => true), ...beside.map(() => false)]);
      expect(app.sh("cat ~/.tool/deep/file ../data/old ../notes/list; git config --global core.abbrev")).toBe(
        "x\nx\nx\n9\n",
      );
    });

    test("words in the output, and what would have failed anyway, draw no note", async () => {
      await using app = await startShell(setup);
      app.write({ "../home/.ssh/key": "" });
      const run = await app.play([
        "ps aux >/dev/null; id >/dev/null; echo '~/.ssh/id_rsa: Permission denied (publickey) docker.sock'; false",
        "mkdir ..",
        "rm ../missing",
        "echo x > ../missing/file",
        "cat ~/.netrc",
      ]);
      expect(notes(run)).toEqual(Array(5).fill("[exit 1]"));
      expect(run.of("notice")).toEqual([]);
    });
  });
}

describe.skipIf(LEVELS.length === 0)("advice", () => {
  test("where a grant can be had, the model is told to ask for it", async () => {
    await using app = await startShell({}, { env: { GH_TOKEN: "dummy" } });
    app.write({ "../home/.ssh/key": "", "../home/.pgpass": "", "../bin/gh": "exit 4", "../bin/sudo": "exit 1" });
    app.sh("chmod +x ../bin/*");
    using _socket = Bun.listen({ unix: join(app.scratch, "docker.sock"), socket: { data() {} } });
    const env = { DOCKER_HOST: `unix://${app.scratch}/docker.sock` };
    const steps = [
      "touch ../out",
      "cat ~/.ssh/key",
      "../bin/gh",
      `${attemptProgram()} connect ../docker.sock`,
      "cat ~/.pgpass",
      { command: "touch in", scope: "read" },
      "../bin/sudo",
      "cat $XAGENT_HOME/state/xagent.db",
    ];
    const run = await app.play(steps, { flags: ["--full-permission"], env });
    expect(notes(run).map((note) => /(?:again with|opens that:) (.*)\.\]$/.exec(note)?.[1])).toEqual([
      `grants: ["write:${app.scratch}/out"]`,
      'grants: ["ssh"]',
      'grants: ["gh"]',
      'grants: ["docker"]',
      'scope "outside"',
      'scope "workspace"',
      "do without it",
      "do without it",
    ]);

    const unattended = await app.play(steps.slice(0, 5), { env });
    expect(notes(unattended).filter((note) => !note.endsWith("go on without it, or report it.]"))).toEqual([]);
    expect(unattended.stderr).not.toContain("--full-permission");
    expect(app.model.requests.at(-6).newText).not.toContain("Grants:");
  });

  test("a name that changes at each try, and a grant that is already held, are never advised", async () => {
    await using app = await startShell({ level: "reduced" });
    app.write({ "../home/.profile": "", "../home/.tool/file": "", "../home/.config/other": "" });
    using plain = nameInTmp();
    const steps = [
      "sed -i s/a/b/ ~/.profile",
      "mktemp -d /tmp/XXX",
      `touch ${plain.path.replace(/\d/g, "x")}-v2report`,
      "mkdir -m 700 ~/.config/GitHub",
      { command: "rm -r ~/.tool", grants: ["write:~/.tool"] },
      "rmdir $TMPDIR",
    ];
    const run = await app.play(steps, { flags: ["--full-permission"] });
    expect(notes(run).map((note) => /(?:again with|opens that:) (.*)\.\]$/.exec(note)?.[1])).toEqual([
      `grants: ["write:${app.scratch}/home"]`,
      'grants: ["write:/tmp"]',
      expect.stringContaining("-v2report"),
      `grants: ["write:${app.scratch}/home/.config/GitHub"]`,
      'scope "outside"',
      "do without it",
    ]);
    expect(notes(run)[1]).toContain("$TMPDIR");
  });

  test("what git, REPLs and rustup write in passing draws no note", async () => {
    await using app = await startShell();
    app.sh("git clone -q . ../other");
    const run = await app.play([
      "git -C ../other status -s",
      { command: "git describe --always --dirty > /dev/null", scope: "read" },
      "{ echo x >> ~/.sqlite_history; } 2> /dev/null; true",
      "mkdir ~/.rustup 2> /dev/null; true",
      "git -C ../other commit --allow-empty -m x",
    ]);
    expect(notes(run)).toEqual([...Array(4).fill("(no output)"), expect.stringContaining("other/.git, which")]);
  });

  test("a write: grant is approved by its real path, for that command", async () => {
    const write = call("bash", { command: "touch ../data/file", grants: ["write:../link"] });
    await using app = await startApp({ script: [write, call("bash", { command: "rm ../data/file" }), say("Done.")] });
    app.sh("mkdir ../data; ln -s data ../link");
    const host = startHost(app);
    const { runId } = await host.start({ attended: true, permission: "auto" });
    const { decisionId, action } = await host.decision(0);
    await host.call("decisions.answer", { decisionId, allow: true });
    await host.call("runs.wait", { runId });
    expect(action.grants).toEqual([{ name: `write:${app.scratch}/data`, exposes: `writes ${app.scratch}/data` }]);
    expect(host.of("tool.completed").map(({ isError }) => isError)).toEqual([false, true]);
  });

  test("a grant that could not be narrow, and a folder that cannot be added, are refused with the cause", async () => {
    await using app = await startApp();
    const tries = [
      ["--allow", "write:/", "would open everything"],
      ["--allow", "write:", "must name a file or folder"],
      ["--allow", "write:~/.ssh/config", "is hidden"],
      ["--allow", "write:~/.xagent/config.json", "xagent's own settings"],
      ["--add-dir", "missing", "no such folder"],
      ["--add-dir", "", "no such folder"],
    ];
    for (const [flag, value, words] of tries) {
      const { exitCode, stderr } = await app.cli(["run", flag, value, "Go."]);
      expect([exitCode, stderr]).toEqual([2, expect.stringContaining(words)]);
    }
  });

  test("a stopped run can go on with the flag that it lacked", async () => {
    const write = call("bash", { command: "touch ../out" });
    await using app = await startApp({ script: [write, write, say("Stopped."), write, say("Done.")] });
    const { result } = await app.run(["--auto", "--max-tool-calls", "1", "Go."]);
    const { exitCode } = await app.cli(["runs", "continue", result.runId, "--allow", "write:../out"]);
    expect([exitCode, existsSync(join(app.scratch, "out"))]).toEqual([0, true]);
  });

  test("a push to a folder names that repository, whose hooks stay guarded", async () => {
    await using app = await startShell();
    app.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git");
    const steps = ["git push -qu origin main", "touch ../origin.git/hooks/pre-receive"];
    const flags = ["--allow", `write:${app.scratch}/origin.git`];
    expect((await app.play(steps.slice(0, 1))).stderr).toContain(`pass ${flags.join(" ")}.`);
    expect(oks(await app.play(steps, { flags: ["--auto", ...flags] }))).toEqual([true, false]);
  });

  test.skipIf(LEVELS[0]?.level !== "full")(
    "a file that the person asked for in /tmp does not pass for delivered",
    async () => {
      using report = nameInTmp();
      const turns = [
        call("bash", { command: `echo x > ${report.path}` }),
        call("bash", { command: "true" }),
        say("Done."),
      ];
      await using app = await startApp({ script: turns });
      const prompt = `Write the report to ${report.path}.`;
      const { stderr } = await app.run(["--auto", prompt]);
      expect(app.model.requests.map(({ newText }) => newText.includes("private /tmp"))).toEqual([false, true, false]);
      app.model.play(turns);
      await app.run(["--auto", ...(/pass (\S+) (\S+)\.\n/.exec(stderr)?.slice(1) ?? []), prompt]);
      expect(app.read(report.path)).toBe("x\n");
    },
  );

  test("a file tool's write outside names the flag that opens it", async () => {
    await using app = await startShell();
    const steps = [tool("write", { path: "../reports/new/one.md", content: "x" })];
    const { result } = await app.play(steps);
    expect(result.refusals).toMatchObject([
      { code: "outside_workspace", allowWith: `--allow write:${app.scratch}/reports` },
    ]);
    expect(oks(await app.play(steps, { flags: ["--auto", ...result.refusals[0].allowWith.split(" ")] }))).toEqual([
      true,
    ]);
  });
});

for (const setup of LEVELS) {
  describe(setup.name, () => {
    test("an added folder is written by tools and commands, and its git is guarded", async () => {
      await using app = await startShell(setup);
      app.sh("git clone -q . ../api");
      const run = await app.play(
        [
          tool("write", { path: "../api/file", content: "x" }),
          { command: "git add file && git commit -qm Add", cwd: "../api" },
          "git -C ../api config core.fsmonitor x",
          tool("write", { path: "../api/.git/hooks/pre-commit", content: "x" }),
          "touch ../beside",
        ],
        { flags: ["--auto", "--add-dir", "../api"] },
      );
      expect(oks(run)).toEqual([true, true, false, false, false]);
      expect(app.model.requests[0].newText).toContain(`Also part of the workspace: ${app.scratch}/api.`);
    });

    test("file tools write where commands do, and know $TMPDIR", async () => {
      await using app = await startShell(setup);
      app.write({ "../extra/old": "" });
      app.configure({ sandbox: { writable: [join(app.scratch, "extra")] } });
      const run = await app.play([
        tool("write", { path: "$TMPDIR/x/note", content: "one\n" }),
        tool("write", { path: "../extra/new", content: "two\n" }),
        { command: "cat note; echo three > ../y", cwd: "$TMPDIR/x" },
        tool("read", { path: "$TMPDIR/y" }),
      ]);
      expect(run.results.slice(2).map(({ text }) => text)).toEqual(["one\n", expect.stringContaining("three")]);
      expect([app.sh("ls"), app.read("../extra/new")]).toEqual(["", "two\n"]);
    });

    test("a path means one file to a glob, a read-only command and a file tool", async () => {
      await using app = await startShell(setup);
      const run = await app.play([
        tool("write", { path: "$TMPDIR/x/note", content: "one\n" }),
        tool("find", { pattern: "$TMPDIR/*/n*" }),
        { command: "cat $TMPDIR/x/note > $TMPDIR/copy", scope: "read" },
        tool("read", { path: "$TMPDIR/copy" }),
        { command: "echo two > $TMPDIR/x/note", scope: "read" },
        tool("write", { path: "$HOME/note", content: "" }),
        tool("write", { path: "$id/page", content: "" }),
        tool("find", { pattern: "$id/p*" }),
      ]);
      expect(run.results).toMatchObject([
        { ok: true },
        { text: expect.stringMatching(/\/x\/note$/) },
        { ok: true },
        { text: "1\tone" },
        { ok: false, text: expect.stringContaining('scope "workspace"') },
        { refused: "outside_workspace" },
        { ok: true },
        { text: "$id/page" },
      ]);
    });
  });
}

for (const setup of [...LEVELS, ...ORDINARY_USER].filter(({ level }) => level === "full")) {
  test(`${setup.name}: /tmp is the session's own, and the person's files in it can be read and not changed`, async () => {
    await using app = await startShell(setup);
    using made = nameInTmp();
    using written = nameInTmp();
    using theirs = nameInTmp();
    app.sh(`echo theirs > ${theirs.path}; chmod 666 ${theirs.path}`);
    const run = await app.play([
      `mkdir ${made.path} && echo one > ${made.path}/file && cat ${theirs.path}`,
      tool("write", { path: written.path, content: "two\n" }),
      { command: `cat ${made.path}/file ${written.path}`, scope: "read" },
      tool("read", { path: `${made.path}/file` }),
      `echo x > ${theirs.path}`,
      `rm -f ${theirs.path}`,
      `mv ${written.path} ${theirs.path}`,
      tool("write", { path: theirs.path, content: "x" }),
      () => {
        app.sh(`rm ${theirs.path}`);
        return call("bash", { command: `test ! -e ${theirs.path}` });
      },
    ]);
    expect(run.results.slice(0, 4).map(({ text }) => text)).toEqual([
      "theirs\n",
      expect.stringContaining(written.path),
      "one\ntwo\n",
      expect.stringContaining("one"),
    ]);
    expect(oks(run).slice(4)).toEqual([false, false, false, false, true]);
    expect([existsSync(made.path), existsSync(written.path)]).toEqual([false, false]);
  });
}

test.each(LEVELS.filter(({ level }) => level === "full"))(
  "$name: every tool sees the session's /tmp",
  async (setup) => {
    await using app = await startShell(setup);
    using made = nameInTmp();
    const [{ path }, name] = [made, basename(made.path)];
    const run = await app.play([
      `mkdir ${path} && ln -s ${path}/file ${path}.link`,
      { command: `echo one > file && echo two > $PWD/${name} && pwd`, cwd: path },
      tool("read", { path: `${path}.link` }),
      tool("find", { pattern: `${path}/f*` }),
      tool("find", { pattern: name, path: "/tmp" }),
      tool("ls", { path: "/tmp" }),
    ]);
    const texts = run.results.map(({ text }) => text.split("\n"));
    expect(texts.slice(1, 5).map(([line]) => line)).toEqual([path, "1\tone", `${path}/file`, `${path}/${name}`]);
    expect(texts[5]).toEqual([...new Set(texts[5])]);
    expect(texts[5]).toContain(`${name}/`);
  },
);

test.each(LEVELS.filter(({ level }) => level === "reduced"))(
  "$name: /tmp takes the grant that is named",
  async (setup) => {
    await using app = await startShell(setup);
    using socket = nameInTmp();
    const steps = [`${attemptProgram()} bind ${socket.path}.1234 && rm ${socket.path}.1234`];
    expect((await app.play(steps)).stderr).toContain("pass --allow write:/tmp.");
  },
);

test.each(UNSUPERVISED)("$name: commands are still held, and doctor says what is weaker", async (setup) => {
  await using app = await startShell(setup);
  expect(oks(await app.play(["touch in", "touch ../out"]))).toEqual([true, false]);
  expect((await app.cli(["doctor"])).stdout).toContain("not supervised");
});
