/** The sandbox on Linux: a policy becomes the shim's arguments. */

import { dlopen } from "bun:ffi";
import { closeSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import embedded from "../../../dist/shim.bin" with { type: "file" };
import { messageOf } from "../../lib/errors.ts";
import { isFolder, isWithin, isWithinAny } from "../../lib/paths.ts";
import { ALWAYS_REBUILT } from "../../lib/rebuilt.ts";
import { startProcess } from "./process.ts";
import {
  foldersToPin,
  NOTHING_ALLOWED,
  PROXY_ADDRESS,
  type Sandbox,
  type SandboxLimits,
  type SandboxPolicy,
  UNSUPERVISED,
  unconfined,
} from "./sandbox.ts";

/** The first Landlock ABI that lets a file move between folders, scopes signals, and names unix sockets. */
const ABI = { usable: 2, signals: 6, sockets: 9 };

const SHARED_MEMORY = "/dev/shm";
/** In a user namespace root's files seem to be nobody's, and ssh stops at an included file that is not root's. */
const SSH_INCLUDES = "/etc/ssh/ssh_config.d";

/** What this machine lets the shim use. */
interface KernelSupport {
  abi: number;
  namespaces: boolean;
  supervises: boolean;
}

export async function findLinuxSandbox(limits: SandboxLimits): Promise<Sandbox> {
  const shim = loadShim();
  const [offered = 0, canSupervise] = `${Bun.spawnSync([shim], { env: {} }).stdout}`.split(" ").map(Number);
  const abi = Math.min(offered, limits.abi);
  const support = { abi, namespaces: false, supervises: !!canSupervise && limits.supervisor === "on" };
  // With no confinement to offer, the shim still ends an outside command's processes.
  const none = (reason: string) => ({ ...unconfined(reason), wrap: shimSandbox(shim, support).wrap });
  if (limits.level === "none") return none("XAGENT_SANDBOX is set to none");
  if (!(abi >= ABI.usable)) return none("this kernel offers no usable Landlock, which takes Linux 5.19 or later");

  let reason = "XAGENT_SANDBOX is set to reduced";
  if (limits.level === "full") {
    const full = shimSandbox(shim, { ...support, namespaces: true });
    const problem = await whyItFails(full);
    if (!problem) return full;
    reason = `this system denies the namespaces (${problem})`;
  }
  const reduced = shimSandbox(shim, support, reason);
  const problem = await whyItFails(reduced);
  return problem ? none(problem) : reduced;
}

/** Goes through the whole set-up with no command. Ubuntu, for one, grants a namespace and then no right to use it. */
async function whyItFails(sandbox: Sandbox): Promise<string | undefined> {
  const { ended } = startProcess(sandbox.wrap(NOTHING_ALLOWED, []), {}, () => {});
  return ended.then((code) => (code === 0 ? undefined : `exit ${code}`), messageOf);
}

function shimSandbox(shim: string, support: KernelSupport, reason?: string): Sandbox {
  const { abi, namespaces, supervises } = support;
  return {
    level: namespaces ? "full" : "reduced",
    mechanism: `${namespaces ? "namespaces, " : ""}Landlock ABI ${abi} and seccomp${supervises ? ", supervised" : ""}`,
    reason,
    open: leftOpen(support),
    canNameSockets: canNameSockets(support),
    blocksSignals: namespaces || abi >= ABI.signals,
    supervises,
    holdsNetwork: supervises,
    wrap: (policy, command) => [shim, ...shimArguments(policy, support), "--", ...command],
  };
}

const nearestFolder = (path: string): string => (isFolder(path) ? path : nearestFolder(dirname(path)));

/** The kernel opens the folder around each name, and the supervisor limits the command to the name. */
function nameRules({ names, write }: SandboxPolicy) {
  const parents = [...new Set(names.map((path) => nearestFolder(dirname(path))))];
  const parent = parents.filter((path) => !isWithinAny(path, write) && !isWithinAny(dirname(path), parents));
  return { name: names, parent };
}

function shimArguments(policy: SandboxPolicy, support: KernelSupport): string[] {
  const { abi, namespaces } = support;
  const isSupervised = support.supervises && policy.scope !== "outside";
  const named = [...policy.write, ...policy.protect, ...policy.hide];
  const sharesMemory = policy.scope === "workspace" && !named.some((path) => isWithin(path, SHARED_MEMORY));
  // Without the supervisor a file can only be written in place, and not at all if it is guarded.
  const files = isSupervised ? [] : policy.names.filter((path) => !isWithinAny(path, policy.protect));
  const names = nameRules(policy);
  // The kernel can let a new name be read only with all that is in its folder.
  const opensHidden = !namespaces && policy.hide.some((path) => isWithinAny(path, names.parent));
  const rules = {
    cwd: [policy.cwd],
    fresh: sharesMemory ? [SHARED_MEMORY] : [],
    write: [...policy.write, ...files],
    socket: policy.sockets,
    ...(isSupervised && { ...names, tmp: namespaces && policy.tmp ? [policy.tmp] : [], ...policy.reports }),
    ...(isSupervised && policy.readOnly?.length && { readonly: policy.readOnly, skip: ALWAYS_REBUILT }),
    closed: policy.closedAddresses ?? [],
    proxy: [PROXY_ADDRESS],
    pin: namespaces ? foldersToPin(policy).filter((path) => !policy.write.includes(path)) : [],
    protect: policy.protect,
    hide: policy.hide,
    glob: policy.globs?.hide ?? [],
    reveal: policy.globs?.reveal ?? [],
    cover: namespaces && process.geteuid?.() !== 0 ? [SSH_INCLUDES] : [],
  };
  const settings = {
    scope: policy.scope,
    abi,
    namespaces,
    network: policy.network,
    "any-socket": policy.anySocket,
    streams: !!policy.streams,
    tty: !!policy.tty,
    supervised: isSupervised,
    "supervises-reads": isSupervised && (!!policy.supervisesReads || opensHidden),
    "override-modes": !!policy.overridesModes,
  };
  const words = Object.entries(settings).flatMap(([word, value]) => [word, String(value)]);
  const paths: [word: string, path: string][] = [];
  for (const [word, some] of Object.entries(rules)) for (const path of some) paths.push([word, path]);
  // A folder is mounted before what is in it. The sort is stable, so on one path the stricter rule lies on top.
  for (const pair of paths.sort((a, b) => a[1].length - b[1].length)) words.push(pair[0], pair[1]);
  return words;
}

const canNameSockets = ({ abi, supervises }: KernelSupport) => abi >= ABI.sockets || supervises;

function leftOpen(support: KernelSupport): string[] {
  const { abi, namespaces, supervises } = support;
  const open = [
    !canNameSockets(support) &&
      "Unix sockets are closed, and a grant that names one opens all of them to that command.",
    !supervises && UNSUPERVISED,
    !supervises && "Hosts cannot be told apart: a command has no network, or with the grant net:* all of it.",
    !supervises &&
      (namespaces
        ? "A file that makes git run a program can be written if it does not exist yet. You are told at once."
        : "Git's hooks and config can be written, of which you are told at once, and so can the mode, times and attributes of your files outside the workspace."),
    ...(namespaces
      ? []
      : [
          "Names in hidden folders can be listed, and other processes seen.",
          "/dev/shm and your terminals in /dev/pts are shared with a command that may write.",
          "An allowed outside command can read the agent's own secrets.",
          abi < ABI.signals && "A command that may write can signal your other processes.",
        ]),
  ];
  return open.filter((line) => line !== false);
}

const [CLOSE_ON_EXEC, SEALABLE, EXECUTABLE] = [0x1, 0x2, 0x10];
const [ADD_SEALS, EVERY_SEAL] = [1033, 0xf];
const DUPLICATE_CLOSE_ON_EXEC = 1030;
/** A child's streams take the lower numbers before it starts the shim. */
const LOWEST_DESCRIPTOR = 10;

/**
 * Puts the compiled shim in sealed memory, so that there is no file to swap or to leave behind. The path that it
 * returns works only in this process and, until they exec, its children.
 */
function loadShim(): string {
  const { memfd_create, fcntl } = dlopen("libc.so.6", {
    memfd_create: { args: ["ptr", "u32"], returns: "i32" },
    fcntl: { args: ["i32", "i32", "i32"], returns: "i32" },
  }).symbols;
  const create = (flags: number) => memfd_create(Buffer.from("shim\0"), CLOSE_ON_EXEC | SEALABLE | flags);
  // Since Linux 6.3 memory may need to be declared executable. Before it, that flag is an error.
  let fd = create(EXECUTABLE);
  if (fd < 0) fd = create(0);
  if (fd < 0) throw new Error("this system does not let a program run from memory (vm.memfd_noexec)");
  writeFileSync(fd, readFileSync(embedded));
  if (fcntl(fd, ADD_SEALS, EVERY_SEAL) < 0) throw new Error("its memory could not be sealed");
  const moved = fcntl(fd, DUPLICATE_CLOSE_ON_EXEC, LOWEST_DESCRIPTOR);
  closeSync(fd);
  return `/proc/self/fd/${moved}`;
}
