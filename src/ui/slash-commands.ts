/** How features declare slash commands, and what a line that starts with `/` means. Dispatch and completion share this. */

import { nearest } from "../lib/text.ts";
import type { Route, Routes } from "../protocol/routes.ts";
import type { Feature } from "../runtime/feature.ts";
import { equivalentOf } from "./peer-commands.ts";

interface SlashCommand {
  description: string;
  /** What the manual says after the description, in sentences. */
  details?: string;
  /** As help shows them, such as `[on|off]`. Without this, the command takes no arguments. */
  args?: string;
  /** Other names that work, but are never listed, completed or suggested. */
  aliases?: string[];
  /** People have templates of this name. Such a template takes the name, which is then not reserved. */
  replaceable?: boolean;
  /** Its position in help, in completion and among the tabs: /help is 10 and /quit 390. By default it follows /doctor. */
  order?: number;
  /** For a page: those of one group are shown as tabs beside each other. Without this, it stands alone. */
  tabGroup?: "conversation" | "work" | "extensions" | "safety" | "notes";
}

declare module "../runtime/feature.ts" {
  interface Feature {
    /**
     * By name, without the slash. The feature's terminal.ts says what each does. A plain name is reserved, so that no
     * template can take it. A name with a colon, such as `notes:` or `notes:list`, claims its prefix as a plugin would.
     */
    slashCommands?: Record<string, SlashCommand>;
  }
}

const DEFAULT_ORDER = 325;

export interface BuiltInCommand {
  route: Route;
  aliases: string[];
  tabGroup: SlashCommand["tabGroup"];
  replaceable: boolean;
  feature: Feature;
}

/** Those of every feature, on or off, in the order of help. */
export const builtInCommands = (features: readonly Feature[]): BuiltInCommand[] =>
  features
    .flatMap((feature) =>
      Object.entries(feature.slashCommands ?? {}).map(([name, command]) => ({ name, feature, ...command })),
    )
    .sort((a, b) => (a.order ?? DEFAULT_ORDER) - (b.order ?? DEFAULT_ORDER))
    .map(({ name, description, args = null, aliases = [], tabGroup, replaceable = false, feature }) => {
      const source = feature.optional || name.includes(":") ? feature.id : "built-in";
      const route: Route = { name, description, args, kind: "built-in", source, path: null };
      return { route, aliases, tabGroup, replaceable, feature };
    });

type Resolution =
  { kind: "text" } | { kind: "command"; route: Route; args: string } | { kind: "error"; message: string };

/** A first word with a second slash in it is a path. */
const COMMAND = /^\/(?<word>[\p{L}\p{N}_:.-]{1,200})(?:\s+(?<args>.*))?$/su;

export function resolveCommand(line: string, { commands, unavailable }: Routes, builtIn: BuiltInCommand[]): Resolution {
  const { word, args = "" } = COMMAND.exec(line.trim())?.groups ?? {};
  if (word === undefined) return { kind: "text" };
  const typed = word.toLowerCase();
  const name = builtIn.find(({ aliases }) => aliases.includes(typed))?.route.name ?? typed;
  const route = commands.find((route) => route.name === name);
  if (route && args && route.args === null) return { kind: "error", message: `/${name} takes nothing after it.` };
  if (route) return { kind: "command", route, args };

  const reasons = new Map(Object.entries(unavailable));
  const reason = reasons.get(`/${name}`) ?? reasons.get(`/${name.replace(/:.*/, ":*")}`);
  if (reason) return { kind: "error", message: `/${word} does not work. ${reason}` };
  // Other agents call a skill by its bare name. A prefix of the person's or the project's can be left out too.
  const longer = commands.filter(
    ({ name, kind, source }) =>
      name.endsWith(`:${typed}`) && (kind === "skill" || ["home", "project"].includes(source)),
  );
  const only = longer.find(({ name }) => name === `skill:${typed}`) ?? (longer.length === 1 && longer[0]);
  if (only) return { kind: "command", route: only, args };
  // A command may have a dot in its name, but what has one and is no command is a file.
  if (word.includes(".")) return { kind: "text" };
  return { kind: "error", message: `There is no command /${word}. ${adviceFor(typed, commands)}` };
}

function adviceFor(typed: string, commands: Route[]): string {
  // Other agents call a plugin's command by its bare name.
  const own = commands.find(({ name, kind }) => kind !== "built-in" && name.endsWith(`:${typed}`));
  const equivalent = equivalentOf(typed);
  if (equivalent && !own) return equivalent;
  const names = commands.map((route) => route.name);
  const near = own?.name ?? nearest(typed, names);
  return near ? `Did you mean /${near}?` : "/help lists them. To send it as text, put a word before it.";
}

/** The exact name first, then those that start with what was typed, then those that contain it. */
export function completeName<Item extends { name: string }>(typed: string, items: readonly Item[]): Item[] {
  const word = typed.toLowerCase();
  const rank = ({ name }: Item) => (name === word ? 0 : name.startsWith(word) ? 1 : 2);
  return items.filter(({ name }) => name.includes(word)).sort((a, b) => rank(a) - rank(b));
}
