import type { Deed } from "../command.ts";

export const command: Deed = {
  async run(context, args) {
    const control = (await import("../remote/control.ts")).controlOf(context);
    const word = args.toLowerCase();
    if (word === "off" || word === "stop") return control.stop();
    if (word === "" || word === "on") return control.open({});
    if (word === "tailscale" || word === "lan") return control.open({ network: word });
    if (/[.:]|^localhost$/.test(word)) return control.open({ bind: word });
    throw new Error("/remote-control takes off, tailscale, lan or an IP address. Alone, it chooses the address.");
  },
};
