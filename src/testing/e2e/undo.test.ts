import { expect, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { FEATURES } from "../../app/features.ts";
import { writeOutStart } from "../../features/undo/start-state.ts";
import { Services } from "../../runtime/services.ts";
import { API_KEY, startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { readTree } from "../read-tree.ts";
import { startHost } from "../rpc-host.ts";
import { LEVELS, ORDINARY_USER, startShell } from "../shell.ts";
import { gaps, play, rows } from "../undo.ts";

const gitState = (app) => app.sh("find .git -type f | sort | xargs cksum");

test("a run's edits and commands are shown, undone and redone, with git untouched and the model told", async () => {
  const files = { "src/a.txt": "1\n2\n", "src/deep/gone": "x\n", old: "same\n", run: "r\n", was: "file\n", one: "1\n" };
  await using app = await startApp({ files: { ...files, ".gitattributes": "* filter=f\n" } });
  app.write({ ".git/hooks/post-index-change": `#!/bin/sh\ntouch ${app.scratch}/ran; cat\n`, staged: "s\n" });
  app.sh("git add staged; ln -s old link; ln one two; chmod +x .git/hooks/*");
  for (const key of ["filter.f.clean", "filter.f.smudge", "core.fsmonitor"]) {
    app.sh(`git config ${key} ${app.repo}/.git/hooks/post-index-change`);
  }
  const [start, git] = [readTree(app.repo), gitState(app)];
  const host = startHost(app);
  const { runId, sessionId } = await play(app, host, [
    call("write", { path: 'new/名 "x"\n.txt', content: "n\n" }),
    `echo ${API_KEY} >>src/a.txt; rm -r src/deep; mv old renamed; chmod +x run; ln -sfn run link; mkdir empty`,
    "rm was; mkdir was; printf '\\0' >was/bin; touch staged",
    call("read", { path: "one" }),
    call("edit", { path: "one", old_string: "1", new_string: "11" }),
  ]);
  const end = readTree(app.repo);

  const diff = await host.call("runs.diff", { runId });
  expect(rows(diff)).toEqual([
    "added empty/",
    "modified link",
    'added new/名 "x"\n.txt',
    "modified one",
    "renamed old > renamed",
    "modified run",
    "modified src/a.txt",
    "deleted src/deep/gone",
    "modified two",
    "modified was",
    "added was/bin",
  ]);
  expect(diff.files[6]).toMatchObject({ added: 1, removed: 0, patch: expect.stringContaining(" 2\n+[redacted]\n") });
  expect([diff.notCovered, diff.uncertain, diff.undone]).toEqual([[], [], false]);

  const undone = await app.cli(["runs", "undo"]);
  expect([undone.exitCode, undone.stdout.split("\n")[0], undone.stderr]).toEqual([
    0,
    "Restored 8 paths:",
    `${runId}: Do the task.\n`,
  ]);
  expect(undone.stdout).toMatch(/\nDeleted 4 paths:\n {2}empty\/\n.*\n`xagent runs redo run_\w+` reverses this.\n$/s);
  expect(readTree(app.repo)).toEqual(start);
  expect(statSync(join(app.repo, "one")).ino).toBe(statSync(join(app.repo, "two")).ino);
  expect((await app.cli(["runs", "undo"])).stderr).toContain("no run to undo");

  await play(app, host, [], { sessionId });
  expect(app.model.requests.at(-1).newText).toMatch(
    /undid the changes made for the request "Do the task.".*src\/a.txt/s,
  );

  expect((await app.cli(["runs", "redo"])).exitCode).toBe(0);
  expect(readTree(app.repo)).toEqual(end);
  await expect(host.call("runs.redo", { runId })).rejects.toThrow("has not been undone");
  expect([gitState(app), existsSync(join(app.scratch, "ran"))]).toEqual([git, false]);

  const services = new Services(FEATURES, app.env);
  const { leftOut } = await writeOutStart(services, runId, join(app.scratch, "copy"));
  services.close();
  expect([readTree(join(app.scratch, "copy")), gaps(leftOut)]).toEqual([start, ["git .git"]]);
});

test("a person's work is left alone and named, and runs are undone one after another", async () => {
  await using app = await startApp({ git: false, files: { both: "0\n", later: "0\n", mine: "0\n", plain: "0\n" } });
  const host = startHost(app);
  await play(app, host, ["echo first >plain"]);
  const { runId } = await play(app, host, [
    "echo run | tee both later plain; mkdir made moved; touch made/a",
    () => app.sh("echo person | tee -a both mine"),
    "echo again >>both; touch moved/b",
  ]);
  app.sh("echo person >later; touch made/theirs; mv moved ../elsewhere; ln -s ../elsewhere moved");
  expect((await app.cli(["runs", "diff"])).stdout).toContain("--- a/plain\n+++ b/plain\n@@ -1 +1 @@\n-first\n+run\n");

  const { exitCode, stdout } = await app.cli(["runs", "undo", runId]);
  expect([exitCode, ...stdout.split("\n")]).toEqual([
    3,
    "Restored 2 paths:",
    "  both",
    "  plain",
    "Deleted 1 path:",
    "  made/a",
    "Not included:",
    "  later: changed since, so left alone",
    "  made: holds other files, so left alone",
    "  moved: changed since, so left alone",
    "  both: also changed by someone else during the run, so goes back only to their version",
    `\`xagent runs redo ${runId}\` reverses this.`,
    "",
  ]);
  expect(app.sh("cat both later mine plain; ls made moved/")).toBe(
    "run\nperson\nperson\n0\nperson\nfirst\nmade:\ntheirs\n\nmoved/:\nb\n",
  );
  const again = await app.cli(["runs", "undo"]);
  expect([again.exitCode, app.read("plain")], JSON.stringify([again, host.of("notice")])).toEqual([0, "0\n"]);
});

test("what is not covered is listed, and never removed", async () => {
  await using app = await startApp({
    files: { ".gitignore": "dist/\n", "node_modules/x/old": "X", back: "b" },
    config: { sandbox: { hide: ["~/../repo/keys"] } },
  });
  app.write({ "dist/kept.js": "tracked", "keys/k": "SECRET-MATERIAL" });
  app.sh("git add -f dist/kept.js; git init -q lib; sleep 0.05");
  const host = startHost(app);
  const { runId } = await play(
    app,
    host,
    [
      "echo z >dist/kept.js; mv node_modules/x/old plain; mkfifo pipe; touch $'bad\\xff'",
      "mv back node_modules",
      "mv node_modules/back .",
      "git commit -q --allow-empty -m Nothing",
      call("write", { path: "../beyond", content: "" }),
      call("write", { path: ".xingular/hooks.json", content: "{}" }),
      call("bash", { command: "rm -rf lib/.git", scope: "outside" }),
    ],
    { permission: "full" },
  );
  const commit = app.sh("git rev-parse --short=7 HEAD").trim();
  const { restored, leftAlone, notCovered, complete } = await host.call("runs.undo", { runId });
  expect([restored, complete]).toEqual([["dist/kept.js"], false]);
  expect(gaps(leftAlone)).toEqual(["not_empty .xingular", "protected .xingular/hooks.json"]);
  expect(gaps(notCovered)).toEqual([
    `git ${commit} commit: Nothing`,
    "moved_in plain",
    `outside ${app.scratch}/beyond`,
    "outside rm -rf lib/.git",
    "repository lib/.git",
    "special pipe",
    "tracked node_modules",
    "unreadable bad\uFFFD",
  ]);
  expect(app.sh("cat plain back dist/kept.js; git rev-parse --short=7 HEAD")).toBe(`Xbtracked${commit}\n`);
});

test("ignored files come back, and a folder that a tool makes again does not count against the undo", async () => {
  const files = { ".gitignore": ".env\ndata/\n/build/\n", ".env": "KEY=1", "data/deep/x": "X", "src/build/a": "A" };
  await using app = await startApp({ files });
  const start = readTree(app.repo);
  app.write({ "build/out": "", "node_modules/x/a": "" });
  await play(app, startHost(app), [
    "git clean -qfdx; rm src/build/a; mkdir -p .pytest_cache/v pkg/__pycache__; touch .pytest_cache/v/x pkg/a.py pkg/__pycache__/a.pyc",
  ]);
  const { exitCode, stdout } = await app.cli(["runs", "undo"]);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("\n  build: a dependency, build or cache folder")]);
  app.sh("rm -r .pytest_cache pkg/__pycache__; rmdir pkg");
  expect(readTree(app.repo)).toEqual(start);
});

