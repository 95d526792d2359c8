import { messageOf } from "../../lib/errors.ts";
import type { PolicyQuestion, PolicyVerdict } from "../../protocol/host.ts";
import type { Refusal } from "../../protocol/records.ts";

type PolicyStep = "scope" | "authorize";

/** A host's say over each call. It can refuse; its yes only lets the call go on through the gate. */
export type HostPolicy = (step: PolicyStep, question: PolicyQuestion, signal: AbortSignal) => Promise<PolicyVerdict>;

export async function consultPolicy(
  policy: HostPolicy | undefined,
  steps: PolicyStep[],
  question: PolicyQuestion,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  if (!policy) return undefined;
  for (const step of steps) {
    try {
      const { allow, reason } = await policy(step, question, signal);
      if (!allow)
        return { code: "policy", reason: `The host's policy refused this call${reason ? `: ${reason}` : "."}` };
    } catch (error) {
      signal.throwIfAborted();
      return { code: "policy", reason: `The host's policy gave no verdict, which counts as a no: ${messageOf(error)}` };
    }
  }
  return undefined;
}
