/** What one command gets of the person's registry credentials. A project's settings never count, only theirs. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { textOrEmpty } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { isWithinAny } from "../../lib/paths.ts";
import { netrcEntries } from "../../lib/redaction/find-secrets.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { REGISTRIES } from "../boundary/grants.ts";
import { hides } from "../boundary/hidden.ts";
import {
  CARGO,
  CARGO_CREDENTIALS,
  NETRC,
  PACKAGE_MANAGERS,
  type PackageManager,
  presentFiles,
} from "../boundary/registry-files.ts";
import { makeTempFolder } from "../platform/temp-folder.ts";
import { isUsedBy, type ToolUse, writableFolders } from "../toolchains/environment.ts";

/** A word that could be run, and not a folder in a path such as ~/.config/pip/pip.conf. */
const PROGRAM = /(?<=^|[\s;&|(`'"]|bin\/|\.\/)[a-z][a-z3-]*(?=[\s;&|)`'"]|\.\d+\s|$)/g;
/** As in `${NPM_TOKEN}`, `$TOKEN` and Maven's `${env.TOKEN}`. */
const REFERENCE = /\$\{?(?:env\.)?(\w+)|%(\w+)%/g;
const URL_HOST = /https?:\/\/(?:[^/@\s]*@)?([\w.-]+)/g;

function usedManagers(boundary: Boundary, use: ToolUse): PackageManager[] {
  if (use.scope === "outside") return [];
  if (use.grants.some(({ name }) => name === REGISTRIES)) return PACKAGE_MANAGERS;
  return PACKAGE_MANAGERS.filter(isUsedBy(new Set(use.text.match(PROGRAM)), boundary, use));
}

/** As variables, since Cargo fails on a link to a hidden file. The default registry's token only publishes. */
function cargoTokens(text: string, isRevealed: boolean): Env {
  const Login = z.object({ token: z.string().optional() });
  const Credentials = z.object({ registry: Login.optional(), registries: z.record(z.string(), Login).default({}) });
  try {
    const { registry, registries } = Credentials.parse(Bun.TOML.parse(text));
    const variableOf = (name: string) => `CARGO_REGISTRIES_${name.toUpperCase().replaceAll("-", "_")}_TOKEN`;
    return {
      ...Object.fromEntries(Object.entries(registries).map(([name, { token }]) => [variableOf(name), token])),
      ...(isRevealed && { CARGO_REGISTRY_TOKEN: registry?.token }),
    };
  } catch {
    // Cargo then says that it has no token.
    return {};
  }
}

export function registryAccess(boundary: Boundary, use: ToolUse, env: Env) {
  const used = usedManagers(boundary, use);
  const files = used.flatMap((manager) => presentFiles(manager.files, env));
  const own = Object.keys(env).filter((name) => used.some(({ variables }) => variables.test(name)));
  const settings = [...files.map(textOrEmpty), ...own.map((name) => env[name])].join("\n");
  const named = [...settings.matchAll(REFERENCE)].flatMap(([, name, other]) => name ?? other ?? []);

  const mayOpen = (path: string) => !!boundary.registryFiles?.includes(path);
  const firstOf = (paths: string[]) => presentFiles(paths, env).slice(0, 1);
  const hosts = [...settings.matchAll(URL_HOST)].map(([, host]) => host?.toLowerCase());
  const hasAll = use.grants.some(({ name }) => name === REGISTRIES);
  const logins =
    hosts.length > 0 && !hasAll ? firstOf(NETRC).filter(mayOpen).map(textOrEmpty).flatMap(netrcEntries) : [];
  const [cargo] = used.includes(CARGO)
    ? firstOf(CARGO_CREDENTIALS).filter((at) => mayOpen(at) || !hides(boundary, at))
    : [];
  // A hidden file is not copied to Bundler's folder in the cache.
  const [bundler] =
    files.length > 0 ? firstOf(["~/.bundle/config"]).filter((at) => files.includes(at) && mayOpen(at)) : [];
  // Where Cargo works in the person's own folder, it fails on a file that it cannot read.
  const inPlace = cargo && isWithinAny(cargo, writableFolders(boundary, use)) ? [cargo] : [];
  return {
    programs: used.flatMap(({ programs }) => programs),
    /** Hidden files that it may read. */
    files: [...files, ...inPlace].filter(mayOpen),
    /** Variables that it gets although they look secret. */
    passed: [...own, ...named],
    variables: {
      ...(cargo && cargoTokens(textOrEmpty(cargo), !mayOpen(cargo))),
      ...(bundler && { BUNDLE_USER_CONFIG: bundler }),
    },
    netrc: logins.flatMap(({ machine, text }) => (machine && hosts.includes(machine) ? `${text}\n` : [])).join(""),
  };
}

/** In a folder of its own, which no command can write and which goes when the command ends. */
export function writeTempNetrc(text: string) {
  const folder = makeTempFolder();
  const path = join(folder.path, ".netrc");
  writeFileSync(path, text, { mode: 0o600 });
  return { variables: { NETRC: path }, remove: () => folder[Symbol.asyncDispose]() };
}
