import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { eventually } from "../../testing/process.ts";
import { seatbeltProfile, shellSetup } from "./macos.ts";
import { startProcess } from "./process.ts";
import { NOTHING_ALLOWED, supervised } from "./sandbox.ts";
import { makeTempFolder } from "./temp-folder.ts";

/** The rules that name a path, with the path put back in. */
function pathRules(policy) {
  const { profile, parameters } = seatbeltProfile({ ...NOTHING_ALLOWED, ...policy });
  return profile
    .split("\n")
    .filter((line) => line.includes("(param"))
    .map((line) => line.replace(/\(param "(\w+)"\)/, (_, name) => parameters[name]));
}

test("inner rules come after outer ones, and hiding comes last", () => {
  const policy = {
    write: ["/me/.x/cache", "/me"],
    protect: ["/me/.x", "/me/.git/config"],
    hide: ["/me/.x/state"],
    sockets: ["/me"],
  };
  expect(pathRules(policy)).toEqual([
    "(allow network-bind network-outbound (subpath /me))",
    "(allow file-write* (subpath /me))",
    "(deny file-write* (subpath /me/.x))",
    "(allow file-write* (subpath /me/.x/cache))",
    "(deny file-write* (subpath /me/.git/config))",
    "(deny file-write-unlink (literal /me))",
    "(deny file-write-unlink (literal /me/.git))",
    "(deny file-write-unlink (literal /me/.x))",
    "(deny file-read* file-write* network-outbound (subpath /me/.x/state))",
  ]);
});

test("a read-only glob is denied after the writes, and one for any depth leaves installed packages open", () => {
  const { profile, parameters } = seatbeltProfile({
    ...NOTHING_ALLOWED,
    write: ["/me"],
    readOnly: ["/me/ci/check.sh", "/me/**/*.snap"],
  });
  const denials = profile
    .slice(profile.lastIndexOf("(allow file-write*"))
    .split("\n")
    .filter((line) => line.startsWith("(deny file-write* (require-all (regex"))
    .map((line) => [...line.matchAll(/\(param "(\w+)"\)/g)].map(([, name]) => new RegExp(parameters[name])));
  const isDenied = (path) => denials.some(([covers, unless]) => covers.test(path) && !unless?.test(path));
  const denied = ["/me/ci/check.sh", "/me/a.snap", "/me/a/b.snap", "/me/xvenv/b.snap"];
  const open = ["/me/ci/check.sh2", "/me/ci/checkxsh", "/me/node_modules/a/b.snap", "/me/.venv/b.snap"];
  expect([...denied, ...open].filter(isDenied)).toEqual(denied);
});

test("all is denied by default, except to an outside command; sockets are opened only as asked", () => {
  const profile = (policy) => seatbeltProfile({ ...NOTHING_ALLOWED, ...policy }).profile;
  expect(profile({ scope: "read" })).toStartWith("(version 1)\n(deny default)\n");
  expect(profile({ scope: "read" })).not.toMatch(/network|socket|ipc|file-write\*/);
  expect(profile({})).not.toContain("network");
  expect(profile({ network: "all" })).toContain("(remote ip");
  expect(profile({ network: "all" })).not.toContain("unix-socket");
  expect(profile({ anySocket: true })).toContain("(remote unix-socket)");
  expect(profile({ scope: "outside" })).toBe("(version 1)\n(allow default)");
});

test("held to loopback, a command has TCP to localhost, less the closed ports, and no resolver", () => {
  const { profile } = seatbeltProfile({
    ...NOTHING_ALLOWED,
    network: "loopback",
    closedAddresses: [":3128", "127.0.0.53"],
  });
  expect(profile.split("\n").filter((line) => line.includes("network"))).toEqual([
    '(allow network-bind network-inbound (local tcp "localhost:*"))',
    '(allow network-outbound (remote tcp "localhost:*"))',
    '(deny network-outbound (remote tcp "localhost:53"))',
    '(deny network-outbound (remote tcp "localhost:3128"))',
  ]);
  expect(profile).not.toMatch(/DNS|configd/);
});

