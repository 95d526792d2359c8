import { BUILT_IN_COMMANDS } from "../../protocol/built-in-commands.ts";
import { completeName, resolveCommand } from "../../protocol/commands.ts";
import type { Part, TerminalContext } from "../../ui/terminal/context.ts";
import type { Tab } from "./command.ts";
import { commandNamed } from "./commands.ts";
import { PageViewer } from "./page-viewer/viewer.ts";
import { CORE_ROUTES, routesFor } from "./routes.ts";

export const mountCommands: Part = (context) =>
  context.setCommands({
    async run(line) {
      // Nothing can take a core name, so its page opens at once, before the keys that were typed after it.
      let resolved = resolveCommand(line, CORE_ROUTES);
      if (resolved.kind !== "command") resolved = resolveCommand(line, await routesFor(context));
      if (resolved.kind === "error") throw new Error(resolved.message);
      // A template or a skill is a prompt, which the runtime expands.
      if (resolved.kind === "text" || resolved.route.kind !== "built-in") return false;
      const command = commandNamed(resolved.route.name);
      if ("run" in command) await command.run(context, resolved.args);
      else openTab(context, command, resolved.args);
      return true;
    },
    complete: (line) => (/\s/.test(line) ? [] : completions(context, line.slice(1))),
  });

const completions = async (context: TerminalContext, typed: string) =>
  completeName(typed, (await routesFor(context)).commands).map(({ name, args, description }) => ({
    value: args ? `/${name} ` : `/${name}`,
    label: `/${name}`,
    description,
  }));

function openTab(context: TerminalContext, wanted: Tab, args: string) {
  const first = wanted.page(context);
  const tabs = BUILT_IN_COMMANDS.map(({ name }) => commandNamed(name))
    .filter((command) => "page" in command)
    .map((tab) => (tab === wanted ? first : tab.page(context)));
  const viewer = new PageViewer(context, first, tabs);
  if (args && wanted.pageFor) viewer.open(wanted.pageFor(context, args));
}
