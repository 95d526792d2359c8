/** A scratch machine for one test: a home, a git repository, and a scripted model for the compiled binary to talk to. */
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { entriesIn } from "../lib/paths.ts";
import type { Api } from "../providers/model.ts";
import type { Script } from "./model-server/script.ts";
import { startModelServer } from "./model-server/server.ts";
import { type SpawnOptions, spawnXagent, watchRun } from "./process.ts";

export const APIS: Api[] = ["anthropic", "responses", "chat"];

export const MODELS = { anthropic: "anthropic/claude-sonnet-5-5", responses: "openai/gpt-6.2-sol", chat: "lab/qwen" };

/** It looks like no known kind of key, so only knowing it can get it masked. */
export const API_KEY = "scripted-0f3a9c71d2e84b56";

type Files = Record<string, string | Uint8Array>;

export interface AppOptions {
  script?: Script;
  api?: Api;
  /** By path from the repository. They are committed, unless `git` is false. */
  files?: Files;
  git?: boolean;
  /** Added to config.json, which already names the model. */
  config?: Record<string, unknown>;
  env?: Record<string, string | undefined>;
  /** The window that xagent is told of and that the server enforces. */
  contextWindow?: number;
  server?: Omit<Parameters<typeof startModelServer>[0], "script">;
}

export async function startApp(options: AppOptions = {}) {
  const { script = [], api = "anthropic", files = {}, git = true, contextWindow } = options;
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "xagent-test-")));
  const [repo, home, tmp] = [join(scratch, "repo"), join(scratch, "home"), join(scratch, "tmp")];
  const xagentHome = join(home, ".xagent");
  for (const folder of [repo, xagentHome, tmp]) mkdirSync(folder, { recursive: true });
  const model = await startModelServer({ script, contextWindow, ...options.server });

  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: tmp,
    LANG: "C.UTF-8",
    XAGENT_HOME: xagentHome,
    // A run asks the system to stay awake. A test must not reach this machine's bus.
    DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${join(scratch, "no-bus")}`,
    ANTHROPIC_API_KEY: API_KEY,
    ANTHROPIC_BASE_URL: model.url,
    OPENAI_API_KEY: API_KEY,
    OPENAI_BASE_URL: `${model.url}/v1`,
    LAB_KEY: API_KEY,
    ...options.env,
  };

  /** Paths are from the repository, or absolute. */
  function write(contents: Files) {
    for (const [name, content] of Object.entries(contents)) {
      mkdirSync(dirname(resolve(repo, name)), { recursive: true });
      writeFileSync(resolve(repo, name), content);
    }
  }

  /** Runs a shell command in the repository, outside any sandbox, and throws if it fails. */
  function sh(command: string): string {
    const { success, stdout, stderr } = Bun.spawnSync(["sh", "-ec", command], { cwd: repo, env });
    if (!success) throw new Error(`${command}\n${stdout}${stderr}`);
    return stdout.toString();
  }

  function configure(config: Record<string, unknown>) {
    const base = {
      model: MODELS[api],
      // Most scripts end on an edit.
      verifyReminder: false,
      providers: { lab: { api: "chat", baseUrl: `${model.url}/v1`, apiKeyEnv: "LAB_KEY" } },
      models: { [MODELS.chat]: { contextWindow: 128_000 }, ...(contextWindow && { [MODELS[api]]: { contextWindow } }) },
    };
    write({ [join(xagentHome, "config.json")]: JSON.stringify({ ...base, ...config }) });
  }

  configure(options.config ?? {});
  write({ [join(home, ".gitconfig")]: "[user]\nname = Test\nemail = test@example.invalid\n", ...files });
  if (git) sh("git init -q -b main && git add -A && git commit -q --allow-empty -m Start");

  /** Everything that xagent starts inherits this app's HOME. */
  const processes = () =>
    (process.platform === "linux" ? readdirSync("/proc") : []).map(Number).filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, "utf8").includes(`HOME=${home}\0`);
      } catch {
        return false;
      }
    });

  /** The processes that have driven a run and not exited in order. A detached one is nobody's child. */
  const owners = () =>
    entriesIn(join(xagentHome, "state/owners")).map(({ name }) => Number.parseInt(name.slice(3), 10));

  function killOwners(signal = "SIGKILL") {
    // Both lists, since an owner's pid may be stale or from another namespace.
    const alive = owners().length > 0 ? processes().filter((pid) => owners().includes(pid)) : [];
    if (alive.length > 0) Bun.spawnSync(["sh", "-c", `kill -${signal.slice("SIG".length)} ${alive.join(" ")}`]);
  }

  const children: Bun.Subprocess[] = [];
  function spawn(args: string[], overrides: SpawnOptions = {}) {
    const spawned = spawnXagent(args, { cwd: repo, ...overrides, env: { ...env, ...overrides.env } });
    children.push(spawned.child);
    return spawned;
  }
  const start = (args: string[], overrides?: SpawnOptions) => watchRun(spawn(["run", "--json", ...args], overrides));

  return {
    scratch,
    repo,
    home,
    xagentHome,
    env,
    model,
    write,
    read: (name: string) => readFileSync(resolve(repo, name), "utf8"),
    sh,
    configure,
    spawn,
    processes,
    owners,
    killOwners,
    /** `xagent <args>`, to its end. */
    cli: (args: string[], overrides?: SpawnOptions) => spawn(args, overrides).ended,
    /** `xagent run --json <args>`, left running. */
    start,
    /** `xagent run --json <args>`, to its end. */
    run: (args: string[], overrides?: SpawnOptions) => start(args, overrides).finished(),
    /** A request that the real service would have refused fails the test. */
    async [Symbol.asyncDispose]() {
      for (const child of children) child.kill("SIGKILL");
      await Promise.all(children.map((child) => child.exited));
      killOwners();
      await model.stop();
      rmSync(scratch, { recursive: true, force: true });
      if (model.violations.length > 0) throw new Error(`The model server objected: ${model.violations.join("\n")}`);
    },
  };
}
export type App = Awaited<ReturnType<typeof startApp>>;
