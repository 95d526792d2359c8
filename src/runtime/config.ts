/** The user's config.json: the keys that every run needs, and how a feature adds its own. */

import { join } from "node:path";
import * as z from "zod";
import { coversAny, whyUnenforceable } from "../lib/globs.ts";
import type { Home } from "../lib/home.ts";
import { checkJson, parseJson, section } from "../lib/json.ts";
import { ProductName } from "../protocol/content.ts";
import { Effort, Grant, LimitOverrides, type Limits, Permission } from "../protocol/run-config.ts";
import { checkProviderNames, ModelRef, ModelSettings, ProviderSettings } from "../providers/config.ts";
import { exactRule, RULE_FORMS } from "../sandbox/network/rules.ts";

const paths = z.array(z.string().regex(/^(\/|~\/|~$)/, "must be an absolute path, or start with ~/"));
const patterns = z.array(
  z.string().superRefine((pattern, context) => {
    const problem = whyUnenforceable(pattern);
    if (problem) context.addIssue({ code: "custom", message: `${JSON.stringify(pattern)} ${problem}` });
  }),
);
const hostRules = z.array(z.string().trim().refine(exactRule, `must be ${RULE_FORMS}`));

/** Each has its description in app/cli/config-schema.ts. */
const CORE_KEYS = {
  model: ModelRef.optional(),
  fallbackModels: z.array(ModelRef).max(10).default([]),
  effort: Effort.optional(),
  // Like the two above, it is the default of a setting that every session has.
  variant: z.string().optional(),
  productName: ProductName.optional(),
  providers: ProviderSettings,
  models: ModelSettings,
  permission: Permission.default("ask"),
  sandbox: section({
    network: z.union([z.boolean(), hostRules], `must be true, false or a list, each ${RULE_FORMS}`).default([]),
    unixSockets: z.boolean().default(false),
    writable: paths.default([]),
    hide: patterns.default([]),
    reveal: patterns.default([]),
    passEnv: z
      .array(z.string().regex(/^[\w*]+$/, "must be a variable's name, in which * matches anything"))
      .default([]),
    grants: z.record(z.string(), Grant.extend({ hosts: hostRules.optional() })).default({}),
  }).prefault({}),
  limits: section(LimitOverrides.shape).default({}),
  $schema: z.string().optional(),
};

/** The features' keys are in it too. Each is read through its `ConfigKey`. */
export type UserConfig = z.infer<z.ZodObject<typeof CORE_KEYS>>;

/** A top-level key of config.json that belongs to a feature, which lists it in `configKeys`. */
export interface ConfigKey<Value = unknown> {
  name: string;
  /** Called only if the file has the key, so it costs next to nothing at launch. Describe each part, for the manual. */
  schema(): z.ZodType<Value>;
  read(config: UserConfig): Value | undefined;
}

export const configKey = <Value>(name: string, schema: () => z.ZodType<Value>): ConfigKey<Value> => ({
  name,
  schema,
  read: (config) => Reflect.get(config, name),
});

/** Give it the features that are off too, so that turning one off does not make the file invalid. */
export function parseConfig(text: string, path: string, features: Features): UserConfig {
  const value = parseJson(text, path);
  return checkJson(
    value,
    configSchema(features, (name) => name in Object(value)),
    path,
  );
}

type Features = readonly { id: string; configKeys?: readonly ConfigKey[] }[];

/** Stands for a key that the file does not have. `z.lazy` would not do: an object builds its lazy fields at once. */
const ABSENT = z.never().optional();

export function configSchema(features: Features, isInFile = (_name: string) => true) {
  const keys = features.flatMap(({ configKeys = [] }) => configKeys);
  const added = keys.map(({ name, schema }) => [name, isInFile(name) ? schema().optional() : ABSENT]);
  const shape: typeof CORE_KEYS = { ...CORE_KEYS, ...Object.fromEntries(added) };
  return section(shape).superRefine(checkAcrossKeys);
}

/** A small window compacts often in the ordinary course of work. */
const SMALL_WINDOW = 64_000;

export function resolveLimits(contextWindow: number, ...overrides: (LimitOverrides | undefined)[]): Limits {
  const pairs = overrides.flatMap((limits) => Object.entries(limits ?? {}));
  const given: Partial<Limits> = Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
  return {
    toolCalls: 320,
    minutes: 60,
    newTokens: 0,
    costUsd: 0,
    compactions: contextWindow < SMALL_WINDOW ? 0 : 2,
    slices: 1,
    heartbeatSeconds: 30,
    stallSeconds: 900,
    toolStallSeconds: 1800,
    // Whoever asks for stalls to be caught sooner means this wait too, unless they give it its own limit.
    firstTokenSeconds: Math.min(600, given.stallSeconds || 600),
    streamIdleSeconds: 300,
    waitMinutes: 30,
    ...given,
  };
}

export const configPath = (home: Home) => join(home.dir, "config.json");

function checkAcrossKeys(config: UserConfig, context: z.RefinementCtx) {
  const complain = (message: string, ...path: string[]) => context.addIssue({ code: "custom", message, path });
  const { sandbox } = config;
  checkProviderNames(config, complain);
  for (const pattern of sandbox.hide) {
    const wider = sandbox.reveal.find((glob) => coversAny([glob.replace(/\/(\*\*)?$/, "")], pattern));
    if (wider)
      complain(`${pattern} would hide nothing, since sandbox.reveal has ${wider}. Reveal less`, "sandbox", "hide");
  }
}
