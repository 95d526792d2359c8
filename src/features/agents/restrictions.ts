/** What a profile's frontmatter keys mean, also under other agents' names, and what each restriction takes away. */

import { type Field, foldKey } from "../../lib/frontmatter.ts";
import { withinOneEdit } from "../../lib/text.ts";
import { READING_TOOLS } from "./built-in.ts";
import { type ToolAccess, toolsNamed } from "./tool-access.ts";

const SETTINGS = ["name", "description", "color", "variant", "model", "effort"] as const;
export type Setting = (typeof SETTINGS)[number];

const RESTRICTIONS = {
  tools: ["tools", "allowedtools"],
  disallowedTools: ["disallowedtools"],
  plugins: ["plugins", "allowedplugins"],
  permission: ["permission", "permissions"],
  permissionMode: ["permissionmode", "sandboxmode"],
  readonly: ["readonly"],
  isolation: ["isolation"],
  disabled: ["disabled", "disable", "disablemodelinvocation"],
  enabled: ["enabled"],
};
type Restriction = keyof typeof RESTRICTIONS | "hooks" | "mode" | "unknown";

const SYNONYMS = new Map([
  ["colour", "color"],
  ["reasoningeffort", "effort"],
]);
const DENYLIST =
  /^(tools?)?(deny|denied|disallowed|forbidden|blocked|excluded?|disabled|banned|black)(list)?(tools?)?$/;
const ALLOWLIST = /^(tools?)?(allow|allowed|enabled|permitted|available|only|white)(list)?(tools?)?$/;
const LOOKS_LIKE_RESTRICTION =
  /^(allow|deny|denied|forbid|sandbox)|restrict|dis+al+ow|lowedtool|^(blocked|excluded?|disabled)(plugin|path|command)/;

export function settingOf(key: string): Setting | undefined {
  const name = SYNONYMS.get(foldKey(key)) ?? foldKey(key);
  return SETTINGS.find((setting) => setting === name);
}

