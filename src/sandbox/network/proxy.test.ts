/** Every server is on loopback. A made-up resolver leads names there, which a rule for that address permits. */
import { afterAll, expect, test } from "bun:test";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { connect as connectTls } from "node:tls";
import * as fc from "fast-check";
import { parseRequest, requestHead } from "./http.ts";
import { startProxy } from "./proxy.ts";
import { peekServerNames, Reader } from "./reader.ts";
import { allows } from "./rules.ts";

const closing = [];
afterAll(() => closing.map((server) => server.close()));

/** It keeps what each connection sent. */
async function startServer(answer = (socket) => socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\n\r\nhello"))) {
  const heard = [];
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    const at = heard.push("") - 1;
    answer(socket.on("error", () => {}).on("data", (bytes) => (heard[at] += bytes.toString("latin1"))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  closing.push(server);
  return { port: server.address().port, heard };
}

async function start({ rules = ["a.test", "127.0.0.1"], env = {}, addresses = ["127.0.0.1"], ...options } = {}) {
  const lookups = [];
  const resolve = async (name) => {
    lookups.push(name);
    return addresses;
  };
  const whyRefused = async (to) => (allows(rules, to) ? undefined : "not allowed");
  const proxy = await startProxy({ env, rules: () => rules, whyRefused, resolve }, options);
  closing.push(proxy);
  async function send(text, from = {}) {
    const socket = connect({ host: "127.0.0.1", port: proxy.port, ...from }).on("error", () => {});
    let reply = "";
    socket.on("data", (bytes) => (reply += bytes)).write(text, "latin1");
    await new Promise((done) => socket.on("close", done));
    return reply;
  }
  return { ...proxy, lookups, send };
}
const tunnelTo = (authority, then = "ping") => `CONNECT ${authority} HTTP/1.1\r\n\r\n${then}`;

async function helloFor(servername) {
  const { port, heard } = await startServer((socket) => socket.once("data", () => socket.destroy()));
  await new Promise((done) => connectTls({ host: "127.0.0.1", port, servername }).on("error", done).on("close", done));
  return heard[0];
}

test("an allowed name is looked up once, and any other not at all", async () => {
  const [server, proxy] = [await startServer(), await start()];
  expect(await proxy.send(tunnelTo(`A.test.:${server.port}`))).toEndWith("hello");
  expect(await proxy.send(tunnelTo(`secret.b.test:${server.port}`))).toStartWith("HTTP/1.1 403 xagent: not allowed");
  for (const bad of [tunnelTo("a.test"), tunnelTo(`b.test\0.a.test:1`), "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"]) {
    expect(await proxy.send(bad)).toStartWith("HTTP/1.1 400");
  }
  expect([proxy.lookups, server.heard]).toEqual([["a.test"], ["ping"]]);
});

test("a name that leads to loopback is refused unless that address is named", async () => {
  const [server, proxy] = [await startServer(), await start({ rules: ["a.test"] })];
  expect(await proxy.send(tunnelTo(`a.test:${server.port}`))).toContain("a.test leads to 127.0.0.1");
  expect(server.heard).toEqual([]);
});

test("a connection that was not announced is closed", async () => {
  const [server, proxy] = [await startServer(), await start({ announcedOnly: true })];
  expect(await proxy.send(tunnelTo(`a.test:${server.port}`))).toBe("");
  expect(server.heard).toEqual([]);
});

test("the person's proxy gets the name, the login and one request, and cannot be reached through this one", async () => {
  const office = await startServer((socket) => {
    socket.on("data", () => office.heard[0].includes("0\r\n\r\n") && socket.end("HTTP/1.1 200 OK\r\n\r\n"));
  });
  const env = { http_proxy: `http://me:p%40ss@127.0.0.1:${office.port}`, NO_PROXY: "direct.test" };
  const proxy = await start({ env, rules: ["a.test", "direct.test", "127.0.0.1"] });
  const body = "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n";
  await proxy.send(`POST http://a.test/x HTTP/1.1\r\nHost: b.test\r\n${body}GET http://b.test/ HTTP/1.1\r\n\r\n`);
  const login = `Proxy-Authorization: Basic ${btoa("me:p@ss")}`;
  expect(office.heard).toEqual([
    `POST http://a.test/x HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n${login}\r\nConnection: close\r\n\r\n2\r\nhi\r\n0\r\n\r\n`,
  ]);
  const direct = await startServer();
  expect(await proxy.send(`GET http://direct.test:${direct.port}/ HTTP/1.1\r\n\r\n`)).toEndWith("close\r\n\r\nhello");
  expect(await proxy.send(tunnelTo(`localhost:${office.port}`))).toContain("is closed");
  expect(office.heard).toHaveLength(1);
});

test("a tunnel goes through an HTTP or SOCKS proxy, though the name resolves only there", async () => {
  const replying = (...replies) =>
    startServer((socket) =>
      socket.on("data", () => socket[replies.length > 1 ? "write" : "end"](replies.shift(), "latin1")),
    );
  const http = await replying("HTTP/1.1 200 OK\r\n\r\n", "pong");
  const socks = await replying("\x05\x02", "\x01\0", "\x05\0\0\x01\0\0\0\0\0\0", "pong");
  const closed = await replying("HTTP/1.1 407 Who\r\n\r\n");
  const through = async (url) => (await start({ env: { ALL_PROXY: url }, addresses: [] })).send(tunnelTo("a.test:443"));
  expect(await through(`127.0.0.1:${http.port}`)).toEndWith("OK\r\n\r\npong");
  expect(await through(`socks5h://me:pw@127.0.0.1:${socks.port}`)).toEndWith("OK\r\n\r\npong");
  expect(await through(`127.0.0.1:${closed.port}`)).toContain("ALL_PROXY failed: it answered with HTTP status 407");
  expect(http.heard[0]).toStartWith("CONNECT a.test:443 HTTP/1.1\r\n");
  expect(socks.heard).toEqual(["\x05\x02\0\x02\x01\x02me\x02pw\x05\x01\0\x03\x06a.test\x01\xbbping"]);
});

test("TLS for another site at an allowed host's address is not passed on", async () => {
  const [server, proxy] = [await startServer(), await start()];
  const [own, other] = [await helloFor("a.test"), await helloFor("b.test")];
  expect(await proxy.send(tunnelTo(`a.test:${server.port}`, other))).not.toContain("hello");
  expect(await proxy.send(tunnelTo(`a.test:${server.port}`, own))).toEndWith("hello");
  expect(server.heard).toEqual(["", own]);
});

test("the site is read from a hello however it is cut into records", async () => {
  const message = Buffer.from(await helloFor("b.test"), "latin1").subarray(5);
  const { PassThrough } = await import("node:stream");
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: message.length - 1 }), { maxLength: 6 });
  const property = fc.asyncProperty(cuts, async (cuts) => {
    const stream = new PassThrough();
    const ends = [...cuts.sort((a, b) => a - b), message.length];
    for (const [at, end] of ends.entries()) {
      const part = message.subarray(ends[at - 1] ?? 0, end);
      stream.write(Buffer.from([22, 3, 1, part.length >> 8, part.length & 255, ...part]));
    }
    expect(await peekServerNames(new Reader(stream))).toEqual(["b.test"]);
  });
  await fc.assert(property, { seed: 17 });
});

test("whatever a request's headers hold, what is passed on names one host and one length", () => {
  const pieces = [
    "Host: b.test",
    "Content-Length: 1",
    "Transfer-Encoding: chunked",
    "X: y",
    "\r\n",
    "\r\n",
    "\n",
    "\r",
    " ",
  ];
  const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 6 }), (parts) => {
    const request = parseRequest(`GET http://a.test/ HTTP/1.1\r\n${parts.join("")}\r\n\r\n`);
    const head = request ? requestHead(request) : "Host: a.test";
    expect(head.match(/^ *host:.*/gim)).toEqual(["Host: a.test"]);
    expect(head.match(/^ *(content-length|transfer-encoding):/gim)?.length ?? 0).toBeLessThan(2);
  });
  fc.assert(property, { seed: 17, numRuns: 2_000 });
});
