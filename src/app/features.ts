import { accounts } from "../features/accounts/feature.ts";
import { agents } from "../features/agents/feature.ts";
import { attempts } from "../features/attempts/feature.ts";
import { browser } from "../features/browser/feature.ts";
import { checklist } from "../features/checklist/feature.ts";
import { commands } from "../features/commands/feature.ts";
import { decisions } from "../features/decisions/feature.ts";
import { demo } from "../features/demo/feature.ts";
import { detach } from "../features/detach/feature.ts";
import { doctor } from "../features/doctor/feature.ts";
import { environment } from "../features/environment/feature.ts";
import { evaluation } from "../features/eval/feature.ts";
import { files } from "../features/files/feature.ts";
import { history } from "../features/history/feature.ts";
import { hooks } from "../features/hooks/feature.ts";
import { host } from "../features/host/feature.ts";
import { instructions } from "../features/instructions/feature.ts";
import { lessons } from "../features/lessons/feature.ts";
import { mcp } from "../features/mcp/feature.ts";
import { models } from "../features/models/feature.ts";
import { notify } from "../features/notify/feature.ts";
import { otherAgents } from "../features/other-agents/feature.ts";
import { permissionRules } from "../features/permission-rules/feature.ts";
import { plan } from "../features/plan/feature.ts";
import { plugins } from "../features/plugins/feature.ts";
import { ps } from "../features/ps/feature.ts";
import { refinement } from "../features/refine/feature.ts";
import { remote } from "../features/remote/feature.ts";
import { review } from "../features/review/feature.ts";
import { runs } from "../features/runs/feature.ts";
import { sessions } from "../features/sessions/feature.ts";
import { shell } from "../features/shell/feature.ts";
import { sideQuestions } from "../features/side-questions/feature.ts";
import { skills } from "../features/skills/feature.ts";
import { structuredOutput } from "../features/structured-output/feature.ts";
import { subagents } from "../features/subagents/feature.ts";
import { trust } from "../features/trust/feature.ts";
import { undo } from "../features/undo/feature.ts";
import { until } from "../features/until/feature.ts";
import { variants } from "../features/variants/feature.ts";
import { web } from "../features/web/feature.ts";
import { wiki } from "../features/wiki/feature.ts";
import { workspace } from "../features/workspace/feature.ts";
import { worktrees } from "../features/worktrees/feature.ts";

/** Every feature. Their tools are sent, and their hooks are called, in this order. */
export const FEATURES = [
  // First, so that waiting for a run does not load the methods that other features have in its group.
  runs,
  undo,
  files,
  shell,
  web,
  mcp,
  browser,
  environment,
  instructions,
  skills,
  subagents,
  checklist,
  plan,
  structuredOutput,
  review,
  permissionRules,
  hooks,
  // After every other feature that can hold a stop, since a stop hook may still change files.
  until,
  attempts,
  sessions,
  detach,
  notify,
  sideQuestions,
  history,
  wiki,
  lessons,
  ps,
  worktrees,
  workspace,
  decisions,
  trust,
  host,
  remote,
  agents,
  plugins,
  otherAgents,
  commands,
  variants,
  accounts,
  models,
  evaluation,
  refinement,
  doctor,
  demo,
] as const;

declare module "../runtime/method-table.ts" {
  interface Register {
    features: typeof FEATURES;
  }
}
