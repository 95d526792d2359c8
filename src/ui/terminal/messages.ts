/**
 * The runtime words a message once, for a shell or a host: it names subcommands and ids. The terminal shows it with
 * slash commands and plain words in their place. Text from a model, a tool or the person stays as it is.
 */

const NAME = String.raw`(?:'[^'\n]*'|[\w@:/<>-]+(?:\.[\w-]+)*)`;

/** What follows `xagent`, as a pattern, and the way to do the same here. The first that fits counts. */
const SUBCOMMANDS: [pattern: string, here: string][] = [
  [`login (${NAME})(?: --account ${NAME})?`, "/login $1"],
  ["login", "/login"],
  [`logout(?: ${NAME})?`, "/logout"],
  [`models(?: --use)?(?: ${NAME})?`, "/model"],
  [`trust --unconfined ${NAME}`, "/trust, then Ctrl+Y"],
  ["trust", "/trust"],
  [`mcp login ${NAME}`, "/mcp, then Ctrl+Y"],
  ["mcp(?: list)?", "/mcp"],
  [`plugins update ${NAME}`, "/plugins, then Ctrl+Y"],
  ["plugins marketplace .+", "/plugins, then Ctrl+S"],
  [`plugins(?: (?:enable|disable) ${NAME})?`, "/plugins"],
  [`worktree remove ${NAME}`, "/worktree, then Ctrl+X"],
  ["worktree", "/worktree"],
  [`variant log ${NAME}`, "/variant:"],
  [`sessions tree ${NAME}`, "/history"],
  ["sessions", "/resume"],
  [`runs diff ${NAME}`, "/diff"],
  [`runs (undo|redo) (${NAME})`, "`/$1 $2`"],
  ["runs", "/trajectory"],
  ["(agents|skills|doctor|ps|review)", "/$1"],
];

/** A command stands in backticks, after a colon at a line's end, or before "lists". Other `xagent`s are the product's name. */
const COMMAND = /`xagent ([^`\n]+)`|(?<=: )xagent ([^`\n]+)$|\bxagent (\w+)(?= lists\b)/gm;

/** Not in a path or a command, nor where the person typed it and it was not found. */
const ID =
  /(?<!There is no (?:\w+ )?|`[/x][^`\n]*|[\w/-])(?:(?:[Tt]he )?(?:[Ss]ession|[Rr]un) )?(run|ses|dec)_[\da-f]{16}\b(?!\.\w|\/)/g;
const NOUNS: Record<string, string> = { run: "that run", ses: "the session", dec: "that request" };

/** Advice that names a flag or a method. */
const PHRASES: [RegExp, string][] = [
  [/is running run_\w+\. Wait for it, steer it or interrupt it\./, "has a live run. Wait for it, or press Esc."],
  [/Pass --full-permission for this run\./, "/permissions turns it on."],
  [/, or merge with --commit "a message"|, or remove it with --force/, ""],
  // An attempt's change can be reached only by its id.
  [/(?<=change: )xagent runs diff (run_\w+)/g, "`/diff $1`"],
  [/pass --model /, "type /model "],
  [/use --add-dir/, "use /add-dir"],
  [/agreed to them: xagent trust\b/, "agreed to them: /trust"],
  [/annotations\.list gives them/, "/annotate:list shows them"],
  [/approvals\.list gives their ids/, "/permissions lists them"],
  [/Start it with remote\.start/, "/remote-control starts it"],
  [/remote\.status lists them/, "/remote-control lists them"],
];

/** The codes of the refusals and notices that quote the person, a hook or a host. */
const QUOTING = ["denied", "hook", "policy", "rule", "hook_message", "stop_held"];

/** What xagent adds to the failure of an MCP call. The rest is the server's text. */
const MCP_ADVICE = /(?<= with): xagent (?:mcp login|trust --unconfined) .+$/gm;

export const withMcpAdvice = (failure: string) => failure.replace(MCP_ADVICE, (advice) => inTerminalWords(advice));

export function inTerminalWords(message: string, code = ""): string {
  if (QUOTING.includes(code)) return message;
  return PHRASES.reduce((text, [phrase, here]) => text.replace(phrase, here), message)
    .replace(COMMAND, (whole, quoted, atEnd, bare) => {
      const place = quoted && !/\ba shell\b/.test(message) ? " (in a shell)" : "";
      return slashCommandFor(quoted ?? atEnd ?? bare) ?? whole + place;
    })
    .replace(ID, (_, kind: string, at: number, text: string) => {
      const noun = NOUNS[kind] ?? "";
      return at === 0 || /(\. |\n)$/.test(text.slice(Math.max(0, at - 2), at)) ? `T${noun.slice(1)}` : noun;
    });
}

/** Undefined for what only a shell can do, such as `xagent doctor --salvage`. */
function slashCommandFor(words: string): string | undefined {
  for (const [pattern, here] of SUBCOMMANDS) {
    const whole = new RegExp(`^${pattern}$`);
    if (whole.test(words)) return words.replace(whole, here);
  }
  return undefined;
}
