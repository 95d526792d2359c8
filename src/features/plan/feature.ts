import type { Feature } from "../../runtime/feature.ts";
import { askUserTool } from "./ask-user.ts";
import instructions from "./instructions.md" with { type: "text" };
import { isPlanning, judgePlan } from "./outcome.ts";

/** What plan mode refuses is the gate's business. This feature asks for the plan and judges it. */
export const plan = {
  id: "plan",
  tools: [askUserTool],
  methods: { plans: () => import("./methods.ts") },
  sections(run) {
    if (!isPlanning(run)) return [];
    const facts = [
      run.config.planShell ? 'bash runs with scope "read" only.' : "bash is refused.",
      run.config.questions ? "" : "Nobody can be asked in this run.",
    ];
    return [
      { id: "plan-mode", order: 800, budget: 4_000, inCheckpoint: true, text: instructions + facts.join(" ").trim() },
    ];
  },
  beforeStop: judgePlan,
} satisfies Feature;