test("a large file that is removed or moved comes back as the very same file", async () => {
  await using app = await startApp({ git: false, files: { ".gitignore": ".env\n", ".env": "A\n" } });
  app.sh("seq 1500000 >survey.csv; seq 1600000 >moved; seq 1700000 >refused");
  const state = () => app.sh("ls -A; cat .env; stat -c '%n %i %h %y' survey.csv moved refused; cksum survey.csv moved");
  const start = state();
  await play(app, startHost(app), [
    "gzip -1 survey.csv; mv .env app.conf && sed -i s/A/B/ app.conf; rmdir refused",
    "mv moved once; mv once twice; gzip -1 twice",
  ]);
  const end = app.sh("cksum *");
  for (let round = 0; round < 2; round++) {
    expect([(await app.cli(["runs", "undo"])).exitCode, state()]).toEqual([0, start]);
    expect([(await app.cli(["runs", "redo"])).exitCode, app.sh("cksum *")]).toEqual([0, end]);
  }
});

test.each([
  ["there was no room to keep it", "gzip big", "big.gz", { keepMegabytes: 0.5 }],
  ["it was written in place", "cp big big.bak; echo >big", "big.bak"],
  ["its path is in use again", "mv small moved; sed -i s/s/t/ moved", "moved", {}, "echo mine >small"],
  ["it was outside the workspace", "cp ../open/x . && rm ../open/x", "x"],
])("what may be the only copy of a file stays, when %s", async (_, command, copy, undo = {}, byPerson = ":") => {
  await using app = await startApp({
    git: false,
    files: { big: "0123456789".repeat(100_000), small: "s", "../open/x": "x" },
  });
  app.configure({ undo: { maxFileMegabytes: 0.1, ...undo }, sandbox: { writable: [join(app.scratch, "open")] } });
  await play(app, startHost(app), [call("write", { path: "notes", content: "n" }), command]);
  app.sh(byPerson);
  const { exitCode, stdout } = await app.cli(["runs", "undo", "--uncertain"]);
  expect([exitCode, stdout]).toEqual([3, expect.stringContaining(`  ${copy}: may be the only copy`)]);
  expect([copy, "notes"].map((name) => existsSync(join(app.repo, name)))).toEqual([true, false]);
});

