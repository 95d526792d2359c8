/**
 * Runs a package manager to hear which registries it uses. It runs in the sandbox, with all that commands can write
 * closed to it: an editable install, a linked package or a plugin would have it load the project's code.
 */
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Env } from "../../lib/home.ts";
import { type SandboxPolicy, stillHidden } from "../policy.ts";
import { startProcess } from "../process.ts";
import { GO_ON } from "../reports.ts";
import { NOTHING_ALLOWED, type Sandbox } from "../sandbox.ts";
import { makeTempFolder } from "../temp-folder.ts";
import { findBash } from "../trusted-path.ts";
import { errorResponse, parseRequest } from "./http.ts";
import { type Manager, WHILE_ASKING } from "./managers.ts";
import { authorityOf } from "./rules.ts";
import { closedAddresses } from "./upstream.ts";
import { URL_VARIABLES } from "./variables.ts";

const ASK_MS = 20_000;
export const MAX_ANSWER_BYTES = 2_000_000;

export interface Confinement {
  env: Env;
  sandbox: Sandbox;
  closed: string[];
}

async function outputOf(commandLine: string[], env: Env): Promise<string> {
  let said = "";
  function onOutput(text: string) {
    if (said.length < MAX_ANSWER_BYTES) said += text;
  }
  const { ended, stop } = startProcess(commandLine, env, onOutput, undefined, () => GO_ON);
  const timer = setTimeout(stop, ASK_MS);
  await ended.finally(() => clearTimeout(timer));
  return said;
}

/** Some say where their registry is only when they fail to reach it. So each is given a proxy that refuses everything. */
export async function askManager({ questions, input = "" }: Manager, program: string, within: Confinement) {
  const { env, sandbox, closed } = within;
  const tried: string[] = [];
  await using deadEnd = createServer((client) => {
    client.on("error", () => {});
    client.once("data", (head) => {
      const { destination, plain } = parseRequest(head.toString("latin1")) ?? {};
      if (destination) tried.push(`${plain ? "http" : "https"}://${authorityOf(destination)}/`);
      client.end(errorResponse(403, "only asking"));
    });
  });
  await once(deadEnd.listen(0, "127.0.0.1"), "listening");
  const proxy = `http://127.0.0.1:${(deadEnd.address() as AddressInfo).port}`;
  const proxies = { ...Object.fromEntries(URL_VARIABLES.map((name) => [name, proxy])), NO_PROXY: "", no_proxy: "" };

  await using scratch = makeTempFolder();
  const policy: SandboxPolicy = {
    ...NOTHING_ALLOWED,
    // Managers look for a project in every folder above their own, and / has none above it.
    cwd: "/",
    write: [scratch.path],
    hide: closed.flatMap((path) => stillHidden(path, [scratch.path])),
    network: sandbox.holdsNetwork ? "loopback" : "none",
    closedAddresses: closedAddresses(env),
  };
  const variables = { ...env, ...WHILE_ASKING, ...proxies, TMPDIR: scratch.path };
  const answers = questions(scratch.path).map((args) => {
    const command = [findBash(), "--norc", "-c", 'printf %s "$0" | "$@"', input, program, ...args];
    return outputOf(sandbox.wrap(policy, command), variables);
  });
  return { said: (await Promise.all(answers)).join("\n"), tried };
}
