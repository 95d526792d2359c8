import { Failure, itemWith, remember } from "../list.js";

export function remove(list, ids) {
  if (ids.length === 0 || !ids.every((id) => /^\d+$/.test(id)))
    throw new Failure(2, "usage", { usage: "remove <id>..." });
  const doomed = new Set(ids.map((id) => itemWith(list, id)));
  remember(list);
  list.items = list.items.filter((item) => !doomed.has(item));
  return { key: "removed", values: { count: doomed.size } };
}
