/**
 * The JSON Schema of config.json, for editors and the manual. The core keys are described here, and not in their zod
 * schema: that is built at every launch, and `.describe()` would copy each part. A feature describes its own keys.
 */
import * as z from "zod";
import { configSchema, resolveLimits, type UserConfig } from "../../runtime/config.ts";
import { FEATURES } from "../features.ts";
import type { JsonSchema } from "../rpc/openrpc.ts";

export function configJsonSchema(): JsonSchema {
  // Draft 7 is the latest that every editor supports in full.
  const schema: JsonSchema = z.toJSONSchema(configSchema(FEATURES), { io: "input", target: "draft-7" });
  const defaults = Object.entries(resolveLimits(Number.POSITIVE_INFINITY));
  for (const [path, key] of keysOf(schema)) {
    key.description = Reflect.get(DESCRIPTIONS, path) ?? key.description;
    key.default ??= defaults.find(([name]) => path === `limits.${name}`)?.[1];
  }
  return schema;
}

/** Every key at any depth, each before the keys inside it. `<name>` stands for a name that the user chooses. */
export function keysOf({ properties = {}, additionalProperties }: JsonSchema, prefix = ""): [string, JsonSchema][] {
  if (typeof additionalProperties === "object") return keysOf(additionalProperties, `${prefix}<name>.`);
  return Object.entries(properties).flatMap(([name, key]): [string, JsonSchema][] =>
    typeof key === "object" ? [[prefix + name, key], ...keysOf(key, `${prefix}${name}.`)] : [],
  );
}

/** The paths that `keysOf` gives, as a type. */
type Paths<Value> = Value extends string | number | boolean | unknown[] | null | undefined
  ? never
  : string extends keyof Value
    ? `<name>.${Paths<Value[string & keyof Value]>}`
    : { [Key in keyof Value & string]: Key | `${Key}.${Paths<Value[Key]>}` }[keyof Value & string];

