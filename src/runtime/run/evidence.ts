import { relative } from "node:path";
import type { Effect } from "../../agent/gate/effect.ts";
import { isWithin } from "../../lib/paths.ts";
import { cutEnd, cutMiddle } from "../../lib/text.ts";
import type { EventBody } from "../../protocol/events.ts";
import type { ChecklistItem } from "../../protocol/records.ts";
import type { ToolOutput } from "../tool.ts";

const MAX_FILES = 100;
const MAX_COMMANDS = 10;

/** What the harness saw a run do, so that its checkpoint does not rest on the model's word. */
export class Evidence {
  lastTool: string | null = null;
  readonly #files = new Set<string>();
  #commands: EventBody<"checkpoint">["commands"] = [];

  constructor(
    private readonly root: string,
    /** Applied before anything is cut, since half a credential would no longer be recognised. */
    private readonly redact: (text: string) => string,
  ) {}

  note(effect: Effect, output: ToolOutput) {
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

  checkpoint(reason: string, checklist: ChecklistItem[], handoff: string): EventBody<"checkpoint"> {
    return {
      type: "checkpoint",
      reason,
      checklist,
      filesChanged: [...this.#files].slice(-MAX_FILES),
      commands: this.#commands,
      handoff: cutMiddle(this.redact(handoff), 4_000),
    };
  }
}
