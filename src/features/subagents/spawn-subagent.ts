import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { ShortName } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { defineTool } from "../../runtime/tool.ts";
import { childrenOf } from "./family.ts";
import { whyNotInPlan } from "./profiles.ts";

export const spawnSubagentTool = defineTool({
  name: "spawn_subagent",
  description:
    "Start a subagent on substantial, independent work; returns at once. It sees only your brief, so give the goal, context and what to report. title: at most six words. agent: a profile. tools: narrows its tools. continue: the runId of a stopped one.",
  input: z.object({
    title: ShortName,
    brief: z.string().trim().min(1).max(200_000),
    agent: z.string().optional(),
    tools: z.array(z.string()).optional(),
    continue: z.string().optional(),
  }),
  describe: ({ title }) => ({ kind: "other", verb: "Subagent", subject: title }),
  effect(input, { run }) {
    if (!run.config.plan) return OWN;
    const stopped = childrenOf(run.services.store, run.runId).find(({ runId }) => runId === input.continue);
    return { ...OWN, notInPlan: whyNotInPlan(run, stopped ? stopped.profile : input.agent) };
  },
  async run(input, { run }) {
    try {
      const started = await (await import("./spawn.ts")).spawnChild(run, input);
      const lacks =
        started.unavailableTools.length > 0 ? ` unavailableTools: ${started.unavailableTools.join(", ")}.` : "";
      return {
        text: `Started ${started.runId}.${lacks} Collect its result with wait_subagents.`,
        details: started,
        isWork: true,
      };
    } catch (error) {
      if (!(error instanceof XagentError) || error.code === "storage") throw error;
      const text = `${error.code}: ${error.message} No subagent was started. Do the work yourself.`;
      return { text, isError: true, details: { code: error.code } };
    }
  },
});
