/** One command's proxy: which hosts it lets through, and when the person is asked. */

import { createHmac } from "node:crypto";
import { dirname } from "node:path";
import { tryOr } from "../lib/errors.ts";
import { textOrEmpty } from "../lib/files/read.ts";
import type { Env, Home } from "../lib/home.ts";
import { realPath } from "../lib/paths.ts";
import type { Boundary } from "../protocol/run-config.ts";
import type { ResolvedGrant } from "./boundary/grants.ts";
import { asHost } from "./network/addresses.ts";
import { startProxy } from "./network/proxy.ts";
import {
  allowedRules,
  allows,
  bareHost,
  type Destination,
  exactRule,
  type HostApprovals,
  netGrant,
  ruleFor,
} from "./network/rules.ts";
import { Registries } from "./registries/hosts.ts";
import { expandPath } from "./toolchains/toolchain.ts";

const SSH_PORT = 22;
const MAX_INCLUDE_DEPTH = 4;
/** The host that `gh` uses when its files name none. */
const GH_DEFAULT = "github.com";

/** A command may try new hosts without end. */
const MAX_QUESTIONS = 50;

/** Decides about a host that nothing allows yet. */
export interface HostGate {
  /** The session whose remembered answers count. */
  session?: string | undefined;
  /** Whether the command may reach what `rule` names. `ended` aborts with the command. */
  ask(rule: string, ended: AbortSignal): Promise<boolean>;
  onBlockedAddress(host: string, addressRule: string): void;
}

export interface ProxiedCommand {
  text: string;
  boundary: Boundary;
  access: ResolvedGrant[];
  gate: HostGate;
  /** The supervisor then announces each connection, and the proxy serves no other. */
  supervised: boolean;
}

export async function startCommandProxy(
  command: ProxiedCommand,
  context: { env: Env; home: Home; store: HostApprovals },
) {
  const { text, boundary, access, gate, supervised } = command;
  const { env, store } = context;
  const registries = new Registries(context, boundary, text);
  const ended = new AbortController();
  const granted = access.flatMap(({ hosts }) => hosts);
  const rules = () => [...allowedRules(store, boundary, gate.session), ...granted, ...registries.rules];
  const answers = new Map<string, Promise<boolean>>();
  let asking: Promise<unknown> = Promise.resolve();

  /** One question at a time, and one for all the connections to a host. An answer holds until the command ends. */
  function ask(destination: Destination): Promise<boolean> | false {
    const rule = ruleFor(destination);
    if (!answers.has(rule) && answers.size >= MAX_QUESTIONS) return false;
    return answers.getOrInsertComputed(rule, () => {
      const answer = asking.then(async () => {
        if (allows(rules(), destination)) return true;
        const isAllowed = await gate.ask(rule, ended.signal).catch(() => false);
        if (isAllowed) granted.push(rule);
        return isAllowed;
      });
      asking = answer;
      return answer;
    });
  }

  const isAllowed = async (destination: Destination) =>
    allows(rules(), destination) ||
    access.some(({ name }) => !(name in boundary.grants) && grantAllowsHost(name, destination, env)) ||
    (await registries.include(destination)) ||
    ask(destination);

  const proxy = await startProxy(
    {
      env,
      rules,
      whyRefused: async (destination) =>
        (await isAllowed(destination)) ? undefined : `the host is not allowed (${netGrant(ruleFor(destination))})`,
      onBlockedAddress: ({ host }, address) => gate.onBlockedAddress(host, ruleFor(address)),
    },
    { announcedOnly: supervised },
  );
  return {
    ...proxy,
    /** Resolves once no question is left open. */
    async close() {
      ended.abort();
      proxy.close();
      await asking;
    },
  };
}

/** The `ssh` and `gh` grants also allow the hosts that the person's own files name for those programs. */
function grantAllowsHost(name: string, destination: Destination, env: Env): boolean {
  if (name === "gh") return allows(ghHosts(env), destination);
  if (name !== "ssh") return false;
  const known = ["~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts"].map((file) => textOrEmpty(realPath(file)));
  return (
    isKnownHost(known.join("\n"), destination) ||
    allows(configuredHosts(withIncludes(realPath("~/.ssh/config"))), destination)
  );
}

/** A name may be stored as a keyed hash, so the file can be asked about a host but not listed. */
export function isKnownHost(knownHosts: string, { host, port }: Destination): boolean {
  const name = port === SSH_PORT ? bareHost(host) : `[${bareHost(host)}]:${port}`;
  return knownHosts.split("\n").some((line) => {
    const [names = ""] = line.trim().split(/\s/, 1);
    const [, salt, hash] = /^\|1\|(.+)\|(.+)$/.exec(names) ?? [];
    if (!salt) return names.toLowerCase().split(",").includes(name);
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  });
}

/** Each `Host` block's own hosts, on its port. A pattern names no host. */
export function configuredHosts(config: string): string[] {
  return config.split(/^\s*(?=(?:Host|Match)[\s=])/im).flatMap((block) => {
    const setting = (key: string) =>
      new RegExp(`^\\s*${key}[\\s=]+(.*)`, "im").exec(block)?.[1]?.replace(/"|#.*/g, "").trim();
    const hosts = (setting("HostName") ?? setting("Host"))?.split(/\s+/) ?? [];
    const port = setting("Port") ?? SSH_PORT;
    return hosts.flatMap((host) => (!host.includes("*") && exactRule(`${asHost(host)}:${port}`)) || []);
  });
}

function withIncludes(file: string, depth = 0): string {
  return textOrEmpty(file).replace(/^\s*Include[\s=]+(.*)/gim, (_, patterns: string) => {
    if (depth === MAX_INCLUDE_DEPTH) return "";
    const paths = patterns
      .trim()
      .split(/\s+/)
      .map((pattern) => realPath(pattern.replaceAll('"', ""), realPath("~/.ssh")));
    const matching = (path: string) =>
      tryOr(() => [...new Bun.Glob(path).scanSync({ cwd: dirname(file), onlyFiles: false })], []);
    return paths
      .flatMap(matching)
      .map((path) => `\n${withIncludes(path, depth + 1)}\n`)
      .join("");
  });
}

function ghHosts(env: Env): string[] {
  const file = expandPath(`${env.GH_CONFIG_DIR || "$CONFIG/gh"}/hosts.yml`, env);
  const listed = [...textOrEmpty(file).matchAll(/^"?([\w.-]+)"?:/gm)].map(([, host]) => host);
  const hosts = [...listed, env.GH_HOST, (env.GH_TOKEN || env.GITHUB_TOKEN) && GH_DEFAULT];
  // Its API and its uploads are on subdomains.
  return hosts
    .flatMap((host) => (host ? [`${host}:443`, `*.${host}:443`] : []))
    .flatMap((rule) => exactRule(rule) ?? []);
}