const DESCRIPTIONS: Record<Paths<UserConfig>, string> = {
  model:
    "The model to use, as `provider/id` or a short name such as `sonnet`. Without it, xagent uses the model that you chose with `xagent login`, or else the default model of the first provider that has a key.",
  fallbackModels:
    "Up to ten models, as `provider/id`. They are tried in order when the model is overloaded or has reached a rate limit.",
  effort:
    "How hard the model thinks. Without it, the model decides. If a known model does not have this level, it gets the nearest one that it has.",
  variant: "The variant of the agent to use when a run does not name one. `xagent variant` lists them.",
  productName:
    "The name that the agent calls itself and that the terminal's welcome shows, in place of Xingular Agent.",

  providers: "Adds providers of your own, or changes built-in ones. `<name>` is the provider's name.",
  "providers.<name>.api":
    "The API that the server speaks: `anthropic` (Messages), `responses` or `chat` (Chat Completions). For a provider of your own, the default is `chat`.",
  "providers.<name>.baseUrl":
    "The server's address, up to and including `/v1`. A provider of your own needs it, and a built-in one has a default.",
  "providers.<name>.headers": "Extra HTTP headers for every request, by name. The value `null` removes a header.",
  "providers.<name>.body":
    "Extra fields for every request. Objects are merged with those that xagent sends, and the value `null` removes a field.",
  "providers.<name>.apiKeyCommand":
    "A shell command that prints the key, which is then used before any other and never stored. It runs outside the sandbox, in `/`, with no terminal, for at most 30 seconds. It runs again after half an hour, when a JSON Web Token is about to expire, and when the service refuses the key.",
  "providers.<name>.apiKeyEnv":
    "The name of the environment variable that holds the key. The agent's commands never see this variable.",

  models:
    "Corrects what xagent knows of a model from its catalogue or from the server. `<name>` is the model, as `provider/id`.",
  "models.<name>.contextWindow": "The most tokens that a request may hold. xagent needs at least 6,000.",
  "models.<name>.maxOutput": "The most tokens in one reply. A run never asks for more than a fifth of the window.",
  "models.<name>.price": "The model's prices, in US dollars for a million tokens. A cost limit needs them.",
  "models.<name>.price.input": "The price of input tokens.",
  "models.<name>.price.output": "The price of output tokens.",
  "models.<name>.price.cacheRead": "The price of tokens that are read from the cache. The default is `input`.",
  "models.<name>.price.cacheWrite": "The price of tokens that are written to the cache. The default is `input`.",

  permission:
    "The permission mode. With `ask`, each change needs your approval. `auto` allows edits and sandboxed commands in the workspace. `full` allows every call, but this file can set it only for a run that you attend and did not start detached.",

  sandbox: "What the agent's tools and sandboxed commands may reach. A path is absolute or starts with `~/`.",
  "sandbox.network":
    "The hosts that commands may reach, besides localhost and your package registries. Write a host as `api.example.com`, `*.corp.example` or `git.example.com:2222`. `true` allows every host, and `false` allows none.",
  "sandbox.unixSockets": "Whether commands may connect to unix sockets outside the workspace.",
  "sandbox.writable": "Paths outside the workspace that commands and the file tools may write to.",
  "sandbox.hide":
    "Paths that neither tools nor commands may read, besides those that are hidden by default. You can also write globs, and paths from the workspace's root.",
  "sandbox.reveal":
    "Paths that tools and commands may read although they are hidden. You can also write globs, and paths from the workspace's root.",
  "sandbox.passEnv":
    "Environment variables that commands get although they look like secrets. In a name, `*` matches anything.",
  "sandbox.grants":
    "Adds grants, or replaces built-in ones. A grant is a named set of extra access that one sandboxed command may ask for. Its paths may also start with a variable, such as `$HOME`.",
  "sandbox.grants.<name>.description": "What the grant is for, in a few words.",
  "sandbox.grants.<name>.read": "Paths that a command may read with this grant.",
  "sandbox.grants.<name>.write": "Paths that a command may write to with this grant.",
  "sandbox.grants.<name>.sockets": "Unix sockets that a command may connect to with this grant.",
  "sandbox.grants.<name>.env": "Environment variables that a command sees only with this grant.",
  "sandbox.grants.<name>.hosts": "Hosts that a command may reach with this grant.",
  "sandbox.grants.<name>.programs":
    "Programs that need this grant. When a command that runs one of them fails, the model is told of the grant.",

  limits:
    "A run's budget and timeouts. Zero means no limit. A run may use its budget several times over, and each such part of the run is a slice.",
  "limits.toolCalls": "The most tool calls in one slice.",
  "limits.minutes":
    "The most minutes of work in one slice. Time does not count while the run waits for you or the machine is asleep.",
  "limits.newTokens": "The most tokens in one slice. Input, output and cache writes count, and cache reads do not.",
  "limits.costUsd":
    "The most that a run may cost, in US dollars, with all of its slices and subagents. The model's price must be known.",
  "limits.compactions":
    "How often the history may be summarised in one slice. If the model's window is under 64,000 tokens, the default is no limit.",
  "limits.slices": "How many times a run may use its budget, one slice after another.",
  "limits.heartbeatSeconds": "The seconds between two `heartbeat` events.",
  "limits.stallSeconds": "A run that makes no progress for this many seconds ends as `stalled`.",
  "limits.toolStallSeconds": "A run ends as `stalled` when one tool call has taken this many seconds.",
  "limits.firstTokenSeconds":
    "How many seconds to wait for a reply to begin. The request is then sent again, and the third silence ends the run as `stalled`. If you set `stallSeconds` lower than this default, the default follows it.",
  "limits.streamIdleSeconds": "How many seconds a reply that has begun may be silent before the request is sent again.",
  "limits.waitMinutes":
    "How many minutes to wait for a provider's outage or rate limit to end. This time does not count against `minutes`.",

  $schema: "The path of the file that `xagent config schema` prints. Your editor reads it, and xagent does not.",
};
