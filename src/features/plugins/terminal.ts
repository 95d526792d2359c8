/** /plugins: the page that switches, adds, updates and removes plugins. */

import type { Result } from "../../runtime/method-table.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, RowAction, ViewerControls } from "../../ui/terminal/page.ts";
import { facts, MARKS, strong, warning } from "../../ui/terminal/page-words.ts";
import type { PluginRecord } from "./schemas.ts";
import { afterInstall, afterRemoval } from "./wording.ts";

export const mount: Mount = (context) => context.addTab("plugins", pluginsPage);

const pluginsPage = (context: TerminalContext): Page => ({
  title: "Plugins",
  async load() {
    const { plugins } = await context.client.call("plugins.list", { cwd: context.session.workingDirectory });
    return { rows: plugins.map((plugin) => pluginRow(context, plugin)) };
  },
});

function pluginRow(context: TerminalContext, plugin: PluginRecord): Row {
  const { name, description, source, origin, enabled, prefix, problems } = plugin;
  return {
    id: name,
    group: source === "built-in" ? "Built in" : source === "claude-code" ? "From Claude Code" : "Installed",
    mark: problems.length > 0 ? MARKS.warning : enabled ? MARKS.good : MARKS.idle,
    label: name,
    about: description,
    note: enabled ? "on" : "off",
    actions: [
      switchAction(context, plugin),
      addAction(context),
      browseAction(context),
      ...(origin ? [updateAction(context, name)] : []),
      ...(source === "built-in" || source === "claude-code" ? [] : [removeAction(context, name)]),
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
        "Not used": plugin.unsupported.join(", "),
        Commands: plugin.commands.map((command) => `/${command}`).join(" "),
        Prefix: prefix,
        Folder: plugin.folder,
      }),
    ],
  };
}

const switchAction = ({ client, session }: TerminalContext, { name, enabled }: PluginRecord): RowAction => ({
  key: "enter",
  label: enabled ? "turn off" : "turn on",
  run: () => client.call(enabled ? "plugins.disable" : "plugins.enable", { name, cwd: session.workingDirectory }),
  done: `${name} is ${enabled ? "off" : "on"}, from the next run.`,
});

const addAction = (context: TerminalContext): RowAction => ({
  key: "ctrl+n",
  label: "add",
  run: (viewer) =>
    viewer.ask({
      text: [strong("A plugin's folder, git URL or name@marketplace"), "It is copied, and none of its code is run."],
      accept: (source) => addPlugin(context, viewer, source),
    }),
});

async function addPlugin({ client, session }: TerminalContext, viewer: ViewerControls, source: string) {
  const added = await client.call("plugins.add", { source, cwd: session.workingDirectory });
  viewer.say([afterInstall("Added", added), ...added.problems].join(" "));
}

const browseAction = (context: TerminalContext): RowAction => ({
  key: "ctrl+s",
  label: "marketplace",
  async run(viewer) {
    let page: Page | undefined;
    await viewer.ask({
      text: [strong("A marketplace's folder, git URL or owner/repo"), "Or the name of one that Claude Code has."],
      async accept(source) {
        const cwd = context.session.workingDirectory;
        page = marketplacePage(context, source, await context.client.call("plugins.marketplace", { source, cwd }));
      },
    });
    if (page) viewer.open(page);
  },
});

const marketplacePage = (context: TerminalContext, source: string, list: Result<"plugins.marketplace">): Page => ({
  title: list.name,
  load: async () => ({
    summary: list.problems.map(warning),
    empty: "It offers no plugin.",
    rows: list.plugins.map(({ name, description, version }) => ({
      id: name,
      label: name,
      about: description,
      note: version ?? "",
      detail: () => [description || name],
      actions: [{ key: "enter", label: "add", run: (viewer) => addPlugin(context, viewer, `${name}@${source}`) }],
    })),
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
