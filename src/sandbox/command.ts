/** The one way that a shell command is started. */
import type { Env } from "../lib/home.ts";
import { isFolder, isWithin, isWithinAny } from "../lib/paths.ts";
import type { Refusal } from "../protocol/records.ts";
import type { Boundary } from "../protocol/run-config.ts";
import type { Services } from "../runtime/services.ts";
import { allGrants, exposes, type ResolvedGrant, resolveGrants } from "./boundary/grants.ts";
import { perRun } from "./boundary/per-run.ts";
import {
  cacheFolder,
  hasGitConfig,
  opensSharedTmp,
  planPolicy,
  userFolders,
  whyUnavailable,
} from "./boundary/policy.ts";
import type { HostGate } from "./command-proxy.ts";
import { GitLayout } from "./git/guarded-paths.ts";
import { closedAddresses } from "./network/local.ts";
import { findSandbox } from "./platform/find.ts";
import { type Process, type Streams, startProcess } from "./platform/process.ts";
import { type CommandScope, findBash, PROXY_ADDRESS, type Sandbox, type SandboxPolicy } from "./platform/sandbox.ts";
import { lendNetrc, registryAccess } from "./registries/logins.ts";
import { type Findings, Supervision, type Watch } from "./supervision.ts";
import { commandEnvironment } from "./toolchains/environment.ts";
import { prepareFolders } from "./toolchains/prepare.ts";
import { proxyVariables } from "./toolchains/proxy-variables.ts";

export interface Command {
  text: string;
  scope: CommandScope;
  grants: string[];
  cwd: string;
  boundary: Boundary;
  tty?: boolean;
}

interface Confinement {
  sandbox: Sandbox;
  access: ResolvedGrant[];
  /** For the person who is asked. */
  grants: { name: string; exposes: string }[];
  refusal: Refusal | undefined;
}

const knownRefusal = perRun<Refusal | undefined>();

/** What running `command` would take. It changes nothing, so it can be asked before the gate has decided. */
export async function confinementOf(command: Command, { env }: Services): Promise<Confinement> {
  const sandbox = await findSandbox(env);
  const access = resolveGrants(command.grants, command.boundary, env);
  const { boundary, scope } = command;
  const findRefusal = () =>
    whyUnavailable(sandbox, boundary, planPolicy(boundary, { ...command, grants: access, scratch: [] }, sandbox));
  return {
    sandbox,
    access,
    grants: access.map((grant) => ({ name: grant.name, exposes: exposes(grant, sandbox.canNameSockets) })),
    // Only without the supervisor does it depend on which files exist.
    refusal: sandbox.supervises && access.length === 0 ? knownRefusal(boundary, findRefusal, scope) : findRefusal(),
  };
}

interface Surroundings {
  /** The command's $TMPDIR. */
  temp: string;
  /** What stands in for /tmp, where the sandbox can do that. */
  tmp?: string;
  onOutput(text: string): void;
  /** Told of each guarded file that was set aside, or that changed when nobody can say who changed it. */
  onRepair(note: string): void;
  /** More variables. The supervisor gets them too. */
  env?: Env;
  /** A command with a terminal is typed to through these. */
  streams?: Streams | undefined;
  /** Told of the command's changes, if the sandbox `supervises` and the scope is `workspace`. */
  watch?: Watch | undefined;
  /** Without it, a host that nothing allows is refused, and the command's output says so. */
  hosts?: HostGate;
}

export interface Confined extends Process {
  /** What the sandbox has stopped or seen since this was last asked. */
  takeFindings(): Findings;
}

/** They can only fail here, and say nothing of why. */
export const PRIVILEGED_PROGRAMS = ["sudo", "su", "doas"];

function wantedReports(
  { boundary }: Command,
  access: ResolvedGrant[],
  served: string[],
  layout: GitLayout | undefined,
  watch?: Watch,
) {
  const programs = Object.values(allGrants(boundary)).flatMap((grant) => grant.programs ?? []);
  const gitDirs = layout?.gitDirs ?? [];
  return {
    guard: [...gitDirs, ...[...(layout?.guarded.keys() ?? [])].filter((path) => !isWithinAny(path, gitDirs))],
    repos: layout?.roots ?? [],
    pass: layout?.objectFolders ?? [],
    watch: watch && layout ? userFolders(boundary, access) : [],
    skip: watch?.skip ?? [],
    program: [...programs.filter((name) => !served.includes(name)), ...PRIVILEGED_PROGRAMS],
  } satisfies SandboxPolicy["reports"];
}

