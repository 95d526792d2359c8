/** opencode's restrictions: a map of tools to true or false, or rules that allow, ask or deny, whole or by pattern. */
import type { Field } from "../../../lib/frontmatter.ts";
import type { Access } from "./access.ts";
import { READING_TOOLS } from "./built-in.ts";
import { toolsNamed } from "./tool-names.ts";
import { isMap, unreadable, wordOf } from "./values.ts";

interface Rule {
  tool: string;
  pattern: string;
  effect: string;
}

const OPENS = /^(allow|true|yes|on)$/;
const CLOSING_WORDS = "deny|ask|false|no|off";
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
  const closing = rules.filter(({ effect }) => !OPENS.test(effect));
  const isUnknown = closing.some(({ effect }) => !CLOSING_WORDS.split("|").includes(effect));
  // YAML keeps only the last value of a repeated key, so a refusal that was written may not have arrived.
  const written = field.source.replace(/(^|\s)#.*/g, "").match(new RegExp(`:\\s*["']?(${CLOSING_WORDS})\\b`, "gi"));
  if (isUnknown || (written?.length ?? 0) > closing.length) throw unreadable(field, FIX);
  return rules;
}

const allowedWhole = (rules: Rule[]) =>
  rules.filter(({ pattern, effect }) => pattern === "*" && OPENS.test(effect)).map(({ tool }) => tool);

/** A profile cannot make a call ask, or judge it by a pattern, so either takes the whole tool away. */
export function applyPermissions(field: Field, access: Access): Rule[] {
  const rules = readRules(field);
  for (const { tool, pattern, effect } of rules) {
    if (OPENS.test(effect)) continue;
    if (tool === "external_directory") {
      throw new Error(`A profile cannot keep the external_directory rule. Remove it from "${field.key}".`);
    }
    if (effect === "ask") access.warnings.add(`"${tool}: ask" counts as deny: a profile cannot make a call ask.`);
    if (tool !== "*") access.deny(pattern === "*" ? tool : `${tool}(${pattern})`);
  }
  const closedAt = rules.findLastIndex(({ tool, effect }) => tool === "*" && !OPENS.test(effect));
  const reopened = allowedWhole(rules.slice(closedAt + 1));
  if (closedAt >= 0 && !reopened.includes("*")) access.allowOnly(reopened);
  return rules;
}

/** What is set to true reads as an allowlist. A map that says nothing of reading takes it for granted. */
export function applyToolMap(field: Field, access: Access) {
  const rules = applyPermissions(field, access);
  const allowed = allowedWhole(rules);
  if (rules.length === 0) return access.allowOnly([]);
  if (allowed.length === 0 || allowed.includes("*")) return;
  const mentionsReading = rules.some(({ tool }) => toolsNamed(tool)?.includes("read"));
  access.allowOnly(mentionsReading ? allowed : [...READING_TOOLS, ...allowed]);
}
