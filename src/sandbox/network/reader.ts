/** Reads the start of a connection piece by piece, and then hands the rest on untouched. */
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
