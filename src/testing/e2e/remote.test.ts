/** The computer's side of phone pairing, from a host and a phone without a browser. */
import { expect, test } from "bun:test";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { FEATURES } from "../../app/features.ts";
import { encodeKey } from "../../features/remote/wire.ts";
import { loadMethods } from "../../runtime/method-table.ts";
import { startApp } from "../app.ts";
import { askToPair, postBytes } from "../device.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";

async function share(app, options) {
  const host = startHost(app, options);
  const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
  const remote = (verb, params) => host.call(`remote.${verb}`, { sessionId, ...params });
  const { url } = await remote("start", { bind: "127.0.0.1" });
  async function pair(label) {
    const device = await askToPair((await remote("status")).url, label);
    await remote("confirm", { requestId: (await remote("status")).request.requestId, allow: true });
    return device;
  }
  /** Resolves, once the computer holds the call, with the reply that is still to come. */
  async function listen(device) {
    const { cursor } = (await device.call("sessions.events", { wait: false, limit: 1000 })).result;
    const reply = device.call("sessions.events", { after: cursor, wait: true, limit: 1 });
    await device.call("device.status");
    return { reply };
  }
  return { host, sessionId, url, remote, pair, listen };
}

const agree = () => ({ allow: true });

const isClosed = (url) =>
  fetch(url).then(
    () => false,
    () => true,
  );

test("a link pairs one device, and only when the person allows it", async () => {
  await using app = await startApp();
  const { url, remote, pair, listen } = await share(app);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#[\w-]{43}$/);
  expect(await remote("start")).toEqual({ url });
  const before = await remote("status");
  expect(before).toMatchObject({ url, kind: "loopback", devices: [], request: null });

  const changed = remote("status", { revision: before.revision });
  const denied = await askToPair(url, `Evil\x1b[2J\u202e\nphone ${"x".repeat(100)}`);
  const { request } = await changed;
  expect(request).toEqual({
    requestId: expect.any(String),
    label: `Evil [2J phone ${"x".repeat(25)}`,
    code: denied.code,
  });
  expect((await denied.call("sessions.get", { limit: 1 })).error.message).toContain("Allow this device");
  await expect(askToPair(url)).rejects.toThrow("Another device is waiting");
  await remote("confirm", { requestId: request.requestId, allow: false });
  expect((await denied.call("sessions.get", { limit: 1 }).catch(() => ({}))).result).toBeUndefined();
  await expect(remote("confirm", { requestId: request.requestId, allow: true })).rejects.toThrow("not_found");

  const first = await pair("First");
  expect((await first.call("sessions.get", { limit: 1 })).result).toEqual({
    title: "",
    entries: [],
    stops: [],
    earlier: null,
  });
  await expect(askToPair(url)).rejects.toThrow("403");
  await pair("Second");
  await pair("Third");
  await expect(pair("Fourth")).rejects.toThrow("Unpair one");

  const { devices, url: link } = await remote("status");
  expect(devices.map(({ label }) => label)).toEqual(["First", "Second", "Third"]);
  expect((await remote("rotate")).url).not.toBe(link);
  const { reply } = await listen(first);
  expect((await remote("unpair", { deviceId: devices[0].deviceId })).devices).toHaveLength(2);
  expect(await reply).toEqual({ ended: "This device was unpaired at the computer." });
  await eventually(() => first.call("device.status").then(({ result }) => expect(result).toBeUndefined(), Boolean));
});

test("repeated failures replace the link and warn", async () => {
  await using app = await startApp();
  const { url, remote } = await share(app);
  const guess = () => postBytes(url, "/pair", crypto.getRandomValues(new Uint8Array(120)));
  for (let count = 0; count < 4; count++) await guess();
  expect(await remote("status")).toMatchObject({ url, warning: null });
  await guess();
  expect((await remote("status")).warning).toContain("5 failed attempts");
  await expect(askToPair(url)).rejects.toThrow("403");
});

