import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { Restoration, TurnParams } from "../../protocol/undo.ts";
import { turnRun } from "./turn.ts";

export const method = defineMethod({
  description:
    "Puts back what a run changed in the workspace, and tells the model. A file that has changed since is left alone. The session must be idle.",
  params: TurnParams.extend({
    uncertain: z
      .boolean()
      .default(false)
      .describe("Also the changes that may be someone else's. Naming such a file does the same for it."),
  }),
  result: Restoration,
  handle: (params, { services }) => turnRun(services, "undo", params),
});
