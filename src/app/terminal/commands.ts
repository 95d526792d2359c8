/** Runs and completes slash commands. Each feature declares its own in feature.ts, and adds their handlers here. */
import { messageOf } from "../../lib/errors.ts";
import type { Routes } from "../../protocol/routes.ts";
import { type BuiltInCommand, completeName, resolveCommand } from "../../ui/slash-commands.ts";
import { type CommandHandler, projectParams, type TerminalContext } from "../../ui/terminal/context.ts";
import type { Page } from "../../ui/terminal/page.ts";

export class SlashCommands {
  readonly #handlers = new Map<string, CommandHandler>();
  readonly #tabs = new Map<string, (context: TerminalContext) => Page>();
  /** Those that work whatever is installed or turned off. */
  readonly #core: Routes;

  constructor(
    private readonly context: TerminalContext,
    private readonly builtIn: BuiltInCommand[],
  ) {
    const commands = builtIn.flatMap(({ route, replaceable }) =>
      route.source === "built-in" && !replaceable ? route : [],
    );
    this.#core = { commands, problems: [], unavailable: {} };
  }

  /** Resolves to false if the line is to be sent as a prompt: a path, a template or a skill. */
  async run(line: string): Promise<boolean> {
    // Nothing can take a core name, so its page opens at once, before the keys that were typed after it.
    let resolved = resolveCommand(line, this.#core, this.builtIn);
    if (resolved.kind !== "command") resolved = resolveCommand(line, await this.list(), this.builtIn);
    if (resolved.kind === "error") throw new Error(resolved.message);
    if (resolved.kind === "text" || resolved.route.kind !== "built-in") return false;
    const handler = this.#handlers.get(resolved.route.name);
    if (!handler) throw new Error(`/${resolved.route.name} is declared in a feature.ts, but no terminal.ts adds it.`);
    await handler(this.context, resolved.args);
    return true;
  }

  /** `line` is the draft up to the caret. The chosen `value` replaces all of it. */
  async complete(line: string) {
    return completeName(line.slice(1), (await this.list()).commands).map(({ name, args, description }) => ({
      value: args ? `/${name} ` : `/${name}`,
      label: `/${name}`,
      description,
    }));
  }

  /** With a broken config there are still the core commands, which are the way to repair it. */
  list = (): Promise<Routes> =>
    this.context.client
      .call("commands.list", projectParams(this.context))
      .catch((error) => ({ ...this.#core, problems: [{ problem: messageOf(error), path: null, owners: [] }] }));

  add = (name: string, handler: CommandHandler) => {
    if (!this.builtIn.some(({ route }) => route.name === name))
      throw new Error(`/${name} has a handler, but no feature.ts declares it in slashCommands.`);
    this.#handlers.set(name, handler);
  };

  addTab: TerminalContext["addTab"] = (name, page, subpage) => {
    const { route, tabGroup } = this.builtIn.find(({ route }) => route.name === name) ?? {};
    const described = (context: TerminalContext) => ({ ...page(context), purpose: route?.description });
    this.#tabs.set(name, described);
    this.add(name, (context, args) => {
      const first = described(context);
      const tabs = this.builtIn.flatMap((other) => {
        if (other.route === route) return first;
        return (tabGroup && other.tabGroup === tabGroup && this.#tabs.get(other.route.name)?.(context)) || [];
      });
      const viewer = context.showPage(first, tabs);
      if (args && subpage) viewer.open(subpage(context, args));
    });
  };
}
