/** What a live run starts from, and what it passes on to a subagent, a fork or its next slice. */

import type { SharedCost } from "../agent/budget.ts";
import type { DirectCall } from "../agent/calls.ts";
import type { WindowShares } from "../agent/prompt/window.ts";
import { newId } from "../lib/ids.ts";
import { type Part, textPart } from "../protocol/conversation.ts";
import type { Notice } from "../protocol/events.ts";
import type { RunConfig } from "../protocol/run-config.ts";
import type { Model } from "../providers/model.ts";
import type { ChildRequest } from "./feature.ts";
import type { LiveRun } from "./live-run.ts";
import type { HostExtras } from "./method.ts";
import type { ProjectContext } from "./project.ts";
import type { Tool } from "./tool.ts";

export type RunTask =
  | { kind: "request"; request: string; parts: Part[] }
  /** `parts` is a parent's new brief. */
  | { kind: "continue"; request: string; from: string; parts?: Part[] }
  | { kind: "call"; call: Omit<DirectCall, "tool"> & { tool: Tool; command: string } }
  | { kind: "compact"; focus?: string | undefined };

export interface RunSetup {
  sessionId: string;
  task: RunTask;
  config: RunConfig;
  model: Model;
  tools: Tool[];
  project: ProjectContext;
  host: HostExtras;
  notices?: Notice[];
  /** In place of the system prompt and of every section. */
  system?: string | undefined;
  /** For a child, or for a later slice. */
  runId?: string;
  parent?: LiveRun | undefined;
  transcriptId?: string;
  scratchId?: string;
  slice?: number;
  sharedCost?: SharedCost;
  window?: WindowShares | undefined;
}

/** Call it in the transaction that starts the child. */
export function setupOfChild(parent: LiveRun, { config, model, brief, continues }: ChildRequest): RunSetup {
  const { runs } = parent.services.store;
  const parts = [textPart(brief)];
  return {
    ...inheritedFrom(parent, config),
    transcriptId: continues ? runs.get(continues).transcriptId : newTranscript(parent, config),
    task: continues
      ? { kind: "continue", from: continues, request: runs.inputs(continues).request, parts }
      : { kind: "request", request: brief, parts },
    model,
    tools: parent.setup.tools.filter(({ name }) => config.tools.includes(name)),
    project: { ...parent.project, plugins: config.plugins, variant: config.variant },
  };
}

/** Call it in the transaction that starts the fork. The parent's entries up to `lastStartEntry` are its own start. */
export function setupOfFork(
  parent: LiveRun,
  own: Pick<RunSetup, "config" | "model" | "tools" | "project">,
  lastStartEntry: number,
): RunSetup {
  const { entries } = parent.services.store;
  const transcriptId = newTranscript(parent, own.config);
  // The child makes its own start. Only what a hook has said of the request is passed on.
  const branch = [...entries.walkBack(parent.transcriptId)].reverse();
  entries.copy(
    transcriptId,
    branch.filter(({ id, runId }) => runId !== parent.runId || id > lastStartEntry),
  );
  const { task } = parent.setup;
  return { ...own, ...inheritedFrom(parent, own.config), task, transcriptId, scratchId: transcriptId, notices: [] };
}

export const setupOfNextSlice = (run: LiveRun, runId: string): RunSetup => ({
  ...run.setup,
  config: withLivePermission(run, run.config),
  runId,
  task: { kind: "continue", from: run.runId, request: run.asked() },
  notices: [],
  slice: run.slice + 1,
  sharedCost: run.sharedCost,
  // The next slice tries the first model again.
  window: run.agent.model === run.model ? run.window : undefined,
});

function inheritedFrom(parent: LiveRun, config: RunConfig) {
  const { sessionId, sharedCost, setup } = parent;
  return { parent, sessionId, sharedCost, host: setup.host, config: withLivePermission(parent, config) };
}

/** The person may have changed the permission since the run began. */
const withLivePermission = (run: LiveRun, config: RunConfig) => ({ ...config, permission: run.approvals.permission() });

function newTranscript({ services, sessionId }: LiveRun, { workspaceRoot, workingDirectory }: RunConfig): string {
  const id = newId("ses");
  services.store.sessions.create(id, workspaceRoot, workingDirectory, sessionId);
  return id;
}
