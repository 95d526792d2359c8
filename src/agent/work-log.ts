import { relative } from "node:path";
import { isWithin } from "../lib/paths.ts";
import { cutEnd, cutMiddle } from "../lib/text.ts";
import type { EventBody } from "../protocol/events.ts";
import type { ToolOutput, ValidCall } from "./tool.ts";

const MAX_FILES = 100;
const MAX_COMMANDS = 10;

/** What a run was seen to do, so that its checkpoint does not rest on the model's word. */
export class WorkLog {
  lastTool: string | null = null;
  /** Of each call with its result: the same call is new work if its result differs. */
  readonly #calls = new Set<number | bigint>();
  #idleCompactions = -1;
  readonly #files = new Set<string>();
  #commands: EventBody<"checkpoint">["commands"] = [];

  constructor(
    private readonly root: string,
    /** Applied before anything is cut, since half a credential would no longer be recognised. */
    private readonly redact: (text: string) => string,
  ) {}

  noteCall({ tool, input, effect }: ValidCall, output: ToolOutput) {
    const hash = Bun.hash(JSON.stringify([tool, input, output.text]));
    if ((effect.kind !== "own" || output.isWork) && !this.#calls.has(hash)) this.#idleCompactions = -1;
    this.#calls.add(hash);
    if (effect.command !== undefined) {
      const outcome = output.outcome ?? (output.isError ? "failed" : "succeeded");
      const command = cutEnd(this.redact(effect.command), 300);
      this.#commands = [...this.#commands, { command, outcome }].slice(-MAX_COMMANDS);
    }
    for (const path of output.isError ? [] : (effect.writes ?? [])) {
      this.noteFile(isWithin(path, this.root) ? relative(this.root, path) : path);
    }
  }

  /** Returns how many compactions in a row have had no new call before them. */
  noteCompaction(): number {
    return ++this.#idleCompactions;
  }

  /** `path` is from the root, if it is in the workspace. */
  noteFile(path: string) {
    this.#files.add(cutMiddle(path, 300));
  }

  summary(handoff: string) {
    return {
      filesChanged: [...this.#files].slice(-MAX_FILES),
      commands: this.#commands,
      handoff: cutMiddle(this.redact(handoff), 4_000),
    };
  }
}
