import { clamp } from "./card.ts";

/** A window on something longer, along one axis. */
export class Viewport {
  offset = 0;
  length = 0;
  size = 0;

  get overflows() {
    return this.length > this.size;
  }

  get end() {
    return this.offset + this.size;
  }

  resize(length: number, room: number) {
    this.length = length;
    this.size = Math.min(length, room);
    this.move(0);
  }

  move(by: number) {
    this.offset = clamp(this.offset + by, 0, this.length - this.size);
  }

  /** Moves as little as it can. Of a span that is too long, the start is shown. */
  reveal(from: number, to: number) {
    this.move(Math.min(from, Math.max(this.offset, to - this.size)) - this.offset);
  }

  /** A page keeps one line of the last, to read on from. */
  scrollByKey(key: string): boolean {
    const page = Math.max(1, this.size - 1);
    const by = { pageUp: -page, pageDown: page, "ctrl+home": -Infinity, "ctrl+end": Infinity }[key];
    if (by !== undefined) this.move(by);
    return by !== undefined;
  }
}
