/** One entry of `mcpServers`, in the forms that agents and editors write: its limits, variables and secrets. */
import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import type { Env } from "../../lib/home.ts";
import { quoted } from "../trust/index.ts";

/** The most that a server may send between two requests, or in one HTTP response. */
export const MAX_BYTES = 32_000_000;
export const MAX_LINES = 20_000;
export const FLOODED = `it sent more than ${MAX_BYTES / 1e6} MB or ${MAX_LINES} lines at once`;

export const START_SECONDS = 30;
export const CALL_SECONDS = 120;
/** The limit for a call, even if it keeps reporting progress. */
export const LONGEST_CALL_SECONDS = 900;

const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const words = z.record(z.string(), word).default({});

/** Some agents count in seconds and some in milliseconds. Nobody means a thousand seconds. */
const seconds = z.coerce
  .number()
  .positive()
  .transform((count) => Math.min(count >= 1_000 ? count / 1_000 : count, LONGEST_CALL_SECONDS))
  .optional();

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
      clientMetadataUrl: z.string().optional(),
      callbackPort: z.int().min(1).max(65_535).optional(),
      scopes: z.union([z.string(), z.array(z.string()).transform((list) => list.join(" "))]).optional(),
    })
    .default({}),
  timeout: seconds,
  startTimeout: seconds,
  enabledTools: z.array(z.string()).optional(),
  disabledTools: z.array(z.string()).optional(),
  description: z.string().optional(),
  disabled: z.boolean().default(false),
  enabled: z.boolean().default(true),
});
type Entry = z.infer<typeof Entry>;

export type StdioSpec = { transport: "stdio"; command: string } & Pick<Entry, "args" | "env" | "cwd">;
export type HttpSpec = { transport: "http" | "sse"; url: string } & Pick<Entry, "headers" | "oauth">;
type Common = Pick<Entry, "timeout" | "startTimeout" | "enabledTools" | "disabledTools" | "description" | "disabled">;
/** `ignored` are the entry's keys that mean nothing here. */
export type ServerSpec = (StdioSpec | HttpSpec) & Common & { ignored: string[] };

export function parseSpec(name: string, value: unknown): ServerSpec {
  if (!/^\P{C}{1,200}$/u.test(name)) throw new Error("its name must be 1 to 200 visible characters");
  const { data: entry, error } = Entry.safeParse(value);
  if (error) throw new Error(describeIssues(error));
  const { command, args, env, cwd, headers, oauth, timeout, startTimeout, enabledTools, disabledTools, description } =
    entry;
  const ignored = Object.keys(Object(value)).filter((key) => !(key in Entry.shape));
  const disabled = entry.disabled || !entry.enabled;
  const common = { timeout, startTimeout, enabledTools, disabledTools, description, disabled, ignored };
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
export function expand(spec: ServerSpec, env: Env) {
  const missing = new Set<string>();
  const fill = (text: string) =>
    text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if (value === undefined && fallback === undefined) missing.add(name);
      return value || (fallback ?? "");
    });
  const { description, ...rest } = spec;
  const filled = JSON.parse(JSON.stringify(rest), (_, value) => (typeof value === "string" ? fill(value) : value));
  return { spec: { ...filled, description } as ServerSpec, missing: [...missing] };
}

export const targetOf = (spec: ServerSpec) =>
  spec.transport === "stdio" ? [spec.command, ...spec.args].map(quoted).join(" ") : quoted(spec.url);

/** What the user agrees to in trusting the entry: one line for each part that has an effect. */
export function trustedContent(spec: ServerSpec): string {
  const lines = (label: string, values: object) =>
    Object.entries(values).flatMap(([name, value]) =>
      value === undefined ? [] : `${label}${quoted(name)}: ${quoted(String(value))}`,
    );
  const { timeout, startTimeout, enabledTools, disabledTools, description } = spec;
  const parts =
    spec.transport === "stdio"
      ? [...lines("env ", spec.env), ...lines("", { cwd: spec.cwd })]
      : [...lines("", { type: spec.transport }), ...lines("header ", spec.headers), ...lines("oauth ", spec.oauth)];
  return [
    targetOf(spec),
    ...parts,
    ...lines("", { timeout, startTimeout, enabledTools, disabledTools, description }),
  ].join("\n");
}

const SECRET_NAME = /auth|key|token|secret|cookie|pass|pwd|credential|(^|[_-])(pat|dsn|sig)($|[_-])/i;
/** A long run of letters and digits, which no word, path or version has. */
const RANDOM = /(?=[a-z]{0,64}\d)(?=\d{0,64}[a-z])[a-z\d]{20}/i;
/** Such as the password of a local database, `postgres`, which is all over the project too. */
const WORD = /^[a-z]{8,10}$/i;
const PLAIN = /^([/~]|\.\.?\/|[a-z]+$)/;

/** The settings that are secrets. Masking all of them, such as `production` or a path, would damage every file. */
export function secretsOf(spec: ServerSpec): string[] {
  const pairs =
    spec.transport === "stdio"
      ? [...Object.entries(spec.env), ...optionsIn(spec.args)]
      : [["", spec.url], ["secret", spec.oauth.clientSecret ?? ""], ...Object.entries(spec.headers)];
  return pairs
    .flatMap(([name = "", value = ""]) => secretsIn(name, value.trim()))
    .filter((secret) => !WORD.test(secret));
}

/** `--token=x`, `--token x`, `-e TOKEN=x` and `--header "Authorization: x"`. */
const optionsIn = (args: string[]) =>
  args.flatMap((arg, at) => {
    const [, name, value = ""] = /^([\w-]+)(?:=|:(?!\/\/))(.*)$/s.exec(arg) ?? [];
    if (name) return [[name, value]];
    const option = args[at - 1]?.startsWith("-") && !arg.startsWith("-") ? args[at - 1] : undefined;
    return option !== undefined || arg.includes("://") ? [[option ?? "", arg]] : [];
  });

function secretsIn(name: string, value: string): string[] {
  const url = value.includes("://") && URL.parse(value);
  if (url) {
    const inQuery = [...url.searchParams].flatMap(([name, value]) => secretsIn(name, value));
    const inPath = [url.username, ...url.pathname.split("/")].filter((part) => RANDOM.test(part));
    return [url.password, ...inQuery, ...inPath];
  }
  const bare = value.replace(/^(bearer|basic|token) +/i, "");
  // Letters alone are a secret only where the name leaves no doubt: AUTH_MODE=interactive is a setting.
  const isCertain = /(password|secret|token|key|authorization)$/i.test(name) && !/^[/~]/.test(bare);
  return isCertain || (!PLAIN.test(bare) && (SECRET_NAME.test(name) || RANDOM.test(bare))) ? [bare] : [];
}
