import type { Feature } from "../../runtime/feature.ts";
import { remoteConfig } from "./config.ts";

/** Until the methods are loaded, there is no server to stop. */
let loaded: typeof import("./methods.ts") | undefined;

export const remote = {
  id: "remote",
  configKeys: [remoteConfig],
  methods: { remote: async () => (loaded = await import("./methods.ts")) },
  slashCommands: {
    "remote-control": {
      order: 330,
      aliases: ["rc"],
      args: "[off|tailscale|lan|address]",
      description: "Go on from a phone, paired by QR code",
      details: "`off` ends it.",
    },
  },
  terminal: () => import("./terminal.ts"),
  isInUse: () => loaded?.hasConnectedDevice() ?? false,
  release: (sessionId) => loaded?.stopServers(sessionId),
} satisfies Feature;
