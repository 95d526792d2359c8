import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { API_KEY, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { lacks } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import {
  AS_IN_DOCKER,
  attemptProgram,
  LEVELS,
  machineAbi,
  OLD_KERNELS,
  ORDINARY_USER,
  startShell,
  UNSUPERVISED,
} from "../shell.ts";

const FULL_PERMISSION = { flags: ["--full-permission"] };
const oks = ({ results }) => results.map(({ ok }) => ok);
const listen = (unix) => Bun.listen({ unix, socket: { data() {} } });

describe.skipIf(LEVELS.length === 0)("the gate", () => {
  test("reads run unasked; the rest needs the flag that its effect calls for", async () => {
    await using app = await startShell();
    const steps = [
      { command: "true", scope: "read" },
      "true",
      { command: "true", grants: ["ssh"] },
      { command: "true", scope: "outside" },
    ];
    const refusals = async (...flags) =>
      (await app.play(steps, { flags })).results.map(({ refused }) => refused ?? "ran");
    expect(await refusals()).toEqual(["ran", "needs_person", "needs_person", "outside_workspace"]);
    expect(await refusals("--auto")).toEqual(["ran", "ran", "needs_person", "outside_workspace"]);
    expect(await refusals("--allow", "bash", "--allow", "ssh")).toEqual(["ran", "ran", "ran", "outside_workspace"]);
    expect(await refusals("--full-permission")).toEqual(["ran", "ran", "ran", "ran"]);
  });

  test("an approval says what a grant exposes, and is remembered, but never for outside", async () => {
    const ssh = call("bash", { command: "true", grants: ["ssh"] });
    const docker = call("bash", { command: "true", grants: ["docker"] });
    await using app = await startApp({
      script: [ssh, ssh, docker, call("bash", { command: "true", scope: "outside" }), say("Done.")],
    });
    const host = startHost(app);
    const { runId } = await host.start({ attended: true });
    const asked = [];
    for (const answer of [{ allow: true, remember: "session" }, { allow: false }, { allow: false }]) {
      asked.push(await host.decision(asked.length));
      await host.call("decisions.answer", { decisionId: asked.at(-1).decisionId, ...answer });
    }
    await host.call("runs.wait", { runId });
    const exposing = (words) => ({ grants: [{ exposes: expect.stringContaining(words) }] });
    expect(asked).toMatchObject([
      { rememberable: true, action: { effect: "external", command: "true", ...exposing(`reads ${app.home}/.ssh`) } },
      { rememberable: true, action: exposing("as good as root") },
      { rememberable: false, action: { effect: "outside" } },
    ]);
    expect(host.of("tool.completed")).toHaveLength(2);
  });

  test.each(["none", "ful"])("with XAGENT_SANDBOX=%s only an allowed outside command runs", async (level) => {
    await using app = await startShell({ level });
    const steps = ["touch a", { command: "touch b", scope: "read" }, { command: "touch c", scope: "outside" }];
    const { results } = await app.play(steps, FULL_PERMISSION);
    expect(results.map(({ refused }) => refused)).toEqual(["sandbox_unavailable", "sandbox_unavailable", undefined]);
    expect(results[0].text).toMatch(
      /XAGENT_SANDBOX.*"outside" can still run, on a person's yes or with Full Permission/,
    );
    expect(["a", "b", "c"].map(app.has)).toEqual([false, false, true]);
  });

  const canUnshare = Bun.which("unshare") && Bun.spawnSync(["unshare", "-Ur", "true"]).success;
  test.skipIf(lacks(canUnshare))(
    "where namespaces are really denied, the level falls to reduced and holds",
    async () => {
      await using app = await startShell();
      // These limits belong to the user namespace made for this test.
      const deny = 'for kind in user mnt; do echo 0 > /proc/sys/user/max_$kind"_namespaces"; done; exec "$@"';
      const through = ["unshare", "-Ur", "sh", "-ec", deny, "-"];
      expect(oks(await app.play(["touch in", "touch ../out"], { through }))).toEqual([true, false]);
      const { results } = await app.play(["true"], { through, cwd: app.home, env: { XAGENT_SUPERVISOR: "off" } });
      expect(results[0].text).toContain("level reduced, because this system denies the namespaces");
    },
  );
});

for (const setup of [...LEVELS, ...ORDINARY_USER]) {
  describe(setup.name, () => {
    test("a command has no privileges and no keys, and can write where it should", async () => {
      await using app = await startShell(setup, { env: { COPY: API_KEY, GH_TOKEN: "token", PLAIN: "kept" } });
      app.write({ "../extra/file": "" });
      app.configure({ sandbox: { writable: [join(app.scratch, "extra"), "~/missing"] } });
      const { results } = await app.play([
        "grep -E 'CapEff|CapPrm|NoNewPrivs|SigIgn|SigBlk' /proc/self/status | cut -f2 | xargs; ls /proc/self/fd | xargs",
        'echo "$ANTHROPIC_API_KEY$OPENAI_API_KEY$LAB_KEY$COPY$GH_TOKEN$PLAIN"',
        "touch $TMPDIR/a ../extra/b && mkdir -p $XDG_CACHE_HOME/c && rm $(mktemp -p /dev/shm) && echo out > /dev/stdout",
        "ls $TMPDIR",
        {
          command: "touch $TMPDIR/own && ls $TMPDIR && git status --short && test ! -w ../extra",
          scope: "read",
        },
      ]);
      const zero = "0".repeat(16);
      expect(results.map(({ text }) => text)).toEqual([
        `${zero} ${zero} ${zero} ${zero} 1\n0 1 2 3\n`,
        "kept\n",
        "out\n",
        "a\n",
        "own\n",
      ]);
      expect(readdirSync(app.env.TMPDIR).filter((name) => name.startsWith("xagent"))).toEqual([]);
      expect(app.sh("ls -A . ~ | xargs")).toBe(`.: .git ${app.home}: .gitconfig .xagent\n`);
    });

    test("an allowed outside command is free of the boundary, but at level full not to read the agent's secrets", async () => {
      await using app = await startShell(setup);
      app.write({ "../home/.ssh/key": "x" });
      const steps = [
        "touch ../out",
        "cat ~/.ssh/key",
        'test -z "$ANTHROPIC_API_KEY"',
        "test -s $XAGENT_HOME/state/xagent.db",
      ];
      const run = await app.play(
        steps.map((command) => ({ command, scope: "outside" })),
        FULL_PERMISSION,
      );
      expect(oks(run)).toEqual([true, true, true, setup.level === "reduced"]);
    });

    test("a workspace that holds the agent's home cannot write to it", async () => {
      await using app = await startShell(setup);
      app.write({ "../home/.config/gh/hosts.yml": "token" });
      const config = app.read("../home/.xagent/config.json");
      const steps = [
        "touch note && cd .xagent/cache/* && touch entry",
        "echo x >> .xagent/config.json",
        "touch .xagent/hooks.json",
        "mv .xagent moved",
        "mv .config moved",
        "cat .config/gh/hosts.yml",
        { command: "echo x >> .config/gh/hosts.yml", grants: ["gh"] },
        { command: "cat .gitconfig && ! cat .config/gh/hosts.yml", scope: "read" },
      ];
      const run = await app.play(steps, { cwd: app.home, ...FULL_PERMISSION });
      expect(oks(run)).toEqual([true, false, false, false, false, false, false, true]);
      expect(app.read("../home/.xagent/config.json")).toBe(config);
      if (setup.level === "full") return;
      const unsupervised = await app.play(["true"], { cwd: app.home, env: { XAGENT_SUPERVISOR: "off" } });
      expect(unsupervised.results[0]).toMatchObject({
        refused: "sandbox_unavailable",
        text: expect.stringContaining("set XAGENT_HOME"),
      });
    });
  });
}

for (const setup of LEVELS) {
  describe(setup.name, () => {
    test("a hidden path in the workspace is held", async () => {
      await using app = await startShell(setup, { files: { "deep/.env": "secret" } });
      app.configure({ sandbox: { hide: [join(app.repo, "deep/.env")] } });
      const run = await app.play(["cat deep/.env", "mv deep moved", "ln deep/.env link", "touch deep/other"]);
      expect(oks(run)).toEqual([false, false, false, true]);
      expect(run.results[0].text).toContain("deep/.env, which is hidden");
    });

    test("a hidden path that does not exist stands in nobody's way, and leaves no litter", async () => {
      await using app = await startShell(setup);
      app.configure({ sandbox: { hide: [join(app.repo, "deep/.env")] } });
      expect((await app.play(["ls -A"])).results).toMatchObject([{ ok: true, text: ".git\n" }]);
    });

    test.skipIf(process.getuid() !== 0)(
      "root can work in a folder that another user owns, and only there",
      async () => {
        await using app = await startShell(setup);
        app.write({ "../home/.netrc": "" });
        app.sh("chown -R 65534 .");
        expect(oks(await app.play(["tee in", "tee ../out", "cat ~/.netrc"]))).toEqual([true, false, false]);
      },
    );

    test("a hidden path that appears or is replaced while a job runs stays hidden from it", async () => {
      await using app = await startShell(setup);
      app.write({ "../home/.netrc": "old" });
      const job = {
        command: "until [ -e go ]; do sleep 0.02; done; cat ~/.aws/key ~/.netrc 2>&1 | tee seen; touch done",
        background: true,
      };
      const appear = () => {
        app.sh("mkdir ~/.aws; echo secret > ~/.aws/key; echo secret > ~/new; mv ~/new ~/.netrc; touch go");
        return call("bash", { command: "until [ -e done ]; do sleep 0.02; done" });
      };
      await app.play([job, appear]);
      expect(app.read("seen")).toMatch(/^(cat: .*(Permission denied|No such file or directory)\n){2}$/);
    });

    test("a writable path that is swapped for a link opens nothing", async () => {
      await using app = await startShell(setup);
      app.write({ "../victim/file": "" });
      app.configure({ sandbox: { writable: [join(app.repo, "build")] } });
      expect(oks(await app.play(["ln -s ../victim build", "touch build/new"]))).toEqual([true, false]);
    });

    test("each workspace has caches of its own, which last", async () => {
      await using app = await startShell(setup);
      app.write({ "../other/file": "" });
      await app.play(["mkdir $npm_config_cache && touch $npm_config_cache/mark"]);
      const look = ["test -e $npm_config_cache/mark", "tee $XAGENT_HOME/cache/repo-*/npm/mark"];
      expect(oks(await app.play(look))).toEqual([true, true]);
      expect(oks(await app.play(look, { cwd: join(app.scratch, "other") }))).toEqual([false, false]);
      expect(existsSync(join(app.home, ".npm"))).toBe(false);
    });

    test("with sandbox.network off there is none, and the result says why", async () => {
      await using app = await startShell(setup, { config: { sandbox: { network: false } } });
      const { results } = await app.play([`: > /dev/tcp/127.0.0.1/${new URL(app.model.url).port}`]);
      expect(results[0]).toMatchObject({ ok: false, text: expect.stringContaining("sandbox.network is off") });
    });
  });
}

const OLD_AND_UNSUPERVISED = UNSUPERVISED.slice(-1).map((at) => ({
  ...at,
  abi: 4,
  name: `${at.name}, Landlock ABI 4`,
}));

for (const setup of [...LEVELS, ...OLD_KERNELS.slice(0, 2), ...AS_IN_DOCKER, ...OLD_AND_UNSUPERVISED]) {
  test(`${setup.name}: a grant opens what it names to one command`, async () => {
    await using app = await startShell(setup, { env: { ATTEMPT: attemptProgram(), DEPLOY_TOKEN: "token" } });
    app.write({ "../home/.aws/config": "", "../home/.aws/credentials": "", "../drop/file": "" });
    using _granted = listen(join(app.scratch, "granted.sock"));
    using _other = listen(join(app.scratch, "other.sock"));
    using _inside = listen(join(app.repo, "inside.sock"));
    const deploy = {
      read: ["~/.aws/config", "~/.xagent/state"],
      write: [join(app.scratch, "drop")],
      sockets: ["$DEPLOY_SOCKET"],
      env: ["DEPLOY_TOKEN"],
    };
    app.configure({ sandbox: { grants: { deploy } } });
    const tries = [
      "cat ~/.aws/config",
      "tee ../drop/new",
      "$ATTEMPT connect ../granted.sock",
      'test "$DEPLOY_TOKEN"',
      "cat ~/.aws/credentials",
      "head -c1 ~/.xagent/state/xagent.db",
      "$ATTEMPT connect ../other.sock",
      "$ATTEMPT connect inside.sock",
    ];
    const command = tries.map((each) => `${each} >/dev/null 2>&1 && printf y || printf n`).join("\n");
    const { results } = await app.play([{ command, grants: ["deploy"] }, command], {
      flags: ["--auto", "--allow", "deploy"],
      env: { DEPLOY_SOCKET: join(app.scratch, "granted.sock") },
    });
    expect(results.map(({ text }) => text.slice(0, tries.length))).toEqual(
      setup.abi >= 9 || !setup.supervisor ? ["yyyynnny", "nnnnnnny"] : ["yyyynnyy", "nnnnnnnn"],
    );

    app.configure({ sandbox: { unixSockets: true } });
    expect(
      oks(await app.play(["$ATTEMPT connect ../other.sock", { command: "$ATTEMPT unix", scope: "read" }])),
    ).toEqual([true, false]);
  });
}

test.skipIf(LEVELS.length === 0)("the Landlock ABI can be capped but not raised", async () => {
  await using app = await startShell({ abi: machineAbi + 50 });
  expect(oks(await app.play(["true"]))).toEqual([true]);
  const { results } = await app.play(["true"], { env: { XAGENT_LANDLOCK_ABI: "1" } });
  expect(results[0]).toMatchObject({ refused: "sandbox_unavailable", text: expect.stringContaining("Linux 5.19") });
});
