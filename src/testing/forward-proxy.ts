/** An HTTP proxy on loopback, as an office has. It notes where it is asked to go, and goes only to 127.0.0.1. */
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

const NOT_SIGNED_IN = "HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

/** A name that only the proxy knows. It stands for a host on another machine, and leads to 127.0.0.1. */
export const FAR_HOST = "far.test";

/** With `login`, as `user:password`, it answers 407 to anybody else. */
export async function startForwardProxy(login?: string) {
  const hosts = new Set<string>();
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    sockets.add(client.on("error", () => {}));
    client.once("data", (first) => {
      const head = first.toString("latin1");
      const [, method, host = "", port] = /^(\w+) (?:http:\/\/)?((?:127\.0\.0\.1|far\.test):(\d+))/.exec(head) ?? [];
      if (!port) return client.destroy();
      if (login && !head.includes(`Basic ${btoa(login)}`)) return client.end(NOT_SIGNED_IN);
      hosts.add(host);
      const upstream = connect(Number(port), "127.0.0.1").on("error", () => client.destroy());
      sockets.add(upstream);
      if (method === "CONNECT") client.write("HTTP/1.1 200 OK\r\n\r\n");
      // It reads only a connection's first request, so the server is told to take no second.
      else
        upstream.write(head.replace(`http://${host}`, "").replace(/^connection: .*/im, "Connection: close"), "latin1");
      return client.pipe(upstream).pipe(client);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://${login ? `${login}@` : ""}127.0.0.1:${(server.address() as AddressInfo).port}`,
    hosts,
    [Symbol.dispose]() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
