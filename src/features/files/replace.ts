import { MAX_SNAPSHOT_BYTES } from "../../lib/files/read.ts";
import { counted } from "../../lib/text.ts";
import { explainMismatch, type Mask } from "./mismatch.ts";
import { includesText, linesAt, splicesBetween, TextFile, textSearcher, withLineFeeds } from "./text-file.ts";
import type { EditInput } from "./tools.ts";

const MAX_REPLACEMENTS = 100_000;
/** Telling an output from a source costs the length of a line, for each place. */
const MAX_SORTED_PLACES = 1_000;

type Replacement = Omit<EditInput, "path">;

/** A place that `isOutput` counts only if there is no other: a traceback repeats the line that is to be fixed. */
export function replaceText(
  bytes: Buffer,
  replacement: Replacement,
  name: string,
  mask: Mask,
  isOutput?: (view: string, at: number) => boolean,
) {
  const { file, old, text } = interpret(bytes, replacement);
  const { view } = file;
  if (old === text) throw new Error("old_string and new_string are the same, so there is nothing to change.");

  // Two matches that overlap are still two places that could be meant.
  const all = placesOf(old, view, replacement.replace_all ? old.length : 1);
  const inSource = isOutput && all.length <= MAX_SORTED_PLACES ? all.filter((at) => !isOutput(view, at)) : all;
  const places = inSource.length > 0 ? inSource : all;
  if (places.length === 0) {
    const at = text.trim() && !includesText(old, text) ? textSearcher(view)(text) : -1;
    const done = at === -1 ? "" : `new_string is already at ${linesAt(view, [at])}. `;
    throw new Error(`old_string was not found in ${name}. ${done}${explainMismatch(file, old, mask)}`);
  }
  if (places.length > MAX_REPLACEMENTS || places.length * (text.length - old.length) > MAX_SNAPSHOT_BYTES) {
    throw new Error(`old_string matches too often in ${name} for one edit. Include more text, or use a command.`);
  }
  if (places.length > 1 && !replacement.replace_all) {
    throw new Error(
      `old_string matches ${places.length} places in ${name} (${linesAt(view, places)}). Include more of the surrounding lines, or set replace_all.`,
    );
  }

  const within = splicesBetween(old, text);
  const splices = places.flatMap((at) => within.map(({ from, to, text }) => ({ from: at + from, to: at + to, text })));
  return {
    bytes: file.apply(splices),
    where: `${counted(places.length, "replacement")} at ${linesAt(view, places)}`,
  };
}

/** Line endings are taken literally where the model spells them out, and the file has them. */
function interpret(bytes: Buffer, { old_string, new_string }: Replacement) {
  const hasBom = old_string.length > 1 && old_string.startsWith("\uFEFF") && bytes.indexOf("\uFEFF") === 0;
  const clean = (text: string) => (hasBom ? text.replace(/^\uFEFF/, "") : text).toWellFormed();
  const [old, text] = [clean(old_string), clean(new_string)];
  if (old.includes("\r") || (text.includes("\r") && !old.includes("\n"))) {
    const file = new TextFile(bytes, true);
    if (includesText(file.view, old)) return { file, old, text };
  }
  return { file: new TextFile(bytes), old: withLineFeeds(old), text: withLineFeeds(text) };
}

/** Stops one past the limit. */
function placesOf(text: string, view: string, step: number): number[] {
  const find = textSearcher(view);
  const places: number[] = [];
  // Each overlapping match costs its whole length again, so after the first few they are not counted.
  const next = (at: number) => find(text, at + (places.length < 10 ? step : text.length));
  for (let at = find(text); at !== -1 && places.length <= MAX_REPLACEMENTS; at = next(at)) places.push(at);
  return places;
}
