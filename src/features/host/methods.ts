import * as z from "zod";
import type { HostPolicy } from "../../agent/gate.ts";
import { withinTime } from "../../lib/wait.ts";
import { ProductName } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { PolicyVerdict } from "../../protocol/host.ts";
import { RunRecord } from "../../protocol/records.ts";
import { findRun } from "../../runtime/liveness.ts";
import { type CallBack, defineMethod } from "../../runtime/method.ts";
import { featureTools } from "../../runtime/run-config.ts";
import { HostToolSpec, hostTool, SCREENSHOT, screenshotTool } from "./tools.ts";

export const methods = {
  "host.register": defineMethod({
    description:
      "Adds a policy, tools and a product name to the runs that this connection starts from now on. It replaces any earlier registration.",
    params: z.strictObject({
      policy: z.boolean().default(false).describe("Call back `host.scope` and `host.authorize` for every tool call."),
      policyTimeoutSeconds: z.number().positive().max(3_600).default(30).describe("No answer by then is a denial."),
      tools: z.array(HostToolSpec).max(100).default([]),
      productName: ProductName.optional(),
    }),
    result: z.object({ policy: z.boolean(), tools: z.array(z.string()) }),
    handle({ policy, policyTimeoutSeconds, tools, productName }, { services, connection }) {
      const { callBack } = connection;
      if (!callBack)
        throw new XagentError("invalid_request", "Only a client of `xagent rpc serve` can be called back.");

      const names = tools.map(({ name }) => name);
      const builtIn = featureTools(services).map(({ name }) => name);
      const taken = names.find((name, index) => builtIn.includes(name) || names.indexOf(name) < index);
      if (taken)
        throw new XagentError("invalid_params", `There is already a tool named ${taken}. Choose another name.`);

      connection.host = {
        policy: policy ? hostPolicy(callBack, policyTimeoutSeconds) : undefined,
        tools: tools.map((spec) => (spec.name === SCREENSHOT ? screenshotTool(callBack) : hostTool(spec, callBack))),
        productName,
      };
      return { policy, tools: names };
    },
  }),

  "host.runs": defineMethod({
    description: "Lists the live runs that this process drives, and that would stop with it. Subagents are left out.",
    params: z.strictObject({}),
    result: z.object({ runs: z.array(RunRecord) }),
    handle(_, { services }) {
      const own = [...services.liveRuns.values()].filter((run) => !run.parent && run.config.kind === "main");
      return { runs: own.map(({ runId }) => findRun(services, runId)).filter(({ endedAt }) => endedAt === null) };
    },
  }),
};

/** Whatever this throws, the gate takes as a denial. */
const hostPolicy =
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
