import { type Redactor, StreamRedactor } from "../../lib/redaction/redactor.ts";

const BATCH_MS = 30;

/** Text on its way to clients as it is produced: gathered into batches, and redacted across their seams. */
export class LiveText {
  readonly #redactor: StreamRedactor;
  #batch = "";
  #timer: Timer | undefined;

  constructor(
    redactor: Redactor,
    private readonly show: (text: string) => void,
  ) {
    this.#redactor = new StreamRedactor(redactor);
  }

  push(text: string) {
    this.#batch += text;
    this.#timer ??= setTimeout(() => this.#flush(false), BATCH_MS);
  }

  end() {
    this.#flush(true);
  }

  /** For text that was cut off. What is held back may be the start of a credential, so it is never shown. */
  abandon() {
    this.#flush(false);
  }

  #flush(isLast: boolean) {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const text = this.#redactor.push(this.#batch) + (isLast ? this.#redactor.end() : "");
    this.#batch = "";
    if (text) this.show(text);
  }
}