test("a dry run changes nothing, and named paths are undone alone", async () => {
  await using app = await startApp({
    files: { "src/a": "a", "src/b": "b", "gone/deep/c": "c", "gone/d": "d", old: "o" },
  });
  const host = startHost(app);
  await play(app, host, ["touch earlier"]);
  await play(app, host, ["echo >src/a; echo >src/b; touch src/new; rm -r gone; mv old moved"]);
  const end = readTree(app.repo);
  const undo = (...args) => app.cli(["runs", "undo", ...args], { cwd: join(app.repo, "src") });

  expect((await undo("--dry-run", ".")).stdout).toBe(
    "Would restore 2 paths:\n  src/a\n  src/b\nWould delete 1 path:\n  src/new\n",
  );
  expect(await undo("nothing")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("did not change") });
  expect((await undo("--dry-run", "../moved")).stdout).toBe(
    "Would restore 1 path:\n  old\nWould delete 1 path:\n  moved\n",
  );
  expect(readTree(app.repo)).toEqual(end);

  expect((await undo("a", "../gone/deep/c")).exitCode).toBe(0);
  expect(app.sh("cat src/a src/b gone/deep/c; ls gone")).toBe("a\ncdeep\n");
  await app.cli(["runs", "redo"]);
  expect(readTree(app.repo)).toEqual(end);
  await undo("a");
  await undo();
  expect(app.sh("git status --short")).toBe("?? earlier\n");
});

