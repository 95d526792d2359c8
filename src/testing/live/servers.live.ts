/**
 * Starts llama.cpp, Ollama and a LiteLLM proxy from the PATH, with the model in XAGENT_LIVE_GGUF, and tests each over
 * all three APIs. They would call home, so they run in a network with no route out.
 */
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { APIS, startApp } from "../app.ts";
import { inOwnNetwork } from "../own-network.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { wireTests } from "./wire-tests.ts";

const GGUF = process.env.XAGENT_LIVE_GGUF && resolve(process.env.XAGENT_LIVE_GGUF);
const THREADS = process.env.XAGENT_LIVE_THREADS ?? "1";
const WINDOW = 8192;
const LITELLM_KEY = "sk-live-test-0f3a9c71d2e84b56";

/** The smallest models come with a template that has no tools, so each server is given a ChatML one that has. */
const template = (name: string) => join(import.meta.dir, name);

const SERVERS = [
  { provider: "llamacpp", programs: ["llama-server"], start: startLlamaCpp, window: WINDOW },
  { provider: "ollama", programs: ["ollama"], start: startOllama, window: WINDOW, cutsSilently: true },
  { provider: "litellm", programs: ["llama-server", "litellm"], start: startLiteLlm },
];

/** A scratch home for the servers of one group of tests. Disposing of it stops them. */
function scratchMachine() {
  const stack = new AsyncDisposableStack();
  const home = mkdtempSync(join(tmpdir(), "xagent-live-"));
  stack.defer(() => rmSync(home, { recursive: true, force: true }));
  const env = { PATH: process.env.PATH, HOME: home };

  async function serve(command: string[], readyAt: string, more: Record<string, string> = {}) {
    const logPath = join(home, `${command[0]}.log`);
    const log = openSync(logPath, "w");
    const server = stack.use(Bun.spawn(command, { cwd: home, env: { ...env, ...more }, stdio: ["ignore", log, log] }));
    await eventually(async () => {
      if (server.exitCode !== null) throw new Error(`${command[0]} ended:\n${readFileSync(logPath, "utf8")}`);
      return (await fetch(readyAt, { proxy: false }).catch(() => undefined))?.ok;
    }, 250);
  }
  return { home, env, serve, stop: () => stack.disposeAsync() };
}
type Machine = ReturnType<typeof scratchMachine>;

function startLlamaCpp({ serve }: Machine) {
  const model = [
    "--model",
    GGUF ?? "",
    "--alias",
    "small",
    "--jinja",
    "--chat-template-file",
    template("chatml.jinja"),
  ];
  const limits = ["--ctx-size", `${WINDOW}`, "--parallel", "1", "--threads", THREADS, "--temp", "0"];
  // A build for any CPU converts 16-bit floats in software, which makes a long prompt very slow.
  const cache = ["--cache-type-k", "f32", "--cache-type-v", "f32"];
  return serve(["llama-server", "--port", "8080", ...model, ...limits, ...cache], "http://127.0.0.1:8080/health");
}

async function startOllama({ home, env, serve }: Machine) {
  await serve(["ollama", "serve"], "http://127.0.0.1:11434/", { OLLAMA_CONTEXT_LENGTH: `${WINDOW}` });
  const modelfile = [
    `FROM ${GGUF}`,
    `TEMPLATE """${readFileSync(template("chatml.gotmpl"), "utf8")}"""`,
    `PARAMETER num_thread ${THREADS}`,
    "PARAMETER temperature 0",
  ];
  writeFileSync(join(home, "Modelfile"), modelfile.join("\n"));
  const { success, stderr } = Bun.spawnSync(["ollama", "create", "small"], { cwd: home, env });
  if (!success) throw new Error(`${stderr}`);
}

async function startLiteLlm(machine: Machine) {
  const backend = { model: "hosted_vllm/small", api_base: "http://127.0.0.1:8080/v1" };
  const config = { model_list: [{ model_name: "small", litellm_params: backend }] };
  writeFileSync(join(machine.home, "litellm.yaml"), JSON.stringify(config));
  await startLlamaCpp(machine);
  await machine.serve(
    ["litellm", "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", "4000"],
    "http://127.0.0.1:4000/health/liveliness",
    { LITELLM_MASTER_KEY: LITELLM_KEY, LITELLM_LOCAL_MODEL_COST_MAP: "True" },
  );
}

function serverTests({ provider, start, programs: _, ...expected }: (typeof SERVERS)[number]) {
  let machine: Machine | undefined;
  beforeAll(() => {
    machine = scratchMachine();
    return start(machine);
  });
  afterAll(() => machine?.stop());
  const isProxy = provider === "litellm";
  const entry = isProxy ? { baseUrl: "http://127.0.0.1:4000/v1", apiKeyCommand: `echo ${LITELLM_KEY}` } : {};

  test(isProxy ? "login takes its key, and no other" : "login finds it", async () => {
    await using app = await startApp({ config: { providers: { [provider]: entry }, models: {} } });
    if (isProxy) {
      const login = (key: string) => app.cli(["login", provider, "--check"], { stdin: key });
      expect((await login("sk-wrong-key-123456")).stderr).toContain("The key was not stored");
      expect((await login(LITELLM_KEY)).stdout).toContain("Ready: litellm/small answered");
    } else {
      const { running } = await startHost(app).call("accounts.findServers", {});
      expect(running).toEqual([{ provider, models: [expect.stringContaining("small")] }]);
    }
  });

  describe.each(APIS)("over %s", (api) => {
    const providers = { [provider]: { ...entry, api } };
    wireTests({ model: `${provider}/small`, providers, env: {}, maxOutput: 50, ...expected });
  });
}

const missingFor = ({ programs }: (typeof SERVERS)[number]) => [
  ...(GGUF ? [] : ["XAGENT_LIVE_GGUF"]),
  ...programs.filter((program) => !Bun.which(program)),
];
const available = SERVERS.filter((server) => missingFor(server).length === 0);

for (const server of SERVERS.filter((server) => !available.includes(server)))
  test.skip(`${server.provider}: it needs ${missingFor(server).join(" and ")}`, () => {});

if (available.length > 0) {
  const define = () => available.map((server) => describe(server.provider, () => serverTests(server)));
  await inOwnNetwork(import.meta.path, define, { isSlow: true });
}
