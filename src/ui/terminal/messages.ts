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

/** Where xagent's own tools give the model a run's id, and what the person reads there. A report stays as it is. */
const IDS_IN_RESULTS = new Map<string, [RegExp, string]>([
  ["spawn_subagent", [/^Started run_\w+\.(.*) Collect its result with wait_subagents\.$/, "Started.$1"]],
  ["wait_subagents", [/^Subagent run_\w+, (?=")/gm, "Subagent "]],
  ["history", [/^run_[\da-f]{16}, (?=page |\d{4}-)/gm, ""]],
]);

export function resultWithoutIds({ tool, text, isError }: { tool: string; text: string; isError: boolean }): string {
  const replacement = IDS_IN_RESULTS.get(tool);
  if (!replacement) return text;
  return isError ? inTerminalWords(text) : text.replace(...replacement);
}

const isOwnId = (value: unknown) => typeof value === "string" && /^(run|ses|dec)_[\da-f]{16}$/.test(value);
/** A provider chooses the shape of some of these, so they are known by name. */
const ID_FIELDS = ["callId", "messageId", "discardedMessageIds"];

/** An event's fields without those that hold only ids. Of a tool's own data, only xagent's ids go. */
export function withoutIds(record: object, names = ID_FIELDS): Record<string, unknown> {
  const kept = Object.entries(record).filter(([name, value]) => {
    const values: unknown[] = [value].flat();
    return !names.includes(name) && !(values.length > 0 && values.every(isOwnId));
  });
  const inside = (name: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => inside(name, item));
    if (typeof value !== "object" || value === null) return value;
    return withoutIds(value, name === "args" || name === "details" ? [] : names);
  };
  return Object.fromEntries(kept.map(([name, value]) => [name, inside(name, value)]));
}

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
