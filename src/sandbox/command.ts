/**
 * The one way that a shell command is started. `startCommand` shows the whole sequence:
 *
 *   1. check that this machine's sandbox can confine the command (platform/, boundary/)
 *   2. build its environment and fill its caches (registries/, toolchains/)
 *   3. work out its policy: what it may read, write and reach (boundary/, git/)
 *   4. route its network through a proxy (command-proxy.ts, network/)
 *   5. start it under the supervisor, and answer the supervisor's reports (supervision.ts, shim/)
 */

import type { Env, Home } from "../lib/home.ts";
import { isFolder, isWithin, isWithinAny } from "../lib/paths.ts";
import type { Refusal } from "../protocol/records.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { exposes, grantPrograms, resolveGrants } from "./boundary/grants.ts";
import {
  cacheFolder,
  hasGitConfig,
  opensSharedTmp,
  planPolicy,
  userFolders,
  whyUnavailable,
} from "./boundary/policy.ts";
import type { HostGate, ProxiedCommand } from "./command-proxy.ts";
import { GitLayout } from "./git/guarded-paths.ts";
import { closedAddresses } from "./network/local.ts";
import type { HostApprovals } from "./network/rules.ts";
import { findSandbox } from "./platform/find.ts";
import { type Process, type Streams, startProcess } from "./platform/process.ts";
import { type CommandScope, findBash, PROXY_ADDRESS, type SandboxPolicy } from "./platform/sandbox.ts";
import { registryAccess, writeTempNetrc } from "./registries/logins.ts";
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
  /** It judges the work, so no program that a command has installed stands in for one of the person's. */
  isCheck?: boolean;
  /** Without one, everything is worked out again for this command. */
  cache?: CommandCache;
}

/** What the sandbox needs of the process around it. */
export interface SandboxContext {
  env: Env;
  home: Home;
  /** `own` are xagent's credentials, which no command gets under any name. */
  redactor: { own: string[] };
  store: HostApprovals;
}

interface CommandOptions {
  /** The command's $TMPDIR. */
  temp: string;
  /** The folder that it sees as /tmp, where the sandbox can do that. */
  tmp?: string;
  onOutput(text: string): void;
  /** Called for each guarded file that was set aside, or that changed when it is not known who changed it. */
  onRepair(note: string): void;
  /** More variables. The supervisor gets them too. */
  env?: Env;
  /** Its input and its stderr. With `tty`, the input is typed into its terminal. */
  streams?: Streams | undefined;
  /** Gets the command's file changes, if the sandbox `supervises` and the scope is `workspace`. */
  watch?: Watch | undefined;
  /** Without it, a host that nothing allows is refused, and the command's output says so. */
  hosts?: HostGate;
}

export interface Confined extends Process {
  /** What the sandbox has refused or seen since the last call. */
  takeFindings(): Findings;
}

export async function startCommand(
  command: Command,
  context: SandboxContext,
  options: CommandOptions,
): Promise<Confined> {
  const { temp, onOutput, onRepair, streams, watch } = options;
  const { text, scope, cwd, boundary, tty = false, cache = newCommandCache() } = command;
  const { sandbox, access, refusal } = await confinementOf(command, context);
  if (refusal) throw new Error(refusal.reason);
  if (!isFolder(cwd)) throw new Error(`The working folder ${cwd} is gone. Write a file in it to bring it back.`);
  const shell = findBash();
  // Runs once the command has ended, or could not start.
  await using cleanUp = new AsyncDisposableStack();

  const writes = scope === "workspace";
  const use = { text, scope, cwd, grants: access };
  const registries = registryAccess(boundary, use, context.env);
  const netrc = registries.netrc ? writeTempNetrc(registries.netrc) : undefined;
  if (netrc) cleanUp.defer(netrc.remove);
  const env = commandEnvironment(context.env, boundary, cache.environments, {
    ...use,
    temp,
    privateTmp: !!options.tmp && sandbox.level === "full" && sandbox.supervises,
    isTrusted: !!command.isCheck || (!!streams && !tty),
    credentials: context.redactor.own,
    passed: registries.passed,
  });
  cache.folder ??= cacheFolder(boundary);
  const scratch = writes ? [temp, cache.folder] : [temp];
  if (writes) cleanUp.defer(await prepareFolders(boundary, cache.folder, context.env, use));

  const [folders, gitConfig] = [userFolders(boundary, access), hasGitConfig(boundary, access)];
  const layout = writes ? new GitLayout(boundary, folders, gitConfig) : undefined;
  const tmp = opensSharedTmp(folders) ? undefined : options.tmp;
  cache.grantPrograms ??= grantPrograms(boundary);
  const programs = cache.grantPrograms.filter((name) => !registries.programs.includes(name));
  const policy: SandboxPolicy = {
    ...planPolicy(boundary, { ...use, scratch, layout, readable: registries.files }, sandbox),
    // The session's /tmp is writable only under that name.
    cwd: tmp && isWithin(cwd, tmp) ? `/tmp${cwd.slice(tmp.length)}` : cwd,
    streams: !!streams && !tty,
    tty,
    tmp,
    reports: wantedReports(folders, programs, layout, watch),
  };

  const gate = options.hosts ?? refusingGate((line) => onOutput(`${line}\n`));
  const network =
    policy.network === "loopback"
      ? await routeThroughProxy({ text, boundary, access, gate, supervised: sandbox.supervises }, context, env, cache)
      : undefined;
  if (network) cleanUp.defer(network.close);

  const supervision = new Supervision({ boundary, layout, temp, watch, onRepair, proxy: network?.announce });
  cleanUp.defer(supervision.end);
  // macOS protects the guarded paths by their names, whether they exist or not. Few machines need to load this.
  if (writes && !sandbox.supervises && process.platform === "linux")
    cleanUp.defer((await import("./git/guard.ts")).pollGuardedFiles(boundary, gitConfig, onRepair));

  const { ended, stop } = startProcess(
    sandbox.wrap({ ...policy, closedAddresses: network?.closedAddresses ?? [] }, [shell, "--norc", "-c", text]),
    { ...registries.variables, ...env, ...netrc?.variables, ...network?.variables, ...options.env, PWD: policy.cwd },
    onOutput,
    streams,
    supervision.onReport,
  );
  const atEnd = cleanUp.move();
  return { ended: ended.finally(() => atEnd.disposeAsync()), stop, takeFindings: supervision.take };
}

