/** The gate for a connection that a running command opens to a host that nothing allows yet. */
import type { Action, Waiting } from "../../protocol/decisions.ts";
import type { Refusal } from "../../protocol/records.ts";
import type { CallContext } from "../../runtime/tool.ts";
import { netGrant } from "../../sandbox/network/rules.ts";
import { warnIfMasked } from "./action.ts";
import { askPerson } from "./ask-person.ts";
import type { Effect } from "./effect.ts";
import { policyQuestion, rememberYes } from "./gate.ts";
import { consultPolicy } from "./policy.ts";

const TOOL = "bash";

/** Undefined is a yes. */
export type Verdict = Refusal | "unattended" | "unanswered" | undefined;

interface Connection {
  rule: string;
  command: string;
  waiting: Waiting;
}

export async function askAboutHost(
  { rule, command, waiting }: Connection,
  call: CallContext,
  ended: AbortSignal,
): Promise<Verdict> {
  const { run } = call;
  const args = { command };
  const effect: Effect = { kind: "external", command, host: rule };
  const refusal = await consultPolicy(
    run.policy,
    ["scope", "authorize"],
    policyQuestion(TOOL, args, effect, call),
    ended,
  );
  if (refusal || run.config.permission === "full") return refusal;
  if (!run.config.attended) return "unattended";
  if (ended.aborted) return "unanswered";

  const action: Action = { effect: "external", summary: `${TOOL} ${command}`, command, hosts: [rule], args };
  const request = { callId: call.callId, tool: TOOL, action: warnIfMasked(action, run), rememberable: true, waiting };
  const answer = await askPerson(run, { kind: "approval", ...request }, ended).catch(() => undefined);
  if (!answer) return "unanswered";
  if (!answer.allow)
    return { code: "denied", reason: `The person denied that${answer.note ? `: ${answer.note}` : "."}` };
  if (answer.remember) rememberYes(run, answer.remember, [netGrant(rule)]);
  return undefined;
}
