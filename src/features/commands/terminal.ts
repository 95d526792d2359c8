/** /help, the page of commands and keys, and /quit. */

import { basename } from "node:path";
import { describeProblem, type Route, type RouteProblem } from "../../protocol/routes.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, ViewerControls } from "../../ui/terminal/page.ts";
import { MARKS } from "../../ui/terminal/page-words.ts";

export const mount: Mount = (context) => {
  context.addTab("help", helpPage);
  context.addCommand("quit", context.quit);
};

const KEYS: Record<string, Record<string, string>> = {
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

const helpRow = (group: string, label: string, about: string): Row => ({ id: group + label, group, label, about });

const GROUPS = { "built-in": "Commands", template: "Templates", skill: "Skills" };

function commandRow(context: TerminalContext, { kind, name, args, description }: Route): Row {
  const run = (viewer: ViewerControls) => {
    context.draft = args ? `/${name} ` : `/${name}`;
    viewer.close();
  };
  const row = helpRow(GROUPS[kind], `/${name} ${args ?? ""}`, description);
  return { ...row, actions: [{ key: "enter", label: "type it", run }] };
}

const problemRow = (problem: RouteProblem): Row => ({
  id: describeProblem(problem),
  group: "Not working",
  mark: MARKS.bad,
  label: problem.path ? basename(problem.path) : problem.owners.join(", "),
  about: problem.problem,
  detail: () => [describeProblem(problem)],
});

const helpPage = (context: TerminalContext): Page => ({
  title: "Help",
  async load() {
    const { commands, problems, unavailable } = await context.listCommands();
    const rowsOf = (kind: Route["kind"]) =>
      commands.filter((command) => command.kind === kind).map((command) => commandRow(context, command));
    const turnedOff = context.builtInCommands
      .filter(({ name }) => `/${name}` in unavailable)
      .map(({ name, args, description, source }) =>
        helpRow(`When ${source} is turned on in /plugins`, `/${name} ${args ?? ""}`, description),
      );
    const keys = Object.entries(KEYS).flatMap(([group, keys]) =>
      Object.entries(keys).map(([key, meaning]) => helpRow(group, key, meaning)),
    );
    // Skills come last, since there may be hundreds.
    return {
      rows: [
        ...rowsOf("built-in"),
        ...turnedOff,
        ...rowsOf("template"),
        ...problems.map(problemRow),
        ...keys,
        ...rowsOf("skill"),
      ],
    };
  },
});
