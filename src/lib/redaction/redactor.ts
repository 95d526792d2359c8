import { isPlaceholder } from "./dummy-key.ts";
import { BARE_TOKEN, KEY_BLOCK, KEY_LINE, LED_TOKEN, URL_PASSWORD } from "./patterns.ts";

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
