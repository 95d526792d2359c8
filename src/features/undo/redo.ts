import { defineMethod } from "../../core/method.ts";
import { Restoration, TurnParams } from "../../protocol/undo.ts";
import { turnRun } from "./turn.ts";

export const method = defineMethod({
  description: "Reverses `runs.undo`, with the same care: a file that has changed since the undo is left alone.",
  params: TurnParams,
  result: Restoration,
  handle: (params, { services }) => turnRun(services, "redo", params),
});
