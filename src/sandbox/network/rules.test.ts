/** Nothing here resolves a name or opens a connection. */
import { expect, test } from "bun:test";
import { createHmac } from "node:crypto";
import * as fc from "fast-check";
import { configuredHosts, isKnownHost } from "../command-proxy.ts";
import { urlsIn } from "../registries/hosts.ts";
import { addressRange, isClosed, mayLeadTo } from "./addresses.ts";
import { closedAddresses, loopbackAddresses } from "./local.ts";
import { allows, authorityOf, exactRule, includes, parseDestination, ruleFor } from "./rules.ts";

const label = fc.stringMatching(/^[a-c][a-c\d]{0,2}$/);
const name = fc.array(label, { minLength: 1, maxLength: 3 }).map((labels) => labels.join("."));
const port = fc.constantFrom(22, 80, 443, 8443);
const destination = fc.record({ host: name, port });
const rule = fc
  .tuple(fc.constantFrom("", "*."), name, fc.constantFrom("", ":22", ":443"))
  .map((parts) => parts.join(""));
const check = (...args) => fc.assert(fc.property(...args), { seed: 17, numRuns: 500 });

test("a rule has one spelling, and anything else is no rule", () => {
  const spellings = {
    "Example.TEST.": "example.test",
    "*.Bücher.test:0443": "*.xn--bcher-kva.test:443",
    "0x7f.1": "127.0.0.1",
    "[FD00:0::1]:22": "[fd00::1]:22",
  };
  expect(Object.keys(spellings).map(exactRule)).toEqual(Object.values(spellings));
  const wrong = ["", ".", "*.", "*:80", "a*.test", "*.*.test", "*.10.0.0.1", "https://a.test", "a.test/", "me@a.test"];
  wrong.push("a..test", "a.test:0", "a.test:65536", "a b", "a%2eb", "a\0.test", "a.test\n", "::1", "[fe80::1%eth0]");
  expect(wrong.filter(exactRule)).toEqual([]);
  check(fc.oneof(fc.string({ unit: "grapheme" }), rule, fc.ipV4Extended()), (text) => {
    const exact = exactRule(text);
    if (exact) expect([exactRule(exact), /^[a-z\d_.:*[\]-]+$/.test(exact)]).toEqual([exact, true]);
  });
});

test("a name covers itself alone, and a wildcard only whole labels below its domain", () => {
  check(name, label, port, (host, more, port) => {
    const reached = (rule) =>
      [host, `${more}.${host}`, more + host, `${host}.${more}x`].map((host) => allows([rule], { host, port }));
    expect(reached(host)).toEqual([true, false, false, false]);
    expect(reached(`*.${host}`)).toEqual([false, true, false, false]);
    expect(reached(`${host}:${port + 1}`)).not.toContain(true);
  });
});

test("what is asked for allows the connection, and a rule that includes another allows all that it does", () => {
  check(destination, rule, rule, (to, outer, inner) => {
    expect(parseDestination(authorityOf(to))).toEqual(to);
    expect(allows([ruleFor(to)], to)).toBe(true);
    const within = {
      host: inner.replace("*", to.host).replace(/:.*/, ""),
      port: Number(inner.split(":")[1] ?? to.port),
    };
    if (includes(outer, inner)) expect(allows([outer], within)).toBe(true);
    expect(includes(outer, "*")).toBe(false);
  });
});

test("addresses are told apart, in every form that wraps one", () => {
  const kinds = {
    public: "11.0.0.1 2600::1 64:ff9b::b00:1",
    private: "10.0.0.1 172.16.0.1 192.168.0.1 100.64.0.1 198.18.0.1 fd12::1",
    loopback: "127.0.0.1 127.9.9.9 ::1",
    reserved: `0.0.0.0 :: 169.254.169.254 fe80::1 fe80::1%eth0 168.63.129.16 100.100.100.200 192.0.0.192 fd00:ec2::254
      fd20:ce::254 224.0.0.1 255.255.255.255 ::ffff:127.0.0.1 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 2002:7f00:1::1 no`,
  };
  for (const [kind, addresses] of Object.entries(kinds)) {
    expect(addresses.split(/\s+/).filter((address) => addressRange(address) !== kind)).toEqual([]);
  }
});

test("a name leads to loopback or a link-local address only if a rule names that address", () => {
  const byte = fc.nat(255);
  const address = fc.tuple(fc.constantFrom("127.0", "169.254"), byte, byte).map((parts) => parts.join("."));
  check(address, fc.array(rule), port, (address, rules, port) => {
    expect(mayLeadTo(address, port, [...rules, "*", `${address}:${port + 1}`])).toBe(false);
    expect(mayLeadTo(address, port, [...rules, address])).toBe(true);
  });
  expect(mayLeadTo("10.1.2.3", 443, [])).toBe(true);
});

test("loopback is known without DNS, and its resolvers and proxies are closed", () => {
  const hostsFile = "127.0.0.1 localhost App.test # other.test\n10.0.0.1 far.test\n";
  const hosts = ["x.localhost", "[::1]", "app.test", "other.test", "far.test", "localhost.test", "own"];
  expect(hosts.map((host) => loopbackAddresses(host, { name: "own", hostsFile }).length)).toEqual([
    2, 1, 1, 0, 0, 0, 2,
  ]);
  expect(loopbackAddresses("far.test", { name: "far.test", hostsFile })).toEqual([]);
  const env = {
    https_proxy: "me:secret@localhost:3128",
    ALL_PROXY: "socks5://127.0.0.1",
    HTTP_PROXY: "http://far.test:8080",
  };
  const closed = closedAddresses(env, "nameserver 127.0.0.11\nnameserver 127.0.0.1\n");
  const tried = ["127.0.0.2:3128", "[::1]:1080", "127.0.0.11:40000", "127.0.0.1:53", "127.0.0.1:8080"];
  expect(tried.map((text) => isClosed(parseDestination(text), closed))).toEqual([true, true, true, true, false]);
});

test("the hosts of ssh are those that its files name, hashed or not, on their ports", () => {
  const hash = createHmac("sha1", "salt").update("[c.test]:2222").digest("base64");
  const known = `a.test,10.0.0.1 ssh-ed25519 AA\n# b.test\n@revoked b.test ssh-ed25519 AA\n|1|${btoa("salt")}|${hash} ssh-ed25519 AA`;
  const tried = ["a.test:22", "10.0.0.1:22", "c.test:2222", "a.test:443", "b.test:22", "c.test:22"];
  expect(tried.filter((text) => isKnownHost(known, parseDestination(text)))).toEqual(tried.slice(0, 3));
  const config = "Host work\n  HostName git.test\n  Port=2222\nHost a.test b.test *.c.test !d.test\nHost *\n User me\n";
  expect(configuredHosts(config)).toEqual(["git.test:2222", "a.test:22", "b.test:22"]);
});

test("a registry is remembered without its login or query", () => {
  expect(urlsIn("https://me:secret@a.test/simple?token=secret\\nsparse+http://b.test:81/,direct")).toEqual([
    "https://a.test/simple/",
    "http://b.test:81/",
  ]);
});
