/** Which site a TLS client asks for. It says so in the clear, and one address of a CDN serves anybody's site. */
import type { Reader } from "./reader.ts";

const [HANDSHAKE, CLIENT_HELLO, SERVER_NAME] = [22, 1, 0];
const RECORD_HEADER = 5;
const MAX_HELLO_BYTES = 65_536;

/** The names in a ClientHello's body (RFC 8446, 4.1.2, and RFC 6066, 3). Throws if it is cut short. */
export function serverNames(hello: Buffer): string[] {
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

/** Empty if the client does not speak TLS. It takes nothing from `client`. A hello may be spread over several records. */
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