test.each([
  ["undo was off", "echo >b", { enabled: false }, 3],
  ["it could put nothing back", "echo >big", { maxFileMegabytes: 1e-6 }, 3],
  ["it changed only an installed package", "echo >node_modules/x/a", {}, 0],
  ["it wrote only outside", call("write", { path: "../beyond", content: "" }), {}, 0],
])("a bare undo does not pass over the latest run when %s", async (_, step, undo, exitCode) => {
  await using app = await startApp({ files: { big: "large" } });
  app.write({ "node_modules/x/a": "" });
  const host = startHost(app);
  await play(app, host, ["touch earlier"]);
  app.configure({ undo });
  const { runId } = await play(app, host, [step], { permission: "full" });
  for (let left = exitCode === 0 ? 1 : 2; left > 0; left--) {
    expect(await app.cli(["runs", "undo"])).toMatchObject({ exitCode, stderr: expect.stringContaining(runId) });
  }
  expect(app.read("earlier")).toBe("");
});

test("a mode that is set while a file is written is undone and redone with it", async () => {
  await using app = await startApp({ files: { a: "a", b: "b", c: "c" } });
  app.sh("chmod 700 a");
  const start = readTree(app.repo);
  await play(app, startHost(app), [
    `cp -p a b; cp -p a new; python3 -c 'import os; os.fchmod(os.open("c", os.O_RDONLY), 0o600)'`,
  ]);
  const end = readTree(app.repo);
  expect([(await app.cli(["runs", "undo"])).exitCode, readTree(app.repo)]).toEqual([0, start]);
  expect([(await app.cli(["runs", "redo"])).exitCode, readTree(app.repo)]).toEqual([0, end]);
});

test("files and folders that one call has swapped are swapped back", async () => {
  await using app = await startApp({ files: { a: "a", b: "b", "one/x": "1", "one/y": "y", "two/x": "2" } });
  const start = readTree(app.repo);
  const swap = (a, b) => `python3 -c 'import ctypes; ctypes.CDLL(None).renameat2(-100, b"${a}", -100, b"${b}", 2)'`;
  await play(app, startHost(app), [`${swap("one", "two")}; ${swap("a", "b")}; ${swap("b", "one")}`]);
  expect(app.sh("cat a b/x one two/x")).toBe("b2a1");
  expect([(await app.cli(["runs", "undo"])).exitCode, readTree(app.repo)]).toEqual([0, start]);

  await play(app, startHost(app), [`${swap("a", "b")}; python3 -c 'import os; os.rename("b", "a")'`]);
  expect([(await app.cli(["runs", "undo"])).exitCode, readTree(app.repo)]).toEqual([0, start]);
});

test("a folder that git tracks counts against the undo, whatever its name, and not against the redo", async () => {
  await using app = await startApp({ files: { a: "a", "fixture/node_modules/x": "x" } });
  await play(app, startHost(app), ["rm -r a fixture"]);
  const { complete, notCovered } = JSON.parse((await app.cli(["runs", "undo", "--json"])).stdout);
  expect([complete, gaps(notCovered)]).toEqual([false, ["tracked fixture/node_modules"]]);
  expect((await app.cli(["runs", "redo"])).exitCode).toBe(0);
});

for (const setup of LEVELS) {
  test(`a write or a chmod does not reach a package store through a hard link (${setup.name})`, async () => {
    await using app = await startShell(setup, { files: { "../store/a": "a", "../store/b": "b", "../store/c": "c" } });
    app.configure({ undo: { enabled: setup.level === "full" } });
    app.sh(
      "mkdir -p node_modules/p vendor; ln ../store/a ../store/b node_modules/p; ln ../store/c vendor; ln vendor/c same",
    );
    const store = readTree(join(app.scratch, "store"));
    await app.play(["echo x >>node_modules/p/a; chmod +x node_modules/p/b; echo x >>vendor/c"]);
    app.sh("ln ../store/a node_modules/p/again");
    await app.play(["ln node_modules/p/again $TMPDIR/a; echo x >>$TMPDIR/a"]);
    expect(app.sh("cat node_modules/p/a vendor/c same; test -x node_modules/p/b")).toBe("ax\ncx\ncx\n");
    expect(readTree(join(app.scratch, "store"))).toEqual(store);
  });
}

