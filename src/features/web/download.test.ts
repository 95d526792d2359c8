/** Names are resolved by a stand-in, and only ever to this test's own loopback server. */
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { isPublic } from "../../sandbox/network/addresses.ts";
import { allowedAddresses, download, isAllowedHost } from "./download.ts";
import { webUrl } from "./url.ts";

test("it connects to the address that it judged, under the name, and judges again at a redirect", async () => {
  const seen = [];
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      seen.push(request.url);
      const location = request.url.endsWith("/a") ? "b?q=1" : `http://other.test:${server.port}/`;
      return new Response(null, { status: 302, headers: { location } });
    },
  });
  const lookups = [];
  const resolve = async (name) => lookups.push(name) && ["127.0.0.1"];
  const origin = `http://docs.test:${server.port}`;
  const rules = { allowHosts: ["docs.test"], resolve, mayFollow: () => true };

  await expect(download(new URL(`${origin}/a`), rules, new AbortController().signal)).rejects.toThrow(
    `other.test:${server.port} is not a public address`,
  );
  expect(seen).toEqual([`${origin}/a`, `${origin}/b?q=1`]);
  expect(lookups).toEqual(["docs.test", "docs.test", "other.test"]);
});

// Nothing here resolves a name or opens a connection.

const SPECIAL_V4 = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12
  192.0.0.0/24 192.0.2.0/24 192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24
  198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4`
  .split(/\s+/)
  .map((cidr) => {
    const [address, bits] = cidr.split("/");
    const first = address.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);
    return { min: first, max: first + 2 ** (32 - Number(bits)) - 1 };
  });

const octets = (n) => [24, 16, 8, 0].map((shift) => (n >>> shift) & 255);
const dotted = (n) => octets(n).join(".");
const groups = (n) => `${(n >>> 16).toString(16)}:${(n & 0xffff).toString(16)}`;
const isSpecial = (n) => SPECIAL_V4.some(({ min, max }) => n >= min && n <= max);
const special = fc.oneof(...SPECIAL_V4.map((range) => fc.integer(range)));

const noLookup = () => expect.unreachable("An address needs no look-up.");
const judge = (url, resolve = noLookup, allowHosts = []) => allowedAddresses(webUrl(url), allowHosts, resolve);

test("each IPv4 range ends exactly where it should", () => {
  const edges = SPECIAL_V4.flatMap(({ min, max }) => [min - 1, min, max, max + 1]).filter((n) => n >= 0 && n < 2 ** 32);
  expect(edges.filter((n) => isPublic(dotted(n)) === isSpecial(n)).map(dotted)).toEqual([]);
});

test("an IPv4 address is public unless special, and so is its NAT64 form", async () => {
  await fc.assert(
    fc.property(fc.oneof(special, fc.integer({ min: 0, max: 2 ** 32 - 1 })), (n) => {
      expect([isPublic(dotted(n)), isPublic(`64:ff9b::${groups(n)}`)]).toEqual([!isSpecial(n), !isSpecial(n)]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("no spelling or embedding of a special IPv4 address passes", async () => {
  const spellings = (n) => [
    String(n),
    `0x${n.toString(16)}`,
    `0${n.toString(8)}`,
    `${dotted(n)}.`,
    `${n >>> 24}.${n & 0xffffff}`,
    octets(n)
      .map((part) => `0${part.toString(8)}`)
      .join("."),
    octets(n)
      .map((part) => `0X${part.toString(16)}`)
      .join("。"),
    dotted(n).replace(/\d/g, (digit) => `%3${digit}`),
    dotted(n).replace(/\d/g, (digit) => String.fromCharCode(0xff10 + Number(digit))),
    ...["::", "::ffff:", "0:0:0:0:0:FFFF:", "::ffff:0:", "64:ff9b::", "64:ff9b:1::", "2001::", "fe80::5efe:"].map(
      (prefix) => `[${prefix}${dotted(n)}]`,
    ),
    `[2002:${groups(n)}::1]`,
  ];
  await fc.assert(
    fc.asyncProperty(special, async (n) => {
      for (const host of spellings(n)) await expect(judge(`http://${host}/`)).rejects.toThrow("not a public address");
    }),
    { seed: 2 },
  );
});

test("IPv6 is public only in global unicast, outside its special ranges", () => {
  const closed = `:: ::1 100::1 100:0:0:1::1 1fff::1 2001::1 2001:1::1 2001:2::1 2001:3::1 2001:10::1 2001:20::1 2001:1ff::1
    2001:db8::1 2002:808:808::1 2620:4f:8000::1 3fff::1 4000::1 5f00::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1
    ff02::1 ::ffff:8.8.8.8 2606:4700::1%eth0 nonsense`;
  expect(closed.split(/\s+/).filter(isPublic)).toEqual([]);
  expect(["2001:200::1", "2001:4860::8888", "2606:4700::1111", "2a00:1450::1"].filter((a) => !isPublic(a))).toEqual([]);
});

test("a name is judged by all that it resolves to", async () => {
  const to =
    (...addresses) =>
    async () =>
      addresses;
  expect(await judge("https://a.test", to("8.8.8.8", "2606:4700::1"))).toEqual(["8.8.8.8", "2606:4700::1"]);
  await expect(judge("https://a.test", to("8.8.8.8", "10.0.0.1"))).rejects.toThrow("not a public address");
  await expect(judge("https://a.test", to("127.0.0.1"), ["127.0.0.1"])).rejects.toThrow("not a public address");
  expect(await judge("https://a.test", to("10.0.0.1"), ["a.test"])).toEqual(["10.0.0.1"]);
  await expect(judge("https://a.test", () => Promise.reject(new Error()))).rejects.toThrow("could not be resolved");
});

test.each([
  ["Wiki.Corp", "http://wiki.corp:81/", true],
  ["wiki.corp", "http://a.wiki.corp/", false],
  ["wiki.corp", "http://wiki.corp.evil.test/", false],
  ["localhost:3000", "http://localhost:3000/", true],
  ["localhost:3000", "http://localhost:3001/", false],
  ["localhost:80", "http://localhost/", true],
  ["localhost:80", "https://localhost/", false],
  ["[0::1]", "http://[::1]:8/", true],
  ["bücher.test", "http://xn--bcher-kva.test/", true],
])("the exception %s for %s is %p", (entry, url, expected) => {
  expect(isAllowedHost(webUrl(url), [entry])).toBe(expected);
});

test("only http and https, without credentials, are URLs to fetch", () => {
  for (const url of ["file:///a", "ftp://a.test", "data:,a", "s3://a/b", "a.test", "localhost:3000", ""]) {
    expect(() => webUrl(url)).toThrow("starts with http");
  }
  for (const url of ["http://me@a.test", "http://:pw@a.test"]) expect(() => webUrl(url)).toThrow("password");
  expect(() => webUrl(`http://a.test/${"a".repeat(8000)}`)).toThrow("over 8000");
  expect(webUrl(" HTTPS://A.test:443/x y#top\n").href).toBe("https://a.test/x%20y");
});
