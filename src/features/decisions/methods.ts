import * as z from "zod";
import { isForProject } from "../../agent/permissions.ts";
import { isFolder, realFolder } from "../../lib/paths.ts";
import { counted } from "../../lib/text.ts";
import { withinTime } from "../../lib/wait.ts";
import { Answer, Approval, Decision, DecisionOutcome, SANDBOXED_WORK } from "../../protocol/decisions.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Question } from "../../protocol/questions.ts";
import { Permission } from "../../protocol/run-config.ts";
import { checkOnOwner } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import { leaveMessage } from "../../runtime/send.ts";
import { recordEvent, resolveDecision } from "../../runtime/settle.ts";
import { findWorkspace, repositoryOf } from "../../sandbox/git/workspace.ts";

const MAX_WAIT_MS = 20_000;

export const methods = {
  "decisions.wait": defineMethod({
    description:
      "Gives a session's pending decisions: at once if `revision` is absent or old, otherwise on the next change, at shutdown or after 20 s.",
    params: z.strictObject({ sessionId: z.string(), revision: z.int().optional() }),
    result: z.object({ revision: z.int(), pending: z.array(Decision) }),
    async handle({ sessionId, revision }, { services, connection }) {
      const { store, notifiers } = services;
      store.sessions.get(sessionId);
      const hasChanged = () => store.decisions.revision(sessionId) !== revision || undefined;
      if (!hasChanged()) {
        using _checking = checkOnOwner(services, sessionId);
        await withinTime(MAX_WAIT_MS, connection.signal, (signal) => notifiers.events.until(hasChanged, signal));
      }
      // In this order, a change between the two reads makes the client ask again, and is never missed.
      return { revision: store.decisions.revision(sessionId), pending: store.decisions.pending(sessionId) };
    },
  }),

  "decisions.answer": defineMethod({
    description:
      "Answers an approval or a set of questions, from any process. The first answer wins, and a later one gets `already_decided`. A run that ends withdraws its pending decisions, except a job's question about a host, which may also come after `run.settled`.",
    params: z.strictObject({ decisionId: z.string(), ...Answer.shape }),
    result: z.object({ decisionId: z.string(), outcome: DecisionOutcome }),
    async handle({ decisionId, ...answer }, { services, connection }) {
      const { store, notifiers } = services;
      return store.transaction(() => {
        const found = store.decisions.find(decisionId);
        const advice = "Ask decisions.wait for the pending ones.";
        if (!found) throw new XagentError("not_found", `There is no decision ${decisionId}. ${advice}`);
        const { decision, pending } = found;
        if (!pending) {
          const how = found.answer ? "already answered" : "withdrawn when its run or its command ended";
          throw new XagentError("already_decided", `${decisionId} was ${how}. Nothing more is needed.`);
        }
        const outcome = outcomeOf(decision, answer);
        resolveDecision(services, store.runs.get(decision.runId), decision, outcome, answer);
        if (outcome === "allowed" && answer.remember === SANDBOXED_WORK) {
          const { sandbox } = store.runs.inputs(decision.runId).config;
          store.approvals.add("workspace", repositoryOf(sandbox), [SANDBOXED_WORK]);
        }
        // The note of a no is in the call's result. A result is the tool's text, so that of a yes is a message.
        if (outcome === "allowed" && answer.note?.trim())
          leaveMessage(store, decision.runId, answer.note, connection.host);
        notifiers.control.notify();
        return { decisionId, outcome };
      });
    },
  }),

  "approvals.setPermission": defineMethod({
    description:
      "Switches a session's live run and its subagents to `ask` or `auto`, if the run is attended. A pending approval that `auto` would not have asked for is allowed. For later runs, use `sessions.configure`.",
    params: z.strictObject({ sessionId: z.string(), permission: Permission.exclude(["full"]) }),
    result: z.object({ runId: z.string().nullable().describe("Null when no attended run is working on a request.") }),
    handle({ sessionId, permission }, { services }) {
      const { store, notifiers } = services;
      return store.transaction(() => {
        const { liveRunId: runId } = store.sessions.get(sessionId);
        if (!runId) return { runId };
        const { config, request } = store.runs.inputs(runId);
        // Under `ask`, an unattended run would have all its work refused.
        if (!config.attended || !request) return { runId: null };
        for (const run of store.runs.live()) {
          if (run.sessionId !== sessionId || store.runs.permission(run.runId) === permission) continue;
          store.runs.setPermission(run.runId, permission);
          recordEvent(services, run, { type: "permission.changed", permission });
        }
        notifiers.control.notify();
        return { runId };
      });
    },
  }),

  "approvals.list": defineMethod({
    description: "Lists remembered approvals: all, or those that apply to a session or a workspace.",
    params: z.strictObject({ sessionId: z.string().optional(), cwd: z.string().min(1).optional() }),
    result: z.object({ approvals: z.array(Approval) }),
    handle({ sessionId, cwd }, { services: { store, redactor } }) {
      const roots = [
        ...(sessionId === undefined ? [] : [store.sessions.get(sessionId).workspaceRoot]),
        ...(cwd === undefined ? [] : [findWorkspace(realFolder(cwd)).root]),
      ];
      const projects = roots.filter(isFolder).map((root) => repositoryOf(findWorkspace(root)));
      const applies = ({ scope, place, subject }: Approval) =>
        scope === "always" ||
        place === sessionId ||
        roots.includes(place) ||
        (isForProject(subject) && projects.includes(place));
      const approvals = store.approvals.list().filter((approval) => roots.length === 0 || applies(approval));
      return { approvals: redactor.redactDeep(approvals) };
    },
  }),

  "approvals.revoke": defineMethod({
    description: "Forgets a remembered approval. Live runs ask again from their next call on.",
    params: z.strictObject({ approvalId: z.string() }),
    result: z.object({ approvalId: z.string() }),
    handle({ approvalId }, { services }) {
      if (services.store.approvals.remove(approvalId)) return { approvalId };
      throw new XagentError("not_found", `There is no approval ${approvalId}. approvals.list gives their ids.`);
    },
  }),
};

