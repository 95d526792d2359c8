/** Reads a Codex `.rules` file. It is Starlark, of which this knows calls, variables, lists, strings and `+`. */

import * as z from "zod";
import { describeIssues, messageOf } from "../../lib/errors.ts";
import type { ParsedRules, Rule } from "./rule.ts";

const PrefixRule = z.object({
  pattern: z.array(z.union([z.string().transform((word) => [word]), z.array(z.string()).min(1)])).min(1),
  decision: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["allow", "prompt", "forbidden"]))
    .default("allow"),
  justification: z.string().optional(),
});

/** A file without these words only allows. */
export const RESTRICTS = /forbidden|prompt/i;

/** Where the file stops making sense, every command needs approval: the rest may have forbidden it. */
export function parseCodexRules(text: string): ParsedRules {
  const parsed: ParsedRules = { rules: [], problems: [] };
  const reader = new Reader(text);
  try {
    for (const { name, args } of reader.calls()) {
      if (name === "prefix_rule") parsed.rules.push(...prefixRule(args));
      else if (name === "network_rule" && args.decision !== "allow")
        parsed.problems.push(`The network_rule for ${args.host} is not supported. Set the hosts in sandbox.network.`);
      else if (name !== "network_rule" && name !== "host_executable") throw new Error(`${name} is not known`);
    }
  } catch (error) {
    const problem = `Line ${reader.line()} is not understood (${messageOf(error)}).`;
    const mayGuard = RESTRICTS.test(text);
    if (mayGuard) parsed.rules.push(everyCommandAsks(problem));
    parsed.problems.push(mayGuard ? `${problem} Until it is, every command needs approval.` : problem);
  }
  return parsed;
}

export const everyCommandAsks = (why: string): Rule => ({
  decision: "ask",
  text: "for every command",
  why,
  matches: ({ script }) => !!script,
});

function prefixRule(args: Record<string, Value>): Rule[] {
  const { data, error } = PrefixRule.safeParse(args);
  if (error) throw new Error(describeIssues(error));
  const { pattern, decision, justification } = data;
  if (decision === "allow") return [];
  const startsWith = (words: string[]) => pattern.every((choices, at) => choices.some((word) => word === words[at]));
  return [
    {
      decision: decision === "forbidden" ? "deny" : "ask",
      text: `\`${pattern.map((choices) => choices.join("|")).join(" ")}\``,
      why: justification,
      matches: ({ script }) => !!script?.commands.some(startsWith),
    },
  ];
}

type Value = string | Value[];

const MAX_DEPTH = 16;
/** For all uses of variables together. One that holds another twice doubles on each line. */
const MAX_EXPANDED_CHARS = 1_000_000;

const SKIPPED = /(?:[\s;]|\\\r?\n|#.*)*/y;
const NAME = /[A-Za-z_]\w*/y;
const KEYWORD = /[A-Za-z_]\w*(?=\s*=)/y;
const STRING = /r?(?:"""(?:[^\\]|\\.)*?"""|'''(?:[^\\]|\\.)*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')/sy;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\n": "" };
const POSITIONS = ["pattern", "decision", "match", "not_match", "justification"];

class Reader {
  #at = 0;
  #expandedChars = 0;
  readonly #variables = new Map<string, Value>();

  constructor(private readonly text: string) {}

  line = () => this.text.slice(0, this.#at).split("\n").length;

  *calls() {
    while (this.#take(/$/y) === undefined) {
      // A string on its own is a comment.
      if (this.#take(STRING)) continue;
      const name = this.#expect(NAME, "a name");
      if (this.#take(/=/y)) this.#variables.set(name, this.#sum(0));
      else yield { name, args: this.#arguments(name) };
    }
  }

  #arguments(name: string): Record<string, Value> {
    this.#expect(/\(/y, `( or = after ${name}`);
    const pairs = this.#items(/\)/y, (position): [string, Value] => {
      const keyword = this.#take(KEYWORD);
      if (keyword) this.#take(/=/y);
      return [keyword ?? POSITIONS[position] ?? "", this.#sum(0)];
    });
    return Object.fromEntries(pairs);
  }

  #items<Item>(closer: RegExp, read: (position: number) => Item): Item[] {
    const items: Item[] = [];
    while (!this.#take(closer)) {
      items.push(read(items.length));
      if (this.#take(/,/y)) continue;
      this.#expect(closer, "a comma or a closing bracket");
      break;
    }
    return items;
  }

  #sum(depth: number): Value {
    let sum = this.#value(depth);
    while (this.#take(/\+/y)) {
      const next = this.#value(depth);
      if (typeof sum === "string" && typeof next === "string") sum += next;
      else if (Array.isArray(sum) && Array.isArray(next)) for (const item of next) sum.push(item);
      else throw new Error("a string and a list cannot be added");
    }
    return sum;
  }

  #value(depth: number): Value {
    if (depth > MAX_DEPTH) throw new Error("lists are nested too deeply");
    if (this.#take(/\[/y)) return this.#items(/\]/y, () => this.#sum(depth + 1));
    const string = this.#take(STRING);
    if (string) {
      const body = string.replace(/^r?("""|'''|"|')(.*)\1$/s, "$2");
      return string.startsWith("r") ? body : body.replace(/\\(.)/gs, (_, sign: string) => ESCAPES[sign] ?? sign);
    }
    const name = this.#expect(NAME, "a string or a list");
    const value = this.#variables.get(name);
    if (value === undefined) throw new Error(`${name} is not known`);
    const json = JSON.stringify(value);
    this.#expandedChars += json.length;
    if (this.#expandedChars > MAX_EXPANDED_CHARS) throw new Error("the variables are too large");
    // A copy, since `+` adds to a list in place.
    return JSON.parse(json);
  }

  /** Skips space and comments, then takes the token if it is next. */
  #take(token: RegExp): string | undefined {
    SKIPPED.lastIndex = this.#at;
    token.lastIndex = this.#at += SKIPPED.exec(this.text)?.[0].length ?? 0;
    const [found] = token.exec(this.text) ?? [];
    this.#at += found?.length ?? 0;
    return found;
  }

  #expect(token: RegExp, what: string): string {
    const found = this.#take(token);
    if (found === undefined) throw new Error(`expected ${what}`);
    return found;
  }
}
