/** Picks the secrets out of settings. Not every value is one: masking `development` or `3000` would mangle source. */

import { tryOr } from "../errors.ts";
import { BARE_TOKEN, isPlaceholder, isPlainWord } from "./patterns.ts";
import type { Secret } from "./redactor.ts";
import { inCapitals, isPublicName, secrecyOf } from "./secret-names.ts";

/** Switches, and the passwords of local services, which are all over a project's own files. */
const WELL_KNOWN =
  /^(true|false|null|undefined|disabled?|enabled?|required|include|local(host)?|dev(elopment)?|production|staging|postgres(ql)?|mysql|mariadb|mongo(db)?|redis|root|admin|guest|user|minio(admin)?|pass(word)?|secret|changeit)$/i;
const REFERENCE = /\$[{(]|^\$[A-Z_]+$|^%\w+%$|^<.*>$|\[redacted\]/;
const PATH = /^(~|\.\.?)\/|^(\/[a-z_.][\w.@-]*){2,}\/?$/;
/** A long run of letters and digits, which no word or version has. */
export const RANDOM = /(?=[a-z]{0,64}\d)(?=\d{0,64}[a-z])[a-z\d]{20}/i;
/** These are random too, and no secret. */
const IDENTIFIER = /(^|_)(ID|SID|SHA\d*|HASH|DIGEST|COMMIT|REF|REV|VERSION|TAG|IMAGE|ADDRESS|FINGERPRINT|HOST|BUCKET)$/;
const URL_LOGIN = /:\/\/([^\s/:@]{0,256})(?::([^\s/]{1,1024}))?@/g;
const INNER_PAIR = /(?<=[?&;, ]|^)([\w-]{2,40})=([^&;,\s"']+)/g;

const MIN_CHARS = 4;

/** Such as `session_token` or `myApp`. */
function couldBeSource(value: string): boolean {
  const words = value.split(/[-_.: ]|(?<=[a-z])(?=[A-Z])/);
  return words.every(isPlainWord) && (words.length <= 2 || value.length < 16);
}

const isDistinct = (value: string) =>
  value.length >= 8 ? !couldBeSource(value) : value.length >= 6 && /\d/.test(value) && /\D/.test(value);

/** As it is, and as programs print it: in JSON, in a quoted string and in a URL. */
const spellingsOf = (value: string) => [
  ...new Set([
    value,
    JSON.stringify(value).slice(1, -1),
    value.replaceAll("\\", "\\\\"),
    encodeURIComponent(value.toWellFormed()),
  ]),
];

/** A value that source could hold too is masked only where it follows one of `leads`. */
function asSecret(value: string, leads: string[], after = ""): Secret[] {
  if (value.length < MIN_CHARS || WELL_KNOWN.test(value) || REFERENCE.test(value) || isPlaceholder(value)) return [];
  return isDistinct(value)
    ? spellingsOf(value).map((value) => ({ value }))
    : leads.map((before) => ({ before, value, after }));
}

const decoded = (text: string) => tryOr(() => decodeURIComponent(text), text);

/** Whatever the name: logins in URLs, secret parameters, and tokens of a known shape. */
function secretsWithin(value: string): Secret[] {
  const logins = [...value.matchAll(URL_LOGIN)].flatMap(([, user = "", password = ""]) => [
    ...(RANDOM.test(user) ? [{ value: user }] : []),
    ...(password === user ? [] : [password, decoded(password)].flatMap((form) => asSecret(form, [`${user}:`], "@"))),
  ]);
  const parameters = [...value.matchAll(INNER_PAIR)].flatMap(([, name = "", inner = ""]) =>
    secrecyOf(name) === "certain" || /^(sig|key|pwd)$/i.test(name) ? asSecret(inner, [`${name}=`]) : [],
  );
  return [...logins, ...parameters, ...(value.match(BARE_TOKEN) ?? []).flatMap((token) => asSecret(token, []))];
}

/** `lead` is the text before the value, if it is in a file. There a random value is a secret under any name. */
export function secretsIn(name: string, value: string, lead?: string): Secret[] {
  const secrecy = secrecyOf(name);
  if (!secrecy && isPublicName(name)) return [];
  const within = secretsWithin(value);
  const takesRandom = !!secrecy || (lead !== undefined && !IDENTIFIER.test(inCapitals(name)));
  if (/^[\w+:]+:\/\//.test(value)) {
    const steps = takesRandom ? value.split(/[?#]/, 1).join().split("/").slice(3) : [];
    return [...within, ...steps.flatMap((step) => (RANDOM.test(step) ? asSecret(step, []) : []))];
  }
  if (PATH.test(value)) return within;
  if (!secrecy) return takesRandom && /^[\w+/=.:-]+$/.test(value) && RANDOM.test(value) ? asSecret(value, []) : within;

  // A key of several lines is printed with numbers or indents between them.
  const lines = value.split(/\r?\n|\\n/).map((line) => line.trim());
  if (lines.length > 1 && (value.includes("\n") || value.includes("-----")))
    return lines.flatMap((line) => (line.length >= 16 && !line.startsWith("-----") ? asSecret(line, []) : []));
  if (secrecy === "likely" && /KEY$/i.test(name) && couldBeSource(value)) return within;
  const bare = value.replace(/^(bearer|basic|token) +/i, "");
  const forms = new Set([bare, bare.replace(/\\(["'\\$])/g, "$1")]);
  return [...within, ...[...forms].flatMap((form) => asSecret(form, [`${name}=`, ...(lead ? [lead] : [])]))];
}

/**
 * `NAME=value` or `name: value`, also in a comment. The value is not consumed, so a stray quote hides no later line.
 */
const PAIR =
  /^[ \t\uFEFF]*(?<comment>[#;][ \t]*)?(?:export[ \t]+)?(?<lead>["']?(?<name>[^\s="']{1,300}?)["']?[ \t]*(?:=|:(?=[ \t]))[ \t]*)(?=(?<quote>["'`])(?<quoted>(?:\\[\s\S]|[^\\]){0,16000}?)\k<quote>|(?<plain>.*))/gm;

export function secretsInPairs(text: string): Secret[] {
  return [...text.matchAll(PAIR)].flatMap(
    ({ groups: { comment, lead, name = "", quote = "", quoted, plain } = {} }) => {
      const value = quoted ?? plain?.split(/[ \t]#/, 1)[0]?.trim() ?? "";
      const isProse = comment && (/\s/.test(value) || !lead?.includes("="));
      // npm puts a registry's address before the name.
      return isProse ? secretsWithin(value) : secretsIn(name.slice(name.lastIndexOf(":") + 1), value, lead + quote);
    },
  );
}

/** How XML, JSON and inline tables hold a password, and how Bundler does. Group 1 comes before it. */
const NESTED = [
  /(<(?:password|passphrase|master)>\s*)([^<]*[^<\s])/g,
  /(<name>[^<]{0,40}(?:token|auth|key)[^<]{0,40}<\/name>\s*<value>(?:Bearer |Basic )?)([^<]+)/gi,
  /(Password"\s+value=")([^"]+)/g,
  /((?:password|token)"?\s{0,4}[=:]\s{0,4}")([^"\n]+)/gi,
  /^(BUNDLE_\w+__\w+: "(?!http)[^":\n]*:)([^"\n]+)/gm,
];

/** For a package manager's settings, in any of their formats. */
export const secretsInSettings = (text: string): Secret[] => [
  ...secretsInPairs(text),
  ...secretsWithin(text),
  ...NESTED.flatMap((form) => [...text.matchAll(form)]).flatMap(([, lead = "", value = ""]) => asSecret(value, [lead])),
];

export function netrcEntries(text: string) {
  const entries: { machine?: string; password?: string; text: string }[] = [];
  const settings = text.replace(/^[ \t]*#.*/gm, "");
  for (const [whole, key, value = ""] of settings.matchAll(/default(?!\S)|(\S+)\s+("(?:\\.|[^"\\])*"|\S+)/g)) {
    if (!key || key === "machine" || key === "macdef") entries.push({ text: "" });
    const entry = entries.at(-1);
    if (!entry) continue;
    entry.text += `${entry.text && " "}${whole}`;
    if (key === "machine") entry.machine = value.toLowerCase();
    if (key === "password") entry.password = value.replace(/^"(.*)"$/, "$1");
  }
  return entries;
}

export const secretsInNetrc = (text: string) =>
  netrcEntries(text).flatMap(({ password = "" }) => asSecret(password, ["password "]));
