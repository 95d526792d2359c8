import { relative } from "node:path";
import { isWithin } from "../lib/paths.ts";
import { cutEnd, cutMiddle } from "../lib/text.ts";
import type { EventBody } from "../protocol/events.ts";
import type { Effect, ToolOutput } from "./tool.ts";

const MAX_FILES = 100;
const MAX_COMMANDS = 10;

/** What a run was seen to do, so that its checkpoint does not rest on the model's word. */
export class WorkLog {
  lastTool: string | null = null;
  readonly #files = new Set<string>();
  #commands: EventBody<"checkpoint">["commands"] = [];

  constructor(
    private readonly root: string,
    /** Applied before anything is cut, since half a credential would no longer be recognised. */
    private readonly redact: (text: string) => string,
  ) {}

  noteCall(effect: Effect, output: ToolOutput) {
    if (effect.command !== undefined) {
      const outcome = output.outcome ?? (output.isError ? "failed" : "succeeded");
      const command = cutEnd(this.redact(effect.command), 300);
      this.#commands = [...this.#commands, { command, outcome }].slice(-MAX_COMMANDS);
    }
    for (const path of output.isError ? [] : (effect.writes ?? [])) {
      this.noteFile(isWithin(path, this.root) ? relative(this.root, path) : path);
    }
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
