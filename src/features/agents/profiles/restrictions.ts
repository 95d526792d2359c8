/** One entry for each kind of restriction. What cannot be kept exactly takes more away, or refuses the file. */
import { type Field, foldKey } from "../../../lib/frontmatter.ts";
import type { Access } from "./access.ts";
import type { Restriction } from "./keys.ts";
import { applyPermissions, applyToolMap } from "./rules.ts";
import { toolsNamed } from "./tool-names.ts";
import { isMap, meansAll, readNames, readSwitch, separateTools, unreadable, wordOf } from "./values.ts";

const READ_ONLY_MODE = /^(plan|readonly)$/;
/** These say how much to ask, which is the parent's to decide. */
const ASKING_MODE =
  /^(default|inherit|manual|ask|dontask|auto|acceptedits|full|bypasspermissions|workspacewrite|dangerfullaccess)$/;

const turnedOff = ({ key, line }: Field) => new Error(`It is turned off by "${key}" on line ${line}.`);

export const RESTRICT: Record<Restriction, (field: Field, access: Access) => void> = {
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
