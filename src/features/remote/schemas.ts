import * as z from "zod";

export const AddressKind = z.enum(["tailscale", "lan", "loopback"]);
export type AddressKind = z.infer<typeof AddressKind>;

const label = z.string().describe("What the device calls itself. It proves nothing.");

export const RemoteStatus = z.object({
  url: z.string().nullable().describe("The link that pairs the next device. Null while remote control is off."),
  kind: AddressKind.nullable(),
  devices: z.array(z.object({ deviceId: z.string(), label, connected: z.boolean() })),
  request: z
    .object({ requestId: z.string(), label, code: z.string().describe("The device shows it too.") })
    .nullable()
    .describe("A device that waits for `remote.confirm`."),
  warning: z.string().nullable().describe("Set when failed attempts made the link change."),
  revision: z.int(),
});
export type RemoteStatus = z.infer<typeof RemoteStatus>;
