/** Finds the lines of a check's output that name a failure. Many test runners print them among the passes. */

/** TAP, Go, Jest, Vitest, Node, Bun, Cargo, pytest, unittest, and the errors of compilers. */
const FAILURE =
  /^\s*(?:not ok\b|(?:--- )?FAIL(?:ED)?\b|[✕✖✗×] |\(fail\) )|\s(?:FAIL|FAILED|ERROR)(?:\s+\[ *\d+%\])?\s*$|\berror(?:\[\w+\]| TS\d+)?: /;

/** A longer line is left out whole, since a secret that is cut in two cannot be masked. */
const MAX_LINE_CHARS = 300;
const MAX_KEPT = 200;
const MAX_SHOWN = 10;

export class FailureLines {
  #partial = "";
  #count = 0;
  readonly #found: { number: number; text: string }[] = [];

  push(piece: string) {
    const lines = (this.#partial + piece).split("\n");
    this.#partial = (lines.pop() ?? "").slice(0, MAX_LINE_CHARS + 1);
    for (const text of lines) {
      const number = ++this.#count;
      if (this.#found.length < MAX_KEPT && text.length <= MAX_LINE_CHARS && FAILURE.test(text))
        this.#found.push({ number, text: text.trim() });
    }
  }

  /** Puts the first of the failures that were cut out of `output` before it. */
  restoreTo(output: string): string {
    const shown = new Set(output.split("\n").map((line) => line.trim()));
    const missing = this.#found.filter(({ text }) => !shown.has(text)).slice(0, MAX_SHOWN);
    if (missing.length === 0) return output;
    const lines = missing.map(({ number, text }) => `${number}: ${text}`);
    return `[The first failures in the part that is cut, by line:\n${lines.join("\n")}]\n${output}`;
  }
}
