/**
 * Finds the commands in a shell script's text, for rules to match. It expands no variable and reads no file, so it
 * catches a command that is written plainly, and not one that is disguised.
 */

import { basename } from "node:path";

/** Far deeper than a real command. Each level reads its text again, so this also bounds the time. */
const MAX_DEPTH = 16;

/** Each simple command as its words, without quotes and redirections. Throws if the text is nested too deeply. */
export function commandsIn(text: string, depth = 0): string[][] {
  const scanner = new Scanner(text);
  scanner.readScript(depth);
  return scanner.commands.flatMap(({ words, input }) => withInner(words, input, depth));
}

const KEYWORDS = new Set("! { } if then elif else while until do coproc".split(" "));
const ASSIGNMENT = /^[A-Za-z_]\w*\+?=/;
const SHELL = /^(ba|da|k|z)?sh$/;

/** Programs that run their arguments, each with the letters of its options that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    builtin: "",
    command: "",
    doas: "uC",
    env: "uC",
    exec: "a",
    flock: "wE",
    ionice: "cn",
    nice: "n",
    noglob: "",
    nohup: "",
    setsid: "",
    stdbuf: "ioe",
    sudo: "ugCDhpU",
    time: "fo",
    timeout: "sk",
    watch: "n",
    xargs: "adEILnPs",
  }),
);

/** The command, under its program's bare name too, and the commands that it runs in turn. */
function withInner(all: string[], input: string[], depth: number): string[][] {
  checkDepth(depth);
  const named = all[0] === "function" ? all.slice(2) : all;
  const start = named.findIndex((word) => !KEYWORDS.has(word) && !ASSIGNMENT.test(word));
  const [path, ...args] = start < 0 ? [] : named.slice(start);
  if (path === undefined) return [];
  const program = basename(path);
  const own = [...new Set([path, program])].map((name) => [name, ...args]);
  const scripts = (texts: string[]) => texts.flatMap((text) => commandsIn(text, depth + 1));

  if (program === "eval") return [...own, ...scripts([args.join(" ")])];
  if (SHELL.test(program)) {
    const flag = args.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
    const script = args.slice(flag + 1).find((word) => !word.startsWith("-")) ?? "";
    return [...own, ...scripts(flag < 0 ? input : [script])];
  }
  const inner = program === "find" ? commandsOfFind(args) : [wrappedBy(program, args)];
  return [...own, ...inner.flatMap((words) => (words.length > 0 ? withInner(words, input, depth + 1) : []))];
}

function commandsOfFind(args: string[]): string[][] {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const word of args) {
    if (open && (word === ";" || word === "+")) open = undefined;
    else if (open) open.push(word);
    else if (/^-(exec|ok)(dir)?$/.test(word)) {
      open = [];
      commands.push(open);
    }
  }
  return commands;
}

function wrappedBy(program: string, args: string[]): string[] {
  const takesValue = WRAPPERS.get(program);
  // `command -v` only looks a name up.
  if (takesValue === undefined || (program === "command" && /^-[vV]$/.test(args[0] ?? ""))) return [];
  let at = 0;
  for (let word = args[at]; word?.startsWith("-"); word = args[at])
    at += word.length === 2 && takesValue.includes(word.slice(1)) ? 2 : 1;
  // These two take a duration or a file first.
  return args.slice(program === "timeout" || program === "flock" ? at + 1 : at);
}

function checkDepth(depth: number) {
  if (depth > MAX_DEPTH) throw new Error(`it is nested over ${MAX_DEPTH} levels deep`);
}

interface SimpleCommand {
  words: string[];
  /** Its here-documents and here-strings. */
  input: string[];
}

