/** As much of HTTP/1.1 as a proxy needs. */
import type { Socket } from "node:net";
import type { Reader } from "./reader.ts";
import { type Destination, parseDestination } from "./rules.ts";

export const END_OF_HEAD = "\r\n\r\n";

export interface ProxyRequest {
  destination: Destination;
  /** Absent for CONNECT. */
  plain?: { method: string; path: string; version: string; headers: string[]; body: number | "chunked" };
}

const REQUEST_LINE = /^([A-Z-]+) ([!-~\x80-\xff]+) (HTTP\/1\.[01])$/;
const HEADER = /^[\w!#$%&'*+.^`|~-]+:[\t -~\x80-\xff]*$/;
/** These are about one connection, and end with it. */
const HOP_BY_HOP = /^(connection|keep-alive|proxy-[\w-]+|upgrade):/i;

const valuesOf = (headers: string[], name: string) =>
  headers.flatMap((line) => (line.toLowerCase().startsWith(`${name}:`) ? line.slice(name.length + 1).trim() : []));

/** Undefined if two readers could disagree on where the body ends. */
function bodyOf(headers: string[]): number | "chunked" | undefined {
  const [lengths, codings] = [valuesOf(headers, "content-length"), valuesOf(headers, "transfer-encoding")];
  if (lengths.length + codings.length > 1) return undefined;
  if (codings[0] !== undefined) return /^chunked$/i.test(codings[0]) ? "chunked" : undefined;
  return /^\d{1,15}$/.test(lengths[0] ?? "0") ? Number(lengths[0] ?? 0) : undefined;
}

export function parseRequest(head: string): ProxyRequest | undefined {
  const [line = "", ...all] = head.slice(0, -END_OF_HEAD.length).split("\r\n");
  const [, method, target = "", version = ""] = REQUEST_LINE.exec(line) ?? [];
  if (!method || !all.every((header) => HEADER.test(header))) return undefined;
  if (method === "CONNECT") {
    const destination = parseDestination(target);
    return destination && { destination };
  }
  const [, authority = "", rest = ""] = /^http:\/\/(?:[^/?#@]*@)?([^/?#]*)(.*)$/is.exec(target) ?? [];
  const [destination, body] = [parseDestination(authority, 80), bodyOf(all)];
  if (!destination || body === undefined) return undefined;
  const headers = all.filter((header) => !HOP_BY_HOP.test(header) && !/^host:/i.test(header));
  return { destination, plain: { method, path: rest.replace(/^\/?/, "/"), version, headers, body } };
}

/**
 * The Host header is the name that was checked, since one address may serve many sites. `forProxy` has that proxy's
 * headers.
 */
export function requestHead({ destination: { host, port }, plain }: Required<ProxyRequest>, forProxy?: string[]) {
  const authority = port === 80 ? host : `${host}:${port}`;
  const line = `${plain.method} ${forProxy ? `http://${authority}` : ""}${plain.path} ${plain.version}`;
  return (
    [line, `Host: ${authority}`, ...plain.headers, ...(forProxy ?? []), "Connection: close"].join("\r\n") + END_OF_HEAD
  );
}

/** Exactly one body. What follows it could be a request for another host. */
export async function copyBody(body: number | "chunked", from: Reader, to: Socket) {
  if (body !== "chunked") return from.copy(body, to);
  for (;;) {
    const size = Number.parseInt(/^[\da-f]{1,12}(?=[;\s])/i.exec(await from.through("\r\n"))?.[0] ?? "", 16);
    if (Number.isNaN(size)) throw new Error("a chunk has no size");
    if (size === 0) return void to.write(`0${END_OF_HEAD}`);
    to.write(`${size.toString(16)}\r\n`);
    await from.copy(size, to);
    await from.take(2);
    to.write("\r\n");
  }
}

export const httpStatus = (head: string) => Number(/^HTTP\/1\.[01] (\d{3})/.exec(head)?.[1] ?? 0);

/** The client is told to send its next request on a new connection. */
export async function copyResponse(from: Reader, to: Socket) {
  let head = await from.through(END_OF_HEAD);
  for (; httpStatus(head) >= 100 && httpStatus(head) < 200; head = await from.through(END_OF_HEAD))
    to.write(head, "latin1");
  const lines = head.split("\r\n").filter((line) => line && !HOP_BY_HOP.test(line));
  to.write([...lines, "Connection: close"].join("\r\n") + END_OF_HEAD, "latin1");
  from.pipe(to);
}

/** The reason is in the status line too, since of a refused CONNECT that is the most that a client shows. */
export function errorResponse(status: number, reason: string): string {
  const text = `xagent: ${reason.replace(/[^ -~]/g, "?")}`;
  const headers = ["Content-Type: text/plain", `Content-Length: ${text.length + 1}`, "Connection: close"];
  return `${[`HTTP/1.1 ${status} ${text}`, ...headers].join("\r\n")}${END_OF_HEAD}${text}\n`;
}
