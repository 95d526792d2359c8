import { Failure, remember } from "../list.js";

export function add(list, words) {
  if (words.length === 0) throw new Failure(2, "usage", { usage: "add <text>" });
  remember(list);
  list.items.push({ id: ++list.lastId, text: words.join(" "), done: false });
  return { key: "added", values: { id: list.lastId } };
}
