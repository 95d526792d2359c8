/** What makes a command's programs use the proxy. A program that heeds none of it cannot connect. */
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import { type Env, writeAtomically } from "../../lib/home.ts";
import { PROXY_VARIABLES } from "../network/local.ts";
import nodeFetch from "./node-fetch.cjs.txt" with { type: "text" };
import ssh from "./ssh.sh" with { type: "text" };
import { expandPath, withOptions } from "./toolchain.ts";

/** No address is in brackets, since httpx then refuses to start. */
const LOOPBACK = "localhost,.localhost,127.0.0.1,::1,0.0.0.0";

export const URL_VARIABLES = [
  ...PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()]),
  // These outrank a proxy in the tool's own settings, which a command could not reach. Newer Yarn reads no others.
  "npm_config_proxy",
  "npm_config_https_proxy",
  "YARN_HTTP_PROXY",
  "YARN_HTTPS_PROXY",
  "CARGO_HTTP_PROXY",
  "PIP_PROXY",
];

/** The same for git, but only where it is needed, since it shows in `git config --list`. */
function gitProxy(env: Env, url: string): Env {
  const settings = ["~/.gitconfig", "$CONFIG/git/config"].map((file) => textOrEmpty(expandPath(file, env)));
  if (!settings.some((text) => /^\s*proxy\s*=/im.test(text))) return {};
  const at = Number(env.GIT_CONFIG_COUNT) || 0;
  return { GIT_CONFIG_COUNT: `${at + 1}`, [`GIT_CONFIG_KEY_${at}`]: "http.proxy", [`GIT_CONFIG_VALUE_${at}`]: url };
}

const HELPERS = { ssh, scp: ssh, sftp: ssh, "node-fetch.cjs": nodeFetch };
const HELPERS_FOLDER = `proxy-${Bun.hash(ssh + nodeFetch).toString(36)}`;

/** In xagent's home, which no command can write, since the wrapper for ssh runs where the person's keys are open. */
function helpersIn(home: string): string {
  const folder = join(home, "libexec", HELPERS_FOLDER);
  for (const [name, text] of Object.entries(HELPERS)) {
    if (existsSync(join(folder, name))) continue;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeAtomically(join(folder, name), text, 0o755);
  }
  return folder;
}

/** `env` is the command's so far, and `address` the proxy's `host:port`. */
export function proxyVariables(env: Env, address: string, home: string): Env {
  const [host, port] = address.split(":");
  const helpers = helpersIn(home);
  const java = ["http", "https"].map((scheme) => `-D${scheme}.proxyHost=${host} -D${scheme}.proxyPort=${port}`);
  return {
    ...Object.fromEntries(URL_VARIABLES.map((name) => [name, `http://${address}`])),
    ...gitProxy(env, `http://${address}`),
    NO_PROXY: LOOPBACK,
    no_proxy: LOOPBACK,
    npm_config_noproxy: LOOPBACK,
    NODE_USE_ENV_PROXY: "1",
    ...withOptions(env, "NODE_OPTIONS", `--require ${JSON.stringify(join(helpers, "node-fetch.cjs"))}`),
    ...withOptions(env, "JAVA_TOOL_OPTIONS", java.join(" ")),
    // From version 3.9 Maven heeds the JVM's proxy only when told to.
    ...withOptions(
      env,
      "MAVEN_OPTS",
      "-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true",
    ),
    PATH: `${helpers}:${env.PATH}`,
    XAGENT_PROXY: address,
  };
}
