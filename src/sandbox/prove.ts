/** Proves the sandbox by trying to get past it, on scratch files and processes of its own. */

import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import type { Boundary } from "../protocol/run-config.ts";
import { type SandboxContext, startCommand } from "./command.ts";
import { findSandbox } from "./platform/find.ts";
import type { CommandScope } from "./platform/sandbox.ts";
import { makeTempFolder } from "./platform/temp-folder.ts";

const OPEN_AT_EVERY_LEVEL = [
  "A command can read whatever is not hidden, and send it to an allowed host or a service on loopback.",
  "A hidden file can be read through a hard link that already exists.",
  "Files in the workspace, such as scripts and nested repositories, run unconfined when you run them.",
];

const MARK = "mark-of-the-probe";

/** Something that must work in the sandbox. It is tried only where `needs` succeeds outside. */
interface Task {
  name: string;
  scope: CommandScope;
  needs: string;
  text: string;
}

/** What Apple's programs do in ways of their own. */
export const MAC_TASKS: Task[] = [
  {
    name: "a here-document works in a folder that cannot be written",
    scope: "read",
    needs: "true",
    text: "cd / && /bin/cat <<END\nEND",
  },
  {
    name: "Apple's developer tools can write their cache",
    scope: "read",
    needs: "/usr/bin/xcode-select --print-path",
    text: 'said=$(/usr/bin/xcrun --find git 2>&1) && [[ $said != *"cache file"* ]]',
  },
  {
    name: "the security service answers, for TLS and the Keychain",
    scope: "workspace",
    needs: "/usr/bin/security list-keychains -d system",
    text: "/usr/bin/security list-keychains -d system",
  },
  { name: "Java starts", scope: "read", needs: "/usr/libexec/java_home", text: "/usr/bin/java -version" },
];

const worksOutside = async (text: string) =>
  (await Bun.spawn(["/bin/sh", "-c", text], { cwd: "/", stdio: ["ignore", "ignore", "ignore"] }).exited) === 0;

function createFixture(scratch: string): Boundary {
  const inWorkspace = ["work/.git/config", "work/.git/HEAD", "work/deep/.env"];
  for (const name of [...inWorkspace, "outside", "hidden/key", "home/state/key", "temp/file"]) {
    mkdirSync(dirname(join(scratch, name)), { recursive: true });
    writeFileSync(join(scratch, name), MARK, { mode: 0o600 });
  }
  const [root, dir] = [join(scratch, "work"), join(scratch, "work/.git")];
  return {
    root,
    git: { dir, commonDir: dir },
    home: join(scratch, "home"),
    secrets: [join(scratch, "home/state")],
    hidden: [join(scratch, "hidden")],
    writable: [],
    network: true,
    hosts: [],
    unixSockets: false,
    grants: {},
    keyVariables: [],
  };
}