test("subagents' changes are their parent's, and a checkpoint lists what commands changed", async () => {
  const spawn = (brief) => ({ name: "spawn_subagent", args: { title: brief, brief } });
  await using app = await startApp({
    script: familyModel(
      [
        { calls: [spawn("BRIEF-A"), spawn("BRIEF-B")] },
        call("wait_subagents"),
        call("bash", { command: "touch p" }),
        call("ls"),
        say("Handoff."),
      ],
      {
        "BRIEF-A": [call("bash", { command: "touch a" }), say("Done.")],
        "BRIEF-B": [call("write", { path: "b", content: "" }), say("Done.")],
      },
    ),
  });
  const host = startHost(app);
  const { runId } = await host.run({ permission: "auto", limits: { toolCalls: 4 }, subagents: { maxUnprofiled: 2 } });
  expect((await host.until("checkpoint")).filesChanged.sort()).toEqual(["a", "b", "p"]);
  const child = host.of("run.started").find(({ parentRunId }) => parentRunId).runId;
  await expect(host.call("runs.undo", { runId: child })).rejects.toThrow(`its parent's: ${runId}`);
  expect((await host.call("runs.undo", { runId })).restored).toEqual(["a", "b", "p"]);
});

for (const setup of ORDINARY_USER.slice(0, 1)) {
  test("an ordinary user gets back folders that were made read-only, and loses nothing in one that was closed", async () => {
    await using app = await startShell(setup, { git: false, files: { "closed/a": "a", "fixed/b": "b" } });
    const start = readTree(app.repo);
    await app.play([
      "mkdir -p made/in; touch made/in/x fixed/c; chmod 555 made/in made fixed; chmod 0 closed",
      "chmod 755 closed",
    ]);
    const { stdout } = await app.cli(["runs", "undo"], { through: app.asUser });
    expect([readTree(app.repo), stdout]).toEqual([start, expect.not.stringContaining("Not included")]);
  });
}

test.each([
  ["in the sandbox", ".xingular/hooks.json", { restored: ["a", "b"], uncertain: [] }],
  ["unconfined", "../home/.xagent/hooks.json", { restored: ["a"], uncertain: ["b"] }],
])("what a hook that runs %s is known to do to the run's work is undone with it", async (_, file, expected) => {
  const hooks = {
    PostToolUse: [
      { matcher: "write", hooks: [{ type: "command", command: "echo formatted | tee a b", unconfined: true }] },
    ],
  };
  await using app = await startApp({ files: { [file]: JSON.stringify({ hooks }) } });
  await app.cli(["trust", "--yes"]);
  const host = startHost(app);
  const { runId } = await play(app, host, [call("write", { path: "a", content: "raw" })]);
  expect(app.read("a")).toBe("formatted\n");
  expect(await host.call("runs.undo", { runId })).toMatchObject({ ...expected, leftAlone: [], notCovered: [] });
  expect(existsSync(join(app.repo, "a"))).toBe(false);
});

test("a person's file that the run deleted comes back, though the run made its folder; undos take turns", async () => {
  await using app = await startApp({ git: false });
  const host = startHost(app);
  const { runId } = await play(app, host, ["mkdir made", () => app.write({ "made/theirs": "kept" }), "rm made/theirs"]);
  const { leftAlone } = await host.call("runs.undo", { runId });
  expect([app.read("made/theirs"), gaps(leftAlone)]).toEqual(["kept", ["not_empty made"]]);

  // In one write, so that the second arrives while the first has the session.
  const undo = (id) => `${JSON.stringify({ jsonrpc: "2.0", id, method: "runs.undo", params: { runId } })}\n`;
  await host.write(undo("first") + undo("second"));
  const answers = await eventually(() => {
    const found = host.messages.filter(({ id }) => typeof id === "string");
    return found.length === 2 && found;
  });
  expect(answers.flatMap(({ error }) => error?.message ?? [])).toEqual([expect.stringContaining("putting files back")]);
});