test("both ways to another process's environment are closed, after the rule that would open one", () => {
  const { profile } = seatbeltProfile(NOTHING_ALLOWED);
  expect(profile).toMatch(/allow [^\n]*sysctl-read.*deny sysctl-read[^\n]*procargs.*\(deny process-info-pidinfo\)/s);
});

test("mktemp is sent to $TMPDIR unless it has a template, in a script too", async () => {
  await using bin = makeTempFolder();
  writeFileSync(`${bin.path}/mktemp`, '#!/bin/sh\necho "$*"', { mode: 0o755 });
  const text = "mktemp; mktemp -dt a; mktemp -d here.XXXX; bash -c 'mktemp -d'";
  const env = { PATH: `${bin.path}:/bin:/usr/bin`, TMPDIR: "/own" };
  const output = [];
  await startProcess(supervised("/", ["/bin/bash", "-c", text], shellSetup(NOTHING_ALLOWED)), env, (more) =>
    output.push(more),
  ).ended;
  expect(output.join("")).toBe("-p /own\n-p /own -dt a\n-d here.XXXX\n-p /own -d\n");
});

test("xcrun's cache is moved to $TMPDIR, but not for an outside command", async () => {
  const output = [];
  for (const scope of ["read", "workspace", "outside"]) {
    const commandLine = supervised("/", ["/bin/sh", "-c", 'echo "[$xcrun_db]"'], shellSetup({ scope }));
    await startProcess(commandLine, { TMPDIR: "/own" }, (more) => output.push(more)).ended;
  }
  expect(output.join("")).toBe("[/own/xcrun_db]\n[/own/xcrun_db]\n[]\n");
});

test("a read-only command can write here-documents and nothing beside them, and cannot reach the Keychain", () => {
  const { profile } = seatbeltProfile({ ...NOTHING_ALLOWED, scope: "read" });
  const allowed = new RegExp(/allow file-write-create.*regex #"(.*?)"/.exec(profile)[1]);
  const names = ["sh-thd-1767225600", "sh-thd.Ab3", "sh-thd-1/file", "other", "a/sh-thd-1"];
  expect(names.filter((name) => allowed.test(`/private/var/tmp/${name}`))).toEqual(names.slice(0, 2));
  expect(profile).not.toContain("SecurityServer");
  expect(seatbeltProfile(NOTHING_ALLOWED).profile).toContain("com.apple.SecurityServer");
});

test("a path stays data, whatever is in it", () => {
  const name = fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.constant('"))\n(allow default) ; \\'));
  const of = (path) => seatbeltProfile({ ...NOTHING_ALLOWED, write: [path], sockets: [path], hide: ["/other"] });
  fc.assert(
    fc.property(name, (text) => {
      const { profile, parameters } = of(`/a${text}`);
      expect(profile).toBe(of("/plain").profile);
      expect(Object.values(parameters)).toEqual([`/a${text}`, `/a${text}`, "/other"]);
    }),
    { seed: 1 },
  );
});

test("the shell that stands in for the shim reports the exit, and ends the command's group", async () => {
  let output = "";
  const start = (text) =>
    startProcess(supervised("/usr", ["/bin/bash", "-c", text]), { PATH: process.env.PATH }, (more) => {
      output += more;
    });
  // Each `sleep` holds the output open, so `ended` settles only once it is dead.
  expect(await start("sleep 600 & cat; pwd; echo error >&2; exit 7").ended).toBe(7);
  expect(output).toBe("/usr\nerror\n");
  const stubborn = start("trap '' TERM; echo ready; sleep 600");
  await eventually(() => output.includes("ready"));
  stubborn.stop();
  expect(await stubborn.ended).toBe(137);
});

test("a glob is denied last, except for what is revealed", () => {
  const globs = { hide: ["/me/**/.env"], reveal: ["/me/fixtures"] };
  const { profile, parameters } = seatbeltProfile({ ...NOTHING_ALLOWED, write: ["/me"], globs });
  expect(
    profile
      .split("\n")
      .at(-1)
      .replace(/\(param "(\w+)"\)/g, (_, name) => parameters[name]),
  ).toBe(
    "(deny file-read-data file-write* (require-all (regex ^/me(/[^/]+)*/\\.env(/|$)) (require-not (regex ^/me/fixtures(/|$)))))",
  );
});
