import type { PluginRecord } from "../../../features/plugins/schemas.ts";
import { afterInstall, afterRemoval } from "../../../ui/plugins.ts";
import type { Context } from "../context.ts";
import { type Action, confirm, type Page, type Row } from "./page.ts";
import { facts, MARKS } from "./words.ts";

export const pluginsPage = (context: Context): Page => ({
  title: "Plugins",
  async load() {
    const { plugins } = await context.client.call("plugins.list", {});
    return { rows: plugins.map((plugin) => pluginRow(context, plugin)) };
  },
});

function pluginRow(context: Context, plugin: PluginRecord): Row {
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
      ...problems.map((text) => ({ text, tone: "warning" as const })),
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

const switchAction = ({ client }: Context, { name, enabled }: PluginRecord): Action => ({
  key: "enter",
  label: enabled ? "turn off" : "turn on",
  async run(browser) {
    await client.call(enabled ? "plugins.disable" : "plugins.enable", { name });
    browser.say(`${name} is ${enabled ? "off" : "on"}, from the next run.`);
  },
});

const addAction = ({ client, session }: Context): Action => ({
  key: "ctrl+n",
  label: "add",
  run: (browser) =>
    browser.ask({
      text: [{ text: "A plugin's folder or git URL", tone: "strong" }, "It is copied, and none of its code is run."],
      async accept(source) {
        const added = await client.call("plugins.add", { source, cwd: session.workingDirectory });
        browser.say([afterInstall("Added", added), ...added.problems].join(" "));
      },
    }),
});

const updateAction = ({ client }: Context, name: string): Action => ({
  key: "ctrl+y",
  label: "update",
  async run(browser) {
    browser.say(`Updating ${name}…`);
    browser.say(afterInstall("Updated", await client.call("plugins.update", { name })));
  },
});

const removeAction = ({ client }: Context, name: string): Action => ({
  key: "ctrl+x",
  label: "remove",
  async run(browser) {
    if (!(await confirm(browser, [{ text: `Remove the plugin ${name}?`, tone: "strong" }]))) return;
    browser.say(afterRemoval(await client.call("plugins.remove", { name })));
  },
});
