/** What a session keeps between runs: its choices of model, effort and permission, and whether it is busy. */

import { realFolder } from "../lib/paths.ts";
import { XagentError } from "../protocol/errors.ts";
import type { Notice } from "../protocol/events.ts";
import type { SessionSettings } from "../protocol/records.ts";
import { Effort, type Permission, type RunConfig } from "../protocol/run-config.ts";
import type { Model } from "../providers/model.ts";
import type { Store } from "../store/store.ts";
import type { UserConfig } from "./config.ts";
import type { RunOptions } from "./run-config.ts";
import type { Services } from "./services.ts";

export const settingsOf = (store: Store, sessionId: string): SessionSettings =>
  store.entries.latest(sessionId, "settings")?.settings ?? {};

/** Settings are entries, so each branch has its own. A key given as undefined is cleared. */
export function changeSettings(store: Store, sessionId: string, change: SessionSettings): SessionSettings {
  return store.transaction(() => {
    const before = settingsOf(store, sessionId);
    const settings = { ...before, ...change };
    if (!Bun.deepEquals(before, settings)) store.entries.append(sessionId, null, { kind: "settings", settings });
    return settings;
  });
}

/** What the environment, the session and config.json ask for, where a run is given no option. */
export const namedModel = ({ env }: Services, config: UserConfig, session: SessionSettings) =>
  (env.XAGENT_MODEL || session.model) ?? config.model;

export const standingEffort = (services: Services, config: UserConfig, session: SessionSettings) =>
  effortFromEnv(services) ?? session.effort ?? config.effort ?? null;

const providerOf = (model: string | undefined) => model?.split("/", 1)[0];

/** A session's account belongs to its provider, and is left behind with it. */
export function chooseModel(
  services: Services,
  config: UserConfig,
  options: SessionSettings & { cwd: string },
  session: SessionSettings,
) {
  const model = options.model ?? namedModel(services, config, session);
  const account = options.account ?? (providerOf(model) === providerOf(session.model) ? session.account : undefined);
  return { model, account, workingDirectory: realFolder(options.cwd) };
}

export const whyFastIsOff = (model: Model): Notice => ({
  level: "warning",
  code: "fast_mode_unsupported",
  text: `Fast mode is off. ${model.whyNoFastMode}`,
});

function effortFromEnv({ env }: Services): Effort | undefined {
  if (!env.XAGENT_EFFORT) return undefined;
  const effort = Effort.safeParse(env.XAGENT_EFFORT).data;
  if (!effort) throw new XagentError("invalid_config", `XAGENT_EFFORT must be one of: ${Effort.options.join(", ")}.`);
  return effort;
}

/** Full Permission from a setting holds only while a person is watching. */

export function standingPermission(
  sources: (Permission | undefined)[],
  attended: boolean,
  notices: Notice[],
): Permission {
  const given = sources.filter((permission) => permission !== undefined);
  if (attended || given[0] !== "full") return given[0] ?? "ask";
  const text =
    "Full Permission from a setting does not apply to an unattended run. Pass --full-permission for this run.";
  notices.push({ level: "info", code: "full_permission_ignored", text });
  return given.find((permission) => permission !== "full") ?? "ask";
}

/** For a new run. A plan run or a special one never has Full Permission, and falls back on whatever else is set. */
export function firstPermission(
  options: RunOptions,
  standing: (Permission | undefined)[],
  notices: Notice[],
): Permission {
  const { permission, plan, special, attended = false } = options;
  if (plan || special) return [permission, ...standing].find((given) => given && given !== "full") ?? "ask";
  return permission ?? standingPermission(standing, attended, notices);
}

/** For a run that continues another. Full Permission that was on with a person watching is not left on without one. */
export function continuedPermission(
  old: RunConfig,
  { permission, attended = old.attended }: Pick<RunOptions, "permission" | "attended">,
  config: UserConfig,
  notices: Notice[],
): Permission {
  const lostItsPerson = old.attended && !attended;
  const kept = lostItsPerson ? standingPermission([old.permission, config.permission], false, notices) : old.permission;
  const neverFull = old.plan || old.kind !== "main";
  return neverFull && permission === "full" ? kept : (permission ?? kept);
}

export function assertIdle(store: Store, sessionId: string) {
  if (store.sessions.isSubagents(sessionId)) {
    throw new XagentError(
      "invalid_request",
      `${sessionId} is a subagent's conversation, and can only be read. Use its parent's.`,
    );
  }
  const { liveRunId } = store.sessions.get(sessionId);
  if (isHeld(store, sessionId)) {
    throw new XagentError("session_busy", `Session ${sessionId} is putting files back. Try again in a moment.`);
  }
  if (!liveRunId) return;
  throw new XagentError(
    "session_busy",
    `Session ${sessionId} is running ${liveRunId}. Wait for it, steer it or interrupt it.`,
  );
}

const HELD_AT = "held-at";
/** A hold is renewed while it lasts, so that of a killed process runs out. */
const [RENEW_MS, LAPSE_MS] = [1_000, 5_000];

const isHeld = (store: Store, sessionId: string) =>
  Math.abs(Date.now() - Number(store.sessions.value(sessionId, HELD_AT))) < LAPSE_MS;

/** Keeps a session busy, for every process, during work that is not a run. */
export function holdSession(store: Store, sessionId: string): Disposable {
  const renew = () => store.sessions.setValue(sessionId, HELD_AT, String(Date.now()));
  renew();
  const timer = setInterval(() => {
    try {
      renew();
    } catch {
      // The work itself reports a store that cannot be written.
    }
  }, RENEW_MS);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      store.sessions.blankValues(sessionId, HELD_AT);
    },
  };
}
