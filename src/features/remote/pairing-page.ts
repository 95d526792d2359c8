/** The QR code, with a menu beside it and the link below. It needs every row, so it is not a tab of the page viewer. */

import { encode } from "uqr";
import { messageOf } from "../../lib/errors.ts";
import type { CardRow } from "../../ui/terminal/card.ts";
import type { TerminalContext } from "../../ui/terminal/context.ts";
import { clean, cut, joinWithDots } from "../../ui/terminal/lines.ts";
import { MenuCard, type MenuOption, QUIET_MS } from "../../ui/terminal/menu-card.ts";
import { type Style, theme } from "../../ui/terminal/theme.ts";
import { type Component, parseKey, type TuiMouseEvent, visibleWidth } from "../../ui/terminal/tui.ts";
import { joinFitting, wrapExactly, wrapProse } from "../../ui/terminal/wrap.ts";
import type { RemoteStatus } from "./schemas.ts";

const MIN_MENU_COLUMNS = 21;
/** The heading and the hints. */
const OWN_ROWS = 2;

export class PairingPage implements Component {
  readonly capturesViewportInput = true;
  isOpen = true;
  readonly #leave: () => void;
  readonly #sessionId: string;
  #menu: MenuCard;
  #drawn: { rows: CardRow[]; left: number; top: number } = { rows: [], left: 0, top: 0 };
  /** Runs from a request's coming and from each stray key, so that no key meant for something else allows a device. */
  #guard: Timer | undefined;
  #said = "";

  constructor(
    private readonly context: TerminalContext,
    private status: RemoteStatus,
    private readonly stop: () => Promise<void>,
  ) {
    this.#sessionId = context.session.sessionId;
    this.#menu = this.#newMenu();
    this.#leave = context.openFullScreen(this, () => this.close());
  }

  show(status: RemoteStatus) {
    const choicesOf = ({ request, devices }: RemoteStatus) =>
      `${request?.requestId}/${devices.map(({ deviceId }) => deviceId)}`;
    const isSameMenu = choicesOf(status) === choicesOf(this.status);
    this.status = status;
    if (status.request) this.#said = "";
    if (isSameMenu) this.#menu.invalidate();
    else this.#menu = this.#newMenu();
  }

  close() {
    this.isOpen = false;
    this.#leave();
  }

  #newMenu() {
    this.#awaitQuiet();
    const body = (width: number) => summaryOf(this.status, width);
    return new MenuCard({ title: "", color: theme.blue, body, options: this.#options() });
  }

  #options(): MenuOption[] {
    const { client, attempt, copy } = this.context;
    const sessionId = this.#sessionId;
    const option = (label: string, said: string, work: () => unknown) => ({
      label,
      choose: () =>
        attempt(async () => {
          this.#said = await Promise.try(work).then(() => said, messageOf);
        }),
    });
    const { request, devices } = this.status;
    if (request) {
      const confirm = (allow: boolean) => () =>
        client.call("remote.confirm", { sessionId, requestId: request.requestId, allow });
      return [
        option("Allow", "Paired. This code is for another device.", confirm(true)),
        option("Deny", "Denied.", confirm(false)),
      ];
    }
    return [
      option("Copy the link", "Copied the link.", () => copy(this.status.url ?? "")),
      option("Make a new link", "The old link no longer works.", () => client.call("remote.rotate", { sessionId })),
      ...devices.map(({ deviceId, label }) =>
        option(`Unpair ${clean(label)}`, "Unpaired.", () => client.call("remote.unpair", { sessionId, deviceId })),
      ),
      { label: "Stop", choose: () => attempt(this.stop) },
    ];
  }

  #awaitQuiet() {
    clearTimeout(this.#guard);
    const becomeReady = () => {
      this.#guard = undefined;
      this.context.render();
    };
    this.#guard = this.status.request ? setTimeout(becomeReady, QUIET_MS).unref() : undefined;
  }

