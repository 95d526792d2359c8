/** Remote control as the computer's methods see it. */
import { XagentError } from "../../protocol/errors.ts";
import { remotes } from "./remotes.ts";
import type { RemoteStatus } from "./schemas.ts";

let revision = 0;
let change = Promise.withResolvers<void>();

export function announceChange() {
  revision++;
  change.resolve();
  change = Promise.withResolvers();
}

export const changeSince = (seen: number | undefined) => (seen === revision ? change.promise : undefined);

export const findRemote = (sessionId: string) =>
  remotes.values().find((remote) => remote.sessionId === sessionId && remote.isOn);

export function remoteOf(sessionId: string) {
  const remote = findRemote(sessionId);
  if (remote) return remote;
  throw new XagentError("invalid_request", `Remote control is off for ${sessionId}. Start it with remote.start.`);
}

export function statusOf(sessionId: string): RemoteStatus {
  const off = { url: null, kind: null, devices: [], request: null, warning: null };
  return { ...(findRemote(sessionId)?.status() ?? off), revision };
}
