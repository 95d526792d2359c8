/** The QR code, with a menu beside it and the link below. It is no tab of the browser, since it needs every row. */

import type { RemoteStatus } from "../../../features/remote/schemas.ts";
import { messageOf } from "../../../lib/errors.ts";
import type { CardRow } from "../../../ui/terminal/card.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import { cut, dotted } from "../../../ui/terminal/lines.ts";
import { MenuCard, QUIET_MS } from "../../../ui/terminal/menu-card.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { type Component, parseKey, type TuiMouseEvent, visibleWidth } from "../../../ui/terminal/tui.ts";
import { joinFitting, wrapExactly, wrapProse } from "../../../ui/terminal/wrap.ts";
import { type Deeds, optionsOf, summaryOf } from "./menu.ts";
import { qrLines } from "./qr.ts";

const MIN_MENU_COLUMNS = 21;
/** The heading and the hints. */
const OWN_ROWS = 2;

export class RemotePage implements Component {
  readonly capturesViewportInput = true;
  isOpen = true;
  readonly #leave: () => void;
  readonly #deeds: Deeds;
  #menu: MenuCard;
  #drawn: { rows: CardRow[]; left: number; top: number } = { rows: [], left: 0, top: 0 };
  /** Runs from a request's coming and from each stray key, so that no key meant for something else allows a device. */
  #guard: Timer | undefined;
  #said = "";

  constructor(
    private readonly context: TerminalContext,
    private status: RemoteStatus,
    stop: () => Promise<void>,
  ) {
    const {
      client,
      session: { sessionId },
    } = context;
    const run = (said: string, work: () => unknown) =>
      context.attempt(async () => {
        this.#said = await Promise.try(work).then(() => said, messageOf);
      });
    this.#deeds = {
      confirm: (requestId, allow) =>
        run(allow ? "Paired. This code is for another device." : "Denied.", () =>
          client.call("remote.confirm", { sessionId, requestId, allow }),
        ),
      copy: () => run("Copied the link.", () => context.copy(this.status.url ?? "")),
      rotate: () => run("The old link no longer works.", () => client.call("remote.rotate", { sessionId })),
      unpair: (deviceId) => run("Unpaired.", () => client.call("remote.unpair", { sessionId, deviceId })),
      stop: () => context.attempt(stop),
    };
    this.#menu = this.#newMenu();
    this.#leave = context.openPage(this, () => this.close());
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
    return new MenuCard({ title: "", color: theme.blue, body, options: optionsOf(this.status, this.#deeds) });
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
    const excuse = qr[0] ? [] : [...wrapProse("Enlarge the window to see the QR code.", width - 2), ""];
    const left = qr[0] ? 2 + visibleWidth(qr[0]) : 0;
    const top = 2 + excuse.length;
    const rows = this.#menu.draw({ width: Math.min(60, width - left), height: height - top + 1, hasFocus: true });
    this.#drawn = { rows, left, top };

    const beside = ["", ...excuse.map((line) => theme.yellow(`  ${line}`)), ...rows.map(({ text }) => text)];
    const middle = Array.from(
      { length: Math.min(height, Math.max(qr.length, beside.length)) },
      (_, row) => (qr[row] ? ` ${qr[row]} ` : " ".repeat(left)) + cut(beside[row] ?? "", width - left),
    );
    const heading = dotted([theme.bold("Remote control"), theme.muted(this.#said || "Scan with your phone's camera")]);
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
