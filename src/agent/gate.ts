/** The one gate. Every tool call with valid arguments passes here before it runs. */
import { messageOf } from "../lib/errors.ts";
import {
  type Action,
  type Answer,
  type Decision,
  type RememberFor,
  SANDBOXED_WORK,
  type Waiting,
} from "../protocol/decisions.ts";
import type { PolicyQuestion, PolicyVerdict } from "../protocol/host.ts";
import type { Refusal } from "../protocol/records.ts";
import type { Permission } from "../protocol/run-config.ts";
import { netGrant } from "../sandbox/network/rules.ts";
import type { Agent } from "./agent.ts";
import { flagsFor, grantsOf, hostOf, type Need, refusedByPlanMode, unmetNeeds } from "./permissions.ts";
import { type AgentTool, type CallInfo, type Effect, pathsOf, type ValidCall } from "./tool.ts";

type PolicyStep = "scope" | "authorize";

/** A host application's check of each call. It can refuse; its yes only lets the call go on through the gate. */
export type HostPolicy = (step: PolicyStep, question: PolicyQuestion, signal: AbortSignal) => Promise<PolicyVerdict>;

type Filled = "decisionId" | "runId" | "subagent";
export type DecisionRequest = Omit<Decision<"approval">, Filled> | Omit<Decision<"question">, Filled>;

/** How the gate reaches the person and the host. */
export interface Approvals {
  /**
   * Waits for the person's answer. Rejects if the run ends first, or if `ended` aborts. The answer is a yes as soon as
   * `isAllowedNow` is true, as after the person has switched to `auto`.
   */
  ask(request: DecisionRequest, ended?: AbortSignal, isAllowedNow?: () => boolean): Promise<Answer>;
  /** The run's permission now. The person can change it while the run is live. */
  permission(): Permission;
  isRemembered(subject: string): boolean;
  remember(scope: RememberFor, subjects: string[]): void;
  askHost?: ((step: PolicyStep, question: CallQuestion, signal: AbortSignal) => Promise<PolicyVerdict>) | undefined;
}

type CallQuestion = Omit<PolicyQuestion, "runId" | "sessionId">;

/** A hook can refuse a call, or require an approval whatever the run's permission. It cannot allow one. */
export type Objection = { refusal: Refusal } | { ask: string };

/** Undefined is a yes. */
export type ConnectionVerdict = Refusal | "unattended" | "unanswered" | undefined;

export class Gate {
  constructor(private readonly agent: Agent) {}

