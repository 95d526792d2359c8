import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal } from "../terminal.ts";

const bash = (command) => call("bash", { command });

async function worktree(app, ...args) {
  const { exitCode, stdout, stderr } = await app.cli(["worktree", ...args]);
  return { exitCode, said: (stdout + stderr).trim(), path: stdout.trim() };
}
const refs = (app) => app.sh("git for-each-ref; git status --short; git worktree list");

test("a run in a worktree can commit and cannot write the main checkout; then it is merged and removed", async () => {
  await using app = await startApp({ files: { "src/a": "1\n" } });
  app.write({ uncommitted: "" });
  app.model.play([
    bash("pwd; ls ..; echo 2 >a; git commit -qam Two"),
    bash(`touch ${app.repo}/src/b`),
    call("write", { path: join(app.repo, "src/b"), content: "" }),
    say("Done."),
    say("Again."),
  ]);
  const run = await app.run(["--auto", "--worktree=fix", "Do it."], { cwd: join(app.repo, "src") });
  const { path } = await worktree(app, "open", "FIX");
  expect(path).toStartWith(join(app.xagentHome, "worktrees/repo-"));
  expect(run.of("notice")[0].text).toContain(`fix in ${path}, on xagent/fix, from the last commit of main`);
  expect(run.outcomes).toMatchObject([
    { isError: false, text: expect.stringContaining(`${path}/src\nsrc\n`) },
    { isError: true },
    { code: "outside_workspace" },
  ]);
  expect([app.read("src/a"), existsSync(join(app.repo, "src/b"))]).toEqual(["1\n", false]);
  expect((await app.run(["--worktree=fix", "--continue", "More."])).result.sessionId).toBe(run.result.sessionId);

  expect((await worktree(app)).said).toBe(`fix  xagent/fix  1 unmerged commit\n  ${path}`);
  expect(await worktree(app, "remove", "fix")).toMatchObject({
    exitCode: 2,
    said: expect.stringContaining("1 unmerged commit"),
  });
  expect((await worktree(app, "merge", "fix")).said).toBe("Merged fix into main: 1 file changed.");
  expect(app.sh("cat src/a; git log --format=%s; git status --short")).toBe("2\nTwo\nStart\n?? uncommitted\n");
  expect((await worktree(app, "merge", "fix")).said).toBe("main already has everything in fix.");
  expect((await worktree(app, "remove", "fix")).said).toStartWith("Removed fix, and the branch xagent/fix");
  expect(app.sh("git branch; git worktree list | wc -l; git fsck").replaceAll(" ", "")).toBe("*main\n1\n");
  expect(readdirSync(join(app.xagentHome, "worktrees"))).toEqual([]);
});

test("a merge takes an edit that kept the file's size, and was made in the second that the index was", async () => {
  await using app = await startApp({ files: { a: "1\n" } });
  app.sh("git config core.trustctime false");
  const host = startHost(app);
  const { path } = await host.call("worktrees.create", { name: "w" });
  const stamp = "touch -t 202001010000";
  app.sh(`cd ${path}; ${stamp} a; git add a; echo 2 >a; ${stamp} a "$(git rev-parse --git-path index)"`);
  await host.call("worktrees.merge", { name: "w", commit: "Two" });
  expect(app.read("a")).toBe("2\n");
});

test("conflict markers are not merged, and a repository made inside a worktree is not removed with it", async () => {
  await using app = await startApp({ files: { a: "1\n" } });
  const host = startHost(app);
  const { path } = await host.call("worktrees.create", { name: "w" });
  const merge = () => host.call("worktrees.merge", { name: "w", commit: "All" });
  app.sh(
    `echo main >a; git commit -qam Main; cd ${path}; echo side >a; git stash -q; git merge -q main; git stash pop || true`,
  );
  await expect(merge()).rejects.toThrow("has unresolved conflicts");
  app.sh(`cd ${path}; git reset -q --hard HEAD^; echo side >a; git commit -qam Side; git merge main || git add a`);
  await expect(merge()).rejects.toThrow("in the middle of a merge");
  expect(app.read("a")).toBe("main\n");

  app.sh(`cd ${path}; git reset -q --hard main; git init -q lib; cd lib; echo only >f; git add f; git commit -qm Lib`);
  expect((await merge()).files).toEqual(["lib"]);
  await expect(host.call("worktrees.remove", { name: "w" })).rejects.toThrow("other repositories");
  expect(app.read(`${path}/lib/f`)).toBe("only\n");
});

