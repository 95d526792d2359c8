/** The hosts that the `ssh` and `gh` grants are for, from the person's own files. */
import { createHmac } from "node:crypto";
import { dirname } from "node:path";
import type { Env } from "../../lib/home.ts";
import { realPath } from "../../lib/paths.ts";
import { expandPath, textOf } from "../tools/settings.ts";
import { allows, bareHost, type Destination, exactRule } from "./rules.ts";

const SSH_PORT = 22;
const MAX_INCLUDE_DEPTH = 4;
/** The host that `gh` uses when its files name none. */
const GH_DEFAULT = "github.com";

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
    return hosts.flatMap(
      (host) => (!host.includes("*") && exactRule(`${host.includes(":") ? `[${host}]` : host}:${port}`)) || [],
    );
  });
}

function withIncludes(file: string, depth = 0): string {
  return textOf(file).replace(/^\s*Include[\s=]+(.*)/gim, (_, patterns: string) => {
    if (depth === MAX_INCLUDE_DEPTH) return "";
    const paths = patterns
      .trim()
      .split(/\s+/)
      .map((pattern) => realPath(pattern.replaceAll('"', ""), realPath("~/.ssh")));
    const matching = (path: string) => {
      try {
        return [...new Bun.Glob(path).scanSync({ cwd: dirname(file), onlyFiles: false })];
      } catch {
        return [];
      }
    };
    return paths
      .flatMap(matching)
      .map((path) => `\n${withIncludes(path, depth + 1)}\n`)
      .join("");
  });
}

function ghHosts(env: Env): string[] {
  const file = expandPath(`${env.GH_CONFIG_DIR || "$CONFIG/gh"}/hosts.yml`, env);
  const listed = [...textOf(file).matchAll(/^"?([\w.-]+)"?:/gm)].map(([, host]) => host);
  const hosts = [...listed, env.GH_HOST, (env.GH_TOKEN || env.GITHUB_TOKEN) && GH_DEFAULT];
  // Its API and its uploads are on subdomains.
  return hosts
    .flatMap((host) => (host ? [`${host}:443`, `*.${host}:443`] : []))
    .flatMap((rule) => exactRule(rule) ?? []);
}

export function grantBrings(name: string, destination: Destination, env: Env): boolean {
  if (name === "gh") return allows(ghHosts(env), destination);
  if (name !== "ssh") return false;
  const known = ["~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts"].map((file) => textOf(realPath(file)));
  return (
    isKnownHost(known.join("\n"), destination) ||
    allows(configuredHosts(withIncludes(realPath("~/.ssh/config"))), destination)
  );
}
