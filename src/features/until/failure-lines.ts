/** Finds the lines of a check's output that name a failure. Many test runners print them among the passes. */

/** TAP, Go, Jest, Vitest, Node, Bun, Cargo, pytest, and unittest. */
const FAILURE =
  /^\s*(?:not ok\b|(?:--- )?FAIL(?:ED)?\b|[✕✖✗×] |\(fail\) )|\s(?:FAIL|FAILED|ERROR)(?:\s+\[ *\d+%\])?\s*$/;
/** A compiler's error. A passing test may log such a line too, so errors are listed after failures. */
const ERROR = /(?:^|^\S+: )error(?:\[\w+\]| TS\d+)?: /;

/** A longer line is left out whole, since a secret that is cut in two cannot be masked. */
const MAX_LINE_CHARS = 300;
const MAX_KEPT = 200;
const MAX_SHOWN = 10;

export class FailureLines {
  #partial = "";
  #count = 0;
  /** The line number of each text's first appearance. */
  readonly #failures = new Map<string, number>();
  readonly #errors = new Map<string, number>();

  push(piece: string) {
    const lines = (this.#partial + piece).split("\n");
    this.#partial = (lines.pop() ?? "").slice(0, MAX_LINE_CHARS + 1);
    for (const text of lines) {
      this.#count++;
      if (text.length > MAX_LINE_CHARS) continue;
      const found = FAILURE.test(text) ? this.#failures : ERROR.test(text) ? this.#errors : undefined;
      if (found && found.size < MAX_KEPT) found.getOrInsert(text.trim(), this.#count);
    }
  }

  /** Puts the first of the failures that were cut out of `output` before it. */
  prependMissing(output: string): string {
    const shown = new Set(output.split("\n").map((line) => line.trim()));
    const missing = [...this.#failures, ...this.#errors].filter(([text]) => !shown.has(text)).slice(0, MAX_SHOWN);
    if (missing.length === 0) return output;
    const lines = missing.map(([text, number]) => `${number}: ${text}`);
    return `[The first failures in the part that is cut, by line:\n${lines.join("\n")}]\n${output}`;
  }
}
