import { type Field, foldKey, isFence, readFrontmatter, splitKey } from "../../../lib/frontmatter.ts";
import { firstLine } from "../../../lib/text.ts";
import { Effort } from "../../../protocol/run-config.ts";
import { Access } from "./access.ts";
import { BUILT_IN_PROFILES } from "./built-in.ts";
import { isProfileKey, restrictionOf, type Setting, settingOf } from "./keys.ts";
import { RESTRICT } from "./restrictions.ts";
import { NAME_RULE, type Profile, ProfileColor, ProfileName } from "./schemas.ts";

const MAX_WARNINGS = 20;

const restrictionIn = (line: string) => restrictionOf(splitKey(line)?.key ?? "");

/** Whether a file that could not be understood may have been meant to take something away. */
export const mayRestrict = (text: string) =>
  text.split(/[\r\n,{]/).some((line) => restrictionIn(line) ?? restrictionOf(line.trim().split(/\s/, 1)[0] ?? ""));

/** Throws, in words for the file's author, when the text gives no profile. */
export function parseProfile(text: string, file: Pick<Profile, "name" | "source" | "path">): Profile {
  const { fields, body } = readFrontmatter(text, isProfileKey);
  refuseRestrictionInBody(body);
  const access = new Access();
  for (const field of fields) {
    const restriction = restrictionOf(field.key);
    if (restriction) RESTRICT[restriction](field, access);
  }
  const settings = readSettings(fields, file.name, access.warnings);
  return {
    ...file,
    ...settings,
    role: body,
    ...access.result(),
    warnings: [...access.warnings].slice(0, MAX_WARNINGS),
  };
}

/** A --- inside a description, or one line too early, leaves the keys after it in the role, where they do nothing. */
function refuseRestrictionInBody(body: string) {
  const lines = (body.split(/```|~~~/, 1)[0] ?? "").split("\n");
  const suspects = lines.slice(0, 1);
  let isAboveFence = false;
  for (const line of lines.toReversed()) {
    if (isFence(line) || line.trim() === "") isAboveFence = isFence(line);
    else if (isAboveFence) suspects.push(line);
  }
  const lost = suspects.find((line) => /^[a-z]/.test(line) && restrictionIn(line));
  if (lost) throw new Error(`"${splitKey(lost)?.key}" comes after the --- that ends the frontmatter. Move it above.`);
}

/** None of these restricts, so one that cannot be used is a warning. */
function readSettings(fields: Field[], name: string, warnings: Set<string>) {
  const text = (setting: Setting) => {
    const [field, repeat] = fields.filter(({ key }) => settingOf(key) === setting);
    if (repeat) warnings.add(`"${repeat.key}" is given again on line ${repeat.line}. The first is used.`);
    if (!field || field.value === null) return null;
    if (typeof field.value === "string") return field.value.trim() || null;
    warnings.add(`"${field.key}" is not text, and is ignored.`);
    return null;
  };
  const own = (setting: Setting) => {
    const value = text(setting);
    return value === null || /^(inherit|default|null|~)$/i.test(value) ? null : value;
  };
  const oneOf = <Option extends string>(setting: Setting, options: Option[]) => {
    const value = own(setting);
    const option = options.find((option) => option === value?.toLowerCase()) ?? null;
    if (value && !option) warnings.add(`The ${setting} "${value}" is ignored. Choose from: ${options.join(", ")}.`);
    return option;
  };

  const description = text("description");
  if (!description) throw new Error('It has no description. Add "description:", saying when to use it.');
  const declared = text("name") ?? name;
  if (declared !== name) warnings.add(`Its name is "${name}", after its file, and not "${declared}".`);
  const variant = own("variant");
  if (variant && !/^[\w.-]+(@[\w.-]+)?$/.test(variant)) {
    throw new Error(`The variant "${variant}" cannot be understood. Write <scope>, <scope>@<version> or none.`);
  }
  const color = oneOf("color", ProfileColor.options) ?? "blue";
  return { description, color, variant, model: own("model"), effort: oneOf("effort", Effort.options) };
}

const VARIANT_KEYS = ["name", "description", "color"];

/** A variant's profile holds only instructions, so it cannot change a child's tools, model or variant. */
export function parseVariantProfile(written: string, name: string, path: string): Profile {
  if (!ProfileName.safeParse(name).success) throw new Error(`Rename it: a profile's name ${NAME_RULE}.`);
  if (BUILT_IN_PROFILES.some((profile) => profile.name === name))
    throw new Error("Rename it: a built-in profile has that name.");

  const text = withFrontmatter(written);
  const refused = readFrontmatter(text, isProfileKey).fields.filter(({ key }) => !VARIANT_KEYS.includes(foldKey(key)));
  if (refused.length > 0) {
    throw new Error(`A variant's subagent has instructions only. Remove: ${refused.map(({ key }) => key).join(", ")}.`);
  }
  const profile = parseProfile(text, { name, source: "variant", path });
  if (!profile.role) throw new Error("Its AGENT.md has no instructions. Write some.");
  return { ...profile, variant: "none" };
}

/** Without frontmatter, the first line says what the subagent is for. */
function withFrontmatter(text: string): string {
  const opening = firstLine(text, 200);
  if (isFence(opening)) return text;
  return `---\ndescription: ${JSON.stringify(opening.replace(/^#+\s*/, "") || "None")}\n---\n${text}`;
}