export async function startCommand(command: Command, services: Services, around: Surroundings): Promise<Confined> {
  const { temp, onOutput, onRepair, streams, watch } = around;
  const { text, scope, cwd, boundary, tty = false } = command;
  const { sandbox, access, refusal } = await confinementOf(command, services);
  if (refusal) throw new Error(refusal.reason);
  if (!isFolder(cwd)) throw new Error(`The working folder ${cwd} is gone. Write a file in it to bring it back.`);
  const shell = findBash();
  // What is to be done once the command has ended, or could not start.
  await using setUp = new AsyncDisposableStack();

  const writes = scope === "workspace";
  const use = { text, scope, cwd, grants: access };
  const registries = registryAccess(boundary, use, services.env);
  const netrc = registries.netrc ? lendNetrc(registries.netrc) : undefined;
  if (netrc) setUp.defer(netrc.remove);
  const env = commandEnvironment(services.env, boundary, {
    ...use,
    temp,
    privateTmp: !!around.tmp && sandbox.level === "full" && sandbox.supervises,
    isTrusted: !!streams && !tty,
    credentials: services.redactor.own,
    passed: registries.passed,
  });
  const scratch = writes ? [temp, cacheFolder(boundary)] : [temp];
  if (writes) setUp.defer(await prepareFolders(boundary, cacheFolder(boundary), services.env, use));

  const [folders, gitConfig] = [userFolders(boundary, access), hasGitConfig(boundary, access)];
  const layout = writes ? new GitLayout(boundary, folders, gitConfig) : undefined;
  const tmp = opensSharedTmp(folders) ? undefined : around.tmp;
  // The session's /tmp is writable only by that name.
  const inTmp = tmp && isWithin(cwd, tmp) ? `/tmp${cwd.slice(tmp.length)}` : undefined;
  const policy: SandboxPolicy = {
    ...planPolicy(boundary, { ...use, scratch, layout, readable: registries.files }, sandbox),
    cwd: inTmp ?? cwd,
    streams: !!streams && !tty,
    tty,
    tmp,
    reports: wantedReports(command, access, registries.programs, layout, watch),
  };

  const gate = around.hosts ?? refusingGate((line) => onOutput(`${line}\n`));
  const restricted = { text, boundary, access, env, sandbox, gate };
  const network = policy.network === "loopback" ? await restrictNetwork(restricted, services) : undefined;
  if (network) setUp.defer(network.close);

  const supervision = new Supervision({ boundary, layout, temp, watch, onRepair, proxy: network?.announce });
  setUp.defer(supervision.end);
  // macOS holds the guarded paths by their names, whether they exist or not.
  if (writes && !sandbox.supervises && process.platform === "linux")
    setUp.defer((await import("./git/guard.ts")).watchGitFiles(boundary, gitConfig, onRepair));

  const { ended, stop } = startProcess(
    sandbox.wrap({ ...policy, closedAddresses: network?.closedAddresses ?? [] }, [shell, "--norc", "-c", text]),
    { ...registries.variables, ...env, ...netrc?.variables, ...network?.variables, ...around.env, PWD: policy.cwd },
    onOutput,
    streams,
    supervision.hear,
  );
  const running = setUp.move();
  return { ended: ended.finally(() => running.disposeAsync()), stop, takeFindings: supervision.take };
}

// Sets a command up for a network that is held to loopback and the allowed hosts. Most commands never connect, so the proxy is loaded on need.

interface Restricted {
  text: string;
  boundary: Boundary;
  access: ResolvedGrant[];
  env: Env;
  sandbox: Sandbox;
  gate: HostGate;
}

/** For a hook, a server or a script: nobody is asked, and `say` is told what to do. */
export const refusingGate = (say: (text: string) => void): HostGate => ({
  async ask(rule) {
    say(`The sandbox refused to reach ${rule}. To allow it, add it to sandbox.network.`);
    return false;
  },
  onMisled: (host, rule) =>
    say(`The sandbox refused ${host}, which leads to ${rule}. To allow it, add that address to sandbox.network.`),
});

const [knownVariables, knownClosed] = [perRun<Env>(), perRun<string[]>()];

export async function restrictNetwork({ env, sandbox, gate, ...subject }: Restricted, services: Services) {
  async function start() {
    const { startCommandProxy } = await import("./command-proxy.ts");
    return startCommandProxy(subject, services, gate, sandbox.supervises);
  }
  // With no supervisor to hold a connection, the proxy must already listen.
  let proxy = sandbox.supervises ? undefined : start();
  const address = proxy ? `127.0.0.1:${(await proxy).port}` : PROXY_ADDRESS;
  const key = address + JSON.stringify(env);
  return {
    variables: knownVariables(subject.boundary, () => proxyVariables(env, address, services.home.dir), key),
    closedAddresses: knownClosed(subject.boundary, () => closedAddresses(services.env)),
    async announce(sourcePort: number) {
      proxy ??= start();
      const { announce, port } = await proxy;
      announce(sourcePort);
      return port;
    },
    close: () => proxy?.then(({ close }) => close()).catch(() => {}),
  };
}
