/** A page says what to list and what can be done with it. The page viewer cleans the text, lays it out and takes the keys. */
import type { RunEvent } from "../../protocol/events.ts";

export type Tone = "strong" | "muted" | "accent" | "success" | "warning" | "error";

/** Wrapped to the pane. With a `lead`, the text hangs beside it. A `format` is drawn as in the transcript. */
export type Paragraph = string | { text: string; tone?: Tone | undefined; lead?: string; format?: "diff" | "markdown" };

export interface Row {
  /** Keeps the selection in place when the page is loaded again. */
  id: string;
  label: string;
  /** In a column after the labels. */
  about?: string | undefined;
  /** At the right edge. */
  note?: string | undefined;
  /** On a line of its own, under the label. */
  subtitle?: string | undefined;
  /** One cell before the label. */
  mark?: { text: string; tone: Tone } | undefined;
  /** A heading over each run of rows that share it. */
  group?: string | undefined;
  /** What the filter looks in besides what the row shows. */
  keywords?: string | undefined;
  detail?(): Paragraph[];
  /** Its detail is shown from the end, and follows what is added there. */
  isLog?: boolean;
  actions?: RowAction[];
}

export interface RowAction {
  /** Letters go to the filter, so an action has Enter or a control key: E edits, N makes something new, X removes. */
  key: "enter" | `ctrl+${"e" | "n" | "s" | "x" | "y"}`;
  label: string;
  /** The page is loaded again afterwards. A failure is shown in the page viewer. */
  run(viewer: ViewerControls): unknown;
  /** A question to which the person must type yes before it runs. */
  confirm?: Paragraph[];
  /** Said when it has succeeded. */
  done?: string;
}

/** Enter opens a page under the present one. */
export const openAction = (label: string, page: () => Page): RowAction => ({
  key: "enter",
  label,
  run: (viewer) => viewer.open(page()),
});

export interface Listing {
  rows: Row[];
  summary?: Paragraph[];
  /** Said when there are no rows. */
  empty?: string;
  /** The id of the row to start on. */
  start?: string | undefined;
}

export interface Page {
  title: string;
  /** What it is for, on a line under the tabs. A tab has its command's description. */
  purpose?: string | undefined;
  load(filter: string): Listing | Promise<Listing>;
  /** With `own`, `load` applies the filter and is called as that changes. With `none`, typed text goes nowhere. */
  filter?: "own" | "none";
  /** For what changes with no event: it is loaded again this often. */
  reloadMs?: number;
  /** Whether an event of the session calls for loading again. */
  isStaleAfter?(event: RunEvent): boolean;
}

export interface InputRequest {
  text: Paragraph[];
  /** What the field holds at first. */
  initial?: string;
  /** Drawn as dots. */
  secret?: boolean;
  /** Enter turns the pages of a long text, and answers only at its end. */
  mustBeRead?: boolean;
  /** When it settles, the question ends as if it were answered. */
  until?: Promise<unknown>;
  /** Throwing shows the message and asks again. */
  accept(answer: string): unknown;
}

/** What an action can do to the page viewer. */
export interface ViewerControls {
  /** Shows a page under the present one. */
  open(page: Page): void;
  /** Leaves the page that `open` showed. With a row's id, the page before it is shown unfiltered, on that row. */
  back(rowId?: string): void;
  close(): void;
  /** Loads the present page again. */
  reload(): void;
  say(text: string): void;
  /** Asks for one line. False if the person backed out. */
  ask(question: InputRequest): Promise<boolean>;
}

/** Takes a typed word, so that no stray or repeated key can agree. */
export async function confirm(viewer: ViewerControls, text: Paragraph[], { mustBeRead = false } = {}) {
  let agreed = false;
  await viewer.ask({
    text: [...text, "", { text: "Type yes to go on.", tone: "muted" }],
    mustBeRead,
    accept: (answer) => {
      agreed = /^y(es)?$/i.test(answer.trim());
    },
  });
  return agreed;
}
