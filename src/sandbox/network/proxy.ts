/** The proxy through which a command or a browser reaches the hosts that are allowed. It decrypts nothing. */
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { messageOf } from "../../lib/errors.ts";
import type { Env } from "../../lib/home.ts";
import { isExempt, proxyVariable } from "../../lib/network.ts";
import { unlessAborted, withinTime } from "../../lib/wait.ts";
import { asHost, isClosed, isInRange, mayLeadTo, type Resolver, systemResolver } from "./addresses.ts";
import { dialAddress, dialProxy, isSocks, proxyHeaders, tunnel } from "./dial.ts";
import {
  copyBody,
  copyResponse,
  END_OF_HEAD,
  errorResponse,
  type ProxyRequest,
  parseRequest,
  requestHead,
} from "./http.ts";
import { closedAddresses, loopbackAddresses, proxyUrl, thisMachine } from "./local.ts";
import { peekServerNames, Reader } from "./reader.ts";
import { authorityOf, bareHost, type Destination, isAddress, parseDestination } from "./rules.ts";

/** Behind an office's proxy a name may not resolve at all, and take long to say so. */
const LOOKUP_BESIDE_PROXY_MS = 1_000;
const BACKLOG = 4_096;

interface ProxyRules {
  /** The person's variables, which name their own proxy. */
  env: Env;
  /** Why the connection may not be made, if it may not. It may wait for the person. */
  whyRefused(destination: Destination): Promise<string | undefined>;
  /** The rules in force, for the addresses that they name. */
  rules(): string[];
  /** Called when an allowed name resolves to an address that is not allowed. */
  onBlockedAddress?(destination: Destination, address: Destination): void;
  resolve?: Resolver;
}

class Refused extends Error {}

export type RunningProxy = Awaited<ReturnType<typeof startProxy>>;

/** With `announcedOnly`, a connection is served only if `announce` was first told the port that it comes from. */
export async function startProxy(rules: ProxyRules, { host = "127.0.0.1", announcedOnly = false } = {}) {
  const announced = new Set<number | undefined>();
  const clients = new Set<Socket>();
  const findRoute = router(rules);
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    client.on("error", () => {}).on("close", () => clients.delete(client));
    const isExpected = !announcedOnly || (client.remoteAddress === "127.0.0.1" && announced.delete(client.remotePort));
    if (!isExpected) return void client.destroy();
    clients.add(client);
    serve(new Reader(client), rules, findRoute).catch(() => client.destroy());
  });
  await once(server.listen({ host, port: 0, backlog: BACKLOG }).unref(), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    announce: (sourcePort: number) => void announced.add(sourcePort),
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}

async function serve(client: Reader, rules: ProxyRules, findRoute: Router) {
  const gone = new AbortController();
  client.socket.on("close", () => gone.abort());
  const request = parseRequest(await client.through(END_OF_HEAD));
  const fail = (status: number, reason: string) => void client.socket.end(errorResponse(status, reason)).resume();
  if (!request) return fail(400, "this proxy takes CONNECT host:port, or a request for an http:// URL");
  const { destination, plain } = request;

  let route: Route;
  let server: Reader;
  try {
    route = await findRoute(request, gone.signal);
    server = await open(route, request, gone.signal);
  } catch (error) {
    if (error instanceof Refused) return fail(403, error.message);
    return fail(502, `${authorityOf(destination)} could not be reached (${messageOf(error)})`);
  }
  // What has arrived is still delivered when the server has only finished.
  server.socket.on("error", () => client.socket.destroy());

  if (plain) {
    const forProxy = "proxy" in route && !isSocks(route.proxy) ? proxyHeaders(route.proxy) : undefined;
    server.socket.write(requestHead({ destination, plain }, forProxy), "latin1");
    const sending = copyBody(plain.body, client, server.socket).then(() => client.socket.resume());
    await Promise.all([copyResponse(server, client.socket), sending]);
    return;
  }
  client.socket.write(`HTTP/1.1 200 OK${END_OF_HEAD}`);
  // Under some protocols the server speaks first.
  server.pipe(client.socket);
  if (!isAddress(destination.host) && !("isLocal" in route)) await checkServerNames(client, destination, rules);
  client.pipe(server.socket);
}

async function checkServerNames(client: Reader, { host, port }: Destination, rules: ProxyRules) {
  for (const name of await peekServerNames(client)) {
    const asked = parseDestination(`${name}:${port}`);
    if (!asked || (asked.host !== host && (await rules.whyRefused(asked)))) throw new Refused();
  }
}

type Route = { addresses: string[]; isLocal?: true } | { proxy: URL; variable: string };
type Router = (request: ProxyRequest, signal: AbortSignal) => Promise<Route>;

function router({ env, whyRefused, rules, onBlockedAddress, resolve = systemResolver }: ProxyRules): Router {
  const [closed, machine] = [closedAddresses(env), thisMachine()];
  const unresolved = new Set<string>();

  return async ({ destination, plain }, signal) => {
    const { host, port } = destination;
    const local = loopbackAddresses(host, machine);
    if (local.some((address) => isClosed({ host: asHost(address), port }, closed))) {
      throw new Refused(`${authorityOf(destination)} is a resolver or a proxy, and is closed`);
    }
    if (local.length > 0) return { addresses: local, isLocal: true };

    // Before the name is looked up, since a lookup carries it to whoever owns the domain.
    const why = await unlessAborted(whyRefused(destination), signal);
    if (why) throw new Refused(why);

    const upstream = upstreamFor(destination, !plain && port !== 80, env);
    const lookUp = async () => (isAddress(host) ? [bareHost(host)] : await resolve(host).catch(() => []));
    const lookUpBriefly = async () =>
      unresolved.has(host) ? [] : withinTime(LOOKUP_BESIDE_PROXY_MS, signal, (late) => unlessAborted(lookUp(), late));
    const addresses = (await (upstream ? lookUpBriefly() : lookUp())) ?? [];
    if (addresses.length === 0) unresolved.add(host);
    // One bad address is enough to refuse, since any of them may be the one that answers.
    const bad = addresses.find((address) => !mayLeadTo(address, port, rules()));
    if (bad) {
      onBlockedAddress?.(destination, { host: asHost(bad), port });
      throw new Refused(`${host} leads to ${bad}, which is not allowed`);
    }
    if (!upstream && addresses.length === 0) throw new Error("its name could not be resolved");
    return upstream ?? { addresses };
  };
}

function upstreamFor(destination: Destination, isSecure: boolean, env: Env) {
  const url = new URL(`${isSecure ? "https" : "http"}://${authorityOf(destination)}`);
  const variable = proxyVariable(url, env);
  const ranges = (env.no_proxy || env.NO_PROXY)?.split(/[\s,]+/) ?? [];
  if (!variable || isExempt(url, env) || ranges.some((range) => isInRange(bareHost(url.hostname), range))) return;
  const proxy = proxyUrl(env[variable] ?? "");
  if (!proxy) throw new Error(`${variable} is not a URL`);
  return { proxy, variable };
}

async function open(route: Route, { destination, plain }: ProxyRequest, signal: AbortSignal): Promise<Reader> {
  if ("addresses" in route) return dialAddress(route.addresses, destination.port, signal);
  try {
    const server = await dialProxy(route.proxy, signal);
    if (!plain || isSocks(route.proxy)) await tunnel(server, route.proxy, destination);
    return server;
  } catch (error) {
    throw new Error(`the proxy in ${route.variable} failed: ${messageOf(error)}`);
  }
}
