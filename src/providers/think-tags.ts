const OPEN = "<think>";
const CLOSE = "</think>";

/**
 * Separates the reasoning that some local models write as `<think>…</think>` from their answer, as it streams. Only a tag
 * that opens the reply counts, so an answer that talks about such tags is left alone.
 */
export class ThinkTags {
  #state: "start" | "inside" | "after" | "answer" = "start";
  /** What may turn out to be a tag. */
  #held = "";
  /** Kept apart, so that it is not scanned again with each piece. */
  #leadingSpace = "";

  constructor(private readonly emit: (kind: "text" | "reasoning", text: string) => void) {}

  push(piece: string): void {
    const text = this.#held + piece;
    this.#held = "";
    switch (this.#state) {
      case "start": {
        const rest = text.trimStart();
        this.#leadingSpace += text.slice(0, text.length - rest.length);
        if (rest.startsWith(OPEN)) this.#enter("inside", rest.slice(OPEN.length));
        else if (OPEN.startsWith(rest)) this.#hold(rest, 0);
        else this.#enter("answer", this.#leadingSpace + rest);
        break;
      }
      case "inside": {
        const close = text.indexOf(CLOSE);
        if (close < 0) {
          const tag = text.lastIndexOf("<");
          this.#hold(text, tag >= 0 && CLOSE.startsWith(text.slice(tag)) ? tag : text.length);
          break;
        }
        this.emit("reasoning", text.slice(0, close));
        this.#enter("after", text.slice(close + CLOSE.length));
        break;
      }
      case "after":
        if (text.trimStart()) this.#enter("answer", text.trimStart());
        break;
      case "answer":
        this.emit("text", text);
    }
  }

  end() {
    if (this.#state === "start") this.emit("text", this.#leadingSpace + this.#held);
    if (this.#state === "inside") this.emit("reasoning", this.#held);
  }

  #hold(text: string, from: number) {
    this.emit("reasoning", text.slice(0, from));
    this.#held = text.slice(from);
  }

  #enter(state: "inside" | "after" | "answer", text: string) {
    this.#state = state;
    this.push(text);
  }
}
