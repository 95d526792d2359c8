/** What the frames hold. The page posts to /pair under the link's key, and from then on to /call under its own. */
import type { GuestMethods } from "./guest-methods.ts";

export const MAX_BODY_BYTES = 1_000_000;

export interface PairRequest {
  publicKey: string;
  label: string;
}

/** A guest's methods, and two about the pairing itself. */
export interface DeviceMethods extends GuestMethods {
  /** With `wait`, it gives the person at the computer a while to answer. */
  "device.status": { params: { wait: boolean }; result: { paired: boolean } };
  "device.leave": { params: object; result: never };
}

export interface Call<Name extends keyof DeviceMethods = keyof DeviceMethods> {
  method: Name;
  params: DeviceMethods[Name]["params"];
  /** A call that is sent again with the same id is not run again, and gets the same reply. */
  id?: string;
}

export type Reply<Result = unknown> =
  | { result: Result }
  | { error: { code: string; message: string } }
  /** The key is void, and this is why. */
  | { ended: string };