test("keys end with stop, with the session and with the process; phones are told, and no key is on disk", async () => {
  await using app = await startApp();
  const { host, sessionId, url, remote, pair, listen } = await share(app);
  const device = await pair();
  const stopped = await listen(device);
  expect(await remote("stop")).toMatchObject({ url: null, devices: [] });
  expect([await stopped.reply, await isClosed(url)]).toEqual([{ ended: "Remote control was turned off." }, true]);
  await expect(remote("rotate")).rejects.toThrow("remote.start");
  await expect(remote("start", { bind: "my computer" })).rejects.toThrow("not an IP address");

  await remote("start", { bind: "127.0.0.1" });
  const removed = await listen(await pair());
  await host.call("sessions.remove", { sessionId });
  expect(await removed.reply).toEqual({ ended: "The session has ended." });

  const other = await share(app);
  const left = await other.listen(await other.pair());
  expect((await other.host.close()).exitCode).toBe(0);
  expect(await left.reply).toEqual({ ended: "The session has ended." });

  const files = [...new Bun.Glob("**").scanSync({ cwd: app.scratch, dot: true })];
  const disk = Buffer.concat(files.map((file) => readFileSync(join(app.scratch, file))));
  expect(disk.includes(other.sessionId)).toBe(true);
  expect([url.split("#")[1], encodeKey(device.key), device.key].filter((key) => disk.includes(key))).toEqual([]);
});

