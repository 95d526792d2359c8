export class Failure extends Error {
  constructor(exitCode, key, values) {
    super(key);
    Object.assign(this, { exitCode, key, values });
  }
}

export const newList = () => ({ items: [], lastId: 0, history: [] });

/** Call it just before a change. */
export const remember = (list) => list.history.push(structuredClone(list.items));

export function itemWith(list, id) {
  const item = list.items.find((item) => item.id === Number(id));
  if (!item) throw new Failure(1, "noSuchItem", { id });
  return item;
}
