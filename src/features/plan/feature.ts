import type { Feature } from "../../runtime/feature.ts";
import { planConfig } from "./config.ts";
import instructions from "./instructions.md" with { type: "text" };
import { checkPlanBeforeStop } from "./outcome.ts";
import { askUserTool } from "./tools.ts";

/** The gate decides what plan mode refuses. This feature asks for the plan and checks it. */
export const plan = {
  id: "plan",
  tools: [askUserTool],
  configKeys: [planConfig],
  methods: { plans: () => import("./methods.ts") },
  slashCommands: {
    plan: { order: 90, args: "[request]", description: "Switch plan mode, or plan a request" },
  },
  terminal: () => import("./terminal.ts"),
  configure: ({ services, previous }) =>
    previous ? undefined : { planShell: planConfig.read(services.userConfig())?.shell ?? true },
  attach(run) {
    const { plan, subagent, planShell, questions } = run.config;
    // A child in plan mode only researches, so its reply is not a plan.
    if (!plan || subagent) return undefined;
    const facts = [
      planShell ? "bash runs read-only, with no network: use it for git log and the like." : "bash is refused.",
      questions ? "" : "Nobody can be asked in this run.",
    ];
    const text = instructions + facts.join(" ").trim();
    return {
      sections: () => [{ id: "plan-mode", order: 800, budget: 4_000, inCheckpoint: true, text }],
      beforeStop: checkPlanBeforeStop(run),
    };
  },
} satisfies Feature;
