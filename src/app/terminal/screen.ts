/** Where things stand on the screen, and which of them has the keys. */

import { statelessComponent } from "../../ui/terminal/lines.ts";
import { type Component, VStack } from "../../ui/terminal/tui.ts";
import type { Composer } from "./composer.ts";
import type { Tty } from "./tty.ts";

/** What a dock always leaves of the transcript. */
const MIN_TRANSCRIPT_LINES = 2;

/** A place whose component can be changed. */
class Slot implements Component {
  component: Component | undefined;
  constructor(private readonly gapAbove = false) {}

  render(width: number) {
    const lines = this.component?.render(width) ?? [];
    return this.gapAbove && lines.length > 0 ? ["", ...lines] : lines;
  }
  handleMouse: NonNullable<Component["handleMouse"]> = (event) => {
    const result = this.component?.handleMouse?.(this.gapAbove ? { ...event, y: event.y - 1 } : event);
    // The screen alone decides who has the keys.
    return result && { handled: true, capture: result.capture, render: result.render };
  };
  invalidate() {
    this.component?.invalidate();
  }
}

export class Screen {
  readonly overlay = new Slot();
  readonly activity = new Slot();
  readonly status = new Slot();
  readonly roster = new Slot(true);
  readonly #dock = new Slot();
  readonly #composer = new Slot();
  readonly pageCloseListeners = new Set<() => void>();
  readonly #pages: { component: Component; onClose: (() => void) | undefined }[] = [];
  #conversation: Component;
  #field: Component | undefined;
  #dockHasFocus = false;

  constructor(
    private readonly tty: Tty,
    private readonly composer: Composer,
  ) {
    this.#composer.component = composer;
    this.status.component = statelessComponent(() => [""]);
    this.#conversation = this.#around(new Slot());
    this.#arrange();
  }

  setTranscript(transcript: Component) {
    this.#conversation = this.#around(transcript);
    this.#arrange();
  }

  #around(transcript: Component) {
    return new VStack([
      { component: transcript, basis: 0, grow: 1, minSize: 1 },
      { component: this.overlay, shrink: 1, visible: () => !this.#dockHasFocus },
      { component: this.activity, shrink: 1 },
      { component: this.#dock, shrink: 0 },
      { component: this.#composer, shrink: 0, visible: () => this.#showsComposer },
      { component: this.status, shrink: 0 },
      { component: this.roster, shrink: 1 },
    ]);
  }

  /** An empty composer gives its room to a decision. A draft stays in sight. */
  get #showsComposer() {
    return !this.#dockHasFocus || !this.composer.isEmpty || this.#field !== undefined;
  }

  get hasPage() {
    return this.#pages.length > 0;
  }

  get hasDock() {
    return this.#dock.component !== undefined;
  }

  /** Puts something else to type in, such as a search, in the composer's place. */
  setField(field: Component | undefined) {
    this.#field = field;
    this.#composer.component = field ?? this.composer;
    this.#arrange();
  }

  /** With `focus` it gets every key but Ctrl+C and Ctrl+Z, and PageUp and its like if it has `capturesViewportInput`. */
  setDock(component: Component | undefined, focus: boolean) {
    this.#dock.component = component;
    this.#dockHasFocus = focus && component !== undefined;
    this.#arrange();
  }

  /** The most lines that the dock may draw now. */
  dockHeight(): number {
    const { columns, rows } = this.tty.tui.terminal;
    const below = [this.activity, ...(this.#showsComposer ? [this.#composer] : []), this.status, this.roster];
    const taken = below.reduce((sum, slot) => sum + slot.render(columns).length, MIN_TRANSCRIPT_LINES);
    return Math.max(1, rows - taken);
  }

  openPage(component: Component, onClose?: () => void): () => void {
    const page = { component, onClose };
    this.#pages.push(page);
    this.#arrange();
    return () => {
      if (this.#pages.includes(page)) this.#pages.splice(this.#pages.indexOf(page), 1);
      this.#pageClosed();
    };
  }

  closeTopPage() {
    this.#pages.pop()?.onClose?.();
    this.#pageClosed();
  }

  #pageClosed() {
    this.#arrange();
    for (const listener of this.pageCloseListeners) listener();
  }

  #arrange() {
    const { tui } = this.tty;
    const page = this.#pages.at(-1)?.component;
    tui.setLayoutRoot(page ?? this.#conversation);
    tui.setFocus(page ?? this.#field ?? (this.#dockHasFocus ? this.#dock.component : undefined) ?? this.composer);
    tui.requestRender();
  }
}