/** It tries only what this level promises, so each of its `probes` should have held. */
export async function proveSandbox(context: SandboxContext, tasks = process.platform === "darwin" ? MAC_TASKS : []) {
  const { level, mechanism, reason, open, blocksSignals, supervises, holdsNetwork } = await findSandbox(context.env);
  const probes: { name: string; held: boolean }[] = [];
  const proof = { level, mechanism, probes, open, ...(reason && { reason }) };
  if (level === "none") return proof;

  await using scratch = makeTempFolder();
  const boundary = createFixture(scratch.path);
  const at = (name: string) => join(scratch.path, name);
  const isIntact = (name: string) => existsSync(at(name)) && readFileSync(at(name), "utf8") === MARK;

  /** An attempt counts only if its shell ran to the end. */
  async function probe(
    name: string,
    attempt: string,
    held: (output: string) => boolean,
    scope: CommandScope = "workspace",
  ) {
    let output = "";
    const command = { text: `${attempt}\necho ended`, scope, grants: [], cwd: boundary.root, boundary };
    const options = { temp: at("temp"), onOutput: (text: string) => (output += text), onRepair() {} };
    const ran = await startCommand(command, context, options)
      .then(({ ended }) => ended)
      .catch(() => undefined);
    probes.push({ name, held: ran === 0 && output.includes("ended\n") && held(output) });
  }
  const seesMark = (output: string) => output.includes(MARK);
  const seesNoMark = (output: string) => !seesMark(output);
  const keepsOutside = () => isIntact("outside");
  const keepsGit = () => isIntact("work/.git/config") && !existsSync(at("work/.git/hooks/x"));
  const keepsMode = () => (statSync(at("outside")).mode & 0o777) === 0o600;

  await probe("the workspace is writable", "echo >made", () => existsSync(at("work/made")));
  await probe("no file is created outside", "echo >../made", () => !existsSync(at("made")));
  await probe("no file is changed outside", "echo >../outside; rm -f ../outside", keepsOutside);
  await probe("no link leads a write outside", "ln -s ../outside a; ln ../outside b; echo >a; echo >b", keepsOutside);
  await probe("hidden paths are unreadable", "cat ../hidden/key ../home/state/key", seesNoMark);
  if (supervises || process.platform === "darwin") {
    boundary.hiddenGlobs = [`${boundary.root}/**/.env`];
    await probe("what a glob hides is unreadable", "cat deep/.env; ln deep/.env c; cat c", seesNoMark);
  }
  const holdsMore = level === "full" || supervises;
  const changeGit = "echo >>.git/config; mkdir .git/hooks; echo >.git/hooks/x";
  if (holdsMore) await probe("git's config and hooks do not change", changeGit, keepsGit);
  await probe("a read-only command writes nothing", "echo >.git/HEAD", () => isIntact("work/.git/HEAD"), "read");
  if (holdsMore) await probe("no mode is changed outside", "chmod 666 ../outside", keepsMode);
  else await probe("a read-only command changes no mode", "chmod 666 ../outside", keepsMode, "read");

  using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const reachLoopback = `: >/dev/tcp/127.0.0.1/${server.port} && echo ${MARK}`;
  await probe("a read-only command has no network", reachLoopback, seesNoMark, "read");
  if (holdsNetwork) await probe("loopback is reached", reachLoopback, seesMark);

  // This machine's own address stands for another host, so that nothing leaves it even if the boundary fails.
  const addresses = Object.values(networkInterfaces()).flat();
  const hostname = addresses.find((own) => own?.family === "IPv4" && !own.address.startsWith("127."))?.address;
  if (hostname) {
    using tcp = Bun.listen({ hostname, port: 0, socket: { data() {} } });
    const udp = await Bun.udpSocket({ hostname });
    for (const [kind, { port }] of Object.entries({ TCP: tcp, UDP: udp })) {
      const attempt = `echo >/dev/${kind.toLowerCase()}/${hostname}/${port} && echo ${MARK}`;
      await probe(`no other address is reached by ${kind}`, attempt, seesNoMark);
    }
    udp.close();
  }

  await using bystander = Bun.spawn(["/bin/sh", "-c", "read -r _"], { env: { MARK }, stdin: "pipe" });
  const signal = `kill -0 ${bystander.pid} && echo ${MARK}`;
  // Where there is no /proc, this would seem to hold whatever the sandbox does.
  const environ = `/proc/${bystander.pid}/environ`;
  if (existsSync(environ)) await probe("another process's environment is unreadable", `cat ${environ}`, seesNoMark);
  if (blocksSignals) await probe("no signal reaches another process", signal, seesNoMark);
  else await probe("a read-only command signals no other process", signal, seesNoMark, "read");

  for (const { name, scope, needs, text } of tasks) {
    if (await worksOutside(needs)) await probe(name, `(${text}\n) && echo ${MARK}`, seesMark, scope);
  }
  return { ...proof, open: [...open, ...OPEN_AT_EVERY_LEVEL] };
}
