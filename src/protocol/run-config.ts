/** A run's configuration. It is fixed at the start, stored with the run, and passed on to a run that continues it. */
import * as z from "zod";
import { EFFORTS } from "./efforts.ts";

export const Effort = z.enum(EFFORTS);
export type Effort = z.infer<typeof Effort>;

export const Permission = z.enum(["ask", "auto", "full"]);
export type Permission = z.infer<typeof Permission>;

/** `main` is a person's or a host's request. xagent starts the others for purposes of its own. */
export const RunKind = z.enum(["main", "side_question", "reflection", "probe", "improver", "selector", "review"]);
export type RunKind = z.infer<typeof RunKind>;

const count = z.int().min(0);
const amount = z.number().min(0);
// Timers overflow at about 24 days.
const seconds = amount.max(2_000_000);

/** Zero means no limit. */
export const Limits = z.strictObject({
  toolCalls: count,
  minutes: amount,
  newTokens: count,
  costUsd: amount,
  compactions: count,
  slices: count,
  heartbeatSeconds: seconds,
  stallSeconds: seconds,
  toolStallSeconds: seconds,
  firstTokenSeconds: seconds,
  streamIdleSeconds: seconds,
  waitMinutes: amount,
});
export type Limits = z.infer<typeof Limits>;

export const LimitOverrides = Limits.partial();
export type LimitOverrides = z.infer<typeof LimitOverrides>;

const strings = z.array(z.string());

const grantPaths = z.array(
  z.string().regex(/^(\/|~\/|~$|\$\w)/, "must be an absolute path, or start with ~/ or $NAME"),
);

/** A named bundle of access that one sandboxed command may ask for. */
export const Grant = z.strictObject({
  description: z.string().optional(),
  read: grantPaths.optional(),
  write: grantPaths.optional(),
  sockets: grantPaths.optional(),
  env: strings.optional().describe("Variables that a command sees only with this grant."),
  hosts: strings.optional().describe("Hosts that a command may reach with this grant."),
  programs: strings.optional().describe("When one of these runs in a command that fails, the result names the grant."),
});
export type Grant = z.infer<typeof Grant>;

const Workspace = z.object({
  root: z.string(),
  git: z.object({ dir: z.string(), commonDir: z.string() }).nullable(),
});
export type Workspace = z.infer<typeof Workspace>;

/** What a run may touch. Every path is absolute and free of symlinks. */
export const Boundary = z.object({
  ...Workspace.shape,
  added: z.array(Workspace).optional().describe("More folders that are treated as the workspace is."),
  copyOf: Workspace.optional().describe("For an attempt: the person's workspace, of which `root` is a copy."),
  home: z.string().describe("xagent's home, which is never part of a workspace."),
  secrets: strings.describe("xagent's own secrets. No approval uncovers them."),
  hidden: strings.describe("Unreadable, except to an allowed outside call or through a grant."),
  hiddenGlobs: strings.optional().describe("What these match is hidden too."),
  hidesEnvFiles: z.boolean().optional().describe("For a run that has no commands: `.env` files are hidden too."),
  revealed: strings.optional().describe("Paths and globs that are not hidden, whatever those two say."),
  unreadable: strings.optional().describe("Paths and globs of deny rules. They are hidden, and nothing uncovers them."),
  excepted: strings
    .optional()
    .describe("Files that those rules leave out, and globs that they leave open to commands."),
  askToWrite: strings.optional().describe("Paths and globs of ask rules. Sandboxed commands cannot change them."),
  registryFiles: strings.optional().describe("Those of `hidden` from which a package manager gets its credentials."),
  passEnv: strings.optional().describe("Variables that commands get although they look secret."),
  writable: strings.describe("Where tools and commands may write besides those."),
  readOnly: strings
    .optional()
    .describe("Globs, absolute or from `root`. No approval lets a call change what they match."),
  gitConfig: z.boolean().optional().describe("Whether the grant `git-config` holds for every call."),
  network: z.boolean(),
  hosts: strings
    .optional()
    .describe("The hosts that were allowed in advance. If it is absent, `network` means every host or none."),
  unixSockets: z.boolean(),
  grants: z.record(z.string(), Grant),
  keyVariables: strings.describe("Environment variables that hold provider keys. Commands never see them."),
  enclosure: z
    .object({ all: z.string(), own: z.string() })
    .optional()
    .describe(
      "For a trial: everything in `all` is hidden but `own`, which holds its workspace, temp folder and caches.",
    ),
});
export type Boundary = z.infer<typeof Boundary>;

export const JsonObject = z.record(z.string(), z.unknown());
export type JsonObject = z.infer<typeof JsonObject>;

/** How many children one run may start. */
export const SubagentLimits = z.object({
  maxChildren: z.number(),
  maxByProfile: z.record(z.string(), z.number()),
  maxOther: z.number().describe("Of each profile that `maxByProfile` does not name."),
  maxUnprofiled: z.number(),
  maxDepth: z.number(),
});
export type SubagentLimits = z.infer<typeof SubagentLimits>;

const Subagent = z.object({
  title: z.string(),
  profile: z.string().nullable(),
  color: z.string(),
  role: z.string(),
  depth: z.number().describe("Zero for an attempt, which does the person's own request."),
});

export const VariantId = z.object({ scope: z.string(), version: z.string() });
export type VariantId = z.infer<typeof VariantId>;

/** As the `variant` option names it. */
export const variantRefOf = (id: VariantId | null) => (id ? `${id.scope}@${id.version}` : "none");

export const SearchBackend = z.enum(["searxng", "brave", "tavily"]);

export const Plugin = z.object({
  name: z.string(),
  prefix: z.string(),
  folder: z.string(),
  entry: JsonObject.optional().describe("For one that Claude Code installed: what its marketplace says of it."),
});
export type Plugin = z.infer<typeof Plugin>;

export const MAX_ATTEMPTS = 50;
export const AttemptCount = z.int().min(1).max(MAX_ATTEMPTS);

export const RunConfig = z.object({
  kind: RunKind,
  account: z.string().nullable(),
  model: z.string(),
  effort: Effort.nullable().describe("Null leaves it to the model."),
  fastMode: z.boolean(),
  variant: VariantId.nullable(),
  attended: z.boolean(),
  permission: Permission,
  allow: strings.describe("Tools and grants allowed in advance."),
  tools: strings.describe("The run's capabilities."),
  features: strings.describe("The optional features that are on."),
  plugins: z.array(Plugin).describe("The installed plugins that are on."),
  requiredSkills: strings.describe("Besides those that the request names."),
  plan: z.boolean(),
  planShell: z.boolean(),
  questions: z.boolean().describe("Whether the client can show a question."),
  subagents: SubagentLimits,
  subagent: Subagent.nullable().describe("Set for a child."),
  hostPolicy: z.boolean(),
  workingDirectory: z.string(),
  workspaceRoot: z.string(),
  sandbox: Boundary,
  web: z.object({ allowHosts: strings, search: SearchBackend.optional(), searchUrl: z.string().optional() }),
  limits: Limits,
  productName: z.string(),
  outputSchema: JsonObject.nullable(),
  until: z.string().optional().describe("The check: a command that must pass for the run to finish. Empty is none."),
  protect: strings.optional().describe("The globs of what the run may not change, as they were given."),
  attempts: z.int().optional().describe("How many children try the request, each in a copy of the workspace."),
  models: strings.optional().describe("Those that the attempts take in turn."),
});
export type RunConfig = z.infer<typeof RunConfig>;