/** A typo of one letter still counts, because ignoring the key would lift the restriction. */
export function restrictionOf(key: string): Restriction | undefined {
  const name = foldKey(key);
  if (name === "hooks" || name === "mode") return name;
  for (const [meaning, spellings] of Object.entries(RESTRICTIONS)) {
    if (spellings.some((spelling) => withinOneEdit(name, spelling))) return meaning as Restriction;
  }
  // The rest is guesswork, which must not match a sentence in a description.
  if (!/^["']?[\w-]+( tools?)?["']?$/i.test(key) || /^[A-Z][a-z]+$/.test(key)) return undefined;
  if (name.includes("tool") && DENYLIST.test(name)) return "disallowedTools";
  if (name.includes("tool") && ALLOWLIST.test(name)) return "tools";
  return LOOKS_LIKE_RESTRICTION.test(name) ? "unknown" : undefined;
}

export const isProfileKey = (key: string) => (settingOf(key) ?? restrictionOf(key)) !== undefined;

// One entry for each kind of restriction. What cannot be kept exactly takes more away, or refuses the file.

const READ_ONLY_MODE = /^(plan|readonly)$/;
/** These say how much to ask, which is the parent's to decide. */
const ASKING_MODE =
  /^(default|inherit|manual|ask|dontask|auto|acceptedits|full|bypasspermissions|workspacewrite|dangerfullaccess)$/;

const turnedOff = ({ key, line }: Field) => new Error(`It is turned off by "${key}" on line ${line}.`);

export const RESTRICT: Record<Restriction, (field: Field, access: ToolAccess) => void> = {
  tools(field, access) {
    if (isMap(field.value)) return applyToolMap(field, access);
    const names = readNames(field);
    // What is left of a map that has lost a colon.
    if (names.length > 1 && names.some((name) => /^(false|deny)$/i.test(name)))
      throw unreadable(field, "List only tools.");
    if (field.value === null)
      access.warnings.add(`"${field.key}" is empty, so it has no tools. Remove it to give all.`);
    if (!meansAll(names)) access.allowOnly(separateTools(names));
  },
  disallowedTools(field, access) {
    const names = readNames(field);
    if (meansAll(names)) return access.allowOnly([]);
    for (const name of separateTools(names)) {
      if (!toolsNamed(name) && !/^[^\s(),]+(\([^()]*\))?$/.test(name)) throw unreadable(field, "List only tools.");
      access.deny(name);
    }
  },
  plugins(field, access) {
    const names = readNames(field);
    if (!meansAll(names)) access.allowPlugins(names);
  },
  permission: applyPermissions,
  permissionMode({ key, value }, access) {
    const mode = foldKey(wordOf(value));
    if (READ_ONLY_MODE.test(mode)) access.readOnly();
    else if (!ASKING_MODE.test(mode)) access.readOnly(`its "${key}" is not a known one`);
  },
  mode({ value }, access) {
    if (READ_ONLY_MODE.test(foldKey(wordOf(value)))) access.readOnly();
  },
  readonly(field, access) {
    if (readSwitch(field)) access.readOnly();
  },
  isolation({ key, value }, access) {
    if (!/^(none|false)$/.test(wordOf(value)))
      access.readOnly(`it asks for "${key}", and would share its parent's folder`);
  },
  /** A hook that runs before a call may be there to refuse it. It is never run, so the tools that it guards go. */
  hooks(field, access) {
    const count = field.source.match(/PreToolUse["']?\s*:/gi)?.length ?? 0;
    if (count === 0) return;
    const guards = isMap(field.value) ? field.value.PreToolUse : undefined;
    if (count > 1 || !Array.isArray(guards)) throw unreadable(field, "Give PreToolUse one list, or remove it.");
    access.warnings.add("Its hooks are not run, so the tools that PreToolUse guards are taken away.");
    for (const guard of guards) {
      const matcher: unknown = guard?.matcher;
      if (typeof matcher !== "string" || !/^\w[\w|-]*$/.test(matcher)) access.allowOnly([]);
      else for (const name of matcher.split("|")) access.deny(name);
    }
  },
  disabled(field) {
    if (readSwitch(field)) throw turnedOff(field);
  },
  enabled(field) {
    if (!readSwitch(field)) throw turnedOff(field);
  },
  unknown({ key, line }) {
    throw new Error(
      `"${key}" on line ${line} looks like a restriction that cannot be kept. Say it with "tools", or remove it.`,
    );
  },
};

// opencode's restrictions: a map of tools to true or false, or rules that allow, ask or deny, whole or by pattern.

interface Rule {
  tool: string;
  pattern: string;
  effect: string;
}

const ALLOWS = /^(allow|true|yes|on)$/;
const DENYING_WORDS = "deny|ask|false|no|off";
const FIX = "Give each tool, once, one of true, false, allow, ask and deny.";

function listRules(field: Field): Rule[] {
  const { value } = field;
  const rule = (tool: unknown, pattern: unknown, effect: unknown) => {
    if (typeof tool !== "string" || typeof pattern !== "string") throw unreadable(field, FIX);
    return { tool, pattern, effect: wordOf(effect) };
  };
  if (Array.isArray(value)) return value.map((item) => rule(item?.action, item?.resource ?? "*", item?.effect));
  return Object.entries(isMap(value) ? value : { "*": value }).flatMap(([tool, given]) =>
    Object.entries(isMap(given) ? given : { "*": given }).map(([pattern, effect]) => rule(tool, pattern, effect)),
  );
}

function readRules(field: Field): Rule[] {
  const rules = listRules(field);
  const denying = rules.filter(({ effect }) => !ALLOWS.test(effect));
  const isUnknown = denying.some(({ effect }) => !DENYING_WORDS.split("|").includes(effect));
  // YAML keeps only the last value of a repeated key, so a refusal that was written may not have arrived.
  const written = field.source.replace(/(^|\s)#.*/g, "").match(new RegExp(`:\\s*["']?(${DENYING_WORDS})\\b`, "gi"));
  if (isUnknown || (written?.length ?? 0) > denying.length) throw unreadable(field, FIX);
  return rules;
}

const allowedWhole = (rules: Rule[]) =>
  rules.filter(({ pattern, effect }) => pattern === "*" && ALLOWS.test(effect)).map(({ tool }) => tool);

/** A profile cannot make a call ask, or judge it by a pattern, so either takes the whole tool away. */
function applyPermissions(field: Field, access: ToolAccess): Rule[] {
  const rules = readRules(field);
  for (const { tool, pattern, effect } of rules) {
    if (ALLOWS.test(effect)) continue;
    if (tool === "external_directory") {
      throw new Error(`A profile cannot keep the external_directory rule. Remove it from "${field.key}".`);
    }
    if (effect === "ask") access.warnings.add(`"${tool}: ask" counts as deny: a profile cannot make a call ask.`);
    if (tool !== "*") access.deny(pattern === "*" ? tool : `${tool}(${pattern})`);
  }
  const deniedAt = rules.findLastIndex(({ tool, effect }) => tool === "*" && !ALLOWS.test(effect));
  const allowedAgain = allowedWhole(rules.slice(deniedAt + 1));
  if (deniedAt >= 0 && !allowedAgain.includes("*")) access.allowOnly(allowedAgain);
  return rules;
}

/** What is set to true reads as an allowlist. A map that says nothing of reading still allows it. */
function applyToolMap(field: Field, access: ToolAccess) {
  const rules = applyPermissions(field, access);
  const allowed = allowedWhole(rules);
  if (rules.length === 0) return access.allowOnly([]);
  if (allowed.length === 0 || allowed.includes("*")) return;
  const mentionsReading = rules.some(({ tool }) => toolsNamed(tool)?.includes("read"));
  access.allowOnly(mentionsReading ? allowed : [...READING_TOOLS, ...allowed]);
}

// The shapes that a restriction's value takes. Each reader throws rather than guess.

const unreadable = ({ key, line }: Field, fix: string) =>
  new Error(`"${key}" on line ${line} cannot be understood. ${fix}`);

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const wordOf = (value: unknown) => (typeof value === "object" ? "" : String(value).trim().toLowerCase());

function readSwitch(field: Field): boolean {
  if (/^(true|yes|on|1)$/.test(wordOf(field.value))) return true;
  if (/^(false|no|off|0)$/.test(wordOf(field.value))) return false;
  throw unreadable(field, "Write true or false.");
}

/** From a YAML list or a comma-separated string. */
function readNames(field: Field): string[] {
  const items = field.value === null ? [] : [field.value].flat();
  if (!items.every((item) => typeof item === "string")) throw unreadable(field, "Write a list, such as [one, other].");
  // Joined first, since YAML also splits at the comma in [Bash(a, b)].
  const names = splitOutsideBrackets(items.join(","), /[,\n]/);
  return names.length === 1 && /^(none|null|~)$/i.test(names[0] ?? "") ? [] : names;
}

const meansAll = (names: string[]) => names.length === 1 && /^(\*|all|all tools|inherit)$/i.test(names[0] ?? "");

/** Spaces separate names too, but only names: from "all except Bash, Write" on, nothing is taken for a tool. */
function separateTools(items: string[]): string[] {
  const isTool = (word: string) => word.startsWith("mcp__") || toolsNamed(word.replace(/\(.*/s, "")) !== undefined;
  const groups = items.map((item) => (toolsNamed(item) ? [item] : splitOutsideBrackets(item, /\s/)));
  const phrase = groups.findIndex((words) => words.length > 1 && !words.every(isTool));
  return phrase < 0 ? groups.flat() : [...groups.slice(0, phrase).flat(), items.slice(phrase).join(", ")];
}

function splitOutsideBrackets(text: string, separator: RegExp): string[] {
  const parts = [""];
  let depth = 0;
  for (const char of text) {
    if (char === "(") depth++;
    if (char === ")") depth--;
    if (depth === 0 && separator.test(char)) parts.push("");
    else parts[parts.length - 1] += char;
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}
