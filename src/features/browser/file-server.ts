/** Serves the workspace to the browser over loopback, through the same checks as the file tools. */
import { extname, join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf } from "../../lib/errors.ts";
import { openReal } from "../../lib/files/read.ts";
import { isFolder, realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { refuseFile } from "./addresses.ts";

export const MAX_FILE_BYTES = 100_000_000;

/** `path` must be real. */
export function readForBrowser(boundary: Boundary, path: string): Buffer {
  const refusal = refuseFile(boundary, path);
  if (refusal) throw new Error(refusal.reason);
  using file = openReal(path);
  if (file.stats.size > MAX_FILE_BYTES) throw new Error(`${path} is over ${MAX_FILE_BYTES / 1e6} MB.`);
  return file.readAt(0, Number(file.stats.size));
}

const fileAt = (boundary: Boundary, path: string) =>
  isFolder(path) && !refuseFile(boundary, path) ? realPath(join(path, "index.html")) : path;

/** The real path of a file: address. It throws the reason where the browser would only show a 404. */
export function findServed(boundary: Boundary, address: URL): string {
  const named = realPath(fileURLToPath(address));
  readForBrowser(boundary, fileAt(boundary, named));
  return named;
}

export class FileServer {
  /** Chrome takes any name under .localhost to be loopback. No other program or site can guess this one. */
  readonly #hostname = `w${crypto.randomUUID().replaceAll("-", "")}.localhost`;
  #origin = `http://${this.#hostname}`;
  #server: Bun.Server<undefined> | undefined;

  constructor(public boundary: Boundary) {}

  /** Where the browser is to go for an address. */
  serve(address: URL): string {
    if (address.protocol !== "file:") return address.href;
    const named = findServed(this.boundary, address);
    this.#server ??= Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      maxRequestBodySize: 1_000_000,
      fetch: (request) => this.#answer(request),
    });
    this.#origin = `http://${this.#hostname}:${this.#server.port}`;
    const path = pathToFileURL(`/${relative(this.boundary.root, named)}`).pathname;
    return `${this.#origin}${path}${address.search}${address.hash}`;
  }

  /** The reverse. A page that is nowhere, such as a blank one or an error, has no address. */
  addressOf(text: string): URL | undefined {
    const url = URL.parse(text.replace(/^blob:/, ""));
    if (!url || !["http:", "https:"].includes(url.protocol)) return undefined;
    if (url.hostname !== this.#hostname) return url;
    return new URL(this.#rootUrl + url.pathname + url.search + url.hash);
  }

  /** Text with this server's URLs as the workspace paths that they stand for. */
  unmask = (text: string) => text.replaceAll(`${this.#origin}/`, () => `${this.#rootUrl}/`);

  /** An address as a page has it for its location. */
  locationOf = (address: string) => address.replace(`${this.#rootUrl}/`, `${this.#origin}/`);

  close() {
    void this.#server?.stop(true);
  }

  get #rootUrl() {
    return pathToFileURL(this.boundary.root).href.replace(/\/$/, "");
  }

  #answer(request: Request): Response {
    const url = new URL(request.url);
    // Another site learns the name as its referrer. It may link here, which passes the gate, and embed nothing.
    const isEmbedded =
      request.headers.get("sec-fetch-site") === "cross-site" && request.headers.get("sec-fetch-dest") !== "document";
    if (url.hostname !== this.#hostname || isEmbedded || request.method !== "GET")
      return new Response(null, { status: 403 });
    try {
      const named = realPath(join(this.boundary.root, decodeURIComponent(url.pathname)));
      const path = fileAt(this.boundary, named);
      if (path !== named && !url.pathname.endsWith("/"))
        return Response.redirect(`${url.origin}${url.pathname}/${url.search}`);
      const headers = { "content-type": Bun.file(`file${extname(path)}`).type, "cache-control": "no-store" };
      return new Response(readForBrowser(this.boundary, path), { headers });
    } catch (error) {
      return new Response(messageOf(error), { status: 404 });
    }
  }
}
