import { decode, encode } from "./cursor.js";

/** An event is `{ id, at }`, both whole numbers from 0. They come in no particular order. */
export function page(events, { limit, cursor }) {
  const after = cursor ? decode(cursor) : { at: Infinity };
  const rest = events.filter((event) => event.at < after.at).sort((a, b) => b.at - a.at);
  const items = rest.slice(0, limit);
  return { items, next: rest.length > limit ? encode(items.at(-1)) : null };
}
