/** Which hosts the agent's browser loads from. All of its traffic goes through a proxy, so frames, workers and sockets are limited too. */
import { rulesOfRun } from "../../runtime/approvals.ts";
import type { Run } from "../../runtime/feature.ts";
import { BROWSER_PROXY_HOST, loopbackAddresses } from "../../sandbox/network/local.ts";
import { type RunningProxy, startProxy } from "../../sandbox/network/proxy.ts";
import { ANY_HOST, allows, type Destination, destinationOf, ruleFor } from "../../sandbox/network/rules.ts";

const PROXY_FLAG = /^--(proxy-server|proxy-bypass-list|proxy-pac-url|proxy-auto-detect|no-proxy-server)\b/;

export class BrowserHosts {
  /** Those that a call was allowed to open. They stay allowed until this browser closes. */
  readonly #opened = new Set<string>();
  #proxy: RunningProxy | undefined;

  /** `run` is the one that used the browser last. */
  constructor(public run: Run) {}

  #rules = () => [...rulesOfRun(this.run), ...this.#opened];

  #allows = (destination: Destination) =>
    this.run.approvals.permission() === "full" || allows(this.#rules(), destination);

  /** The rule that loading `address` would need, if it needs one. */
  missingRule(address: URL): string | undefined {
    const destination = /^https?:$/.test(address.protocol) ? destinationOf(address) : undefined;
    if (!destination || this.#allows(destination)) return undefined;
    return loopbackAddresses(destination.host).length > 0 ? undefined : ruleFor(destination);
  }

  /** Call it once the gate has allowed that address. */
  open(address: URL) {
    const rule = this.missingRule(address);
    if (rule) this.#opened.add(rule);
  }

  /** A browser that was started with every host allowed has no proxy, and cannot be limited to fewer. */
  canEnforce = (run: Run) => !!this.#proxy || rulesOfRun(run).includes(ANY_HOST);

  /** Gives the browser's flags: the person's own, with this proxy in front of any that they name. */
  async start(args: string[]): Promise<string[]> {
    if (rulesOfRun(this.run).includes(ANY_HOST)) return args;
    const own = args.findLast((arg) => arg.startsWith("--proxy-server="))?.replace(/^[^=]*=/, "");
    const env = { ...this.run.services.env, ...(own && { http_proxy: own, https_proxy: own }) };
    const whyRefused = async (destination: Destination) =>
      this.#allows(destination) ? undefined : "the host is not allowed";
    this.#proxy = await startProxy({ env, rules: this.#rules, whyRefused }, { host: BROWSER_PROXY_HOST });
    return [
      ...args.filter((arg) => !PROXY_FLAG.test(arg)),
      `--proxy-server=http://${BROWSER_PROXY_HOST}:${this.#proxy.port}`,
      // By itself Chrome would also go straight to link-local addresses.
      "--proxy-bypass-list=<-loopback>;localhost;*.localhost;127.0.0.1;[::1]",
      // WebRTC has no use for a proxy, and sends UDP and looks up names by itself.
      "--webrtc-ip-handling-policy=disable_non_proxied_udp",
      "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
      `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1, EXCLUDE ${BROWSER_PROXY_HOST}, EXCLUDE ::1`,
    ];
  }

  close() {
    this.#proxy?.close();
  }
}
