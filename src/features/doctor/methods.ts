import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import { Cwd } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { isFeatureOn, turnedOff } from "../../runtime/switches.ts";
import { salvageStore } from "../../store/salvage.ts";
import { asStorageError, storePath } from "../../store/store.ts";
import { CHECKS, type Check, type CheckOptions, checkLive, Finding } from "./checks.ts";

const NamedFinding = z.object({ name: z.string(), ...Finding.shape });
type NamedFinding = z.infer<typeof NamedFinding>;

function featureChecks(services: Services): Record<string, Check> {
  const checks = services.features.flatMap((feature): [string, Check][] => {
    const { id, check } = feature;
    if (!check) return [];
    const run: Check = async () =>
      isFeatureOn(services, feature)
        ? { status: "ok", summary: await check(services) }
        : { status: "skipped", summary: turnedOff(id) };
    return [[id, run]];
  });
  return Object.fromEntries(checks);
}

async function attempt(
  check: Check,
  services: Services,
  options: CheckOptions,
  earlier: NamedFinding[],
): Promise<Finding> {
  try {
    return await check(services, options);
  } catch (error) {
    const summary = messageOf(asStorageError(error, services.home.stateDir) ?? error);
    const cause = earlier.find((finding) => finding.summary === summary);
    return cause ? { status: "skipped", summary: `Mend "${cause.name}" first.` } : { status: "failed", summary };
  }
}

export const methods = {
  "doctor.run": defineMethod({
    description:
      "Checks the set-up, and proves the sandbox by trying it. The checks are `config`, `store` (its integrity, a write and the folder's mode), `accounts` (no key is sent), `model`, `ripgrep`, `git`, `shell`, `sandbox`, `files` (what was not understood in each), `browser` and `live`.",
    params: z.strictObject({
      live: z.boolean().default(false).describe("Also has the model call a tool. Nothing else calls a model."),
      model: z.string().optional().describe("The model to check, in place of the default."),
      account: z.string().optional(),
      cwd: Cwd,
    }),
    result: z.object({ ok: z.boolean().describe("No check failed."), checks: z.array(NamedFinding) }),
    async handle({ live, ...options }, { services }) {
      const checks: NamedFinding[] = [];
      for (const [name, check] of Object.entries({
        ...CHECKS,
        ...featureChecks(services),
        ...(live && { live: checkLive }),
      })) {
        checks.push({ name, ...(await attempt(check, services, options, checks)) });
      }
      return { ok: checks.every(({ status }) => status !== "failed"), checks: services.redactor.redactDeep(checks) };
    },
  }),

  "doctor.salvage": defineMethod({
    description:
      "Copies all that can be read of a damaged store into a new file beside it. The original is not changed.",
    params: z.strictObject({}),
    result: z.object({
      original: z.string(),
      path: z.string().describe("The new store. It is used only once a person puts it in the original's place."),
      sessions: z.int(),
      runs: z.int(),
      damagedTables: z.array(z.string()).describe("Those that lost rows."),
      shortenedSessions: z.int().describe("Sessions that go on from an earlier point, since a later part is lost."),
    }),
    handle(_params, { services }) {
      const original = storePath(services.home.stateDir);
      return { original, ...salvageStore(original) };
    },
  }),
};
