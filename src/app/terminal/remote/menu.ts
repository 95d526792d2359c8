/** What stands beside the QR code: a request to answer, or else the address, the devices and what can be done. */
import type { RemoteStatus } from "../../../features/remote/schemas.ts";
import { clean } from "../../../ui/terminal/lines.ts";
import type { MenuOption } from "../../../ui/terminal/menu-card.ts";
import { type Style, theme } from "../../../ui/terminal/theme.ts";
import { wrapProse } from "../../../ui/terminal/wrap.ts";

export interface Deeds {
  confirm(requestId: string, allow: boolean): void;
  copy(): void;
  rotate(): void;
  unpair(deviceId: string): void;
  stop(): void;
}

const KINDS = {
  tailscale: ["Tailscale", "The phone must be on your tailnet."],
  lan: ["Local network", "Use the same Wi-Fi. If you do not trust it, use /rc tailscale."],
  loopback: ["This computer only", "A phone needs a tunnel to it."],
} as const;

export function optionsOf({ request, devices }: RemoteStatus, deeds: Deeds): MenuOption[] {
  if (request) {
    return [
      { label: "Allow", choose: () => deeds.confirm(request.requestId, true) },
      { label: "Deny", choose: () => deeds.confirm(request.requestId, false) },
    ];
  }
  return [
    { label: "Copy the link", choose: deeds.copy },
    { label: "Make a new link", choose: deeds.rotate },
    ...devices.map(({ deviceId, label }) => ({
      label: `Unpair ${clean(label)}`,
      choose: () => deeds.unpair(deviceId),
    })),
    { label: "Stop", choose: deeds.stop },
  ];
}

export function summaryOf({ request, kind, devices, warning }: RemoteStatus, width: number): string[] {
  const prose = (text: string, style: Style) => wrapProse(text, width).map((line) => style(line));
  if (request) {
    return [
      ...prose(`${request.label} asks to pair`, (line) => theme.yellow(theme.bold(line))),
      "",
      theme.bold(theme.inverse(` ${request.code} `)),
      "",
      ...prose("Allow it only if your phone shows this code. It can then approve anything that you can.", theme.muted),
    ];
  }
  const [name, advice] = KINDS[kind ?? "loopback"];
  const paired = devices.flatMap(({ label, connected }) =>
    prose(
      `${connected ? "●" : "○"} ${label} · ${connected ? "connected" : "away"}`,
      connected ? theme.green : theme.muted,
    ),
  );
  return [
    ...(warning ? [...prose(warning, theme.yellow), ""] : []),
    theme.bold(name),
    ...prose(advice, theme.muted),
    "",
    ...(paired.length > 0 ? paired : prose("No device is paired yet.", theme.muted)),
  ];
}