test("removal names what git does not keep, and needs --force unless a tool makes it again", async () => {
  const files = { ".gitignore": ".env\ndata/\nnode_modules/\ndist\n__pycache__\n", local: "0", same: "0", "p/a": "" };
  await using app = await startApp({ files });
  const { path } = await worktree(app, "create", "w");
  const rebuilt = "mkdir -p node_modules/x dist p/__pycache__; touch node_modules/x/a dist/a p/__pycache__/a.pyc";
  app.sh(
    `cd ${path}; ${rebuilt}; mkdir data; touch .env data/a; git update-index --skip-worktree local same; echo >local`,
  );
  expect(await worktree(app, "remove", "w")).toMatchObject({
    exitCode: 2,
    said: expect.stringContaining("files that git does not keep (.env, data/, local)."),
  });
  expect((await worktree(app, "remove", "w", "--force")).said).toContain("With it went .env, data/, local, dist/");

  app.sh(`cd ${(await worktree(app, "create", "w")).path}; ${rebuilt}`);
  expect((await worktree(app, "remove", "w")).said).toEndWith("With it went dist/, node_modules/, p/__pycache__/.");
});

for (const XAGENT_SANDBOX of ["full", "reduced", "none"]) {
  test(`a merge that would conflict changes nothing, and no program of the repository runs (sandbox: ${XAGENT_SANDBOX})`, async () => {
    const files = { a: "a\n", b: "b\n", c: "c\n", "f.bin": "f\n", ".gitattributes": "*.bin filter=f\na merge=m\n" };
    await using app = await startApp({ files, env: { XAGENT_SANDBOX } });
    const program = join(app.repo, ".git/program");
    const hooks = ["post-checkout", "post-merge", "reference-transaction", "post-index-change", "pre-commit"];
    app.write({ [program]: `#!/bin/sh\ntouch ${app.repo}/.git/ran; cat\n` });
    const arm = `chmod +x ${program}; for hook in ${hooks.join(" ")}; do cp -p ${program} .git/hooks/$hook; done
      for key in filter.f.clean filter.f.smudge merge.m.driver core.fsmonitor; do git config $key ${program}; done`;
    const quietly = (command) =>
      app.sh(
        `git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor= -c filter.f.clean= "$@"; }; ${command}`,
      );
    app.sh(arm);
    const host = startHost(app);
    const { path } = await host.call("worktrees.create", { name: "w" });
    const merge = (commit) => host.call("worktrees.merge", { name: "w", commit });
    const state = () =>
      quietly(`git for-each-ref; git status --short; cat a b c; cd ${path}; git status --short; cat a b c`);

    quietly("echo main >a; git commit -qam Main");
    app.write({ [`${path}/a`]: "side\n", [`${path}/b`]: "side\n" });
    await expect(merge()).rejects.toThrow("has uncommitted changes");
    let before = state();
    expect(await merge("Side")).toMatchObject({ outcome: "conflicts", files: ["a"] });
    expect(state()).toBe(before);

    app.write({ [`${path}/a`]: "a\n", b: "the person's\n", c: "theirs too\n" });
    before = state();
    await expect(merge("Side")).rejects.toThrow(/would be overwritten by merge:\s+b\n/);
    expect(state()).toBe(before);

    app.write({ b: "b\n" });
    expect(await merge("Side")).toMatchObject({ outcome: "merged", files: ["b"] });
    expect(quietly("cat a b c; git log -1 --format=%s HEAD^2")).toBe("main\nside\ntheirs too\nSide\n");
    expect((await host.call("worktrees.list", {})).worktrees).toMatchObject([
      { uncommitted: 0, unmerged: 0, problem: null },
    ]);

    app.write({ [`${path}/f.bin`]: "changed\n" });
    await expect(merge("Binary")).rejects.toThrow("f.bin needs the filter f");
    app.write({ [`${path}/f.bin`]: "f\n", [`${path}/.xingular/hooks.json`]: "{}" });
    await expect(merge("Hooks")).rejects.toThrow("can make git or the agent run a program");
    await host.call("worktrees.remove", { name: "w", force: true });
    expect(existsSync(join(app.repo, ".git/ran"))).toBe(false);
    app.sh("git status </dev/null");
    expect(existsSync(join(app.repo, ".git/ran"))).toBe(true);
  });
}

