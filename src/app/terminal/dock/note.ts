import { clean } from "../lines.ts";
import { theme } from "../theme.ts";
import { Input } from "../tui/index.ts";

/** One line of the person's own words, beside an answer. */
export class Note {
  readonly #input: Input;

  /** With `leavesCommands`, a slash at its start goes to the composer. */
  constructor(
    private readonly placeholder: string,
    private readonly options: { leavesCommands?: boolean } = {},
  ) {
    this.#input = new Input({ prompt: "", placeholder, placeholderStyle: theme.muted });
  }

  get text() {
    return this.#input.getValue();
  }

  /** False for the keys that mean the same here as everywhere else. */
  press(key: string, data: string): boolean {
    if (key === "escape" || key === "shift+tab") return false;
    if (key === "/" && this.options.leavesCommands && this.text === "") return false;
    // Input drops the line breaks of a paste, which would run its words together.
    const pasted = /^.\[200~(.*).\[201~$/s.exec(data)?.[1];
    this.#input.handleInput(pasted ? `\x1b[200~${clean(pasted.replace(/[\r\n]+/g, " "))}\x1b[201~` : data);
    return true;
  }

  draw(width: number, hasFocus: boolean): string {
    if (!hasFocus) return this.text || theme.muted(this.placeholder);
    this.#input.focused = true;
    return this.#input.render(width)[0] ?? "";
  }
}
