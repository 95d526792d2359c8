import { join } from "node:path";
import * as z from "zod";
import { coversAny, whyUnenforceable } from "../lib/globs.ts";
import type { Home } from "../lib/home.ts";
import { readJsonFile, section } from "../lib/json.ts";
import { ProductName } from "../protocol/content.ts";
import { Effort, Grant, LimitOverrides, Permission, SearchBackend } from "../protocol/run-config.ts";
import { checkProviderNames, ModelRef, ModelSettings, ProviderSettings } from "../providers/config.ts";
import { exactRule, RULE_FORMS } from "../sandbox/network/rules.ts";

const paths = z.array(z.string().regex(/^(\/|~\/|~$)/, "must be an absolute path, or start with ~/"));
const patterns = z.array(
  z.string().superRefine((pattern, context) => {
    const problem = whyUnenforceable(pattern);
    if (problem) context.addIssue({ code: "custom", message: `${JSON.stringify(pattern)} ${problem}` });
  }),
);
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
  model: ModelRef.optional(),
  effort: Effort.optional(),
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
function checkNames(config: UserConfig, context: z.RefinementCtx) {
  const complain = (message: string, ...path: string[]) => context.addIssue({ code: "custom", message, path });
  const { sandbox } = config;
  checkProviderNames(config, complain);
  for (const pattern of sandbox.hide) {
    const wider = sandbox.reveal.find((glob) => coversAny([glob.replace(/\/(\*\*)?$/, "")], pattern));
    if (wider)
      complain(`${pattern} would hide nothing, since sandbox.reveal has ${wider}. Reveal less`, "sandbox", "hide");
  }
}

export const readConfig = (home: Home): UserConfig =>
  readJsonFile(configPath(home), UserConfig.superRefine(checkNames));
