/** A phone without a browser: the page's side of the wire, for tests of the computer's side. */
import nacl from "tweetnacl";
import {
  agree,
  type DeviceReply,
  decodeKey,
  encodeKey,
  open,
  seal,
  TO_COMPUTER,
  TO_PHONE,
} from "../features/remote/wire.ts";

let counter = 0;

export const postBytes = (link: string, path: string, body: Uint8Array, headers: Record<string, string> = {}) =>
  fetch(new URL(path, link), { method: "POST", body, headers: { origin: new URL(link).origin, ...headers } });

async function post<Result>(link: string, path: string, key: Uint8Array, body: unknown) {
  const response = await postBytes(link, path, seal(key, TO_COMPUTER, { counter: ++counter, body }));
  if (!response.ok) throw new Error(`Refused with ${response.status}.`);
  return open(key, TO_PHONE, await response.bytes())?.body as DeviceReply<Result>;
}

export async function askToPair(link: string, label = "Test phone") {
  const own = nacl.box.keyPair();
  const linkKey = decodeKey(new URL(link).hash.slice(1));
  const reply = await post<{ publicKey: string }>(link, "/pair", linkKey, {
    publicKey: encodeKey(own.publicKey),
    label,
  });
  if (!("result" in reply)) throw new Error(JSON.stringify(reply));
  const { key, code } = agree(decodeKey(reply.result.publicKey), own.secretKey);
  return {
    key,
    code,
    call: (method: string, params: object = {}, id?: string, mayWait?: boolean) =>
      post(link, "/call", key, { method, params, id, mayWait }),
  };
}