const BLANK = /(?:[^\S\n]|\\\n)+|#.*/y;
const REDIRECTION = /\d*(?:<<<|<<-?|<[&>]?|>[>&|]?|&>>?)(?!\()/y;
const WORD_END = /[\s;&|()<>]/;

class Scanner {
  readonly commands: SimpleCommand[] = [];
  #at = 0;
  /** How many here-documents had no end. Each is searched to the end of the text, so few are allowed. */
  #unended = 0;
  /** Their bodies start at the next line. */
  #documents: { end: string; isQuoted: boolean; command: SimpleCommand }[] = [];

  constructor(private readonly text: string) {}

  /** Reads to the end of the text, or when `isNested` to the `)` that closes it. */
  readScript(depth: number, isNested = false) {
    checkDepth(depth);
    let command = this.#startCommand();
    while (this.#at < this.text.length) {
      if (this.#take(BLANK)) continue;
      const redirection = this.#take(REDIRECTION);
      if (redirection) {
        this.#readTarget(redirection, command, depth);
        continue;
      }
      const sign = this.text.charAt(this.#at);
      if (!WORD_END.test(sign)) {
        command.words.push(this.#readWord(depth));
        continue;
      }
      this.#at++;
      if (sign === ")" && isNested) return;
      if (sign === "(") this.readScript(depth + 1, true);
      if (sign === "\n") this.#readDocuments(depth);
      command = this.#startCommand();
    }
  }

  #startCommand(): SimpleCommand {
    const command = { words: [], input: [] };
    this.commands.push(command);
    return command;
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const [found] = pattern.exec(this.text) ?? [];
    this.#at += found?.length ?? 0;
    return found;
  }

  #readTarget(redirection: string, command: SimpleCommand, depth: number) {
    this.#take(BLANK);
    const start = this.#at;
    const word = this.#readWord(depth);
    if (redirection.endsWith("<<<")) command.input.push(word);
    else if (redirection.includes("<<"))
      this.#documents.push({ end: word, isQuoted: this.text.slice(start, this.#at) !== word, command });
  }

  #readDocuments(depth: number) {
    for (const { end, isQuoted, command } of this.#documents.splice(0)) {
      const start = this.#at;
      let line = this.#take(/[^\n]*\n?/y);
      while (line && line.trim() !== end) line = this.#take(/[^\n]*\n?/y);
      // With no end it may be no document at all, as in `$((1 << 2))`. So its lines are read as commands.
      if (!line) {
        this.#at = start;
        checkDepth(++this.#unended);
        return;
      }
      const body = this.text.slice(start, this.#at - line.length);
      command.input.push(body);
      if (!isQuoted) this.#readApart(body, (inner) => inner.#readQuoted(depth + 1, ""));
    }
  }

  #readWord(depth: number): string {
    let word = "";
    while (this.#at < this.text.length && !WORD_END.test(this.text.charAt(this.#at))) {
      const single = this.#take(/'[^']*'?|\$'(?:[^'\\]|\\.)*'?/sy);
      if (single) word += single.replace(/^\$?'|'$/g, "");
      else if (this.#take(/"/y)) word += this.#readQuoted(depth, '"');
      else word += this.#readPiece(depth, /\\.?/sy);
    }
    return word;
  }

  #readQuoted(depth: number, closer: string): string {
    let word = "";
    while (this.#at < this.text.length && this.text[this.#at] !== closer)
      word += this.#readPiece(depth, /\\["$`\\\n]/y);
    this.#at++;
    return word;
  }

  /** One character, escape or substitution. A substitution stays in the word as it is written. */
  #readPiece(depth: number, escapes: RegExp): string {
    const start = this.#at;
    const escaped = this.#take(escapes);
    if (escaped) return escaped === "\\\n" ? "" : escaped.slice(1);
    const backticks = this.#take(/`(?:[^`\\]|\\.)*`?/sy);
    if (backticks) {
      const script = backticks.replace(/^`|`$/g, "").replace(/\\([`\\$])/g, "$1");
      this.#readApart(script, (inner) => inner.readScript(depth + 1));
    } else if (this.#take(/\$\(/y)) this.readScript(depth + 1, true);
    else this.#at++;
    return this.text.slice(start, this.#at);
  }

  #readApart(text: string, read: (inner: Scanner) => void) {
    const inner = new Scanner(text);
    read(inner);
    for (const command of inner.commands) this.commands.push(command);
  }
}
