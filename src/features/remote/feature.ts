import type { Feature } from "../../runtime/feature.ts";
import { remoteConfig } from "./config.ts";
import { remotes } from "./remotes.ts";

export const remote = {
  id: "remote",
  configKeys: [remoteConfig],
  methods: { remote: () => import("./methods.ts") },
  slashCommands: {
    "remote-control": {
      order: 330,
      aliases: ["rc"],
      args: "[off|tailscale|lan|address]",
      description: "Go on from a phone, paired by QR code",
    },
  },
  terminal: () => import("./terminal.ts"),
  async release(sessionId) {
    const ending = [...remotes].filter((remote) => sessionId === undefined || remote.sessionId === sessionId);
    await Promise.all(ending.map((remote) => remote.stop("The session has ended.")));
  },
} satisfies Feature;
