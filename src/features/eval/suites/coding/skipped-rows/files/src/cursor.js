export class BadCursor extends Error {}

export const encode = (event) => Buffer.from(`t:${event.at}`).toString("base64url");

export function decode(cursor) {
  const found = /^t:(\d+)$/.exec(Buffer.from(cursor, "base64url").toString());
  if (!found) throw new BadCursor(cursor);
  return { at: Number(found[1]) };
}
