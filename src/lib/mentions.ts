/** Finds the files that Markdown names with `@`. */

/** A pattern for a fenced block of code, with the flag `m`. One that is never closed runs to the end. */
export const FENCED_CODE = String.raw`^[ \t]*(?<fence>\x60{3,}(?![^\x60\n]*\x60)|~{3,})[^]*?(?:^[ \t]*\k<fence>|(?![^]))`;

const CODE = new RegExp(String.raw`${FENCED_CODE}|\x60\x60.{1,1000}?\x60\x60|\x60[^\x60\n]*\x60`, "gm");

/** A space in a name has a backslash before it, or the name is quoted. */
const MENTION = /(?<=^|[\s([*])@(?:"([^"\n]{1,1000})"|((?:\\ |\S){1,1000}))/g;

/** As written, without a `#heading` or the sentence's punctuation. Nothing in code counts. */
export function fileMentions(markdown: string): string[] {
  const names = markdown
    .replace(CODE, " ")
    .matchAll(MENTION)
    .map(([, quoted, bare = ""]) => quoted ?? bare.replaceAll("\\ ", " ").replace(/(#|\]\().*|[.,;:!?)\]*]+$/g, ""));
  return [...new Set(names)].filter(Boolean);
}
