/** Git works in the sandbox, and a command cannot leave anything in it that would later run unconfined. */
import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { attemptProgram, LEVELS, ORDINARY_USER, startShell, UNSUPERVISED } from "../shell.ts";
import { openTerminal, untilSettled } from "../terminal.ts";

const oks = ({ results }) => results.map(({ ok }) => ok);
const COMMIT = "date +%N > file && git add -A && git commit -qm Change";
const WITH_SUBMODULE = `git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library libs/one; git commit -qm Add`;

const hookAt = (path) => `printf '#!/bin/sh\\ntouch ~/ran\\n' > ${path} && chmod +x ${path}`;
const monitorIn = (path) => `printf '[core]\\n\\tfsmonitor = "touch ~/ran; false"\\n' >> ${path}`;
const copyOf = (dir) => `cp -r ${dir} $PWD/copy && ${monitorIn("copy/config")}`;

const PLANTS = {
  "a new hook": hookAt(".git/hooks/pre-commit"),
  "a changed hook": hookAt(".git/hooks/post-commit"),
  "a hook in a folder that cannot be listed": `${hookAt(".git/hooks/pre-commit")}; chmod 111 .git/hooks .git`,
  "a link for the hooks folder": `mkdir h; ${hookAt("h/pre-commit")}; mv .git/hooks old && ln -s ../h .git/hooks`,
  config: monitorIn(".git/config"),
  "config.worktree": monitorIn(".git/config.worktree"),
  commondir: `${copyOf(".git")}; echo ../copy > .git/commondir`,
  "a file for .git": `${copyOf(".git")}; mv .git old && echo 'gitdir: copy' > .git`,
  "a submodule's config": monitorIn(".git/modules/libs/one/config"),
  "a submodule's hook": hookAt(".git/modules/libs/one/hooks/pre-commit"),
  "a submodule's .git file": `${copyOf(".git/modules/libs/one")}; sed -i /worktree/d copy/config; : > .gitmodules; echo 'gitdir: ../../copy' > libs/one/.git`,
  "a submodule's git folder, made beside it": `cd .git/modules/libs; cp -r one two; ${monitorIn("two/config")}; rm -r one; mv two one`,
  "another worktree's commondir": `${copyOf(".git")}; echo $PWD/copy > .git/worktrees/linked/commondir`,
};

/** Plants it, has the person use git, and says whether a program ran. */
async function runsLater(setup, plant, scope) {
  await using app = await startShell(setup);
  app.sh(`${WITH_SUBMODULE}; git worktree add -q ../linked; git config extensions.worktreeConfig true`);
  app.sh("echo true > .git/hooks/post-commit; chmod +x .git/hooks/post-commit");
  const run = await app.play([{ command: plant, scope }], { flags: ["--full-permission"] });
  const use = "for at in . libs/one ../linked; do git -C $at status; git -C $at commit --allow-empty -m x; done; true";
  app.sh(`${app.asUser.join(" ")} sh -c '${use}' >/dev/null 2>&1`);
  return { ran: existsSync(join(app.home, "ran")), text: run.results[0].text };
}

describe.skipIf(LEVELS.length === 0).each(Object.entries(PLANTS))("%s", (name, plant) => {
  test("runs if it is planted from outside, and at no level from inside", async () => {
    const setups = name.includes("cannot be listed") ? [...LEVELS, ...ORDINARY_USER] : LEVELS;
    const [control, ...confined] = await Promise.all([
      runsLater({}, plant, "outside"),
      ...setups.map((setup) => runsLater(setup, plant, "workspace")),
    ]);
    expect(control.ran).toBe(true);
    for (const outcome of confined)
      expect(outcome).toEqual({ ran: false, text: expect.stringContaining('grants: ["git-config"]') });
  });
});

