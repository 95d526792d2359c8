import { join } from "node:path";
import * as z from "zod";
import { coversAny, whyUnenforceable } from "../lib/globs.ts";
import type { Home } from "../lib/home.ts";
import { readJsonFile } from "../lib/json-file.ts";
import { ProductName } from "../protocol/content.ts";
import { Effort, Grant, LimitOverrides, Permission, SearchBackend } from "../protocol/run-config.ts";
import { builtIn, REPLAY, splitRef } from "../providers/providers.ts";
import { exactRule, RULE_FORMS } from "../sandbox/network/rules.ts";

/** Refuses a key that it does not know, and lists those that it does: a misspelt setting must not pass silently. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `unknown key "${issue.keys.join('", "')}" (known: ${Object.keys(shape).join(", ")})`
        : undefined,
  });

const paths = z.array(z.string().regex(/^(\/|~\/|~$)/, "must be an absolute path, or start with ~/"));
const patterns = z.array(
  z.string().superRefine((pattern, context) => {
    const problem = whyUnenforceable(pattern);
    if (problem) context.addIssue({ code: "custom", message: `${JSON.stringify(pattern)} ${problem}` });
  }),
);
const perMillion = z.number().min(0);

const providerConfig = () =>
  section({
    api: z.enum(["anthropic", "responses", "chat"]).optional(),
    baseUrl: z
      .url({ protocol: /^https?$/, error: "must be a URL such as http://127.0.0.1:8080/v1" })
      .refine((url) => !/\/(chat\/completions|responses|messages)\/?$/.test(url), "must stop before the method, at /v1")
      .optional(),
    apiKeyEnv: z
      .string()
      .trim()
      .regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, not the key")
      .optional(),
  });

const modelConfig = () =>
  section({
    contextWindow: z.int().positive().optional(),
    maxOutput: z.int().positive().optional(),
    price: section({
      input: perMillion,
      output: perMillion,
      cacheRead: perMillion.optional(),
      cacheWrite: perMillion.optional(),
    }).optional(),
  });

const isHost = (text: string) =>
  /^(\[[\da-f:.]+\]|[^\s/\\:@?#*]+)(:\d+)?$/i.test(text) && URL.canParse(`http://${text}`);

const hostRules = z.array(z.string().trim().refine(exactRule, `must be ${RULE_FORMS}`));

const webConfig = () =>
  section({
    fetch: z.boolean().optional(),
    allowHosts: z
      .array(
        z
          .string()
          .trim()
          .refine(isHost, "must be a host, such as wiki.corp, localhost:3000 or [::1], with no scheme, path or *"),
      )
      .optional(),
    search: SearchBackend.optional(),
    searchUrl: z
      .url({ protocol: /^https?$/, error: "must be a URL such as http://127.0.0.1:8888" })
      .refine((url) => !/[@?#]|\/search\/?$/.test(url), "must stop before /search, and hold no password or query")
      .optional(),
  }).refine(({ search, searchUrl }) => search !== "searxng" || searchUrl, {
    path: ["searchUrl"],
    error: "is needed for SearXNG, such as http://127.0.0.1:8888",
  });

const browserConfig = () =>
  section({
    path: z.string().trim().min(1).optional(),
    args: z
      .array(
        z
          .string()
          .regex(
            /^--(?!remote-debugging|user-data-dir)/,
            "must be a --flag, and not one that opens a port or names a profile",
          ),
      )
      .optional(),
    timeoutSeconds: z.number().min(1).max(600).optional(),
  });

const undoConfig = () =>
  section({
    enabled: z.boolean().optional(),
    maxFileMegabytes: z.number().positive().max(32).optional(),
    keepMegabytes: z.number().positive().optional(),
    keepDays: z.number().positive().optional(),
  });

export const UserConfig = section({
  model: z
    .string()
    .trim()
    .regex(/^[^/]+\/./, "must be provider/id, such as anthropic/claude-opus-5-6")
    .optional(),
  effort: Effort.optional(),
  variant: z.string().optional(),
  productName: ProductName.optional(),
  providers: z.record(z.string(), z.lazy(providerConfig)).default({}),
  models: z.record(z.string(), z.lazy(modelConfig)).default({}),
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
  plan: section({ shell: z.boolean().default(false) }).prefault({}),
  web: z.lazy(webConfig).optional(),
  remote: z.lazy(() => section({ bind: z.string().optional() })).optional(),
  browser: z.lazy(browserConfig).optional(),
  undo: z.lazy(undoConfig).optional(),
  limits: section(LimitOverrides.shape).default({}),
});
export type UserConfig = z.infer<typeof UserConfig>;

export const configPath = (home: Home) => join(home.dir, "config.json");

/** What no single key shows. An override under a misspelt name would otherwise never apply, and nobody be told. */
function checkNames({ providers, models, sandbox }: UserConfig, context: z.RefinementCtx) {
  const complain = (message: string, ...path: string[]) => context.addIssue({ code: "custom", message, path });
  for (const [name, { baseUrl }] of Object.entries(providers)) {
    if (name === REPLAY || !/^\w[\w.-]*$/.test(name)) {
      complain(`the name must be of letters, digits, dots and dashes, and not "${REPLAY}"`, "providers", name);
    } else if (!baseUrl && !builtIn(name)) {
      complain("is needed, such as http://127.0.0.1:8080/v1", "providers", name, "baseUrl");
    }
  }
  for (const pattern of sandbox.hide) {
    const wider = sandbox.reveal.find((glob) => coversAny([glob.replace(/\/(\*\*)?$/, "")], pattern));
    if (wider)
      complain(`${pattern} would hide nothing, since sandbox.reveal has ${wider}. Reveal less`, "sandbox", "hide");
  }
  for (const ref of Object.keys(models)) {
    const { provider, id } = splitRef(ref);
    if (id && (builtIn(provider) || Object.hasOwn(providers, provider))) continue;
    complain('must be provider/id, of a provider that is built in or under "providers"', "models", ref);
  }
}

export const readConfig = (home: Home): UserConfig =>
  readJsonFile(configPath(home), UserConfig.superRefine(checkNames));
