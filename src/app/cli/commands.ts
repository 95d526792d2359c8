import type { AddSubcommand } from "../../ui/cli/subcommand.ts";

/** Only the command that was named is loaded. */
export const COMMANDS: Record<string, () => Promise<{ add: AddSubcommand }>> = {
  run: () => import("./run.ts"),
  sessions: () => import("./commands/sessions.ts"),
  runs: () => import("./commands/runs.ts"),
  worktree: () => import("./commands/worktree.ts"),
  agents: () => import("./commands/agents.ts"),
  skills: () => import("./commands/skills.ts"),
  plugins: () => import("./commands/plugins.ts"),
  variant: () => import("./commands/variant.ts"),
  eval: () => import("./commands/eval.ts"),
  mcp: () => import("./commands/mcp.ts"),
  trust: () => import("./commands/trust.ts"),
  refine: () => import("./commands/refine.ts"),
  wiki: () => import("./commands/wiki.ts"),
  rpc: () => import("./rpc.ts"),
  acp: () => import("./acp.ts"),
  login: () => import("./commands/login.ts"),
  logout: () => import("./commands/logout.ts"),
  models: () => import("./commands/models.ts"),
  doctor: () => import("./commands/doctor.ts"),
  completions: () => import("./completions.ts"),
  demo: () => import("./commands/demo.ts"),
};
