/** Sets a command up for a network that is held to loopback and the allowed hosts. Most commands never connect, so the proxy is loaded on need. */

import type { Env } from "../../lib/home.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import type { Access } from "../grants.ts";
import { PROXY_ADDRESS } from "../policy.ts";
import type { Sandbox } from "../sandbox.ts";
import { perRun } from "../workspace/per-run.ts";
import type { HostGate } from "./command-network.ts";
import { closedAddresses } from "./upstream.ts";
import { proxyVariables } from "./variables.ts";

interface Restricted {
  text: string;
  boundary: Boundary;
  access: Access[];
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
    const { startCommandProxy } = await import("./command-network.ts");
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
