/** Far deeper than any real argument or schema, and far short of what would overflow the stack in walking it. */
const MAX_DEPTH = 64;
/** Checking costs far more than parsing, and most where every value is wrong. */
const MAX_VALUES = 200_000;

/** Why parsed JSON is too large to check, if it is, in words that follow "it is". */
export function whyTooLarge(value: unknown): string | undefined {
  let count = 0;
  function visit(value: unknown, depth: number): string | undefined {
    if (++count > MAX_VALUES) return `made of more than ${MAX_VALUES} values`;
    if (typeof value !== "object" || value === null) return undefined;
    if (depth === MAX_DEPTH) return `nested more than ${MAX_DEPTH} levels deep`;
    for (const item of Array.isArray(value) ? value : Object.values(value)) {
      const why = visit(item, depth + 1);
      if (why) return why;
    }
    return undefined;
  }
  return visit(value, 0);
}

/** Throws unless the text is a JSON object of a size that can be checked. Blank text is an empty object. */
export function parseJsonObject(json: string): object {
  const value: unknown = json.trim() ? JSON.parse(json) : {};
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw new Error("not an object");
  const tooLarge = whyTooLarge(value);
  if (tooLarge) throw new Error(tooLarge);
  return value;
}
