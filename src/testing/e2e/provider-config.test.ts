/** The built-in providers, and `headers`, `body` and `apiKeyCommand`. */
import { expect, test } from "bun:test";
import { BUILT_IN } from "../../providers/built-in.ts";
import { APIS, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";

/** `entry` is given the app, and returns more fields for the provider `name` at the scripted server. */
async function withEntry(entry, { name = "lab", ...options } = {}) {
  const app = await startApp({ script: () => say("hi"), git: false, ...options });
  const providers = { [name]: { baseUrl: `${app.model.url}/v1`, ...entry(app) } };
  app.configure({ model: `${name}/m`, providers, models: { [`${name}/m`]: { contextWindow: 99_000 } } });
  return app;
}
const keysSent = (app) => app.model.requests.map(({ headers }) => headers.authorization);
const stored = (app) => app.sh(`cat ${app.xagentHome}/state/xagent.db*`);

test.each(APIS)("headers and body go over what xagent would send to %s, and a secret header is masked", async (api) => {
  const secrets = ["gateway-secret-1", "a1b2c3d4e5f6a7b8c9d0e1f2"];
  const headers = { "X-Gateway-Key": secrets[0], "X-Ref": secrets[1], "X-Team": "compilers", "User-Agent": null };
  const body = { metadata: { user_id: "me" }, stream_options: { more: 1 }, prompt_cache_key: null };
  const script = [call("read", { path: "notes" }), say("done")];
  await using app = await withEntry(() => ({ api, headers, body }), {
    script,
    files: { notes: `${secrets} compilers` },
  });
  await app.run(["hello"]);
  const [first, second] = app.model.requests;
  expect(first.headers).toMatchObject({ "x-gateway-key": secrets[0], "x-team": "compilers" });
  expect(first.headers["user-agent"]).not.toContain("JS");
  expect(first.body.metadata).toEqual(body.metadata);
  expect(first.body.stream_options).toEqual({ more: 1, include_usage: api === "chat" || undefined });
  expect(first.body).not.toHaveProperty("prompt_cache_key");
  expect(second.results[0].text).toContain("[redacted],[redacted] compilers");
});

test.each(APIS)("the command's key is kept until %s refuses it, and is never shown or stored", async (api) => {
  const script = [
    call("bash", { command: "env; cat ../keys" }),
    { status: 401, message: "Expired" },
    call("bash", { command: "cat ../keys" }),
    say("done"),
  ];
  const command = ({ scratch }) =>
    `cd ${scratch}; touch keys; echo "printed-key-$(wc -l <keys | tr -d ' ')" | tee -a keys`;
  await using app = await withEntry((app) => ({ api, apiKeyCommand: command(app) }), { script });
  const run = await app.run(["--full-permission", "hello"]);
  expect(keysSent(app)).toEqual([0, 0, 1, 1].map((count) => `Bearer printed-key-${count}`));
  expect(app.model.requests[3].results[0].text).toContain("[redacted]\n[redacted]");
  expect(run.of("run.started")[0].pins.account).toBe("command");
  expect(run.stdout + app.model.requests[3].raw + stored(app)).not.toMatch(/printed-key-\d/);
});

test("a command that fails stops the run before it starts, or ends it as provider_auth", async () => {
  const command = ({ scratch }) =>
    `mkdir ${scratch}/once 2>/dev/null && echo first-key-1234 || { echo Log in first >&2; exit 3; }`;
  await using app = await withEntry((app) => ({ apiKeyCommand: command(app) }), {
    script: [{ status: 401, message: "No" }],
  });
  const words = expect.stringContaining("providers.lab.apiKeyCommand exited with 3 (Log in first)");
  expect((await app.run(["hello"])).result).toMatchObject({ terminalCode: "provider_auth", terminalReason: words });
  expect(await app.run(["hello"])).toMatchObject({ exitCode: 2, stderr: words });
});

test("the command's programs are not taken from the workspace", async () => {
  await using app = await withEntry(() => ({ apiKeyCommand: "basename real-key-1234" }), { git: true });
  app.sh("mkdir bin; printf '#!/bin/sh\\necho planted' >bin/basename; chmod +x bin/basename");
  await app.run(["hello"], { env: { PATH: `${app.repo}/bin:${app.env.PATH}` } });
  expect(keysSent(app)).toEqual(["Bearer real-key-1234"]);
});

test("a header or command beside a baseUrl does not follow the provider to another address", async () => {
  const entry = {
    baseUrl: "https://gateway.invalid",
    headers: { "x-token": "for-gateway" },
    apiKeyCommand: "echo for-gateway",
  };
  await using app = await startApp({
    script: [say("hi")],
    git: false,
    config: { providers: { anthropic: entry }, models: {} },
  });
  await app.run(["hello"]);
  expect(JSON.stringify(app.model.requests[0].headers)).not.toContain("for-gateway");
});

test("an entry of the user's own under a built-in name gets neither that service's key nor its default", async () => {
  const env = { AZURE_OPENAI_API_KEY: "azure-key-123456", AZURE_OPENAI_ENDPOINT: "https://unused.invalid" };
  await using app = await withEntry(() => ({}), { name: "azure", env });
  await app.run(["hello"]);
  expect(app.model.requests).toMatchObject([{ api: "chat" }]);
  expect(keysSent(app)).toEqual([undefined]);

  app.configure({ model: undefined, models: {}, providers: { groq: { baseUrl: app.model.url } } });
  const noKeys = { env: { ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "" } };
  expect(JSON.parse((await app.cli(["models", "--json"], noKeys)).stdout).defaultModel).toBeNull();
});

test("a key for an entry of the user's own does not change the default model", async () => {
  await using app = await startApp({ git: false });
  app.configure({ model: undefined, models: {}, providers: { groq: { baseUrl: "https://api.groq.com/openai/v1" } } });
  const { stdout } = await app.cli(["login", "groq"], { stdin: "groq-key-123456" });
  expect(stdout).toContain("The default model is anthropic/");
});

test("Bedrock's and Azure's models go to the path and API that serve them", async () => {
  await using app = await startApp({ script: () => say("hi"), git: false });
  const paths = [];
  using cloud = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      const { pathname } = new URL(request.url);
      if (request.method === "POST" && !pathname.includes("/api/")) paths.push(pathname);
      return fetch(new Request(app.model.url + pathname.replace(/^\/(openai|anthropic)/, ""), request));
    },
  });
  const env = {
    AWS_BEDROCK_BASE_URL: cloud.url.href,
    AWS_BEARER_TOKEN_BEDROCK: "cloud-key-123456",
    AZURE_OPENAI_ENDPOINT: cloud.url.href,
    AZURE_OPENAI_API_KEY: "cloud-key-123456",
  };
  for (const model of ["bedrock", "bedrock/openai.gpt-6.1-sol", "bedrock/openai.gpt-oss-120b", "azure/gpt-6-luna"])
    await app.run(["--model", model, "hello"], { env });
  expect(paths).toEqual([
    "/anthropic/v1/messages",
    "/openai/v1/responses",
    "/v1/chat/completions",
    "/openai/v1/responses",
  ]);
  expect(keysSent(app)).toEqual(Array(4).fill("Bearer cloud-key-123456"));
  expect(app.model.requests[0].headers).not.toHaveProperty("x-api-key");
});

test("every built-in provider's key is kept from commands, and masked", async () => {
  const env = Object.fromEntries(
    BUILT_IN.flatMap(({ keyVariables }) => keyVariables).map((name, at) => [name, `built-in-${at}-x`]),
  );
  const script = [call("bash", { command: "env; cat keys" }), say("done")];
  await using app = await startApp({ script, env, files: { keys: Object.values(env).join("\n") } });
  await app.run(["--full-permission", "hello"]);
  const { text } = app.model.requests[1].results[0];
  expect(text.match(/\[redacted\]/g)).toHaveLength(Object.keys(env).length);
  expect(Object.keys(env).filter((name) => text.includes(name))).toEqual([]);
});
