/** The one gate. Every tool call with valid arguments passes here before it runs. */

import type { RememberFor } from "../../protocol/decisions.ts";
import type { PolicyQuestion } from "../../protocol/host.ts";
import type { Refusal } from "../../protocol/records.ts";
import type { Objection } from "../../runtime/feature.ts";
import type { Run } from "../../runtime/run/run.ts";
import type { CallContext, Tool, ToolCall } from "../../runtime/tool.ts";
import { repositoryOf } from "../../sandbox/git/workspace.ts";
import { allowedRules, includes } from "../../sandbox/network/rules.ts";
import { describeAction, warnIfMasked, withReason } from "./action.ts";
import { askPerson } from "./ask-person.ts";
import { type Effect, pathsOf } from "./effect.ts";
import { flagsFor, grantsOf, hostOf, type Need, unmetNeeds } from "./needs.ts";
import { refusedByPlanMode } from "./plan-mode.ts";
import { consultPolicy } from "./policy.ts";

type Verdict = { effect: Effect } | { refusal: Refusal };

export async function passGate(tool: Tool, input: unknown, call: CallContext): Promise<Verdict> {
  const { run } = call;

  const effect = await tool.effect(input, call);
  // Loaded here, so that the first request does not wait for it.
  const secrets = await import("./secrets.ts");
  await secrets.learnSecretsOf(effect, run);
  secrets.assertWritesNoMask(effect, run);
  const question = policyQuestion(tool.name, input, effect, call);
  const refusal =
    refusedByPlanMode(effect, run.config) ??
    effect.refusal ??
    (await consultPolicy(run.policy, ["scope", "authorize"], question, run.signal));
  if (refusal) return refuse(refusal, effect);

  const objection = await hearFeatures({ ...call, tool: tool.name, input, effect });
  if (objection && "refusal" in objection) return refuse(objection.refusal, effect);

  const needs = unmetNeeds(tool.name, effect, run.config, (subject) => isRemembered(run, subject));
  if (needs.length === 0 && !objection) return { effect };
  if (!run.config.attended) return refuse(nobodyToAsk(effect, needs, objection?.ask), effect);

  secrets.assertShownWhole(effect, run);
  const action = await describeAction(tool, input, effect, call);
  const subjects = needs.flatMap(({ subject }) => subject ?? []);
  const rememberable = !objection && subjects.length === needs.length;
  const hosts = [...new Set(subjects.flatMap((subject) => hostOf(subject) ?? []))];
  const isOnlyHosts = rememberable && subjects.every(hostOf);
  const shown = isOnlyHosts
    ? { ...action, hosts }
    : withReason(action, effect.host && `It reaches ${effect.host}, which is not an allowed host`);
  const answer = await askPerson(run, {
    kind: "approval",
    callId: call.callId,
    tool: tool.name,
    action: warnIfMasked(withReason(shown, objection?.ask), run),
    rememberable,
  });
  if (!answer.allow) {
    const reason = `The person denied this call${answer.note ? `: ${answer.note}` : "."}`;
    return refuse({ code: "denied", reason }, effect);
  }

  const lateRefusal = await consultPolicy(run.policy, ["authorize"], question, run.signal);
  if (lateRefusal) return refuse(lateRefusal, effect);

  // The yes was for what was shown. If a file or a link has changed since, the call starts over.
  const actionNow = await describeAction(tool, input, await tool.effect(input, call), call);
  if (!Bun.deepEquals(action, actionNow)) {
    run.notice("info", "target_changed", "The target changed while the approval waited, so it is asked again.");
    return passGate(tool, input, call);
  }
  const { remember } = answer;
  if (remember && rememberable) run.record(() => rememberYes(run, remember, subjects));
  return { effect };
}

const placeOf = ({ sessionId, config }: Run, subject: string) => ({
  session: sessionId,
  workspace: hostOf(subject) ? repositoryOf(config.sandbox) : config.workspaceRoot,
  always: "",
});

export function rememberYes(run: Run, scope: RememberFor, subjects: string[]) {
  for (const subject of subjects) run.services.store.approvals.add(scope, placeOf(run, subject)[scope], [subject]);
}

/** A yes for the session says nothing about a run that nobody watches. */
export const rulesOfRun = ({ services, config, sessionId }: Run) =>
  allowedRules(services.store, config.sandbox, config.attended ? sessionId : "");

/** For a host that is allowed, it does not matter how it came to be. */
export function isRemembered(run: Run, subject: string): boolean {
  const host = hostOf(subject);
  return host
    ? rulesOfRun(run).some((rule) => includes(rule, host))
    : run.services.store.approvals.has(placeOf(run, subject), subject);
}

async function hearFeatures(call: ToolCall): Promise<Objection | undefined> {
  let objection: Objection | undefined;
  for (const feature of call.run.features) {
    objection = (await feature.beforeCall?.(call)) ?? objection;
    if (objection && "refusal" in objection) break;
  }
  return objection;
}

const refuse = (refusal: Refusal, { url }: Effect): Verdict => ({
  refusal: url ? { ...refusal, reason: `${refusal.reason} (URL: ${url})` } : refusal,
});

export function policyQuestion(
  tool: string,
  args: unknown,
  effect: Effect,
  { run, callId }: CallContext,
): PolicyQuestion {
  return {
    runId: run.runId,
    sessionId: run.sessionId,
    callId,
    tool,
    args,
    effect: effect.kind,
    paths: pathsOf(effect),
    command: effect.command ?? null,
    url: effect.url ?? null,
    grants: grantsOf(effect),
    workspaceRoot: run.config.workspaceRoot,
  };
}

function nobodyToAsk(effect: Effect, needs: Need[], insisted: string | undefined): Refusal {
  const reason = "This needs a person's approval, and nobody can be asked in this run.";
  // No flag would get such a call through.
  if (insisted) return { code: "needs_person", reason: `${insisted}\n${reason}` };
  return {
    code: effect.kind === "outside" ? "outside_workspace" : "needs_person",
    reason: effect.why ? `${effect.why}. ${reason}` : reason,
    allowWith: flagsFor(needs, effect.instead),
  };
}
