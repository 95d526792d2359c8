/** Reads the `permissions` of a Claude Code settings file. A rule is `Tool` or `Tool(specifier)`. */

import { join } from "node:path";
import { coversAny, hasTooManyChoices, hasWildcard, MAX_CHOICES } from "../../lib/globs.ts";
import { entryAt, realPath } from "../../lib/paths.ts";
import { includesInOrder } from "../../lib/text.ts";
import { absoluteGlobs } from "../../sandbox/boundary/hidden.ts";
import { isClaudeTool } from "./call-view.ts";
import type { CallFacts, ParsedRules, Rule } from "./rule.ts";

/** Where a rule's paths start. */
export interface Anchors {
  /** For `/path`: the folders that the settings file stands for. */
  base: string[];
  /** For `path` and `./path`: the working folder, and the project's roots. */
  current: string[];
}

/** A rule for paths counts once for each of its globs, since the sandbox tries them all on every file. */
const MAX_RULES = 5_000;
const MAX_PATH_CHARS = 1_000;
/** Each one multiplies the time that a match can take. */
const MAX_STARS = 6;

/** `blocks` are the file's `permissions`, in each letter case. Throws if they hold too many rules. */
export function parseClaudeRules(blocks: unknown[], anchors: Anchors): ParsedRules {
  const parsed: ParsedRules = { rules: [], problems: [] };
  let count = 0;
  for (const [key, list] of blocks.flatMap((block) => Object.entries(block ?? {}))) {
    const decision = key.toLowerCase();
    if (decision !== "deny" && decision !== "ask") continue;
    for (const text of [list ?? []].flat()) {
      if (++count > MAX_RULES) throw new Error(`Its rules come to over ${MAX_RULES} patterns. Remove some.`);
      const report = (problem: string) =>
        void parsed.problems.push(`The ${decision} rule ${JSON.stringify(text)} ${problem}`);
      if (typeof text !== "string") {
        report("is not text, and was skipped.");
        continue;
      }
      const [, exception] = /^Read\(!(.*)\)$/is.exec(text.trim()) ?? [];
      if (exception && !hasWildcard(exception)) {
        // The sandbox can make an exception only for a whole path, so it is not made at any depth.
        const named = anchors.current.map((folder) => join(folder, exception));
        const files = named.filter((path) => realPath(path) === path && entryAt(path)?.isFile());
        for (const rule of parsed.rules)
          if (rule.decision === decision && rule.paths?.access === "read") rule.paths.except.push(...files);
        continue;
      }
      const test = parseRule(text, anchors, report);
      if (test) parsed.rules.push({ decision, text, ...test });
      if (test?.paths) count += test.paths.globs.length - 1;
    }
  }
  return parsed;
}

type Test = Pick<Rule, "matches" | "paths">;
type Report = (problem: string) => undefined;

const READS = ["read", "grep", "glob", "ls"];
const EDITS = ["edit", "write", "multiedit", "notebookedit"];

/** A rule for one tool of a kind is meant for the others too. */
const ALSO: Record<string, string> = { read: "grep", edit: "write" };

function parseRule(text: string, anchors: Anchors, report: Report): Test | undefined {
  const [, name, rest] = /^([\w*.:-]+)\s*(?:\((.*))?$/s.exec(text.trim()) ?? [];
  if (!name) return report("is not of the form Tool or Tool(specifier), and was skipped.");
  if (!isClaudeTool(name) && !/[_*]/.test(name)) return report("names no tool, and was skipped.");
  if (rest !== undefined && !rest.endsWith(")")) report("has no closing bracket. It is read as if it had one.");
  const specifier = (rest ?? "")
    .replace(/\)$/, "")
    .replace(/\\([()])/g, "$1")
    .replace(/^(command|file_path|path|url):(?!\*$)/, "")
    .trim();

  const tool = name.toLowerCase();
  const patterns = [tool, ALSO[tool] ?? tool, ...(tool.startsWith("mcp__") ? [`${tool}__*`] : [])];
  const isTool = ({ names }: CallFacts) =>
    names.some((one) => patterns.some((pattern) => fits(pattern, one.toLowerCase())));
  if (/^\**$/.test(specifier)) return { matches: isTool };
  if (READS.includes(tool)) return pathTest("read", specifier, anchors, report);
  if (EDITS.includes(tool)) return pathTest("edit", specifier, anchors, report);
  // The browser visits hosts too.
  if (tool === "webfetch") return { matches: hostTest(specifier) };

  const [, parameter = "", value = ""] = /^(\w+)\s*:\s*(.*)$/s.exec(specifier) ?? [];
  const has = (key: string, pattern: string) => (call: CallFacts) =>
    isTool(call) && call.input[key] !== undefined && fits(pattern.toLowerCase(), String(call.input[key]).toLowerCase());
  // A plugin's skills and profiles go by their names with its prefix, and without it.
  const named = (key: string, name: string) => (call: CallFacts) =>
    [name, `*:${name}`, name.replace(/^.*:/, "")].some((pattern) => has(key, pattern)(call));
  if (tool === "bash")
    return { matches: BASH_PARAMETERS.includes(parameter) ? has(parameter, value) : commandTest(specifier) };
  if (tool === "skill") return { matches: named("name", specifier.replace(/^\/|[: ]\*$/g, "")) };
  if ((tool === "agent" || tool === "task") && !AGENT_PARAMETERS.includes(parameter))
    return { matches: named("subagent_type", specifier) };
  if (parameter) return { matches: has(parameter, value) };
  if (tool !== "powershell" && tool !== "cd")
    report("has a specifier that is not understood. It holds for the whole tool.");
  return { matches: isTool };
}

