/** Line diffs and patches. Apart from text.ts, which also runs in a browser. */

/** Bun has these built in, but bun-types does not declare them yet. */
interface Differ {
  createPatch(before: string, after: string): string;
  lines(before: string, after: string): { value: string; added: boolean; removed: boolean }[];
}

export const differ = (Bun as unknown as { diff: Differ }).diff;

/** `hunks` is a patch from its first @@ on: the header's +++ and --- would be counted. */
export function countChanges(hunks: string) {
  const count = (sign: string) => hunks.split(`\n${sign}`).length - 1;
  return { added: count("+"), removed: count("-") };
}
