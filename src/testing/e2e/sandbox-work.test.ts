/** Ordinary work just runs in the sandbox. All of it is offline, with packages made here. */
import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { call } from "../model-server/script.ts";
import { eventually, lacks } from "../process.ts";
import { LEVELS, OLD_KERNELS, startShell } from "../shell.ts";

const works = (...command) => !!Bun.which(command[0]) && Bun.spawnSync(command).success;
const SSHD = "/usr/sbin/sshd";

/** The scratch home has none of the person's toolchains, so their managers are told where those are. */
const env = {
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  PYENV_ROOT: process.env.PYENV_ROOT,
  GOTOOLCHAIN: "local",
  GOPROXY: "off",
  npm_config_update_notifier: "false",
};

const WHEEL = "greet-1.0.dist-info";

const PROJECTS = {
  npm: {
    isThere: Bun.which("npm"),
    files: {
      "greet/package.json": '{ "name": "greet", "version": "1.0.0" }',
      "greet/index.js": 'module.exports = "hello";',
      "package.json": `{ "scripts": { "test": "node -p \\"require('greet')\\"" } }`,
    },
    command: "npm pack -s ./greet && npm install -s --offline --no-audit ./greet-1.0.0.tgz && npm test -s",
  },
  "pip with venv": {
    isThere: works("python3", "-c", "import ensurepip"),
    files: {
      "src/greet.py": "import multiprocessing, pty\nmultiprocessing.Lock(), pty.openpty()\nprint('hello')",
      [`src/${WHEEL}/METADATA`]: "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
      [`src/${WHEEL}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      [`src/${WHEEL}/RECORD`]: "",
    },
    command: [
      "python3 -m venv .venv && . .venv/bin/activate && python -m zipfile -c greet-1.0-py3-none-any.whl src/*",
      "pip install -q --no-index --disable-pip-version-check *.whl && python -m greet",
    ].join(" && "),
  },
  cargo: {
    isThere: works("cargo", "--version"),
    files: {
      "Cargo.toml":
        '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\ngreet = { path = "greet" }',
      "src/main.rs": 'fn main() { println!("{}", greet::WORD) }',
      "greet/Cargo.toml": '[package]\nname = "greet"\nversion = "1.0.0"\nedition = "2021"',
      "greet/src/lib.rs": 'pub const WORD: &str = "hello";',
    },
    command: "cargo run -q --offline",
  },
  go: {
    isThere: Bun.which("go"),
    files: {
      "go.mod": "module app\ngo 1.19\nrequire greet v1.0.0\nreplace greet => ./greet",
      "main.go": 'package main\nimport "greet"\nfunc main() { println(greet.Word) }',
      "greet/go.mod": "module greet\ngo 1.19",
      "greet/greet.go": 'package greet\nconst Word = "hello"',
    },
    // With an empty cache Go compiles its runtime, which takes a third as long unoptimised.
    command: "go run -gcflags=all='-N -l' .",
  },
  "gcc with make": {
    isThere: Bun.which("make"),
    files: {
      "app.c": '#include <stdio.h>\nint main(void) { puts("hello"); }',
      Makefile: "run: app\n\t@./app\napp: app.o",
    },
    command: "make -s -j2",
  },
};

async function startSshd(app) {
  const at = (name) => join(app.scratch, name);
  const reserved = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = reserved;
  reserved.stop(true);
  app.sh(`mkdir ~/.ssh; for key in ../host ~/.ssh/key; do ssh-keygen -q -t ed25519 -N '' -f $key; done`);
  app.write({
    "../home/.ssh/known_hosts": `[127.0.0.1]:${port} ${app.read("../host.pub")}`,
    "../sshd_config": `ListenAddress 127.0.0.1:${port}\nHostKey ${at("host")}\nAuthorizedKeysFile ${at("home/.ssh/key.pub")}\nStrictModes no\nPidFile none\n`,
  });
  // As root, sshd will not start without the folder that its service would have made.
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true });
  const server = Bun.spawn([SSHD, "-D", "-f", at("sshd_config"), "-E", at("sshd.log")]);
  await eventually(() => {
    const log = existsSync(at("sshd.log")) ? app.read("../sshd.log") : "";
    if (server.exitCode !== null) throw new Error(log);
    return log.includes("Server listening");
  });
  return Object.assign(server, { url: `ssh://${userInfo().username}@127.0.0.1:${port}` });
}

// Most machines have an older Landlock than the newest, where seccomp closes more, so one level runs that way.
for (const setup of [
  ...LEVELS.filter(({ level }) => level === "full"),
  ...OLD_KERNELS.filter(({ name }) => name === "reduced, Landlock ABI 4"),
]) {
  describe.concurrent(setup.name, () => {
    for (const [name, { isThere, files, command }] of Object.entries(PROJECTS)) {
      test.skipIf(lacks(isThere))(
        name,
        async () => {
          await using app = await startShell(setup, { files, env });
          const { results } = await app.play([{ command, timeout: 600 }]);
          expect(results[0]).toMatchObject({ ok: true, text: expect.stringMatching(/^hello\n$/m) });
          expect(app.sh("ls -A ~ | xargs")).toBe(".gitconfig .xagent\n");
        },
        240_000,
      );
    }

    test.skipIf(lacks(existsSync(SSHD)))("git push needs the ssh grant, and works with a key or an agent", async () => {
      await using app = await startShell(setup);
      await using sshd = await startSshd(app);
      const SSH_AUTH_SOCK = join(app.scratch, "agent.sock");
      await using _agent = Bun.spawn(["ssh-agent", "-D", "-a", SSH_AUTH_SOCK], { stdout: "ignore" });
      await eventually(() => existsSync(SSH_AUTH_SOCK));
      app.sh(`SSH_AUTH_SOCK=${SSH_AUTH_SOCK} ssh-add ~/.ssh/key; git init -q --bare ../remote`);
      app.sh(`git remote add origin ${sshd.url}${app.scratch}/remote`);

      // ssh takes the home from the password file, so it is pointed at the scratch one.
      const ssh = `ssh -F none -o BatchMode=yes -o UserKnownHostsFile=${app.home}/.ssh/known_hosts`;
      const push = (options, branch) => `GIT_SSH_COMMAND='${ssh} ${options}' git push -q origin main:${branch}`;
      const withKey = `-o IdentityAgent=none -i ${app.home}/.ssh/key`;
      const { results } = await app.play(
        [
          push(withKey, "denied"),
          { command: push(withKey, "by-key"), grants: ["ssh"] },
          { command: push("-o IdentityFile=none", "by-agent"), grants: ["ssh"] },
        ],
        { flags: ["--auto", "--allow", "ssh"], env: { SSH_AUTH_SOCK } },
      );
      expect(results).toMatchObject([
        { ok: false, text: expect.stringContaining('grants: ["ssh"]') },
        { ok: true },
        { ok: true },
      ]);
      expect(app.sh("git -C ../remote branch")).toBe("  by-agent\n  by-key\n");
    });

    test("a dev server runs as a job, for later commands and for the person", async () => {
      const files = {
        "server.js": `const server = require("http").createServer((_, response) => response.end("hello"));
          server.listen(0, "127.0.0.1", () => require("fs").writeFileSync("url", "http://127.0.0.1:" + server.address().port));`,
      };
      await using app = await startShell(setup, { files });
      const get = () =>
        fetch(app.read("url")).then(
          (response) => response.text(),
          () => "down",
        );
      const seen = [];
      const { results } = await app.play([
        { command: "node server.js", background: true },
        `until [ -s url ]; do sleep 0.02; done; node -e "fetch('$(cat url)').then((r) => r.text()).then(console.log)"`,
        async () => seen.push(await get()) && call("job", { id: "job-1", action: "stop" }),
        async () => seen.push(await get()) && call("bash", { command: "true" }),
      ]);
      expect([results[1].text, ...seen]).toEqual(["hello\n", "hello", "down"]);
    });
  });
}

for (const setup of LEVELS) {
  test(`${setup.name}: the wait for a pipe ends with its process, or at a signal`, async () => {
    await using app = await startShell(setup);
    const { results } = await app.play([
      "mkfifo pipe; timeout 0.2 sh -c 'echo lost > pipe'; (sleep 0.2; echo real > pipe) & cat pipe",
      {
        command: `sh -c 'trap "echo trapped; wait; exit 7" TERM; (sleep 0.2; kill $$) & echo lost > pipe' 2>/dev/null`,
        timeout: 10,
      },
      // Bash goes on waiting after the signal for a child's end.
      "sleep 0.05 & (sleep 0.3; cat pipe) & echo late > pipe; wait",
    ]);
    expect(results.map(({ text }) => text)).toEqual(["real\n", "trapped\n[exit 7]", "late\n"]);
  });

  test.skipIf(process.getuid() !== 0)(`${setup.name}: root unpacks another user's files, and keeps them`, async () => {
    await using app = await startShell(setup, { files: { file: "" } });
    app.sh("tar cf ../files.tar --owner=1234 --group=1234 file; rm file");
    const { results } = await app.play(["tar xf ../files.tar && stat -c %u file"]);
    expect(results).toMatchObject([{ ok: true, text: expect.stringMatching(/^0\n\[.* another owner.*\]$/) }]);
  });
}