  handleInput(data: string) {
    const key = parseKey(data) ?? "";
    this.#said = "";
    if (key === "escape") this.close();
    else if ((key === "enter" && this.#guard) || !this.#menu.press(key, data)) this.#awaitQuiet();
  }

  handleMouse({ type, button, x, y }: TuiMouseEvent) {
    const { rows, left, top } = this.#drawn;
    const target = rows[y - top]?.targets?.find(({ from, to, click }) => click && from <= x - left && x - left < to);
    if (!target || button !== "left") return undefined;
    if (type === "click" && !this.#guard) target.click?.();
    return { handled: true, render: true };
  }

  render(width: number): string[] {
    const url = this.status.url ?? "";
    const link = wrapExactly(url, width - 2).map((line) => ` ${theme.blue(line)}`);
    const height = this.context.tui.terminal.rows - OWN_ROWS - link.length;
    const qr = qrLines(url, width - 2 - MIN_MENU_COLUMNS, height) ?? [];
    const notice = qr[0] ? [] : [...wrapProse("Enlarge the window to see the QR code.", width - 2), ""];
    const left = qr[0] ? 2 + visibleWidth(qr[0]) : 0;
    const top = 2 + notice.length;
    const rows = this.#menu.draw({ width: Math.min(60, width - left), height: height - top + 1, hasFocus: true });
    this.#drawn = { rows, left, top };

    const beside = ["", ...notice.map((line) => theme.yellow(`  ${line}`)), ...rows.map(({ text }) => text)];
    const middle = Array.from(
      { length: Math.min(height, Math.max(qr.length, beside.length)) },
      (_, row) => (qr[row] ? ` ${qr[row]} ` : " ".repeat(left)) + cut(beside[row] ?? "", width - left),
    );
    const heading = joinWithDots([
      theme.bold("Remote control"),
      theme.muted(this.#said || "Scan with your phone's camera"),
    ]);
    const hints = [
      "esc closes, and leaves it on",
      ...(this.#guard ? [] : [`enter ${this.status.request ? "answers" : "chooses"}`]),
      "↑↓ move",
    ];
    return [cut(` ${heading}`, width), ...middle, ...link, theme.muted(` ${joinFitting(hints, " · ", width - 2)}`)];
  }

  invalidate() {
    this.#menu.invalidate();
  }
}

// What stands beside the QR code: a request to answer, or else the address and the devices.

const KINDS = {
  tailscale: ["Tailscale", "The phone must be on your tailnet."],
  lan: ["Local network", "Use the same Wi-Fi. If you do not trust it, use /rc tailscale."],
  loopback: ["This computer only", "A phone needs a tunnel to it."],
} as const;

function summaryOf({ request, kind, devices, warning }: RemoteStatus, width: number): string[] {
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
    connected ? prose(`● ${label} · connected`, theme.green) : prose(`○ ${label} · away`, theme.muted),
  );
  return [
    ...(warning ? [...prose(warning, theme.yellow), ""] : []),
    theme.bold(name),
    ...prose(advice, theme.muted),
    "",
    ...(paired.length > 0 ? paired : prose("No device is paired yet.", theme.muted)),
  ];
}

/** Black on white, whatever the theme, the palette or NO_COLOR: not every camera reads an inverted code. */
const colorOf = (isDark: boolean | undefined) => (isDark ? 16 : 231);

/** The standard asks for four modules of margin. Cameras manage with less. */
const MARGINS = [4, 3, 2, 1];

/** The code with the widest margin that fits, two modules to a cell. Undefined if none does. */
function qrLines(text: string, columns: number, rows: number): string[] | undefined {
  const { size, data } = encode(text, { border: 0 });
  const margin = MARGINS.find((margin) => size + 2 * margin <= Math.min(columns, 2 * rows));
  if (margin === undefined) return undefined;
  const side = size + 2 * margin;
  const at = (x: number, y: number) => colorOf(data[y - margin]?.[x - margin]);
  // The upper half is the background, which also fills any gap that a terminal leaves between its lines.
  const cell = (upper: number, lower: number) => `\x1b[48;5;${upper};38;5;${lower}m${upper === lower ? " " : "▄"}`;
  return Array.from({ length: Math.ceil(side / 2) }, (_, row) => {
    const cells = Array.from({ length: side }, (_, x) => cell(at(x, 2 * row), at(x, 2 * row + 1)));
    return `${cells.join("")}\x1b[0m`;
  });
}
