/** What a session keeps between runs: its model, effort and mode, and whether it is busy. */

import { realFolder } from "../lib/paths.ts";
import { XagentError } from "../protocol/errors.ts";
import type { Notice } from "../protocol/events.ts";
import type { SessionSettings } from "../protocol/records.ts";
import { Effort, type Permission, type RunConfig } from "../protocol/run-config.ts";
import { defaultModel } from "../providers/default-model.ts";
import type { Model } from "../providers/model.ts";
import { expandName } from "../providers/model-names.ts";
import { openModel } from "../providers/open-model.ts";
import { addedFolder } from "../sandbox/boundary/boundary.ts";
import type { Store } from "../store/store.ts";
import type { UserConfig } from "./config.ts";
import { boundaryAt, configureFeatures } from "./project.ts";
import type { RunOptions } from "./run-config.ts";
import type { Services } from "./services.ts";

export const settingsOf = (store: Store, sessionId: string): SessionSettings =>
  store.entries.latest(sessionId, "settings")?.settings ?? {};

/** The settings that the environment can also give. */
const FROM_ENV = ["model", "effort"] as const;

/** Settings are entries, so each branch has its own. A key given as undefined is cleared. */
export function changeSettings(store: Store, sessionId: string, change: SessionSettings, choice: SessionSettings = {}) {
  return store.transaction(() => {
    const { settings: before = {}, chosen: chosenBefore = [] } = store.entries.latest(sessionId, "settings") ?? {};
    const settings: SessionSettings = { ...before, ...change };
    const chosen = FROM_ENV.filter((key) => chosenBefore.includes(key) || choice[key] !== undefined);
    if (!Bun.deepEquals([before, chosenBefore], [settings, chosen]))
      store.entries.append(sessionId, null, { kind: "settings", settings, chosen });
    return settings;
  });
}

/**
 * The session's settings that beat the environment. An attended request keeps those that a person chose. A run that
 * follows up on earlier work keeps them all. A script's request keeps none.
 */
export function keptSettings(store: Store, sessionId: string, run: Pick<RunOptions, "attended" | "isFollowUp">) {
  const { settings, chosen = [] } = store.entries.latest(sessionId, "settings") ?? {};
  const keeps = (key: (typeof FROM_ENV)[number]) => run.isFollowUp || (run.attended && chosen.includes(key));
  return {
    model: keeps("model") ? settings?.model : undefined,
    effort: keeps("effort") ? settings?.effort : undefined,
  };
}

/** Stores a person's choices. They hold from the next run on, whichever client starts it. */
export async function chooseSettings(services: Services, sessionId: string, choice: SessionSettings) {
  const { store } = services;
  const { workingDirectory: cwd } = store.sessions.get(sessionId);
  const before = settingsOf(store, sessionId);
  const change: SessionSettings = Object.fromEntries(Object.entries(choice).filter(([, value]) => value !== undefined));
  const notices: Notice[] = [];

  if (choice.plan === false) change.plan = undefined;
  if (choice.addDirs) {
    const boundary = boundaryAt(cwd, services);
    const exact = (dir: string) => (before.addDirs?.includes(dir) ? dir : addedFolder(boundary, dir, cwd).root);
    change.addDirs = [...new Set(choice.addDirs.map(exact))];
  }
  // It throws for a variant that a run could not use.
  if (choice.variant !== undefined) await configureFeatures({ services, options: choice, plugins: [], notices: [] });
  if (choice.model !== undefined || choice.account !== undefined || choice.fastMode) {
    const userConfig = services.userConfig();
    const named = choice.model ?? keptSettings(store, sessionId, { attended: true }).model;
    const wanted = chooseModel(services, userConfig, { ...choice, model: named, cwd }, before);
    const model = await openModel(wanted, userConfig, services);
    Object.assign(change, { model: model.ref, account: wanted.account });
    if ((choice.fastMode ?? before.fastMode) && model.whyNoFastMode) {
      change.fastMode = false;
      notices.push(whyFastIsOff(model));
    }
  }
  return { ...changeSettings(store, sessionId, change, choice), notices };
}

/** What the session's next attended request would start from. */
export function currentSettings(services: Services, sessionId: string) {
  const session = settingsOf(services.store, sessionId);
  const kept = keptSettings(services.store, sessionId, { attended: true });
  const config = services.userConfig();
  const model = kept.model ?? namedModel(services, config, session) ?? defaultModel(config, services);
  const ref = model && expandName(model, config, services);
  return {
    model: ref ?? null,
    account: accountFor(ref, session) ?? null,
    effort: kept.effort ?? defaultEffort(services, config, session),
    permission: session.permission ?? config.permission ?? "ask",
    plan: session.plan ?? false,
    fastMode: session.fastMode ?? false,
    variant: session.variant ?? config.variant ?? null,
    addDirs: session.addDirs ?? [],
  };
}

/** What the environment, the session and config.json ask for, where a run is given no option. */
const namedModel = ({ env }: Services, config: UserConfig, session: SessionSettings) =>
  (env.XAGENT_MODEL || session.model) ?? config.model;

export const defaultEffort = (services: Services, config: UserConfig, session: SessionSettings) =>
  effortFromEnv(services) ?? session.effort ?? config.effort ?? null;

const providerOf = (model: string | undefined) => model?.split("/", 1)[0];

/** A session's account belongs to its provider, and is left behind with it. */
const accountFor = (model: string | undefined, session: SessionSettings) =>
  providerOf(model) === providerOf(session.model) ? session.account : undefined;

export function chooseModel(
  services: Services,
  config: UserConfig,
  options: SessionSettings & { cwd: string },
  session: SessionSettings,
) {
  const named = options.model ?? namedModel(services, config, session);
  const account = options.account ?? accountFor(named && expandName(named, config, services), session);
  return { model: named, account, workingDirectory: realFolder(options.cwd) };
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

/** For a new run. Full Permission from a setting holds only while a person is watching. */
export function firstPermission(
  { permission, plan, special, attended }: RunOptions,
  settings: (Permission | undefined)[],
  notices: Notice[],
): Permission {
  if (plan || special) return belowFull([permission, ...settings]);
  const wanted = permission ?? settings.find(Boolean) ?? "ask";
  if (permission || wanted !== "full" || attended) return wanted;
  notices.push(FULL_PERMISSION_IGNORED);
  return belowFull(settings);
}

const belowFull = (permissions: (Permission | undefined)[]) =>
  permissions.find((permission) => permission && permission !== "full") ?? "ask";

const FULL_PERMISSION_IGNORED: Notice = {
  level: "info",
  code: "full_permission_ignored",
  text: "Full Permission from a setting does not apply to an unattended run. Pass --full-permission for this run.",
};

/** For a run that continues another. Full Permission that was on with a person watching is not left on without one. */
export function continuedPermission(
  old: RunConfig,
  { permission, attended = old.attended }: Pick<RunOptions, "permission" | "attended">,
  config: UserConfig,
  notices: Notice[],
): Permission {
  const losesFull = old.permission === "full" && old.attended && !attended;
  if (losesFull) notices.push(FULL_PERMISSION_IGNORED);
  const kept = losesFull ? belowFull([config.permission]) : old.permission;
  const neverFull = old.plan || old.kind !== "main";
  return neverFull && permission === "full" ? kept : (permission ?? kept);
}

export function assertIdle(store: Store, sessionId: string) {
  if (store.sessions.belongsToSubagent(sessionId)) {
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

export const isHeld = (store: Store, sessionId: string) =>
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
