import { Failure, itemWith, remember } from "../list.js";

export function done(list, args) {
  if (args.length !== 1 || !/^\d+$/.test(args[0])) throw new Failure(2, "usage", { usage: "done <id>" });
  const item = itemWith(list, args[0]);
  remember(list);
  item.done = true;
  return { key: "done", values: { left: list.items.filter((item) => !item.done).length } };
}