test("removal refuses uncommitted work and a live run unless forced, and clears up what was deleted by hand", async () => {
  await using app = await startApp({ script: [bash("mkdir -p ro/in; touch ro/in/x; chmod 555 ro/in; sleep 600")] });
  const start = refs(app);
  const run = app.start(["--auto", "--worktree", "Wait here."]);
  const { pins } = await run.until("run.started");
  await eventually(() => existsSync(join(pins.workspaceRoot, "ro/in/x")));
  const [{ name }] = JSON.parse((await worktree(app, "list", "--json")).said).worktrees;
  expect((await worktree(app, "remove", name)).said).toContain("has 1 live run and 1 uncommitted file");
  expect((await worktree(app, "merge", name)).said).toContain("is at work");
  expect((await worktree(app, "remove", name, "--force")).exitCode).toBe(0);
  expect([(await run.finished()).result.terminalCode, existsSync(pins.workspaceRoot)]).toEqual(["aborted", false]);

  app.sh(`rm -r ${(await worktree(app, "create", "gone")).path}`);
  expect((await worktree(app, "open", "gone")).said).toContain("xagent worktree remove gone");
  expect((await worktree(app, "remove", "gone")).exitCode).toBe(0);
  expect(refs(app)).toBe(start);

  const { path } = await worktree(app, "create", "orphan");
  app.sh("rm -rf .git");
  expect((await worktree(app, "list", "--all")).said).toContain("work that cannot be counted");
  expect([(await worktree(app, "remove", path, "--force")).exitCode, existsSync(path)]).toEqual([0, false]);
});

test("what cannot be done says why, and leaves nothing behind", async () => {
  await using app = await startApp({ git: false });
  const said = async (...args) => (await app.cli(args)).stderr;
  expect(await said("run", "--worktree", "hi")).toContain("is not in a git repository");
  app.sh("git init -q -b main");
  expect(await said("worktree", "create")).toContain("has no commit yet");
  app.sh("git commit -q --allow-empty -m Start; git branch xagent/taken");
  await said("worktree", "create", "one");
  const before = refs(app);
  const refusals = [
    [["worktree", "create", "../up"], "such as fix-login"],
    [["worktree", "create", "taken"], "xagent/taken already exists"],
    [["worktree", "create", "ONE"], "already is a worktree"],
    [["worktree", "merge", "none"], "no worktree named none"],
    [["run", "--worktree", "fix", "the login page"], "write --worktree=fix"],
    [["run", "--worktree", "--continue", "go on"], "no session to continue"],
  ];
  for (const [args, why] of refusals) expect(await said(...args)).toContain(why);
  expect(refs(app)).toBe(before);
  app.model.play([say("Here."), say("There.")]);
  const { sessionId } = (await app.run(["Hello."])).result;
  const moved = await app.run(["--worktree=one", "--session", sessionId, "Go on."]);
  expect(moved.of("run.started")).toMatchObject([
    { sessionId, pins: { workspaceRoot: expect.stringMatching(/\/one$/) } },
  ]);
  app.sh("git checkout -qb elsewhere");
  expect(await said("worktree", "merge", "one")).toContain("is no longer on main");
});

