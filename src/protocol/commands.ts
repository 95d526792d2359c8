/** What a line that starts with `/` means. Dispatch and completion both come from here, so they cannot disagree. */

import { nearest } from "../lib/text.ts";
import { RESERVED_NAMES } from "./built-in-commands.ts";
import type { Route, Routes } from "./routes.ts";

export type Resolution =
  { kind: "text" } | { kind: "command"; route: Route; args: string } | { kind: "error"; message: string };

/** A first word with a second slash in it is a path. */
const COMMAND = /^\/(?<word>[\p{L}\p{N}_:.-]{1,200})(?:\s+(?<args>.*))?$/su;

export function resolveCommand(line: string, { commands, unavailable }: Routes): Resolution {
  const { word, args = "" } = COMMAND.exec(line.trim())?.groups ?? {};
  if (word === undefined) return { kind: "text" };
  const typed = word.toLowerCase();
  const name = RESERVED_NAMES.get(typed) ?? typed;
  const route = commands.find((route) => route.name === name);
  if (route && args && route.args === null) return { kind: "error", message: `/${name} takes nothing after it.` };
  if (route) return { kind: "command", route, args };

  const reasons = new Map(Object.entries(unavailable));
  const reason = reasons.get(`/${name}`) ?? reasons.get(`/${name.replace(/:.*/, ":*")}`);
  if (reason) return { kind: "error", message: `/${word} does not work. ${reason}` };
  // A command may have a dot in its name, but what has one and is no command is a file.
  if (word.includes(".")) return { kind: "text" };
  const names = commands.map((route) => route.name);
  const near = nearest(typed, names);
  const advice = near ? `Did you mean /${near}?` : "/help lists them. To send it as text, put a word before it.";
  return { kind: "error", message: `There is no command /${word}. ${advice}` };
}

/** The exact name first, then those that start with what was typed, then those that contain it. */
export function completeName<Item extends { name: string }>(typed: string, items: readonly Item[]): Item[] {
  const word = typed.toLowerCase();
  const rank = ({ name }: Item) => (name === word ? 0 : name.startsWith(word) ? 1 : 2);
  return items.filter(({ name }) => name.includes(word)).sort((a, b) => rank(a) - rank(b));
}
