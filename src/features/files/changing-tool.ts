import type { Tool, ToolContext } from "../../runtime/tool.ts";
import type { Plan } from "./plan.ts";

type Planner<Input> = (input: Input, context: ToolContext) => Plan;

/** A tool whose preview and whose run come from the same plan, so that what is approved is what is done. */
export function changingTool<Input>(
  tool: Omit<Tool<Input>, "preview" | "run">,
  loadPlanner: () => Promise<Planner<Input>>,
): Tool<Input> {
  const load = () => Promise.all([loadPlanner(), import("./change.ts")]);
  return {
    ...tool,
    async preview(input, context) {
      const [plan, { previewPlan }] = await load();
      return previewPlan(() => plan(input, context), context);
    },
    async run(input, context) {
      const [plan, { carryOut }] = await load();
      return carryOut(plan(input, context), context);
    },
  };
}
