/** The server. It is node:http because Bun.serve cannot cap its connections. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Pairing } from "./pairing.ts";
import { MAX_BODY_BYTES } from "./wire.ts";

/** Defined by build.ts. */
declare const REMOTE_PAGE: Record<string, { type: string; text: string }>;

/** A browser opens up to six. */
const MAX_CONNECTIONS = 48;
const MAX_PAIR_BYTES = 8_000;

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // With this, the browser itself refuses to take a string as markup.
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-resource-policy": "same-origin",
  // With `no-referrer`, Safari and Firefox would send `Origin: null` on the page's own requests.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

export type Listener = Awaited<ReturnType<typeof listen>>;

export async function listen(address: string) {
  const server = createServer({ headersTimeout: 10_000, requestTimeout: 30_000, connectionsCheckingInterval: 2_000 });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(0, address), "listening").catch((error) => {
    throw new XagentError("invalid_request", `Cannot listen on ${address}: ${messageOf(error)}. Try another address.`);
  });
  const { port } = server.address() as AddressInfo;
  const name = address.includes(":") ? `[${address}]` : address;
  // The far end of a tunnel is usually reached as localhost, and on a port of its own.
  const names = address === "127.0.0.1" || address === "::1" ? [name, "localhost"] : [name];

  return {
    origin: `http://${name}:${port}`,
    serve(pairing: Pairing) {
      server.on("request", (request, response) => {
        respond(request, response, names, pairing).catch(() => response.destroy());
      });
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

async function respond(request: IncomingMessage, response: ServerResponse, names: string[], pairing: Pairing) {
  const refuse = (status: number) => void response.writeHead(status, { ...HEADERS, connection: "close" }).end();
  const { method, url = "", headers } = request;
  // A site that points its own name at this address fails the first check, and any other site the second.
  if (!names.includes(headers.host?.replace(/:\d+$/, "") ?? "")) return refuse(403);
  if ((headers.origin !== undefined || method === "POST") && headers.origin !== `http://${headers.host}`)
    return refuse(403);

  if (method === "GET" && sendFile(request, response)) return;
  if (method !== "POST" || (url !== "/pair" && url !== "/call")) return refuse(404);
  if (headers["content-length"] === undefined) return refuse(411);
  if (Number(headers["content-length"]) > (url === "/pair" ? MAX_PAIR_BYTES : MAX_BODY_BYTES)) return refuse(413);

  const closed = new Promise<void>((resolve) => response.once("close", resolve));
  const frame = await buffer(request);
  const reply = url === "/pair" ? pairing.pair(frame) : await pairing.call(frame, closed);
  if (!reply) return refuse(403);
  response.writeHead(200, { ...HEADERS, "content-type": "application/octet-stream" }).end(reply);
}

function sendFile({ url = "", headers }: IncomingMessage, response: ServerResponse): boolean {
  const file = new Map(Object.entries(REMOTE_PAGE)).get(url);
  if (!file) return false;
  const takesGzip = headers["accept-encoding"]?.includes("gzip");
  response.writeHead(200, { ...HEADERS, "content-type": file.type, ...(takesGzip && { "content-encoding": "gzip" }) });
  response.end(takesGzip ? Bun.gzipSync(file.text) : file.text);
  return true;
}
