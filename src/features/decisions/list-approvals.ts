import * as z from "zod";
import { hostOf } from "../../core/gate/needs.ts";
import { defineMethod } from "../../core/method.ts";
import { isFolder, realFolder } from "../../core/workspace/paths.ts";
import { findWorkspace, projectOf } from "../../core/workspace/root.ts";
import { Approval } from "../../protocol/decisions.ts";

export const method = defineMethod({
  description: "Lists remembered approvals: all, or those that apply to a session or a workspace.",
  params: z.strictObject({ sessionId: z.string().optional(), cwd: z.string().min(1).optional() }),
  result: z.object({ approvals: z.array(Approval) }),
  handle({ sessionId, cwd }, { services: { store, redactor } }) {
    const roots = [
      ...(sessionId === undefined ? [] : [store.sessions.get(sessionId).workspaceRoot]),
      ...(cwd === undefined ? [] : [findWorkspace(realFolder(cwd)).root]),
    ];
    const projects = roots.filter(isFolder).map((root) => projectOf(findWorkspace(root)));
    const applies = ({ scope, place, subject }: Approval) =>
      scope === "always" ||
      place === sessionId ||
      roots.includes(place) ||
      (!!hostOf(subject) && projects.includes(place));
    const approvals = store.approvals.list().filter((approval) => roots.length === 0 || applies(approval));
    return { approvals: redactor.redactDeep(approvals) };
  },
});
