import { AttemptCount } from "../../protocol/run-config.ts";
import { configKey } from "../../runtime/config.ts";
import type { Feature } from "../../runtime/feature.ts";
import { untilKey } from "../until/index.ts";

const attemptsConfig = configKey("attempts", () =>
  AttemptCount.meta({
    description:
      "How many times a run that has a check tries its request, each time in a worktree of its own. The best result that passes is kept. Each attempt costs about as much as one run.",
    default: 1,
  }),
);

const load = () => import("./attempts.ts");

/** Several tries at one request, side by side. The best of those that pass the check lands in the workspace. */
export const attempts = {
  id: "attempts",
  configKeys: [attemptsConfig],
  configure({ options, previous, services, notices }) {
    const { models, special } = options;
    // A run that is continued goes on as one, in the workspace.
    if (previous) return previous.attempts ? { attempts: undefined, models: undefined } : undefined;
    if (!("prompt" in options)) return undefined;
    const config = services.userConfig();
    const hasDefault = !special && !options.plan && (options.until ?? untilKey.read(config));
    const attempts = options.attempts ?? (hasDefault ? attemptsConfig.read(config) : undefined) ?? 1;
    if (models && models.length > attempts) {
      const text = `Not every model will be used. They take turns with --until and --attempts ${models.length} or more.`;
      notices.push({ level: "warning", code: "models_unused", text });
    }
    return attempts > 1 ? { attempts, models } : undefined;
  },
  complete: (config, services) =>
    config.attempts ? load().then(({ checkAttempts }) => checkAttempts(config, services)) : undefined,
  attach: (run) =>
    run.config.attempts && run.task === "request" && !run.parent
      ? { work: async () => (await load()).makeAttempts(run) }
      : undefined,
} satisfies Feature;
