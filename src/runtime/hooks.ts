/** Gives the agent the features' tools, and all their hooks as one set. */

import type { AgentHooks } from "../agent/agent.ts";
import type { Objection } from "../agent/gate.ts";
import { type AgentTool, isChange, type ToolOutput } from "../agent/tool.ts";
import { messageOf } from "../lib/errors.ts";
import { asStorageError } from "../store/store.ts";
import type { Run } from "./feature.ts";
import type { LiveRun } from "./live-run.ts";
import { endingOf } from "./settle.ts";
import type { Tool, ToolCall } from "./tool.ts";

/** Loaded at the first call, so that the first request does not wait for it. */
const secrets = () => import("./secrets.ts");

export function bindTool(tool: Tool, run: Run): AgentTool {
  const { preview } = tool;
  return {
    ...tool,
    async effect(input, call) {
      const effect = await tool.effect(input, { ...call, run });
      const { learnSecretsOf, assertWritesNoMask } = await secrets();
      await learnSecretsOf(effect, run);
      assertWritesNoMask(effect, run);
      return effect;
    },
    ...(preview && { preview: (input, call) => preview(input, { ...call, run }) }),
    run: (input, call) => tool.run(input, { ...call, run }),
  };
}

export function agentHooks(run: LiveRun, { hasSections }: { hasSections: boolean }): AgentHooks {
  const { hooks: all } = run;
  return {
    sections: (sent) => (hasSections ? all.flatMap((hooks) => hooks.sections?.(sent) ?? []) : []),
    recap: (chars) => all.flatMap((hooks) => hooks.recap?.(chars) || []).join("\n\n"),

    beforeRequest() {
      for (const hooks of all) hooks.beforeRequest?.();
    },

    async beforeCall(call) {
      let objection: Objection | undefined;
      for (const hooks of all) {
        objection = (await hooks.beforeCall?.({ ...call, run })) ?? objection;
        if (objection && "refusal" in objection) break;
      }
      return objection;
    },

    async aroundCall(validCall, runTool) {
      const call = { ...validCall, run };
      const wrapped = (isChange(call.effect) ? all : []).reduceRight(
        (inner, { aroundChange }) => (aroundChange ? () => aroundChange(call, inner) : inner),
        async () => afterCall(run, call, await runTool()),
      );
      try {
        return await wrapped();
      } catch (error) {
        const storage = asStorageError(error, run.services.home.stateDir);
        if (storage) run.stop({ code: "storage", reason: storage.message });
        run.signal.throwIfAborted();
        return afterCall(run, call, { text: messageOf(error), isError: true });
      }
    },

    async beforeStop(reply) {
      for (const hooks of all) {
        const verdict = await hooks.beforeStop?.(reply);
        if (verdict) return verdict;
      }
      return undefined;
    },
  };
}

async function afterCall(run: LiveRun, call: ToolCall, output: ToolOutput): Promise<ToolOutput> {
  const { effect } = call;
  // The call, or the job that it waited for, may have written a secret and printed it.
  if (isChange(effect) || effect.kind === "own") await (await secrets()).learnSecretsOf(effect, run);
  try {
    for (const hooks of run.hooks) if (!run.signal.aborted) await hooks.afterCall?.(call, output);
  } catch (error) {
    // The call has had its effect, so its result must still be stored.
    run.stop(endingOf(error, run.services.home.stateDir));
  }
  return output;
}
