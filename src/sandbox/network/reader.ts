/**
 * Reads the start of a connection piece by piece, such as HTTP headers or a TLS hello, and then passes the rest on
 * untouched.
 */
import { once } from "node:events";
import type { Socket } from "node:net";

const MAX_HEAD_BYTES = 65_536;

export class Reader {
  #buffer: Buffer = Buffer.alloc(0);

  constructor(readonly socket: Socket) {}

  /** Rejects once no more can come. */
  #fill(): Promise<void> {
    const { socket } = this;
    return new Promise((resolve, reject) => {
      const done = (chunk?: unknown) => {
        socket.pause().off("data", done).off("end", done).off("close", done);
        if (!Buffer.isBuffer(chunk)) return reject(new Error("the connection was closed"));
        this.#buffer = this.#buffer.length > 0 ? Buffer.concat([this.#buffer, chunk]) : chunk;
        resolve();
      };
      if (socket.readableEnded || socket.destroyed) done();
      else socket.on("data", done).on("end", done).on("close", done).resume();
    });
  }

  async peek(count: number): Promise<Buffer> {
    while (this.#buffer.length < count) await this.#fill();
    return this.#buffer.subarray(0, count);
  }

  async take(count: number): Promise<Buffer> {
    const bytes = await this.peek(count);
    this.#buffer = this.#buffer.subarray(count);
    return bytes;
  }

  /** The text up to and including `mark`. */
  async through(mark: string): Promise<string> {
    for (let from = 0; ; await this.#fill()) {
      const at = this.#buffer.indexOf(mark, from);
      if (at >= 0) return (await this.take(at + mark.length)).toString("latin1");
      if (this.#buffer.length > MAX_HEAD_BYTES) throw new Error("the headers are over 64 KB");
      from = Math.max(0, this.#buffer.length - mark.length);
    }
  }

  async copy(count: number, to: Socket) {
    for (let left = count; left > 0; ) {
      await this.peek(1);
      const bytes = await this.take(Math.min(left, this.#buffer.length));
      left -= bytes.length;
      if (!to.write(bytes)) await once(to, "drain");
    }
  }

  pipe(to: Socket) {
    if (this.#buffer.length > 0) to.write(this.#buffer);
    this.socket.pipe(to);
  }
}

const [HANDSHAKE, CLIENT_HELLO, SERVER_NAME] = [22, 1, 0];
const RECORD_HEADER = 5;
const MAX_HELLO_BYTES = 65_536;

/** The names in a ClientHello's body (RFC 8446, 4.1.2, and RFC 6066, 3). Throws if it is cut short. */
function serverNames(hello: Buffer): string[] {
  // After the version and the random bytes: the session id, the cipher suites and the compression methods.
  let at = 34;
  for (const width of [1, 2, 1]) at += width + hello.readUIntBE(at, width);
  const names: string[] = [];
  for (at += 2; at < hello.length; at += 4 + hello.readUInt16BE(at + 2)) {
    if (hello.readUInt16BE(at) !== SERVER_NAME) continue;
    const end = at + 4 + hello.readUInt16BE(at + 2);
    for (let entry = at + 6; entry < end; entry += 3 + hello.readUInt16BE(entry + 1)) {
      names.push(hello.toString("latin1", entry + 3, entry + 3 + hello.readUInt16BE(entry + 1)));
    }
  }
  return names;
}

/**
 * The sites that a TLS client asks for, since one address of a CDN serves many sites. Empty if it does not speak TLS.
 * It consumes nothing from `client`. A hello may be spread over several records.
 */
export async function peekServerNames(client: Reader): Promise<string[]> {
  const [first] = await client.peek(1);
  if (first !== HANDSHAKE) return [];
  const message = Buffer.alloc(MAX_HELLO_BYTES);
  for (let [at, filled] = [0, 0]; at < MAX_HELLO_BYTES; ) {
    const header = (await client.peek(at + RECORD_HEADER)).subarray(at);
    if (header[0] !== HANDSHAKE) break;
    const end = at + RECORD_HEADER + header.readUInt16BE(3);
    filled += (await client.peek(end)).copy(message, filled, at + RECORD_HEADER);
    at = end;
    const length = 4 + message.readUIntBE(1, 3);
    if (filled >= length && message[0] === CLIENT_HELLO) return serverNames(message.subarray(4, length));
  }
  throw new Error("the TLS handshake could not be read");
}
