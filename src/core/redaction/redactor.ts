import { isPlaceholder } from "./dummy-key.ts";
import { BARE_TOKEN, KEY_BLOCK, KEY_LINE, LED_TOKEN, URL_PASSWORD } from "./patterns.ts";

export const MASK = "[redacted]";

/** Local servers take any key, and masking one such as "none" would mangle ordinary text. */
const MIN_CREDENTIAL_CHARS = 8;

export class Redactor {
  /** The longest first, so that one that contains another is masked whole. */
  credentials: string[] = [];

  learn(credentials: string[]) {
    const usable = credentials
      .map((text) => text.trim())
      .filter((text) => text.length >= MIN_CREDENTIAL_CHARS && !isPlaceholder(text));
    this.credentials = [...new Set([...this.credentials, ...usable])].sort((a, b) => b.length - a.length);
  }

  /** Masks only xagent's own credentials. This is for the model, which must otherwise see files as they are. */
  maskOwn(text: string): string {
    return this.credentials.reduce((masked, credential) => masked.replaceAll(credential, MASK), text);
  }

  /** Masks xagent's own credentials, and whatever looks like anybody's. */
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
      key.length < MIN_CREDENTIAL_CHARS ? key : this.redact(key),
      this.redactDeep(item),
    ]);
    return Object.fromEntries(pairs);
  }
}