test("in the terminal: /worktree, a run there, /diff, /undo and /redo, then the page merges and removes it", async () => {
  await using app = await startApp({
    files: { a: "old\n", ".gitignore": "log\n" },
    script: [bash("echo new >a; touch log; mkdir .venv"), say("Changed it.")],
  });
  await using terminal = await openTerminal(app, { args: ["--auto"], size: [100, 40] });
  const run = (line, shows) => {
    terminal.send(line);
    return terminal.until(shows);
  };
  await run("/worktree try", "Made the worktree try");
  const { path } = await worktree(app, "open", "try");
  await run("Change a.", "Changed it.");

  expect(await run("/diff", /\+ new/)).toMatch(
    /2 files · \+1 -1 · Change a\..*M a.*A log.*Not included.*! \.venv.*Everything uncommitted/s,
  );
  terminal.press("ctrl+end", "enter");
  await terminal.until("1 uncommitted file");
  terminal.press("escape");
  await terminal.untilGone("uncommitted file");
  await run("/undo --dry-run a", "Would restore 1 path");
  expect(await run("/undo", "Restored 1 path")).toMatch(/Deleted 1 path:\s+log.*`\/redo` reverses this/s);
  expect(app.read(`${path}/a`)).toBe("old\n");
  await run("/undo", "nothing to undo");
  await run("/redo", "Restored 2 paths");

  await run("/worktree", /try +1 uncommitted file/);
  terminal.press("ctrl+s");
  await terminal.until("A message to commit with");
  await run("Make it new", "Merged try into main");
  await terminal.until(/try +files that git does not keep \(log\)/);
  terminal.press("ctrl+x");
  await terminal.until("Type yes");
  await run("yes", "Removed try");
  await terminal.untilGone("Back to the main checkout");
  expect([app.sh("cat a; git log -1 --format=%s"), existsSync(path)]).toEqual(["new\nMake it new\n", false]);
});

test("a new worktree gets the ignored files that .worktreeinclude names, with their paths into the checkout changed", async () => {
  await using app = await startApp({
    files: {
      ".gitignore": ".env*\nnode_modules\n.venv/\nlocal/\n",
      ".worktreeinclude": "\uFEFF# Local\r\n.env*\r\n!.env.prod\r\nlocal/a b.json\r\n.venv/\r\nnotes\r\n",
    },
  });
  const absent = { ".env.prod": "", "node_modules/x/.env": "", "local/other": "", notes: "not ignored" };
  app.write({ ...absent, ".env": "A=1", "app/.env.test": "", "local/a b.json": "{}" });
  app.write({ ".venv/bin/tool": `#!${app.repo}/.venv/bin/python\n`, ".venv/lib/x.pth": `${app.repo}\n${app.repo}2\n` });
  app.sh(`chmod +x .venv/bin/tool; ln -s lib .venv/lib64; ln -s ${app.repo}/app .venv/app`);
  const { path } = await worktree(app, "create", "w");
  expect(app.sh(`cd ${path}; git ls-files -o`).trim().split("\n")).toEqual([
    ".env",
    ".venv/app",
    ".venv/bin/tool",
    ".venv/lib/x.pth",
    ".venv/lib64",
    "app/.env.test",
    "local/a b.json",
  ]);
  expect(app.sh(`cd ${path}/.venv; test -x bin/tool; cat bin/tool lib64/x.pth; readlink app`)).toBe(
    `#!${path}/.venv/bin/python\n${path}\n${app.repo}2\n${path}/app\n`,
  );
  app.write({ [join(path, ".env")]: "A=2" });
  expect((await worktree(app, "remove", "w")).said).toContain("files that git does not keep (.env)");
});
