/** One entry of `mcpServers`, as the agents and editors that use that shape write it. */
import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import type { Env } from "../../lib/home.ts";
import { quoted } from "../trust/index.ts";
import { LONGEST_CALL_SECONDS } from "./limits.ts";

const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const words = z.record(z.string(), word).default({});

const Entry = z.object({
  type: z.string().optional(),
  command: z.string().trim().min(1).optional(),
  args: z.array(word).default([]),
  env: words,
  cwd: z.string().optional(),
  url: z.string().trim().optional(),
  serverUrl: z.string().trim().optional(),
  httpUrl: z.string().trim().optional(),
  headers: words,
  oauth: z
    .object({
      clientId: z.string().optional(),
      clientSecret: z.string().optional(),
      callbackPort: z.int().min(1).max(65_535).optional(),
      scopes: z.union([z.string(), z.array(z.string()).transform((list) => list.join(" "))]).optional(),
    })
    .default({}),
  // Some agents count it in seconds and some in milliseconds. Nobody means a thousand seconds.
  timeout: z.coerce
    .number()
    .positive()
    .transform((count) => Math.min(count >= 1_000 ? count / 1_000 : count, LONGEST_CALL_SECONDS))
    .optional(),
  description: z.string().optional(),
  disabled: z.boolean().default(false),
  enabled: z.boolean().default(true),
});
type Entry = z.infer<typeof Entry>;

export type StdioSpec = { transport: "stdio"; command: string } & Pick<Entry, "args" | "env" | "cwd">;
export type HttpSpec = { transport: "http" | "sse"; url: string } & Pick<Entry, "headers" | "oauth">;
export type Spec = (StdioSpec | HttpSpec) & Pick<Entry, "timeout" | "description" | "disabled">;

export function parseSpec(name: string, value: unknown): Spec {
  if (!/^\P{C}{1,200}$/u.test(name)) throw new Error("its name must be 1 to 200 visible characters");
  const { data: entry, error } = Entry.safeParse(value);
  if (error) throw new Error(describeIssues(error));
  const { command, args, env, cwd, headers, oauth, timeout, description } = entry;
  const common = { timeout, description, disabled: entry.disabled || !entry.enabled };
  const url = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  if (command !== undefined && url === undefined) return { ...common, transport: "stdio", command, args, env, cwd };
  if (command !== undefined || url === undefined) throw new Error('it needs either a "command" or a "url"');

  const type =
    entry.type?.toLowerCase().replace(/^streamable[-_]?/, "") ?? (/\/sse\/?(\?|$)/.test(url) ? "sse" : "http");
  if (type !== "http" && type !== "sse") throw new Error(`with a "url" its type must be http or sse, not ${type}`);
  return { ...common, transport: type, url, headers, oauth };
}

export function checkUrl(url: string) {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) throw new Error("its url must start with https:// or http://");
}

export const hasOwnKey = ({ headers }: HttpSpec) => Object.keys(headers).some((name) => /^authorization$/i.test(name));

const VARIABLE = /\$\{(?:env:)?(?<name>\w+)(?::-(?<fallback>[^}]*))?\}/g;

/** Fills in `${NAME}` and `${NAME:-default}`, once: a value that holds another stays as it is. */
export function expand(spec: Spec, env: Env) {
  const missing = new Set<string>();
  const fill = (text: string) =>
    text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if (value === undefined && fallback === undefined) missing.add(name);
      return value || (fallback ?? "");
    });
  const { description, ...rest } = spec;
  const filled = JSON.parse(JSON.stringify(rest), (_, value) => (typeof value === "string" ? fill(value) : value));
  return { spec: { ...filled, description } as Spec, missing: [...missing] };
}

export const targetOf = (spec: Spec) =>
  spec.transport === "stdio" ? [spec.command, ...spec.args].map(quoted).join(" ") : quoted(spec.url);

/** All of the entry that has an effect, a line for each part. */
export function contentOf(spec: Spec): string {
  const lines = (label: string, values: object) =>
    Object.entries(values).flatMap(([name, value]) =>
      value === undefined ? [] : `${label}${quoted(name)}: ${quoted(String(value))}`,
    );
  const { timeout, description } = spec;
  const parts =
    spec.transport === "stdio"
      ? [...lines("env ", spec.env), ...lines("", { cwd: spec.cwd })]
      : [...lines("", { type: spec.transport }), ...lines("header ", spec.headers), ...lines("oauth ", spec.oauth)];
  return [targetOf(spec), ...parts, ...lines("", { timeout, description })].join("\n");
}
