import type { HostPolicy } from "../../agent/gate.ts";
import { withinTime } from "../../lib/wait.ts";
import { PolicyVerdict } from "../../protocol/host.ts";
import type { CallBack } from "../../runtime/method.ts";

/** Whatever this throws, the gate takes as a denial. */
export const hostPolicy =
  (callBack: CallBack, timeoutSeconds: number): HostPolicy =>
  async (step, question, runSignal) => {
    const answer = await withinTime(timeoutSeconds * 1000, runSignal, (signal) =>
      callBack(`host.${step}`, question, signal),
    );
    if (answer === undefined) throw new Error(`host.${step} was not answered within ${timeoutSeconds} s.`);
    const verdict = PolicyVerdict.safeParse(answer).data;
    if (!verdict) throw new Error(`host.${step} must answer { "allow": true or false }.`);
    return verdict;
  };
