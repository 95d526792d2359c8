/**
 * The patterns of `sandbox.hide` and `sandbox.reveal`. Choices are spelled out first, which leaves `*`, `?` and `**`.
 * The shim's rules.c matches those in the same way.
 */

export const MAX_CHOICES = 256;
const CHOICE = /\{([^{}]*,[^{}]*)\}|\[([^[\]/]+)\]/;

export const hasWildcard = (path: string) => /[*?]/.test(path);

function membersOf(set: string): string[] {
  return [...set.matchAll(/(.)(?:-(.))?/gsu)].flatMap(([, first = "", last = first]) => {
    const [from = 0, to = 0] = [first.codePointAt(0), last.codePointAt(0)];
    const length = Math.min(to - from + 1, MAX_CHOICES + 1);
    return Array.from({ length }, (_, at) => String.fromCodePoint(from + at)).filter((member) => member !== "/");
  });
}

/** The pattern itself stays among them, since names such as `[id]` have brackets. Stops soon after the limit. */
export function spellOut(pattern: string): string[] {
  const all = new Set([pattern]);
  for (const text of all) {
    if (all.size > MAX_CHOICES) break;
    for (const { index, 0: whole, 1: list, 2: set = "" } of text.matchAll(new RegExp(CHOICE, "g"))) {
      for (const choice of list?.split(",") ?? membersOf(set))
        all.add(text.slice(0, index) + choice + text.slice(index + whole.length));
    }
  }
  return [...all].slice(0, MAX_CHOICES + 1);
}

export const hasTooManyChoices = (pattern: string) => spellOut(pattern).length > MAX_CHOICES;

/** Why a pattern would not do what it seems to. */
export function whyUnenforceable(pattern: string): string | undefined {
  if (pattern.trim() === "" || pattern.includes("\0")) return "must name a path";
  if (pattern.startsWith("!")) return "cannot be negated: put the exception in sandbox.reveal";
  if (/^\$|^~[^/]/.test(pattern)) return "cannot start with a variable or a user's name: start it with / or ~/";
  if (/\\|\[[!^]|\[\[:|[@!+*?]\(/.test(pattern)) return "can use only *, **, ?, [a-z] and {a,b}";
  if (/[^/{,]\*\*|\*\*[^/},]/.test(pattern)) return "can have ** only as a whole name, as in **/*.pem";
  if (/[*?].*\/\.\.(\/|$)/s.test(pattern)) return "cannot have .. after a wildcard";
  const count = (sign: string) => pattern.split(sign).length;
  if (count("{") !== count("}") || count("[") !== count("]")) return "has a bracket or a brace that is not closed";
  return hasTooManyChoices(pattern) ? `has over ${MAX_CHOICES} choices: use * or ? in place of some` : undefined;
}

const WILDCARDS: Record<string, string> = { "/**": "(/[^/]+)*", "*": "[^/]*", "?": "[^/]" };

/** For an absolute glob: matches what it names, and all that lies in there. macOS reads this syntax too. */
export const regexOf = (glob: string) =>
  `^${glob.replace(/\/\*\*(?=\/)|[*?\\^$.+()[\]{}|]/g, (sign) => WILDCARDS[sign] ?? `\\${sign}`)}(/|$)`;

const compiled = new Map<string, RegExp>();

export const coversAny = (globs: string[] | undefined, path: string) =>
  !!globs?.some((glob) => compiled.getOrInsertComputed(glob, () => new RegExp(regexOf(glob), "u")).test(path));

/** Whether `glob` could name something in `folder`. */
export function reachesInto(glob: string, folder: string): boolean {
  const names = glob.split("/");
  const [depth, anyDepth] = [folder.split("/").length, names.indexOf("**")];
  if (anyDepth < 0 && names.length <= depth) return false;
  return coversAny([names.slice(0, anyDepth < 0 ? depth : Math.min(anyDepth, depth)).join("/")], folder);
}
