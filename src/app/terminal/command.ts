import type { Context } from "./context.ts";
import type { Page } from "./pages/page.ts";

/** A failure becomes a note in the transcript. */
export interface Deed {
  run(context: Context, args: string): unknown;
}

/** Opens the browser on a tab of its own. */
export interface Tab {
  page(context: Context): Page;
  /** The page that arguments open under it. */
  pageFor?(context: Context, args: string): Page;
}

export type Command = Deed | Tab;