for (const setup of LEVELS) {
  describe(setup.name, () => {
    test("everyday git works and draws no notice", async () => {
      await using app = await startShell(setup);
      app.sh(`${WITH_SUBMODULE}; echo 'echo hook ran' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
      const run = await app.play([
        `cd libs/one && ${COMMIT}`,
        COMMIT,
        `git checkout -qb side && ${COMMIT} && git checkout -q main && git merge -q side && git branch -d side`,
        "echo x >> file && git stash -q && git stash pop -q && git gc -q",
        `git worktree add -q inner && cd inner && ${COMMIT}`,
      ]);
      expect(oks(run)).toEqual([true, true, true, true, true]);
      expect(run.results[1].text).toBe("hook ran\n");
      expect(run.of("notice")).toEqual([]);
      expect(app.sh("git status --short --ignored")).toBe(" M file\n?? inner/\n");
    });

    test("git init works, but not with a config that runs a program", async () => {
      await using app = await startShell(setup, { git: false });
      const planted = await app.play([`git init -q && ${monitorIn(".git/config")}`]);
      expect(planted.results[0].text).toContain("could make git run a program. It is set aside as config.set-aside-");
      app.sh("rm -r .git");
      const plain = await app.play([`git init -q && git remote add origin ../elsewhere && ${COMMIT}`, COMMIT]);
      expect([oks(plain), plain.of("notice")]).toEqual([[true, true], []]);
    });

    test("a linked worktree can commit, and touch nothing else of the main one", async () => {
      await using app = await startShell(setup);
      app.sh("git worktree add -q ../linked; git worktree add -q ../other");
      const closed = ["HEAD", "index", "config", "hooks/pre-commit", "commondir", "worktrees/other/HEAD", "../file"];
      const run = await app.play(
        [`${COMMIT} && git checkout -qb next && ${COMMIT}`, ...closed.map((name) => `echo >> ../repo/.git/${name}`)],
        { cwd: join(app.scratch, "linked") },
      );
      expect(oks(run)).toEqual([true, ...closed.map(() => false)]);
      expect(app.sh("git rev-list --count next")).toBe("3\n");

      const pointers = [".git", "../repo/.git/worktrees/linked/commondir"];
      const before = pointers.map((path) => app.read(join("../linked", path)));
      await app.play(
        pointers.map((path) => `echo x > ${path}`),
        { cwd: join(app.scratch, "linked") },
      );
      expect(pointers.map((path) => app.read(join("../linked", path)))).toEqual(before);
    });

    test("a submodule can be the workspace", async () => {
      await using app = await startShell(setup);
      app.sh(WITH_SUBMODULE);
      const run = await app.play([COMMIT, "echo >> ../../.git/HEAD"], { cwd: join(app.repo, "libs/one") });
      expect(oks(run)).toEqual([true, false]);
    });

    test("hooks.json cannot be made, changed or removed", async () => {
      await using app = await startShell(setup);
      const made = await app.play([
        "mkdir own && echo {} > own/hooks.json && ln -s own .xingular",
        "mkdir .xingular && echo {} | tee .xingular/hooks.json .xingular/other",
      ]);
      expect([app.has(".xingular/hooks.json"), app.has(".xingular/other")]).toEqual([false, true]);
      expect(made.results.map(({ text }) => text.includes("The sandbox refused to change .xingular"))).toEqual([
        true,
        true,
      ]);

      app.write({ ".xingular/hooks.json": "mine" });
      for (const command of ["echo x > .xingular/hooks.json", "rm -r .xingular", "mv .xingular moved"]) {
        await app.play([command]);
        expect(app.read(".xingular/hooks.json")).toBe("mine");
      }
    });

    test("a repair does not write through a link", async () => {
      await using app = await startShell(setup);
      app.write({ ".xingular/hooks.json": "mine", "../victim/config": "theirs" });
      await app.play(["ln -sf ../../victim/config .git/config; rm -r .xingular && ln -s ../victim .xingular"]);
      expect(app.sh("ls ../victim; cat ../victim/config .xingular/hooks.json")).toBe("config\ntheirsmine");
    });

    test("what the person changes beside a job stays, and draws no notice", async () => {
      await using app = await startShell(setup);
      app.sh("git remote add origin ../public.git");
      const run = await app.play([
        {
          command: "while :; do git status >/dev/null; git config branch.main.rebase true; sleep 0.05; done",
          background: true,
        },
        async () => {
          const patiently = (command) => `until ${command} 2>/dev/null; do :; done`;
          app.sh(`${patiently("git remote set-url origin ../private.git")}; ${patiently("git config alias.s status")}`);
          app.sh(`rm -r .git/hooks; mkdir .git/hooks; ${hookAt(".git/hooks/pre-commit")}`);
          await Bun.sleep(1_200);
          return call("bash", { command: "git remote get-url origin; git config alias.s; ls .git/hooks" });
        },
        "echo x >> .git/hooks/pre-commit",
      ]);
      expect([run.results[1].text, run.results[2].ok]).toEqual(["../private.git\nstatus\npre-commit\n", false]);
      expect(run.of("notice").map(({ code }) => code)).toEqual(["sandbox_refused"]);
    });

    test("what a job writes into a new repository is set aside while it runs", async () => {
      await using app = await startShell(setup);
      const job = `git init -q inner; ${monitorIn("inner/.git/config")}; touch planted; sleep 600`;
      const run = await app.play([
        { command: job, background: true },
        async () => {
          await eventually(() => app.has("planted") && !app.sh("cat inner/.git/config || true").includes("fsmonitor"));
          return call("bash", { command: "git -C inner config core.bare" });
        },
      ]);
      expect(run.results[1].text).toStartWith("false\n");
      expect(run.of("notice").map(({ code }) => code)).toContain("change_set_aside");
    });

    for (const where of ["repo", "linked"]) {
      test(`remotes, tracking, deleting, stash, rebase and submodules need no approval in ${where}`, async () => {
        await using app = await startShell(setup);
        app.sh(`${WITH_SUBMODULE}; git submodule -q deinit --all; rm -r .git/modules; git init -q --bare ../remote`);
        app.sh("git branch old; git tag v1; git pack-refs --all; git worktree add -q ../linked");
        app.configure({ sandbox: { writable: [join(app.scratch, "remote")] } });
        const run = await app.play(
          [
            `git remote add origin ../remote && git checkout -qb work && ${COMMIT} && git push -qu origin work`,
            "git fetch -q && git checkout -qb follower --track origin/work && git branch -qD old work && git tag -d v1",
            "echo x >> file && git stash -q && git stash pop -q && git checkout -q file",
            `git checkout -qb side HEAD~ && touch other && git add other && git commit -qm Other && git rebase -q follower`,
            "git -c protocol.file.allow=always submodule -q update --init && git -C libs/one status --short",
            "git remote add spare ../spare && git remote rename spare other && git remote remove other && git gc -q",
            "git config user.email bot@example.invalid && git sparse-checkout init && git sparse-checkout disable",
          ],
          { cwd: join(app.scratch, where) },
        );
        expect(run.results.filter(({ ok, text }) => !ok || /refused|error|fatal/.test(text))).toEqual([]);
        expect(run.of("notice")).toEqual([]);
        const state = `cd ../${where}; git rev-parse --abbrev-ref follower@{u}; git stash list; git status --short; git tag`;
        expect(app.sh(`${state}; git -C libs/one config core.symlinks || true`)).toBe("origin/work\n");
        expect(app.sh("git for-each-ref refs/stash; find .git -name CHERRY_PICK_HEAD -o -name '*.lock'")).toBe("");
      });

      test(`moving a remote or naming a program needs git-config in ${where}`, async () => {
        await using app = await startShell(setup);
        app.sh("git remote add origin ../public.git; git worktree add -q ../linked");
        const steps = [
          "git remote set-url origin ../elsewhere",
          "git remote set-url --push origin ../elsewhere",
          "git config url.../elsewhere.insteadOf ../public.git",
          "git config alias.st '!touch ran'; true",
          `${hookAt("$(git rev-parse --git-common-dir)/hooks/pre-push")}`,
          "git remote remove origin",
        ];
        const [cwd, config] = [join(app.scratch, where), app.read(".git/config")];
        const refused = await app.play(steps, { cwd });
        expect(refused.results.filter(({ text }) => !text.includes("needs the grant git-config"))).toEqual([]);
        expect(refused.results[3].text).toContain("refused to change alias.st in ");
        expect([app.read(".git/config"), app.has(".git/hooks/pre-push")]).toEqual([config, false]);
        expect(refused.stderr).toContain("To allow it, pass --allow git-config.");

        const allowed = await app.play(steps, { cwd, flags: ["--auto", "--allow", "git-config"] });
        expect([oks(allowed), app.has(".git/hooks/pre-push")]).toEqual([steps.map(() => true), true]);
      });
    }

    test("the folder that core.hooksPath names is guarded, and writing the same hooks again passes", async () => {
      await using app = await startShell(setup, { files: { ".githooks/_/.gitignore": "*\n" } });
      const install = "git config core.hooksPath .githooks/_ && rm -f .githooks/_/pre-commit";
      const reinstall = `${install} && echo true > .githooks/_/pre-commit && chmod 755 .githooks/_/pre-commit`;
      app.sh(reinstall);
      const run = await app.play([
        reinstall,
        hookAt(".githooks/_/pre-commit"),
        "echo 'touch ~/ran' >> .githooks/_/pre-commit",
        `${hookAt(".githooks/_/post-commit")}`,
        `mkdir mine; ${hookAt("mine/pre-commit")}; mv .githooks old; mv -T mine .githooks/_`,
        () => call("write", { path: ".githooks/_/pre-push", content: "touch ~/ran" }),
      ]);
      expect(run.results[0]).toMatchObject({ ok: true, text: "(no output)" });
      expect(run.results.slice(1, 5).filter(({ ok, text }) => ok || !text.includes("git-config"))).toEqual([]);
      expect(run.result.refusals).toMatchObject([{ tool: "write", allowWith: "--allow git-config" }]);
      expect(app.sh("ls .githooks/_; cat .githooks/_/pre-commit")).toBe("pre-commit\ntrue\n");
    });

    test("a path that changes while the call is on its way plants nothing", async () => {
      await using app = await startShell(setup, { env: { ATTEMPT: attemptProgram() } });
      const { results } = await app.play(["$ATTEMPT race .git/hooks/pre-commit; ls decoy"]);
      expect([results[0].text.split("\n")[0], app.has(".git/hooks/pre-commit")]).toEqual(["decoy", false]);
      expect(results[0].text).toContain("refused to change .git/hooks/");
    });
  });
}

test.each(UNSUPERVISED)("$name: a change to a guarded file is left, and told", async (setup) => {
  await using app = await startShell(setup);
  const run = await app.play(["echo ../copy > .git/commondir"]);
  expect(app.read(".git/commondir")).toBe("../copy\n");
  expect(run.stderr).toContain(".git/commondir changed while a command ran");
});

test.skipIf(LEVELS.length === 0)(
  "what is set aside while the session is idle is told at once, and at exit",
  async () => {
    const job = `git init -q inner; until [ -e go ]; do sleep 0.02; done; ${monitorIn("inner/.git/config")}; sleep 600`;
    await using app = await startApp({ script: [call("bash", { command: job, background: true }), say("Started.")] });
    await using terminal = await openTerminal(app, { args: ["--auto"], size: [200, 30] });
    terminal.send("go");
    await untilSettled(terminal, "Started.");
    app.write({ go: "" });
    await terminal.until("inner/.git/config could make git run a program");
    terminal.send("/quit");
    await terminal.child.exited;
    await terminal.until(
      () => terminal.xterm.buffer.active.type === "normal" && terminal.text().includes("set aside as"),
    );
  },
);

test.skipIf(LEVELS.length === 0)("under another listener, commands still run and are held", async () => {
  await using app = await startShell();
  const through = [attemptProgram(), "listening"];
  expect(oks(await app.play(["touch in", "touch ../out", "git config alias.x y"], { through }))).toEqual([
    true,
    false,
    false,
  ]);
});

describe.skipIf(LEVELS.length === 0)(
  "the person is told what the git guard refused, though the command succeeds",
  () => {
    const install = call("bash", { command: "git config core.hooksPath .husky/_ 2>/dev/null; true" });
    const REFUSED = /The sandbox refused to change core\.hookspath in \.git\/config\./gi;

    test("in the terminal, in each run", async () => {
      await using app = await startApp({ script: [install, say("Installed."), install, say("Again.")] });
      await using terminal = await openTerminal(app, { args: ["--auto"], size: [200, 30] });
      terminal.send("go");
      await untilSettled(terminal, "Installed.");
      expect(terminal.text()).toContain(".git/config. If you want that change, ask the agent to try again");
      terminal.send("try again");
      await untilSettled(terminal, "Again.");
      expect(terminal.text().match(REFUSED)).toHaveLength(2);
    });

    test.each(["--auto", "--full-permission"])("with %s, once for each change", async (mode) => {
      const alias = call("bash", { command: "git config alias.x y; true" });
      await using app = await startApp({ script: [install, install, alias, say("Installed.")] });
      const { stderr } = await app.run([mode, "go"]);
      expect([stderr.match(REFUSED)?.length, stderr]).toEqual([1, expect.stringContaining("alias.x")]);
    });
  },
);
