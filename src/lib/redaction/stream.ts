import { KEY_BLOCK, LEAD, TOKEN_CHARS } from "./patterns.ts";
import type { Redactor } from "./redactor.ts";

/** Longer than any credential. A run of token characters past this is data, and is let through. */
const MAX_HELD_CHARS = 16_000;

const TOKEN_CHAR = new RegExp(`[${TOKEN_CHARS}]`);
const OPEN_LEAD = new RegExp(
  `(?:${LEAD}|Authorization: |(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY) |-----BEGIN [A-Z ]{0,40})$`,
);

/** Redacts text that arrives in pieces, by holding back the end of it for as long as that could become a credential. */
export class StreamRedactor {
  #held = "";

  constructor(private readonly redactor: Redactor) {}

  /** What can be shown now. */
  push(piece: string): string {
    const text = this.#held + piece;
    let safe = text.length;
    for (let before = -1; safe !== before && text.length - safe <= MAX_HELD_CHARS; ) {
      before = safe;
      safe = this.#stepBack(text, safe);
    }
    if (text.length - safe > MAX_HELD_CHARS) safe = this.#beforeOwnCredential(text, text.length);
    this.#held = text.slice(safe);
    return this.redactor.redact(text.slice(0, safe));
  }

  end(): string {
    const rest = this.redactor.redact(this.#held);
    this.#held = "";
    return rest;
  }

  /** Moves a cut to before whatever it might split. */
  #stepBack(text: string, cut: number): number {
    let at = cut;
    while (at > 0 && TOKEN_CHAR.test(text.charAt(at - 1))) at--;
    if (/[\ud800-\udbff]/.test(text.charAt(at - 1))) at--;
    at -= OPEN_LEAD.exec(text.slice(Math.max(0, at - 64), at))?.[0].length ?? 0;
    for (const { index, 0: block } of text.matchAll(KEY_BLOCK)) {
      const end = index + block.length;
      if (index < at && (at < end || end === text.length)) at = index;
    }
    return this.#beforeOwnCredential(text, at);
  }

  /** Known secrets may hold any character, so they are looked for by their text. */
  #beforeOwnCredential(text: string, cut: number): number {
    let at = cut;
    for (const credential of this.redactor.credentials) {
      for (let start = Math.max(0, cut - credential.length + 1); start < at; start++) {
        if (credential.startsWith(text.slice(start, start + credential.length))) at = start;
      }
    }
    return at;
  }
}
