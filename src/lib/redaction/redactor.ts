import {
  BARE_TOKEN,
  isPlaceholder,
  KEY_BLOCK,
  KEY_LINE,
  LEAD,
  LED_TOKEN,
  TOKEN_CHARS,
  URL_PASSWORD,
} from "./patterns.ts";

export const MASK = "[redacted]";

/** Local servers take any key, and masking one such as "none" would mangle ordinary text. */
const MIN_CREDENTIAL_CHARS = 8;

/** So that a huge .env file cannot slow every result. */
const MAX_SECRETS = 5_000;
const MAX_REMEMBERED_LINES = 2_000;

/** A secret of the person's or the project's. With `before`, it is masked only between that and `after`. */
export interface Secret {
  value: string;
  before?: string;
  after?: string;
}

export class Redactor {
  /** xagent's own credentials. */
  own: string[] = [];
  /** All the text that is masked. The longest first, so that one that contains another is masked whole. */
  credentials: string[] = [];
  readonly #masks = new Map<string, string>();
  readonly #maskedLines = new Set<string>();

  learn(credentials: string[]) {
    const usable = credentials
      .map((text) => text.trim())
      .filter((text) => text.length >= MIN_CREDENTIAL_CHARS && !isPlaceholder(text));
    this.own = [...new Set([...this.own, ...usable])];
    for (const text of usable) this.#masks.set(text, MASK);
    this.#sort();
  }

  learnSecrets(secrets: Secret[]) {
    for (const { before = "", value, after = "" } of secrets) {
      if (this.#masks.size < MAX_SECRETS) this.#masks.getOrInsert(before + value + after, before + MASK + after);
    }
    this.#sort();
  }

  #sort() {
    if (this.#masks.size > this.credentials.length)
      this.credentials = [...this.#masks.keys()].sort((a, b) => b.length - a.length);
  }

  /** Masks only the secrets that it has learnt. This is for the model, which must otherwise see files as they are. */
  maskOwn(text: string): string {
    let masked = text;
    for (const secret of this.credentials) {
      if (masked.includes(secret)) masked = masked.split(secret).join(this.#masks.get(secret));
    }
    if (masked !== text) this.#rememberLines(masked, text);
    return masked;
  }

  #rememberLines(masked: string, text: string) {
    const hadMask = text.includes(MASK);
    for (const line of masked.split("\n")) {
      if (line.length > 1_000 || !line.includes(MASK) || (hadMask && text.includes(line))) continue;
      if (this.#maskedLines.size < MAX_REMEMBERED_LINES) this.#maskedLines.add(line.trimEnd());
    }
  }

  /** Whether the mask in `line` is one that this process put there. A result may have had a line number before it. */
  hasMasked = (line: string) =>
    /\w/.test(line.replaceAll(MASK, "")) && this.#maskedLines.values().some((masked) => masked.endsWith(line.trim()));

  /** Masks those, and whatever looks like anybody's. */
  redact(text: string): string {
    return this.maskOwn(text)
      .replace(KEY_BLOCK, (block) => block.replace(KEY_LINE, MASK))
      .replace(BARE_TOKEN, MASK)
      .replace(LED_TOKEN, `$1${MASK}`)
      .replace(URL_PASSWORD, `$1${MASK}`);
  }

  /** Redacts every string in a JSON value, keys included. */
  redactDeep<T>(value: T): T {
    if (typeof value === "string") return this.redact(value).toWellFormed() as T;
    if (Array.isArray(value)) return value.map((item) => this.redactDeep(item)) as T;
    if (value === null || typeof value !== "object") return value;
    const pairs = Object.entries(value).map(([key, item]) => [
      // A name of xagent's own must survive whatever a .env file holds.
      key.length < MIN_CREDENTIAL_CHARS || (/^[a-zA-Z]+$/.test(key) && !this.own.includes(key))
        ? key
        : this.redact(key),
      this.redactDeep(item),
    ]);
    return Object.fromEntries(pairs);
  }
}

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
