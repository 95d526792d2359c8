/** The terminal's keys, for /help and the manual. Only the manual has room for the details. */

export const KEYS: Record<string, Record<string, [meaning: string, details?: string]>> = {
  "Keys in the composer": {
    enter: ["Send, or steer the live run", "During a run, the message is shown as waiting until the model reads it."],
    tab: ["Queue the draft for after the run. ↑ edits it, ctrl+x drops it"],
    "shift+enter, ctrl+j": ["Start a new line. So does \\ before enter"],
    "shift+tab": ["Cycle ask, auto and plan", "A switch between ask and auto applies to the live run too."],
    esc: ["Interrupt the run"],
    "@": ["Complete a file, and attach it"],
    $: ["Name a skill for the model to follow"],
    "!": ["Run a command of your own, in the sandbox"],
    "↑ ↓, ctrl+r": [
      "Step through your earlier requests, or search them",
      "The arrows reach this project's last 100, and the search its last 1,000. Those over 10,000 characters are left out.",
    ],
    "ctrl+g": ["Edit the draft in $VISUAL or $EDITOR"],
    "ctrl+c": [
      "Clear the draft, then interrupt, then quit",
      "It does the first that applies, and first of all closes an open page. It never interrupts another process's run. ↑ brings a cleared draft back.",
    ],
    "ctrl+d": ["Quit, when the draft is empty"],
    "ctrl+z": ["Suspend xagent", "Your shell's `bg` lets the runs go on."],
    "ctrl+l": ["Redraw the screen"],
    "ctrl+a e w u k y": ["Move, cut and paste, as in a shell"],
    "alt+b f d": ["Move or delete by words"],
    "ctrl+-": ["Undo an edit of the draft"],
  },
  "Keys in the transcript": {
    "pgup, pgdn": ["Scroll. So does the wheel"],
    "ctrl+home, ctrl+end": ["Go to the start or the end"],
    "ctrl+o": ["Open or fold every row. A click opens one"],
    "ctrl+s": [
      "Search the whole session",
      "Folded output is searched too, and ↑ and ↓ move between the matches. With an empty draft, ctrl+f does the same.",
    ],
    drag: [
      "Select, and copy",
      "It copies through the terminal (OSC 52), and with `tmux`, `pbcopy`, `wl-copy` or `xclip`.",
    ],
  },
  "Keys in a page": {
    "↑ ↓": ["Choose a row. Typing filters them", "Only the rows that have every word are kept."],
    "shift+↑ ↓": ["Move by ten rows"],
    "ctrl+home, ctrl+end": ["Go to the first or the last row"],
    "tab, shift+tab": ["Go to the next or the previous tab"],
    "pgup, pgdn": ["Scroll the detail"],
    enter: ["Open the row, or do what the last line says"],
    "←": ["Go back"],
    esc: ["Return to the draft"],
  },
};
