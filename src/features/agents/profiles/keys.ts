/** What a frontmatter key means, under the spellings that other agents and hurried people give it. */

import { foldKey } from "../../../lib/frontmatter.ts";
import { withinOneEdit } from "../../../lib/text.ts";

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
export type Restriction = keyof typeof RESTRICTIONS | "hooks" | "mode" | "unknown";

const SYNONYMS = new Map([
  ["colour", "color"],
  ["reasoningeffort", "effort"],
]);
const DENYLIST =
  /^(tools?)?(deny|denied|disallowed|forbidden|blocked|excluded?|disabled|banned|black)(list)?(tools?)?$/;
const ALLOWLIST = /^(tools?)?(allow|allowed|enabled|permitted|available|only|white)(list)?(tools?)?$/;
const SOUNDS_LIKE_ONE =
  /^(allow|deny|denied|forbid|sandbox)|restrict|dis+al+ow|lowedtool|^(blocked|excluded?|disabled)(plugin|path|command)/;

export function settingOf(key: string): Setting | undefined {
  const name = SYNONYMS.get(foldKey(key)) ?? foldKey(key);
  return SETTINGS.find((setting) => setting === name);
}

/** A slip of one letter still counts, because to ignore the key would be to lift the restriction. */
export function restrictionOf(key: string): Restriction | undefined {
  const name = foldKey(key);
  if (name === "hooks" || name === "mode") return name;
  for (const [meaning, spellings] of Object.entries(RESTRICTIONS)) {
    if (spellings.some((spelling) => withinOneEdit(name, spelling))) return meaning as Restriction;
  }
  // The rest is guesswork, which a sentence in a description must not set off.
  if (!/^["']?[\w-]+( tools?)?["']?$/i.test(key) || /^[A-Z][a-z]+$/.test(key)) return undefined;
  if (name.includes("tool") && DENYLIST.test(name)) return "disallowedTools";
  if (name.includes("tool") && ALLOWLIST.test(name)) return "tools";
  return SOUNDS_LIKE_ONE.test(name) ? "unknown" : undefined;
}

export const isProfileKey = (key: string) => (settingOf(key) ?? restrictionOf(key)) !== undefined;
