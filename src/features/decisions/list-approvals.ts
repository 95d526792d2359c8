import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { realFolder } from "../../core/workspace/paths.ts";
import { findWorkspace } from "../../core/workspace/root.ts";
import { Approval } from "../../protocol/decisions.ts";

export const method = defineMethod({
  description: "Lists remembered approvals: all, or those that apply to a session or a workspace.",
  params: z.strictObject({ sessionId: z.string().optional(), cwd: z.string().min(1).optional() }),
  result: z.object({ approvals: z.array(Approval) }),
  handle({ sessionId, cwd }, { services: { store, redactor } }) {
    const places = [
      ...(sessionId === undefined ? [] : [sessionId, store.sessions.get(sessionId).workspaceRoot]),
      ...(cwd === undefined ? [] : [findWorkspace(realFolder(cwd)).root]),
    ];
    const approvals = store.approvals
      .list()
      .filter(({ scope, place }) => places.length === 0 || scope === "always" || places.includes(place));
    return { approvals: redactor.redactDeep(approvals) };
  },
});