  /** In order: plan mode, the boundary, the host's policy, hooks, the run's permission, the person. */
  async check<Extra>(
    tool: AgentTool<unknown, Extra>,
    input: unknown,
    info: CallInfo & Extra,
  ): Promise<ValidCall | { refusal: Refusal }> {
    const { config, hooks, approvals, signal } = this.agent;
    const effect = await tool.effect(input, info);
    const call = { callId: info.callId, maxChars: info.maxChars, tool: tool.name, input, effect };
    const refuse = (refusal: Refusal) => ({
      refusal: effect.url ? { ...refusal, reason: `${refusal.reason} (URL: ${effect.url})` } : refusal,
    });

    const refusal =
      refusedByPlanMode(effect, config) ??
      effect.refusal ??
      (await this.#askHost(["scope", "authorize"], call, signal));
    if (refusal) return refuse(refusal);

    const objection = await hooks.beforeCall(call);
    if (objection && "refusal" in objection) return refuse(objection.refusal);

    const needsNow = () =>
      unmetNeeds(tool.name, effect, { ...config, permission: approvals.permission() }, approvals.isRemembered);
    const needs = needsNow();
    if (needs.length === 0 && !objection) return call;
    if (!config.attended) return refuse(nobodyToAsk(effect, needs, objection?.ask));

    this.#assertCanBeShown(effect);
    const action = await describeAction(tool, input, { ...info, effect });
    const subjects = needs.flatMap(({ subject }) => subject ?? []);
    const rememberable = !objection && subjects.length === needs.length;
    const shown =
      rememberable && subjects.every(hostOf)
        ? { ...action, hosts: [...new Set(subjects.flatMap((subject) => hostOf(subject) ?? []))] }
        : withReason(action, effect.host && `It reaches ${effect.host}, which is not an allowed host`);
    const request: DecisionRequest = {
      kind: "approval",
      callId: call.callId,
      tool: tool.name,
      action: this.#warnIfMasked(withReason(shown, objection?.ask)),
      rememberable,
      ...(rememberable && { subjects }),
      ...(!objection && needs.every(({ kind }) => kind === "workspace") && { sandboxed: true }),
    };
    const answer = await approvals.ask(request, undefined, () => !objection && needsNow().length === 0);
    if (!answer.allow) return refuse(denied("this call", answer));

    const lateRefusal = await this.#askHost(["authorize"], call, signal);
    if (lateRefusal) return refuse(lateRefusal);

    // The yes was for what was shown. If a file or a link has changed since, the call starts over.
    const actionNow = await describeAction(tool, input, { ...info, effect: await tool.effect(input, info) });
    if (!Bun.deepEquals(action, actionNow)) {
      this.agent.notice(
        "info",
        "target_changed",
        "The target changed while the approval waited, so it is asked again.",
      );
      return this.check(tool, input, info);
    }
    if (rememberable) this.agent.log.transaction(() => this.#remember(answer, subjects));
    return call;
  }

  /** For a running command that connects to a host that nothing allows yet. `ended` aborts when it stops waiting. */
  async checkConnection(
    {
      rule,
      command,
      waiting,
      ...ids
    }: { callId: string; tool: string; rule: string; command: string; waiting: Waiting },
    ended: AbortSignal,
  ): Promise<ConnectionVerdict> {
    const { config, approvals } = this.agent;
    const args = { command };
    const effect: Effect = { kind: "external", command, host: rule };
    const refusal = await this.#askHost(["scope", "authorize"], { ...ids, input: args, effect }, ended);
    if (refusal || approvals.permission() === "full") return refusal;
    if (!config.attended) return "unattended";
    if (ended.aborted) return "unanswered";

    const summary = `${ids.tool} ${command}`;
    const action = this.#warnIfMasked({ effect: "external", summary, command, hosts: [rule], args });
    const request = { kind: "approval", ...ids, action, rememberable: true, waiting } as const;
    const answer = await approvals.ask(request, ended).catch(() => undefined);
    if (!answer) return "unanswered";
    if (!answer.allow) return denied("that", answer);
    this.#remember(answer, [netGrant(rule)]);
    return undefined;
  }

  /** A yes to all sandboxed work is not about one call, so it was stored with the answer. */
  #remember({ remember }: Answer, subjects: string[]) {
    if (remember && remember !== SANDBOXED_WORK) this.agent.approvals.remember(remember, subjects);
  }

  async #askHost(
    steps: PolicyStep[],
    { callId, tool, input, effect }: Omit<ValidCall, "maxChars">,
    signal: AbortSignal,
  ): Promise<Refusal | undefined> {
    const { approvals, config } = this.agent;
    if (!approvals.askHost) return undefined;
    const question: CallQuestion = {
      callId,
      tool,
      args: input,
      effect: effect.kind,
      paths: pathsOf(effect),
      command: effect.command ?? null,
      url: effect.url ?? null,
      grants: grantsOf(effect),
      workspaceRoot: config.workspaceRoot,
    };
    try {
      for (const step of steps) {
        const { allow, reason } = await approvals.askHost(step, question, signal);
        if (allow) continue;
        return { code: "policy", reason: `The host's policy refused this call${reason ? `: ${reason}` : "."}` };
      }
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      return { code: "policy", reason: `The host's policy gave no verdict, which counts as a no: ${messageOf(error)}` };
    }
  }

  /** A project chooses what its .env file holds, and so could have any part of a command masked in an approval. */
  #assertCanBeShown({ command = "" }: Effect) {
    const { credentials, own } = this.agent.redactor;
    const isCode = (text: string) => /[\s;&|<>`$()'"]/.test(text) && !own.includes(text);
    if (!credentials.some((text) => isCode(text) && command.includes(text))) return;
    throw new Error(
      "This command spells out a secret value, so the person cannot be shown it. Read the value from its file or variable.",
    );
  }

  /** Decisions are redacted like every event, and a person must know when they are not seeing all of a call. */
  #warnIfMasked(action: Action): Action {
    if (Bun.deepEquals(this.agent.redactor.redactDeep(action), action)) return action;
    return withReason(action, "Text that looks like a credential is shown as [redacted]. The call has the real text");
  }
}

/** A call as the person who is asked about it sees it. */
async function describeAction<Extra>(
  tool: AgentTool<unknown, Extra>,
  args: unknown,
  context: CallInfo & Extra & { effect: Effect },
): Promise<Action> {
  const { effect } = context;
  const paths = pathsOf(effect);
  return {
    effect: effect.kind === "outside" || !effect.grants?.length ? effect.kind : "external",
    summary: [tool.name, effect.command ?? effect.url ?? paths.join(", ")].join(" ").trim(),
    reason: effect.why,
    command: effect.command,
    url: effect.url,
    diff: await tool.preview?.(args, context),
    paths,
    grants: effect.grants,
    args,
  };
}

const withReason = (action: Action, more: string | undefined): Action =>
  more ? { ...action, reason: [action.reason, more].filter(Boolean).join(". ") } : action;

const denied = (what: string, { note }: Answer): Refusal => ({
  code: "denied",
  reason: `The person denied ${what}${note ? `: ${note}` : "."}`,
});

function nobodyToAsk(effect: Effect, needs: Need[], hookReason: string | undefined): Refusal {
  const reason = "This needs a person's approval, and nobody can be asked in this run.";
  // No flag would get such a call through.
  if (hookReason) return { code: "needs_person", reason: `${hookReason}\n${reason}` };
  return {
    code: effect.kind === "outside" ? "outside_workspace" : "needs_person",
    reason: effect.why ? `${effect.why}. ${reason}` : reason,
    allowWith: flagsFor(needs, effect.instead),
  };
}
