/** Turns the words and flags of `xagent mcp add` into a server's entry. */

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { usageError } from "../../ui/cli/subcommand.ts";

export type Scope = "home" | "project";

export interface AddFlags {
  scope: Scope;
  transport?: "stdio" | "http" | "sse";
  env?: string[];
  header?: string[];
}

export function entryOf([first = "", ...args]: string[], { scope, transport, env, header }: AddFlags) {
  const isUrl = transport ? transport !== "stdio" : /^https?:\/\//i.test(first);
  if (isUrl && (env || args.length > 0)) throw usageError("A URL takes --header, but no --env and no arguments.");
  if (isUrl)
    return {
      type: transport ?? (/\/sse\/?(\?|$)/.test(first) ? "sse" : "http"),
      url: first,
      headers: pairs(header, ":"),
    };
  if (header) throw usageError("A command takes --env, but no --header. A URL starts with https://.");
  // A server of the home is used from every folder.
  const isFile = (word: string) => /[./]/.test(word) && statSync(word, { throwIfNoEntry: false })?.isFile();
  const anchored = (word: string) => (scope === "home" && word.length < 256 && isFile(word) ? resolve(word) : word);
  return { command: anchored(first), args: args.map(anchored), env: pairs(env, "=") };
}

function pairs(given: string[] | undefined, between: string) {
  const split = given?.map((text) => {
    const at = text.indexOf(between);
    if (at < 1) throw usageError(`Write each --${between === "=" ? "env as NAME=value" : "header as 'Name: value'"}.`);
    return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
  });
  return split && Object.fromEntries(split);
}
