import type { TerminalContext } from "../../ui/terminal/context.ts";
import type { Page } from "../../ui/terminal/page.ts";

/** A failure becomes a note in the transcript. */
export interface Deed {
  run(context: TerminalContext, args: string): unknown;
}

/** Opens the browser on a tab of its own. */
export interface Tab {
  page(context: TerminalContext): Page;
  /** The page that arguments open under it. */
  pageFor?(context: TerminalContext, args: string): Page;
}

export type Command = Deed | Tab;