const BASH_PARAMETERS = ["run_in_background", "dangerouslyDisableSandbox"];
const AGENT_PARAMETERS = ["model", "isolation", "subagent_type", "run_in_background"];

/** `*` stands for any text. It takes linear time, which a regular expression would not. */
export function fits(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  const end = text.length - last.length;
  const hasEnds = end >= first.length && text.startsWith(first) && text.endsWith(last);
  return hasEnds && includesInOrder(text.slice(first.length, end), parts);
}

const oneSpace = (text: string) => text.replace(/\s+/g, " ");

/** `ls *` and `ls:*` match `ls` and `ls -l`, but not `lsof`. */
function commandTest(specifier: string): Rule["matches"] {
  const pattern = oneSpace(specifier).replace(/ ?:\*$/, " *");
  const patterns = [pattern, pattern.replace(/ \*$/, "")];
  const fitsText = (text: string) => patterns.some((one) => fits(one, text));
  // One such as `curl * | sh` spans commands, or names what their words leave out. It may be anywhere in the text.
  const spans = /[|&;<>"'\\]/.test(pattern);
  return ({ script }) =>
    !!script &&
    (script.commands.some((words) => fitsText(words.join(" "))) ||
      (spans && patterns.some((one) => fits(`* ${one} *`, ` ${oneSpace(script.text)} `))));
}

/** A leading `*.` stands for any subdomain, and any other `*` for text within one label. */
function hostTest(specifier: string): Rule["matches"] {
  const written = specifier
    .replace(/^domain\s*:\s*/i, "")
    .replace(/^\w+:\/\//, "")
    .replace(/\.?(:\d+)?(\/.*)?$/s, "");
  const domain = URL.parse(`http://${written}`)?.hostname.replaceAll("%2A", "*") ?? written.toLowerCase();
  const wanted = domain.split(".").reverse();
  return ({ host }) => {
    const labels = host?.replace(/\.$/, "").split(".").reverse();
    if (!labels || (wanted.at(-1) === "*" ? labels.length < wanted.length : labels.length !== wanted.length))
      return false;
    return wanted.every((label, at) => fits(label, labels[at] ?? ""));
  };
}

function pathTest(access: "read" | "edit", specifier: string, anchors: Anchors, report: Report): Test | undefined {
  if (specifier.startsWith("!"))
    return report("is an exception, which xagent makes only for reading one named file. The other rules hold in full.");
  if (specifier.length > MAX_PATH_CHARS || specifier.split(/\*+/).length - 1 > MAX_STARS)
    return report(`has over ${MAX_PATH_CHARS} characters or ${MAX_STARS} stars, and was skipped.`);
  // The sandbox gets a class such as [0-9] as one glob for each character. If those are too many, any character matches.
  const widened = hasTooManyChoices(specifier) ? specifier.replace(/\[[^[\]/]+\]/g, "?") : specifier;
  if (hasTooManyChoices(widened)) report(`has over ${MAX_CHOICES} choices, and holds only for some. Split it.`);
  // Claude Code ignores letter case. The sandbox cannot, so it gets the usual spellings.
  const spellings = new Set([specifier, widened, widened.toLowerCase(), widened.toUpperCase()]);
  const globs = [...new Set([...spellings].flatMap((one) => globsOf(one, anchors)))];
  // People write `../**` for "all but this project". In Claude Code it matches nothing.
  if (specifier.startsWith("..") && anchors.current.some((folder) => coversAny(globs, folder)))
    return report("would cover the project itself, and was skipped.");
  const except: string[] = [];
  const lower = globs.map((glob) => glob.toLowerCase());
  const covers = (path: string) => coversAny(lower, path.toLowerCase()) && !except.includes(path);
  return {
    paths: { access, globs, except },
    matches: ({ reads, writes }) => [...(access === "read" ? reads : []), ...writes].some(covers),
  };
}

/** As in .gitignore, but `//` is the file system's root, `~/` the person's home and `/` the settings file's base. */
function globsOf(specifier: string, { base, current }: Anchors): string[] {
  const [, anchor = "", written = ""] = /^(\/\/|~\/|~$|\.?\/)?(.*)$/s.exec(specifier) ?? [];
  // What the sandbox's globs cannot say is widened: a class that excludes becomes any one character.
  const pattern = written
    .replace(/\[[!^][^\]]*\]/g, "?")
    .replace(/\\(.)/gs, "$1")
    .replaceAll("\0", "")
    .split("/")
    .filter(Boolean)
    .map((name) => (name === "**" ? name : name.replace(/\*+/g, "*")))
    .join("/")
    .replace(/(^|\/)\*\*$/, "");
  const folders = anchor === "//" ? ["/"] : anchor.startsWith("~") ? ["~"] : anchor === "/" ? base : current;
  const here = absoluteGlobs([`./${pattern}`], folders);
  if (folders !== current || /\/|^\.{0,2}$/.test(pattern)) return here;
  // One name matches at any depth. `here` adds where it leads, if it is a link.
  const anyDepth = absoluteGlobs([`**/${pattern}`], folders);
  return [...anyDepth, ...here.filter((path) => !coversAny(anyDepth, path))];
}
