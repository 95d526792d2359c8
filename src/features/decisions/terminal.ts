/** /permissions: remembered approvals, and the switch for Full Permission. */

import { type Approval, SANDBOXED_WORK } from "../../protocol/decisions.ts";
import { visible } from "../../ui/plain.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, ViewerControls } from "../../ui/terminal/page.ts";
import { ago, facts, MARKS, muted, warning } from "../../ui/terminal/page-words.ts";
import { theme } from "../../ui/terminal/theme.ts";

export const mount: Mount = (context) => {
  const refreshStatus = showSandboxedWork(context);
  context.addTab("permissions", () => permissionsPage(context, refreshStatus));
};

/** `ask` alone in the status line would promise cards that do not come. Returns a function that reads it again. */
function showSandboxedWork(context: TerminalContext) {
  let isAllowed = false;
  const refresh = () =>
    context.attempt(async () => {
      const { approvals } = await context.client.call("approvals.list", { sessionId: context.session.sessionId });
      isAllowed = approvals.some(({ subject }) => subject === SANDBOXED_WORK);
      context.render();
    });
  context.onSession(refresh);
  context.onEvent(({ type }) => (type === "run.started" || type.startsWith("decision.")) && refresh());
  context.addStatusItem(() =>
    isAllowed && context.session.mode === "ask" ? theme.green("sandboxed work allowed") : undefined,
  );
  return refresh;
}

const FULL_PERMISSION =
  "The agent never asks. It can write outside the workspace, read your credentials and run commands with no sandbox. So can any file or web page that misleads it.";

const SCOPES: Record<Approval["scope"], string> = {
  session: "Remembered for this session",
  workspace: "Remembered for this workspace",
  always: "Remembered for every workspace",
};

const ALLOWS: Record<string, string> = {
  edits: "every edit inside the workspace",
  [SANDBOXED_WORK]: "every edit and sandboxed command, here and in this project's worktrees, in runs that you attend",
};

const permissionsPage = (context: TerminalContext, onRevoked: () => void): Page => ({
  title: "Permissions",
  isStaleAfter: ({ type }) => type === "decision.resolved",
  async load() {
    const { approvals } = await context.client.call("approvals.list", { sessionId: context.session.sessionId });
    const rows = approvals
      .toSorted((a, b) => a.scope.localeCompare(b.scope))
      .map((one) => approvalRow(context, one, onRevoked));
    const remembered = rows.length === 0 ? " No approval is remembered." : "";
    return {
      summary: [muted(`The mode is ${context.session.mode}.${remembered}`)],
      rows: [fullPermissionRow(context), ...rows],
    };
  },
});

function fullPermissionRow({ session }: TerminalContext): Row {
  const isOn = session.settings.permission === "full";
  const confirm = isOn ? undefined : [warning("Switch Full Permission on for this session?"), "", FULL_PERMISSION];
  async function toggle(viewer: ViewerControls) {
    await session.configure({ permission: isOn ? "ask" : "full" });
    const live = !isOn && session.liveRunId ? " It applies from the next run on." : "";
    const planning = !isOn && session.mode === "plan" ? " It does not apply in plan mode." : "";
    viewer.say(`Full Permission is ${isOn ? "off" : "on"}.${live}${planning}`);
  }
  return {
    id: "full",
    mark: isOn ? MARKS.warning : MARKS.idle,
    label: "Full Permission",
    note: isOn ? "on" : "off",
    actions: [{ key: "enter", label: isOn ? "switch off" : "switch on", confirm, run: toggle }],
    detail: () => [`When it is on: ${FULL_PERMISSION}`],
  };
}

function approvalRow(
  { client }: TerminalContext,
  { approvalId, scope, place, subject, createdAt }: Approval,
  onRevoked: () => void,
): Row {
  // As in the approval itself, nothing of a command is dropped.
  const allowed = subject === SANDBOXED_WORK ? "sandboxed work in this project" : visible(subject).replace(":", ": ");
  const run = () => client.call("approvals.revoke", { approvalId }).then(onRevoked);
  return {
    id: approvalId,
    group: SCOPES[scope],
    mark: MARKS.good,
    label: allowed,
    note: ago(createdAt),
    actions: [{ key: "ctrl+x", label: "revoke", run, done: "Revoked. The agent will ask again." }],
    detail: () =>
      facts({
        Allows: ALLOWS[subject] ?? allowed,
        In: place || "every workspace",
      }),
  };
}
