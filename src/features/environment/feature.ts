/** Tells the model where it works, and what it may do there without asking. */

import type { Section } from "../../agent/prompt/sections.ts";
import type { Permission } from "../../protocol/run-config.ts";
import type { Feature, Run } from "../../runtime/feature.ts";
import { installFolders } from "../../sandbox/boundary/policy.ts";
import { describeHead } from "./git-head.ts";
import { describeProject, quotedName } from "./project.ts";

const PERMISSION_TEXT: Record<Permission, string> = {
  ask: "Reads run at once; edits and commands need approval.",
  auto: "Edits and commands in the workspace run at once; anything beyond it needs approval.",
  full: "Every call runs without approval, outside the workspace too, so take care.",
};

const LISTING_TOOLS = ["ls", "find", "grep", "bash"];

export const environment = {
  id: "environment",
  attach: (run) => ({ sections: () => [environmentSection(run, new Date())] }),
} satisfies Feature;

function environmentSection(run: Run, now: Date): Section {
  const { config, services } = run;
  const { redactor, env } = services;
  const lines = [
    `Working folder: ${config.workingDirectory}`,
    `Workspace: ${config.workspaceRoot} (${config.sandbox.git ? "a" : "not a"} git repository)`,
    redactor.maskOwn(gitLine(run)),
    `Platform: ${process.platform}. Today is ${now.toISOString().slice(0, 10)} (UTC).`,
    !config.plan && PERMISSION_TEXT[run.approvals.permission()],
    config.allow.length > 0 && `Approved in advance: ${config.allow.join(", ")}.`,
    !config.attended &&
      `Nobody can ${config.questions ? "approve" : "be asked"} during this run, so a call that needs approval is refused.`,
  ];
  // A run that could not list the workspace, or whose host decides what it may see, is not shown it.
  const mayList = !config.hostPolicy && config.tools.some((name) => LISTING_TOOLS.includes(name));
  const commandsPath = () => [env.PATH ?? "", ...installFolders(config.sandbox)].join(":");
  return {
    id: "environment",
    order: 0,
    budget: 10_000,
    text: lines.filter(Boolean).join("\n"),
    ...(mayList && { snapshot: () => redactor.maskOwn(describeProject(config, commandsPath())) }),
  };
}

function gitLine({ config, services }: Run): string {
  const { git } = config.sandbox;
  const head = git && describeHead(git);
  if (!git || !head) return "";
  if (git.dir === git.commonDir) return `Git: ${head}.`;
  const managed = services.store.sql.get<{ base: string | null }>(
    "SELECT base FROM worktrees WHERE path = ?",
    config.workspaceRoot,
  );
  if (managed?.base) return `Git: ${head}, in a worktree made from branch ${quotedName(managed.base, 200)}.`;
  // Git keeps no base for a worktree.
  const main = describeHead({ dir: git.commonDir, commonDir: git.commonDir });
  return `Git: ${head}, in a linked worktree of ${git.commonDir}${main ? ` (there: ${main})` : ""}.`;
}
