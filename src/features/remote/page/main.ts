/** The page's start: it pairs, or finds its stored key, and then shows the chat. */
import nacl from "tweetnacl";
import { agree, decodeKey, ENCODED_KEY, encodeKey, type PairRequest } from "../wire.ts";
import { showChat } from "./chat.ts";
import { pause, post, RemoteClient } from "./client.ts";
import { returnToDraft } from "./composer.ts";
import { type Child, fill, fitAboveKeyboard, h } from "./dom.ts";
import { takeUnsent } from "./outbox.ts";
import { stored } from "./stored.ts";

const saved = stored<Credentials>("credentials");

function showNotice(title: string, ...more: Child[]) {
  fill(document.body, h("main", { className: "notice", role: "status" }, h("h1", {}, title), ...more));
}

/** Takes the key out of the address bar, and so out of the history and of whatever is shared from it. */
function takeLinkKey() {
  const key = location.hash.slice(1);
  history.replaceState(null, "", "/");
  return key;
}

/** A device that scans the code a second time keeps its place, and does not take another. */
async function isStillKnown({ key }: Credentials) {
  const reply = await post("/call", decodeKey(key), { method: "device.status", params: { wait: false } });
  return reply === "offline" || (reply !== "refused" && !("ended" in reply));
}

async function credentialsFor(linkKey: string): Promise<Credentials> {
  const known = saved.get();
  if (known && (!linkKey || (await isStillKnown(known)))) return known;
  if (!linkKey) throw new Error("Run /remote-control at the computer, and scan its code.");
  if (!ENCODED_KEY.test(linkKey)) throw new Error("This link is incomplete. Scan the code again, or copy all of it.");
  showNotice("Connecting…");
  const credentials = await askToPair(linkKey);
  // What was written under the old pairing is sent only if the person sends it again.
  returnToDraft(takeUnsent());
  saved.set(credentials);
  return credentials;
}

async function waitForPerson(client: RemoteClient, code: string) {
  const hint = h("p");
  const hints = {
    online: "Check that it shows this code, then allow the device there.",
    offline: "The computer cannot be reached. Trying again…",
    refused: "This request is over. Scan the code again.",
  };
  client.onConnectivity = () => fill(hint, hints[client.connectivity]);
  client.onConnectivity();
  showNotice("Confirm at your computer", h("p", "code", code), hint);
  while (!(await client.call({ method: "device.status", params: { wait: true } })).paired);
}

async function start() {
  const { key, code } = await credentialsFor(takeLinkKey());
  const client = new RemoteClient(decodeKey(key));
  void client.ended.then((reason) => {
    saved.set(undefined);
    const unsent = returnToDraft(takeUnsent());
    document.title = "Remote control";
    showNotice(
      "Not paired",
      h("p", {}, reason),
      unsent && h("p", "eyebrow", "Not sent"),
      unsent && h("p", "bubble verbatim", unsent),
    );
  });
  if (code) await waitForPerson(client, code);
  saved.set({ key });
  await showChat(client);
}

const TRIES = 3;

interface Credentials {
  key: string;
  /** Kept until the person has allowed the device. */
  code?: string;
}

/** Asks to pair. Throws an error whose message is for the person. */
async function askToPair(linkKey: string): Promise<Credentials> {
  const own = nacl.box.keyPair();
  const request: PairRequest = { publicKey: encodeKey(own.publicKey), label: deviceLabel(navigator.userAgent) };
  for (let tries = 0; tries < TRIES; tries++) {
    const reply = await post<{ publicKey: string }>("/pair", decodeKey(linkKey), request);
    if (reply === "refused")
      throw new Error("This link was used or replaced. Scan the code that the computer shows now.");
    if (reply === "offline") await pause(1_000);
    else if ("result" in reply) {
      const { key, code } = agree(decodeKey(reply.result.publicKey), own.secretKey);
      return { key: encodeKey(key), code };
    } else throw new Error("error" in reply ? reply.error.message : reply.ended);
  }
  throw new Error("The computer did not answer. Check that both are on the same network, and scan the code again.");
}

const DEVICES = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  Mac: /Macintosh/,
  Windows: /Windows/,
  Linux: /Linux/,
};
const BROWSERS = {
  Firefox: /Firefox|FxiOS/,
  Edge: /Edg/,
  Samsung: /SamsungBrowser/,
  Chrome: /Chrome|CriOS/,
  Safari: /Safari/,
};

function deviceLabel(userAgent: string) {
  const first = (table: Record<string, RegExp>) => Object.entries(table).find(([, sign]) => sign.test(userAgent))?.[0];
  // An iPad says that it is a Mac.
  const device = first(DEVICES) === "Mac" && navigator.maxTouchPoints > 1 ? "iPad" : first(DEVICES);
  return `${first(BROWSERS) ?? "Browser"} on ${device ?? "a device"}`;
}

// A link that opens in this same tab changes only the fragment.
addEventListener("hashchange", () => location.reload());
fitAboveKeyboard();
start().catch((error: Error) => showNotice("Not paired", h("p", {}, error.message)));
