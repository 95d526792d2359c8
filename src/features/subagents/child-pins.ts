/** A child's terms are its parent's, narrowed. Nothing here can widen them. */
import type { RunConfig } from "../../protocol/run-config.ts";
import type { Profile } from "../agents/index.ts";

/** Research for a plan should be brief. At these limits the child is asked for what it has found. */
const PLAN_LIMITS = { toolCalls: 40, minutes: 10 };

const TOP_LEVEL_ONLY = ["ask_user", "session_name"];
const SPAWNING = ["spawn_subagent", "wait_subagents"];

/** A model is offered one or the other, and lists may name either. */
const capabilityOf = (tool: string) => (tool === "apply_patch" ? "edit" : tool);
const names = (list: string[], tool: string) => list.some((name) => capabilityOf(name) === capabilityOf(tool));

/** Zero is no limit. */
const lower = (limit: number, most: number) => Math.min(limit || most, most);

interface Child {
  title: string;
  profile: Profile | undefined;
  tools: string[] | undefined;
}

/** `optionalTools` maps each optional feature to its tools. */
export function childPins(
  parent: RunConfig,
  { title, profile, tools }: Child,
  optionalTools: Record<string, string[]>,
) {
  const depth = (parent.subagent?.depth ?? 0) + 1;
  const features = parent.features.filter((id) => profile?.plugins?.includes(id) ?? true);
  const withheld = [
    ...TOP_LEVEL_ONLY,
    ...(depth >= parent.subagents.maxDepth ? SPAWNING : []),
    ...(profile?.disallowedTools ?? []),
    ...Object.entries(optionalTools).flatMap(([id, tools]) => (features.includes(id) ? [] : tools)),
  ];
  const allowlists = [profile?.tools, tools].filter((list) => !!list);
  const granted = parent.tools.filter(
    (tool) => !names(withheld, tool) && allowlists.every((list) => names(list, tool)),
  );

  const { toolCalls, minutes } = parent.limits;
  const planLimits = {
    toolCalls: lower(toolCalls, PLAN_LIMITS.toolCalls),
    minutes: lower(minutes, PLAN_LIMITS.minutes),
  };
  const config: RunConfig = {
    ...parent,
    effort: profile?.effort ?? parent.effort,
    fastMode: false,
    questions: false,
    outputSchema: null,
    requiredSkills: [],
    tools: granted,
    features,
    plugins: parent.plugins.filter(({ name }) => profile?.plugins?.includes(name) ?? true),
    limits: { ...parent.limits, ...(parent.plan && planLimits), slices: 1 },
    subagent: {
      title,
      profile: profile?.name ?? null,
      color: profile?.color ?? "blue",
      role: profile?.role ?? "",
      depth,
    },
  };
  const unavailableTools = [...new Set(tools ?? profile?.tools ?? [])].filter((tool) => !names(granted, tool));
  return { config, unavailableTools };
}
