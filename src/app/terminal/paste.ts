/**
 * Finds pastes that the terminal did not mark. Their line breaks would be Enter and their tabs Tab. Only speed tells
 * them from typing: a person's Enter arrives alone, and nothing follows it at once.
 */
import { asPaste } from "../../ui/terminal/tui.ts";

/** Keys that are closer together than this were not typed by hand. */
const BURST_MS = 8;
/** How long an Enter or a Tab that ends a burst waits for more text. `tmux send-keys` sends such a burst. */
const UNSURE_MS = 30;
/** The longest pause between two chunks of one paste. */
const CHUNK_GAP_MS = 200;
/** The editor takes longer text much faster as a paste than key by key. */
const MAX_KEYS = 1_000;

const isText = (key: string) => key.length === 1 && /[^\p{Cc}]|[\r\n\t]/u.test(key);
/** Of the focus or the mouse. One may come in the middle of a paste. */
const REPORT = /^\p{Cc}\[([IO]$|<)/u;
/** As in a pasted log. No key sends one. */
const COLOR = /^\p{Cc}\[[\d;]*m$/u;
/** Text on both sides of a line break or a tab, or a line end that no Enter key sends. */
const PASTED = /\S *[\r\n\t]\s*\S|\r\n/;
/** It may also be an Enter that chose a completion, on a slow link. So it counts only where Enter answers a card. */
const LEADING_BREAK = /^[\r\n]\s*\S/;
/** What follows a command such as /help was typed ahead, for its page. */
const BARE_COMMAND = /^\/[a-z:-]+\r(?!\n)/;

export class PasteDetector {
  /** The keys of the chunk that is being read. */
  #chunk: string[] = [];
  #held = "";
  #isPaste = false;
  #lastTextAt = -Infinity;
  #timer: Timer | undefined;

  constructor(
    private readonly emit: (data: string) => void,
    private readonly showsCard: () => boolean,
  ) {}

  push(key: string) {
    if (this.#chunk.push(key) === 1) queueMicrotask(() => this.#readChunk());
  }

  /** For a key that is never part of a paste. What is held was typed before it. */
  pass(key: string) {
    this.#release();
    this.emit(key);
  }

  #readChunk() {
    const keys = this.#chunk.splice(0);
    const lastText = keys.findLastIndex(isText);
    let text = "";
    for (const [at, key] of keys.entries()) {
      if (isText(key)) text += key;
      if (isText(key) || COLOR.test(key)) continue;
      this.#hold(text);
      text = "";
      if (REPORT.test(key) && this.#isPaste) this.emit(key);
      // A control character inside a paste is not a key.
      else if (this.#isPaste && at < lastText) this.#held += key;
      else this.pass(key);
    }
    this.#hold(text);
  }

  #hold(text: string) {
    if (!text) return;
    const pause = performance.now() - this.#lastTextAt;
    this.#lastTextAt = performance.now();
    // The Enter that sends the paste.
    if (text === "\r" && pause > UNSURE_MS) this.#release();
    const isBurst = text.length > 1 || pause < BURST_MS;
    const mayBePaste = this.#held !== "" || (isBurst && /[\r\n\t]/.test(text)) || text.length > MAX_KEYS;
    if (!mayBePaste) return this.#emitKeys(text);

    this.#held += text;
    const command = !this.#isPaste && BARE_COMMAND.exec(this.#held)?.[0];
    if (command) {
      this.#emitKeys(command);
      this.#held = this.#held.slice(command.length);
    }
    // A break that came alone, in a burst, had text before it.
    this.#isPaste ||= PASTED.test(this.#held) || (this.#held !== text && pause < BURST_MS && /^\s+\S/.test(this.#held));
    this.#isPaste ||= this.showsCard() && LEADING_BREAK.test(this.#held);
    clearTimeout(this.#timer);
    // After a busy moment a timer runs before the input that came meanwhile is read.
    const timer = setTimeout(
      () => setImmediate(() => timer === this.#timer && this.#release()),
      this.#isPaste ? CHUNK_GAP_MS : UNSURE_MS,
    );
    this.#timer = timer;
  }

  #release() {
    const [text, isPaste] = [this.#held, this.#isPaste];
    [this.#held, this.#isPaste] = ["", false];
    if (isPaste) return this.emit(asPaste(text));
    const line = text.trimEnd();
    if (line.length > MAX_KEYS) this.emit(asPaste(line));
    this.#emitKeys(line.length > MAX_KEYS ? text.slice(line.length) : text);
  }

  #emitKeys(text: string) {
    for (const key of text.split("")) this.emit(key);
  }
}