const wrong = (problem: string) => new XagentError("invalid_params", `${problem} The decision is still pending.`);

/** What an answer amounts to. Throws if it does not fit the decision. */
function outcomeOf(decision: Decision, { allow, answers, dismiss, remember }: Answer) {
  const field = decision.kind === "approval" ? "allow" : "answers";
  const given = Object.entries({ allow, answers, dismiss }).flatMap(([key, value]) => (value === undefined ? [] : key));
  if (given.length !== 1 || !(dismiss || given.includes(field)))
    throw wrong(`Give either \`${field}\` or \`dismiss\`.`);

  if (decision.kind === "approval") {
    if (allow && remember === SANDBOXED_WORK && !decision.sandboxed)
      throw wrong("This approval is for more than sandboxed work. Choose another `remember`, or leave it out.");
    if (allow && remember && remember !== SANDBOXED_WORK && !decision.rememberable)
      throw wrong("This approval cannot be remembered. Leave out `remember`.");
    if (allow && remember === "always" && !decision.action.hosts)
      throw wrong("Only a host can be allowed always. Remember this for the session or the workspace.");
    return allow ? ("allowed" as const) : ("denied" as const);
  }
  if (!answers) return "dismissed" as const;
  const { questions } = decision;
  if (answers.length !== questions.length)
    throw wrong(`Give ${counted(questions.length, "answer")}, one for each question in order.`);
  for (const [index, question] of questions.entries()) checkChoices(question, answers[index] ?? { choices: [] });
  return "answered" as const;
}

function checkChoices({ label, multi, choices }: Question, answer: { choices: string[]; note?: string | undefined }) {
  const labels = choices.map((choice) => choice.label);
  const unknown = answer.choices.find((choice) => !labels.includes(choice));
  if (unknown !== undefined)
    throw wrong(`"${unknown}" is not a choice of "${label}". Choose from: ${labels.join(", ")}.`);
  if (!multi && answer.choices.length > 1) throw wrong(`"${label}" takes one choice.`);
  if (answer.choices.length === 0 && !answer.note?.trim()) throw wrong(`"${label}" needs a choice or a note.`);
}
