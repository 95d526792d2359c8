import * as z from "zod";
import { OWN } from "../../agent/gate/effect.ts";
import { defineTool } from "../../runtime/tool.ts";

export const finishTool = defineTool({
  name: "finish",
  description:
    "Stop with work left, because it is blocked or needs the person's decision. Do all that you can first. Not for finished work: then just reply.",
  input: z.object({ status: z.enum(["blocked", "needs_decision"]), reason: z.string().trim().min(1).max(4000) }),
  describe: ({ reason }) => ({ kind: "other", verb: "Stop", subject: reason }),
  effect: () => OWN,
  run({ status, reason }, { run }) {
    run.windDown = {
      code: "needs_person",
      reason: `${status === "blocked" ? "Blocked" : "Needs a decision"}: ${reason}`,
    };
    return {
      text: "Make no more calls. Reply with your handoff: what is done, what is left, and for each blocker the decision needed, or the next action and whose it is.",
      details: { status },
    };
  },
});
