/** Done means that a check passed. With no check, the model is reminded to verify its work. */

import type { Section } from "../../agent/prompt/sections.ts";
import { inert } from "../../agent/untrusted.ts";
import { isWithin } from "../../lib/paths.ts";
import { listSome, tail } from "../../lib/text.ts";
import type { Notice } from "../../protocol/events.ts";
import { REPLAY, splitRef } from "../../providers/built-in.ts";
import type { Feature, Run, RunHooks } from "../../runtime/feature.ts";
import type { Services } from "../../runtime/services.ts";
import { protectKey, untilKey, untilSecondsKey, verifyReminderKey } from "./config.ts";

export const until = {
  id: "until",
  configKeys: [untilKey, protectKey, untilSecondsKey, verifyReminderKey],
  slashCommands: {
    until: { order: 55, args: "[command | off]", description: "Go on until a check passes" },
  },
  terminal: () => import("./terminal.ts"),

  // Only the person's own config.json is read here. No file of a repository can name a check.
  configure({ services, options, previous, notices }) {
    if (previous || !("prompt" in options)) return undefined;
    const config = options.special ? undefined : services.userConfig();
    const protect = [...new Set([...((config && protectKey.read(config)) ?? []), ...(options.protect ?? [])])];
    const until = (options.until ?? (config && untilKey.read(config)))?.trim();
    if (until === undefined && options.sessionId) notices.push(...warnOfDroppedCheck(services, options.sessionId));
    return { ...(until !== undefined && { until }), ...(protect.length > 0 && { protect }) };
  },
  complete: (config, services, notices) =>
    config.until || config.protect
      ? import("./protect.ts").then(({ protect }) => protect(config, services, notices))
      : undefined,

  attach(run) {
    if (run.task !== "request" && run.task !== "continue") return undefined;
    const hooks = run.config.plan ? {} : run.config.until ? checkHooks(run) : reminderHooks(run);
    let wasWarned = false;
    return {
      ...hooks,
      sections: () => sectionsOf(run),
      beforeRequest() {
        const limit = wasWarned ? undefined : run.nearlySpent();
        if (!limit) return;
        wasWarned = true;
        run.addNote(
          `Most of this run's budget of ${limit} is spent. Start nothing large: finish what matters most, and say what is left.`,
        );
      },
    };
  },
} satisfies Feature;

/** `--until` holds for one run, so the session's next run can finish while that check still fails. */
function warnOfDroppedCheck({ store: { runs } }: Services, sessionId: string): Notice[] {
  const runId = runs.latestAsked(sessionId);
  const check = runId && runs.find(runId)?.check;
  if (!check || check.passed) return [];
  const text = `This run has no check. The previous run's check was still failing: ${check.command}`;
  return [{ level: "warning", code: "check_dropped", text }];
}

function sectionsOf({ config: { until, protect, plan, sandbox } }: Run): Section[] {
  const text = [
    until && plan && `The work will be done when this check passes: ${until}`,
    until &&
      !plan &&
      `Each time you stop, this check is run, and the work is done only when it passes: ${until}\nFix the cause, and do not weaken tests: the person is shown which ones you changed. If it cannot pass, call finish.`,
    (until || protect) && sandbox.readOnly?.length && `You cannot change: ${listSome(sandbox.readOnly, 30)}`,
  ]
    .filter(Boolean)
    .join("\n");
  return text ? [{ id: "check", order: 850, budget: text.length, text }] : [];
}

function checkHooks(run: Run): RunHooks {
  const gate = async () => run.once((await import("./gate.ts")).createGate);
  return {
    onStart: async () => (await gate()).onStart(),
    afterCall: async () => (await gate()).afterCall(),
    beforeStop: async (reply) => (await gate()).beforeStop(reply),
    beforeEnd: async (ending) => (await gate()).beforeEnd(ending),
    recap(chars) {
      const { runs, events } = run.services.store;
      const last = runs
        .slices(run.runId)
        .flatMap((runId) => events.latest(runId, "check.completed", 1))
        .at(-1);
      return last && !last.passed
        ? `The check failed when it was last run:\n${inert(tail(last.output, chars >> 1))}`
        : "";
    },
  };
}

/** A run shares this with its subagents and its later slices. */
const newReminder = () => ({ isUnverified: false, wasGiven: false });

function reminderHooks(run: Run): RunHooks {
  const { kind, model, workspaceRoot } = run.config;
  const state = run.project.once(newReminder);
  return {
    afterCall({ effect }, { isError }) {
      if (effect.command !== undefined) state.isUnverified = false;
      else if (!isError && effect.writes?.some((path) => isWithin(path, workspaceRoot))) state.isUnverified = true;
    },
    beforeStop({ outOfBudget }) {
      if (!state.isUnverified || state.wasGiven || outOfBudget || run.parent) return undefined;
      // A recording has no reply for a reminder, and a trial must work as a person's run does.
      if (splitRef(model).provider === REPLAY || (kind !== "main" && kind !== "probe")) return undefined;
      if (verifyReminderKey.read(run.services.userConfig()) === false) return undefined;
      state.wasGiven = true;
      return {
        remind:
          "You changed files and have run no command since. Verify the change now, for example with the tests, or say that you have not verified it. Then give your whole answer again.",
      };
    },
  };
}
