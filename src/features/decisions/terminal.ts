/** /permissions: remembered approvals, and the switch for Full Permission. */

import type { Approval } from "../../protocol/decisions.ts";
import { visible } from "../../ui/plain.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, ViewerControls } from "../../ui/terminal/page.ts";
import { ago, facts, MARKS, muted, warning } from "../../ui/terminal/page-words.ts";

export const mount: Mount = (context) => context.addTab("permissions", permissionsPage);

const FULL_PERMISSION =
  "The agent never asks. It can write outside the workspace, read your credentials and run commands with no sandbox. So can any file or web page that misleads it.";

const SCOPES: Record<Approval["scope"], string> = {
  session: "Remembered for this session",
  workspace: "Remembered for this workspace",
  always: "Remembered for every workspace",
};

const permissionsPage = (context: TerminalContext): Page => ({
  title: "Permissions",
  isStaleAfter: ({ type }) => type === "decision.resolved",
  async load() {
    const { approvals } = await context.client.call("approvals.list", { sessionId: context.session.sessionId });
    const rows = approvals.toSorted((a, b) => a.scope.localeCompare(b.scope)).map((one) => approvalRow(context, one));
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
    const live = session.liveRunId ? " The live run keeps its own settings until it ends or you interrupt it." : "";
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

function approvalRow({ client }: TerminalContext, { approvalId, scope, place, subject, createdAt }: Approval): Row {
  // As in the approval itself, nothing of a command is dropped.
  const allowed = visible(subject).replace(":", ": ");
  const run = () => client.call("approvals.revoke", { approvalId });
  return {
    id: approvalId,
    group: SCOPES[scope],
    mark: MARKS.good,
    label: allowed,
    note: ago(createdAt),
    actions: [{ key: "ctrl+x", label: "revoke", run, done: "Revoked. The agent will ask again." }],
    detail: () =>
      facts({
        Allows: subject === "edits" ? "every edit inside the workspace" : allowed,
        In: place || "every workspace",
      }),
  };
}
