import { Failure } from "../list.js";

export function undo(list) {
  if (list.history.length === 0) throw new Failure(1, "nothingToUndo");
  list.items = list.history.pop();
  return { key: "undone" };
}
