/** /help, the page of commands and keys, and /quit. */

import { basename } from "node:path";
import { describeProblem, type Route, type RouteProblem } from "../../protocol/routes.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, ViewerControls } from "../../ui/terminal/page.ts";
import { MARKS } from "../../ui/terminal/page-words.ts";
import { KEYS } from "./keys.ts";

export const mount: Mount = (context) => {
  context.addTab("help", helpPage);
  context.addCommand("quit", context.quit);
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
      Object.entries(keys).map(([key, [meaning]]) => helpRow(group, key, meaning)),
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