/** What running `command` would take. It changes nothing, so it can be called before the gate has decided. */
export async function confinementOf(command: Command, { env }: Pick<SandboxContext, "env">) {
  const { boundary, scope, cache } = command;
  const sandbox = await findSandbox(env);
  const access = resolveGrants(command.grants, boundary, env);
  const findRefusal = () =>
    whyUnavailable(sandbox, boundary, planPolicy(boundary, { ...command, grants: access, scratch: [] }, sandbox));
  // Without the supervisor, the answer depends on which files exist.
  const isConstant = sandbox.supervises && access.length === 0;
  return {
    sandbox,
    access,
    /** For the person who is asked. */
    grants: access.map((grant) => ({ name: grant.name, exposes: exposes(grant, sandbox.canNameSockets) })),
    refusal: cache && isConstant ? cache.refusals.getOrInsertComputed(scope, findRefusal) : findRefusal(),
  };
}

/** What is the same for all commands with one boundary. Create one for each run, and pass it with each command. */
interface CommandCache {
  refusals: Map<CommandScope, Refusal | undefined>;
  environments: Map<string, Env>;
  proxyVariables: Map<string, Env>;
  folder?: string;
  grantPrograms?: string[];
  closedAddresses?: string[];
}

export const newCommandCache = (): CommandCache => ({
  refusals: new Map(),
  environments: new Map(),
  proxyVariables: new Map(),
});

/** These always fail in the sandbox, and their errors do not say why. */
export const PRIVILEGED_PROGRAMS = ["sudo", "su", "doas"];

function wantedReports(folders: string[], programs: string[], layout: GitLayout | undefined, watch?: Watch) {
  const gitDirs = layout?.gitDirs ?? [];
  return {
    guard: [...gitDirs, ...[...(layout?.guarded.keys() ?? [])].filter((path) => !isWithinAny(path, gitDirs))],
    repos: layout?.roots ?? [],
    pass: layout?.objectFolders ?? [],
    watch: watch && layout ? folders : [],
    skip: watch?.skip ?? [],
    program: [...programs, ...PRIVILEGED_PROGRAMS],
  } satisfies SandboxPolicy["reports"];
}

/** Most commands never connect, so the proxy is loaded and started at the first connection. */
async function routeThroughProxy(command: ProxiedCommand, context: SandboxContext, env: Env, cache: CommandCache) {
  const start = async () => (await import("./command-proxy.ts")).startCommandProxy(command, context);
  // With no supervisor to pause a connection, the proxy must already listen.
  let proxy = command.supervised ? undefined : start();
  const address = proxy ? `127.0.0.1:${(await proxy).port}` : PROXY_ADDRESS;
  cache.closedAddresses ??= closedAddresses(context.env);
  return {
    variables: cache.proxyVariables.getOrInsertComputed(address + JSON.stringify(env), () =>
      proxyVariables(env, address, context.home.dir),
    ),
    closedAddresses: cache.closedAddresses,
    async announce(sourcePort: number) {
      proxy ??= start();
      const { announce, port } = await proxy;
      announce(sourcePort);
      return port;
    },
    close: () => proxy?.then(({ close }) => close()).catch(() => {}),
  };
}

/** For a hook, a server or a script: nobody is asked, and `say` gets a message on how to allow the host. */
export const refusingGate = (say: (text: string) => void): HostGate => ({
  async ask(rule) {
    say(`The sandbox refused to reach ${rule}. To allow it, add it to sandbox.network.`);
    return false;
  },
  onBlockedAddress: (host, rule) =>
    say(`The sandbox refused ${host}, which leads to ${rule}. To allow it, add that address to sandbox.network.`),
});
