/** /plugins: the page that switches, adds, updates and removes plugins. */

import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, RowAction } from "../../ui/terminal/page.ts";
import { facts, MARKS, strong, warning } from "../../ui/terminal/page-words.ts";
import type { PluginRecord } from "./schemas.ts";
import { afterInstall, afterRemoval } from "./wording.ts";

export const mount: Mount = (context) => context.addTab("plugins", pluginsPage);

const pluginsPage = (context: TerminalContext): Page => ({
  title: "Plugins",
  async load() {
    const { plugins } = await context.client.call("plugins.list", {});
    return { rows: plugins.map((plugin) => pluginRow(context, plugin)) };
  },
});

function pluginRow(context: TerminalContext, plugin: PluginRecord): Row {
  const { name, description, source, origin, enabled, prefix, problems } = plugin;
  return {
    id: name,
    group: source === "built-in" ? "Built in" : "Installed",
    mark: problems.length > 0 ? MARKS.warning : enabled ? MARKS.good : MARKS.idle,
    label: name,
    about: description,
    note: enabled ? "on" : "off",
    actions: [
      switchAction(context, plugin),
      addAction(context),
      ...(origin ? [updateAction(context, name)] : []),
      ...(source === "built-in" ? [] : [removeAction(context, name)]),
    ],
    detail: () => [
      description || name,
      ...problems.map(warning),
      "",
      ...facts({
        State: enabled ? "on" : "off",
        Source: origin ?? source,
        Version: plugin.version,
        Has: plugin.parts.join(", "),
        Commands: plugin.commands.map((command) => `/${command}`).join(" "),
        Prefix: prefix,
        Folder: plugin.folder,
      }),
    ],
  };
}

const switchAction = ({ client }: TerminalContext, { name, enabled }: PluginRecord): RowAction => ({
  key: "enter",
  label: enabled ? "turn off" : "turn on",
  run: () => client.call(enabled ? "plugins.disable" : "plugins.enable", { name }),
  done: `${name} is ${enabled ? "off" : "on"}, from the next run.`,
});

const addAction = ({ client, session }: TerminalContext): RowAction => ({
  key: "ctrl+n",
  label: "add",
  run: (viewer) =>
    viewer.ask({
      text: [strong("A plugin's folder or git URL"), "It is copied, and none of its code is run."],
      async accept(source) {
        const added = await client.call("plugins.add", { source, cwd: session.workingDirectory });
        viewer.say([afterInstall("Added", added), ...added.problems].join(" "));
      },
    }),
});

const updateAction = ({ client }: TerminalContext, name: string): RowAction => ({
  key: "ctrl+y",
  label: "update",
  async run(viewer) {
    viewer.say(`Updating ${name}…`);
    viewer.say(afterInstall("Updated", await client.call("plugins.update", { name })));
  },
});

const removeAction = ({ client }: TerminalContext, name: string): RowAction => ({
  key: "ctrl+x",
  label: "remove",
  confirm: [strong(`Remove the plugin ${name}?`)],
  run: async (viewer) => viewer.say(afterRemoval(await client.call("plugins.remove", { name }))),
});
