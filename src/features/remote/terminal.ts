/** /remote-control: follows the status of the shared session, and keeps the status line and the pairing page up to date. */

import type { Params } from "../../runtime/method-table.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { theme } from "../../ui/terminal/theme.ts";
import type { PairingPage } from "./pairing-page.ts";
import type { RemoteStatus } from "./schemas.ts";

export const mount: Mount = (context) => {
  const control = new RemoteControl(context);
  context.addCommand("remote-control", (_, args) => {
    const word = args.toLowerCase();
    if (word === "off") return control.stop();
    if (word === "") return control.open({});
    if (word === "tailscale" || word === "lan") return control.open({ network: word });
    if (/[.:]|^localhost$/.test(word)) return control.open({ bind: word });
    throw new Error("/remote-control takes off, tailscale, lan or an IP address. Alone, it chooses the address.");
  });
};

interface Shared {
  sessionId: string;
  status: RemoteStatus;
}

class RemoteControl {
  /** Set while it is on. */
  #on: Shared | undefined;
  #page: PairingPage | undefined;

  constructor(private readonly context: TerminalContext) {
    context.addStatusItem(() => this.#on && statusItem(this.#on.status));
    // Otherwise a phone could go on driving a session that nobody here sees.
    context.onSession(() => {
      if (this.#on && this.#on.sessionId !== context.session.sessionId) context.attempt(() => this.stop());
    });
  }

  async open(where: Pick<Params<"remote.start">, "bind" | "network">) {
    // Every terminal loads this file, and few need the QR library.
    const { PairingPage } = await import("./pairing-page.ts");
    const { client, session } = this.context;
    const { sessionId } = session;
    // A flag that could not be stored would not hold for the phone, so this fails with the reason.
    await session.shareFlags();
    await client.call("remote.start", { sessionId, ...where });
    const on = this.#on ?? { sessionId, status: await client.call("remote.status", { sessionId }) };
    if (!this.#on) {
      this.#on = on;
      this.context.attempt(() => this.#follow(on));
    }
    this.#page?.close();
    this.#page = new PairingPage(this.context, on.status, () => this.stop());
  }

  async stop() {
    const on = this.#on;
    this.#on = undefined;
    this.#page?.close();
    if (on) await this.context.client.call("remote.stop", { sessionId: on.sessionId });
    this.context.note(`Remote control is ${on ? "off" : "not on"}.`);
  }

  async #follow(on: Shared) {
    const { client, note, render } = this.context;
    while (this.#on === on) {
      const { sessionId, status: before } = on;
      const status = await client.call("remote.status", { sessionId, revision: before.revision });
      if (this.#on !== on) return;
      if (status.url === null) return this.stop();
      on.status = status;
      this.#page?.show(status);
      if (status.warning && status.url !== before.url) note(status.warning, "warning");
      if (status.request && status.request.requestId !== before.request?.requestId && !this.#page?.isOpen)
        note(`${status.request.label} asks to pair. Answer it in /rc.`, "warning");
      render();
    }
  }
}

function statusItem({ request, devices }: RemoteStatus): string {
  const connected = devices.filter((device) => device.connected).length;
  if (request) return theme.yellow("pairing request: /rc");
  if (connected === 0) return theme.muted("remote on");
  return theme.green(connected === 1 ? "phone connected" : `${connected} phones connected`);
}
