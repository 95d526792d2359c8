/** Splits a command line into its simple commands. It expands nothing, and runs nothing. */

export interface SimpleCommand {
  /** Without their quotes. */
  words: string[];
  /** The files after `<`. */
  inputs: string[];
  /** The files after `>`. */
  outputs: string[];
}

const TOKEN =
  /#[^\n]*|(?<redirect>\d*(?:<<<?|[<>]&|&?>>?\|?|<)(?!\())|(?<separator>[<>$]\(|[;&|()`\n])|(?<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$(?!\()|[^\s;&|()<>`'"\\$])+)/gs;

const unquote = (word: string) =>
  word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? (escaped === "\n" ? "" : (escaped ?? "")),
  );

export function splitCommands(line: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let current: SimpleCommand | undefined;
  let redirect = "";
  for (const { groups = {} } of line.matchAll(TOKEN)) {
    if (groups.separator) current = undefined;
    const word = unquote(groups.word ?? "");
    if (word) {
      if (!current) commands.push({ words: [], inputs: [], outputs: [] });
      current = commands.at(-1);
      if (!redirect) current?.words.push(word);
      else if (/^\d*<$/.test(redirect)) current?.inputs.push(word);
      else if (/>\|?$/.test(redirect)) current?.outputs.push(word);
    }
    redirect = groups.redirect ?? "";
  }
  return commands;
}
