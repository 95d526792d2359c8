/** The terminal's keys, as /help and the manual list them. */

export const KEYS: Record<string, Record<string, string>> = {
  "Keys in the composer": {
    enter: "Send, or steer the live run",
    tab: "Queue the draft for after the run. ↑ edits it, ctrl+x drops it",
    "shift+enter, ctrl+j": "A new line. So is \\ before enter",
    "shift+tab": "Cycle ask, auto and plan",
    esc: "Interrupt the run",
    "@": "Complete a file, and attach it",
    $: "Name a skill for the model to follow",
    "!": "Run a command of your own, in the sandbox",
    "↑ ↓, ctrl+r": "Step through the history, or search it",
    "ctrl+g": "Edit the draft in $VISUAL or $EDITOR",
    "ctrl+c": "Clear the draft, then interrupt, then quit",
    "ctrl+d": "Quit, when the draft is empty",
    "ctrl+z": "Suspend",
  },
  "Keys in the transcript": {
    "pgup, pgdn": "Scroll. So does the wheel",
    "ctrl+home, ctrl+end": "The start, or the latest",
    "ctrl+o": "Open or fold every row. A click opens one",
    "ctrl+s": "Search the whole session",
    drag: "Select, and copy",
  },
  "Keys in a page": {
    "↑ ↓": "Choose a row. Typing filters them",
    "shift+↑ ↓": "Ten rows at a time",
    "ctrl+home, ctrl+end": "The first or the last row",
    "tab, shift+tab": "The next or the previous page",
    "pgup, pgdn": "Scroll the detail",
    "←": "Go back",
    esc: "Return to the draft",
  },
};
