/** Opens the far side of a proxied connection: straight to an address, or through the person's proxy. */
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { codeOf, messageOf } from "../../lib/errors.ts";
import { END_OF_HEAD, httpStatus } from "./http.ts";
import { portOf } from "./local.ts";
import { Reader } from "./reader.ts";
import { authorityOf, bareHost, type Destination } from "./rules.ts";

/** A short timeout for all but the last address, so that the client does not give up while another would answer. */
const CONNECT_MS = { last: 30_000, earlier: 3_000 };

async function opened(socket: Socket, event: string, ms: number, signal: AbortSignal): Promise<Reader> {
  const end = () => socket.destroy();
  signal.addEventListener("abort", end);
  socket.on("error", () => {}).on("close", () => signal.removeEventListener("abort", end));
  try {
    await once(socket, event, { signal: AbortSignal.any([signal, AbortSignal.timeout(ms)]) });
    return new Reader(socket.setNoDelay());
  } catch (error) {
    end();
    const code = codeOf(error);
    throw new Error(code === "ABORT_ERR" ? "ETIMEDOUT" : (code ?? messageOf(error)));
  }
}

export async function dialAddress([host, ...rest]: string[], port: number, signal: AbortSignal): Promise<Reader> {
  const ms = rest.length > 0 ? CONNECT_MS.earlier : CONNECT_MS.last;
  try {
    return await opened(connect({ host, port, allowHalfOpen: true }), "connect", ms, signal);
  } catch (error) {
    if (rest.length === 0 || signal.aborted) throw error;
    return dialAddress(rest, port, signal);
  }
}

export const isSocks = ({ protocol }: URL) => /^socks(5h?)?:$/.test(protocol);

export async function dialProxy(proxy: URL, signal: AbortSignal): Promise<Reader> {
  const [host, port] = [bareHost(proxy.hostname), portOf(proxy)];
  if (proxy.protocol === "http:" || isSocks(proxy)) return dialAddress([host], port, signal);
  if (proxy.protocol !== "https:") throw new Error("it is not an http, https or socks5 proxy");
  // Few proxies speak TLS, and loading it would slow a command's first connection.
  const socket = (await import("node:tls")).connect({ host, port, ...(!isIP(host) && { servername: host }) });
  return opened(socket, "secureConnect", CONNECT_MS.last, signal);
}

const loginOf = ({ username, password }: URL) =>
  [username, password].map((part) => Buffer.from(unescape(part), "latin1"));

export function proxyHeaders(proxy: URL): string[] {
  const login = loginOf(proxy).map((part) => part.toString("latin1"));
  return proxy.username ? [`Proxy-Authorization: Basic ${btoa(login.join(":"))}`] : [];
}

/** The proxy gets the name: an office's proxy filters by name, and is often the only one that can resolve it. */
export async function tunnel(server: Reader, proxy: URL, destination: Destination) {
  if (isSocks(proxy)) return socksTunnel(server, proxy, destination);
  const authority = authorityOf(destination);
  server.socket.write(
    [`CONNECT ${authority} HTTP/1.1`, `Host: ${authority}`, ...proxyHeaders(proxy)].join("\r\n") + END_OF_HEAD,
  );
  const status = httpStatus(await server.through(END_OF_HEAD));
  if (status < 200 || status > 299) throw new Error(`it answered with HTTP status ${status}`);
}

/** RFC 1928, with the login of RFC 1929. */
async function socksTunnel(server: Reader, proxy: URL, { host, port }: Destination) {
  const counted = (bytes: Buffer) => [bytes.length, ...bytes];
  async function exchange(request: number[]) {
    server.socket.write(Buffer.from(request));
    return (await server.take(2))[1];
  }
  const [NO_LOGIN, LOGIN] = [0, 2];
  const method = await exchange(proxy.username ? [5, 2, NO_LOGIN, LOGIN] : [5, 1, NO_LOGIN]);
  const isIn =
    method === NO_LOGIN || (method === LOGIN && (await exchange([1, ...loginOf(proxy).flatMap(counted)])) === 0);
  if (!isIn) throw new Error("it refused the login");
  const reply = await exchange([5, 1, 0, 3, ...counted(Buffer.from(bareHost(host))), port >> 8, port & 255]);
  if (reply !== 0) throw new Error(`it answered with SOCKS error ${reply}`);
  // The address that it bound follows, and its first byte is the length if it is a name.
  const [, type, first = 0] = await server.take(3);
  await server.take((type === 1 ? 3 : type === 4 ? 15 : first) + 2);
}