test("the server checks Host and Origin, caps bodies and connections, and serves a small page", async () => {
  await using app = await startApp();
  const { url } = await share(app);
  const page = await fetch(url);
  expect(page.headers.get("cache-control")).toBe("no-store");
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';(?!.*unsafe)/);
  const paths = [...(await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => new URL(path, url));
  expect(paths.map(({ origin }) => origin)).toEqual([new URL(url).origin, new URL(url).origin]);
  const zipped = { decompress: false, headers: { "accept-encoding": "gzip" } };
  const files = await Promise.all([url, ...paths].map(async (path) => (await fetch(path, zipped)).bytes()));
  expect(Buffer.concat(files).length).toBeWithin(10_000, 60_000);

  const body = new Uint8Array(100);
  const responses = await Promise.all([
    fetch(url, { headers: { host: "localhost:8080" } }),
    fetch(url, { headers: { host: `rebound.test:${new URL(url).port}` } }),
    fetch(url, { headers: { origin: "http://other.test" } }),
    fetch(new URL("/nothing", url), { method: "POST", body }),
    postBytes(url, "/nothing", body, { origin: "null" }),
    postBytes(url, "/nothing", body),
    postBytes(url, "/pair", new Uint8Array(8_001)),
  ]);
  expect(responses.map(({ status }) => status)).toEqual([200, 403, 403, 403, 403, 404, 413]);

  const { port, host, origin } = new URL(url);
  const open = () => connect(Number(port), "127.0.0.1").on("error", () => {});
  const large = open();
  large.write(`POST /call HTTP/1.1\r\nHost: ${host}\r\nOrigin: ${origin}\r\nContent-Length: 1000001\r\n\r\n`);
  expect(String(await once(large, "data"))).toStartWith("HTTP/1.1 413");

  // The server's own timeout would close them all, so some must be seen open when the rest are closed.
  const sockets = Array.from({ length: 60 }, () => open().resume());
  await eventually(() => sockets.filter(({ destroyed }) => destroyed).length >= 12);
  expect(sockets.filter(({ destroyed }) => !destroyed).length).toBeGreaterThan(30);
  for (const socket of [large, ...sockets]) socket.destroy();
});

test("a device reaches its own session and seven methods, and nothing else", async () => {
  const write = call("write", { path: "a.txt", content: "a" });
  await using app = await startApp({ script: [write, say("<proposed_plan>\n# Old\n1. Go.\n</proposed_plan>"), write] });
  const { host, sessionId, pair } = await share(app);
  const device = await pair();
  const codeOf = async (method, params) => (await device.call(method, params)).error?.code;

  const names = [...(await loadMethods(FEATURES)).keys()];
  const reachable = [];
  for (const name of [...names, "constructor", "__proto__"])
    if ((await codeOf(name, { unknown: true })) !== "method_not_found") reachable.push(name);
  expect(reachable.sort()).toEqual([
    "decisions.answer",
    "plans.implement",
    "runs.interrupt",
    "sessions.events",
    "sessions.get",
    "sessions.send",
  ]);

  const elsewhere = await host.start({ attended: true });
  const { decisionId } = await host.decision();
  const oldPlan = await host.run({ sessionId, plan: true, allow: ["write"] });
  const more = {
    sessionId: elsewhere.sessionId,
    permission: "full",
    allow: ["bash"],
    cwd: app.home,
    model: "lab/qwen",
    account: "other",
    attended: false,
    attachments: [{ path: "a.txt" }],
  };
  for (const [field, value] of Object.entries(more))
    expect([field, await codeOf("sessions.send", { prompt: "Go.", [field]: value })]).toEqual([
      field,
      "invalid_params",
    ]);

  const { runId } = (await device.call("sessions.send", { prompt: "Fix a/b, please!" })).result;
  const own = await host.decision(1);
  for (const text of [
    "/model lab/qwen",
    " /permissions",
    "/review:code now",
    "\ufeff/v1.2 x",
    "!touch b",
    "\n!!touch b",
  ]) {
    expect((await device.call("sessions.send", { prompt: text })).error.message).toContain("only at the computer");
  }
  const outOfReach = [
    ["sessions.get", { sessionId: elsewhere.sessionId, limit: 1 }],
    ["sessions.events", { sessionId: elsewhere.sessionId, wait: false, limit: 1 }],
    ["runs.interrupt", { runId: elsewhere.runId }],
    ["decisions.answer", { decisionId, allow: true }],
    ["decisions.answer", { decisionId: own.decisionId, allow: true, remember: "workspace" }],
    ["plans.implement", { runId: oldPlan.runId }],
    ["plans.implement", { runId, permission: "full" }],
  ];
  for (const [method, params] of outOfReach)
    expect([method, await codeOf(method, params)]).toEqual([method, "invalid_params"]);

  const { events } = (await device.call("sessions.events", { after: 0, wait: false, limit: 1000 })).result;
  expect(new Set(events.map((event) => event.sessionId))).toEqual(new Set([sessionId]));
  expect(events[0].pins).toEqual({ plan: true, subagent: null });
  expect((await host.call("runs.find", { runId: elsewhere.runId })).status).toBe("waiting_for_approval");
});

test("a device's run is attended, under the session's settings and the host's policy, and is marked", async () => {
  await using app = await startApp({ script: [call("write", { path: "a.txt", content: "a" }), say("Done.")] });
  const { host, sessionId, pair } = await share(app, { callbacks: { "host.scope": agree, "host.authorize": agree } });
  await host.call("host.register", { policy: true });
  await host.call("sessions.configure", { sessionId, model: "lab/qwen" });
  const device = await pair();

  const send = () => device.call("sessions.send", { prompt: "Write it." }, "once");
  const [sent, resent] = await Promise.all([send(), send()]);
  expect(resent).toEqual(sent);
  const { runId } = sent.result;
  const { decisionId } = await host.decision();
  await device.call("sessions.send", { prompt: "Be brief." });
  await host.call("runs.steer", { runId, text: "From the desk." });
  await device.call("decisions.answer", { decisionId, allow: true });
  await expect(host.call("decisions.answer", { decisionId, allow: false })).rejects.toThrow("already_decided");
  await host.until("run.settled");

  expect(host.of("run.started")).toMatchObject([
    { from: "phone", pins: { attended: true, permission: "ask", model: "lab/qwen", hostPolicy: true } },
  ]);
  const { entries } = await host.call("sessions.get", { sessionId });
  const said = entries.filter(({ kind }) => kind === "request" || kind === "steering");
  expect(said.map(({ text, from }) => [text, from])).toEqual([
    ["Write it.", "phone"],
    ["Be brief.", "phone"],
    ["From the desk.", undefined],
  ]);
  expect(app.read("a.txt")).toBe("a");
});
