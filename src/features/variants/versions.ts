/** Finds, commits and compares the versions of a scope. The store lists them; their files are in `variants/`. */

import { countChanges, differ } from "../../lib/diff.ts";
import { isBinary } from "../../lib/media/content.ts";
import type { FileChange } from "../../protocol/changes.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import type { VariantId } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { storeVersionFiles, type VariantFile, type VariantFiles, versionFiles, versionOf } from "./files.ts";
import type { VariantVersion } from "./schemas.ts";
import { validateVariant } from "./validate.ts";

const MIN_VERSION_CHARS = 4;
const MAX_DIFFED_BYTES = 200_000;

const SELECT = `SELECT scope, version, parent, message, created_at AS createdAt, is_head AS isHead FROM variant_versions`;

const select = ({ store }: Services, rest: string, ...values: string[]): VariantVersion[] =>
  store.sql.all<VariantVersion>(`${SELECT} ${rest}`, ...values).map((row) => ({ ...row, isHead: !!row.isHead }));

export const allVersions = (services: Services) => select(services, "ORDER BY scope, rowid");

export const allHeads = (services: Services) => select(services, "WHERE is_head ORDER BY scope");

export const headOf = (services: Services, scope: string) =>
  select(services, "WHERE is_head AND scope = ?", scope)[0]?.version ?? null;

const setHead = ({ store }: Services, { scope, version }: VariantId) =>
  store.sql.run("UPDATE variant_versions SET is_head = (version = ?) WHERE scope = ?", version, scope);

/** The latest first. */
export function scopeLog(services: Services, scope: string): VariantVersion[] {
  const log = select(services, "WHERE scope = ? ORDER BY rowid DESC", scope);
  if (log.length > 0) return log;
  const scopes = allHeads(services).map(({ scope }) => scope);
  const advice = scopes.length > 0 ? `There are: ${scopes.join(", ")}.` : "`xagent variant commit` makes one.";
  throw new XagentError("not_found", `There is no variant named ${scope}. ${advice}`);
}

/** `ref` is `scope` or `scope@version`. */
export function findVersion(services: Services, ref: string): VariantVersion {
  const [scope = "", start = "head"] = ref.trim().toLowerCase().split(/@(.*)/s, 2);
  const [found, another] = scopeLog(services, scope).filter(({ version, isHead }) =>
    start === "head" ? isHead : start.length >= MIN_VERSION_CHARS && version.startsWith(start),
  );
  if (found && !another) return found;
  const problem = another ? "several versions that start with" : "no version";
  throw new XagentError("not_found", `${scope} has ${problem} "${start}". \`xagent variant log ${scope}\` lists them.`);
}

/** The exact version for a run, with its files checked against their hash. */
export function resolveVariant(services: Services, ref: string): VariantId | null {
  if (ref.trim().toLowerCase() === "none") return null;
  const { scope, version } = findVersion(services, ref);
  versionFiles(services.home.dir, { scope, version });
  return { scope, version };
}

/** Throws with every problem that the folder has. Content that the scope already has is no new version. */
export function commitVariant(
  services: Services,
  scope: string,
  folder: string,
  { message = "", moveHead = true } = {},
) {
  const { files, problems } = validateVariant(folder);
  if (problems.length > 0) {
    const list = problems.map((problem) => `\n- ${problem}`).join("");
    throw invalidRequest(`${folder} is not a valid variant, and nothing was committed.${list}`);
  }
  const { store, home } = services;
  const version = versionOf(files);
  return store.transaction(() => {
    storeVersionFiles(home.dir, { scope, version }, files);
    store.sql.run(
      "INSERT OR IGNORE INTO variant_versions (scope, version, parent, message, created_at) VALUES (?, ?, ?, ?, ?)",
      ...[scope, version, headOf(services, scope), message, new Date().toISOString()],
    );
    if (moveHead) setHead(services, { scope, version });
    return findVersion(services, `${scope}@${version}`);
  });
}

export function moveHead(services: Services, ref: string): VariantVersion {
  const found = findVersion(services, ref);
  versionFiles(services.home.dir, found);
  setHead(services, found);
  return { ...found, isHead: true };
}

export function diffVariants(before: VariantFiles, after: VariantFiles): FileChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .filter((path) => !Bun.deepEquals(before.get(path), after.get(path)))
    .map((path) => changeOf(path, before.get(path), after.get(path)));
}

function changeOf(path: string, before: VariantFile | undefined, after: VariantFile | undefined): FileChange {
  const status = !before ? "added" : !after ? "deleted" : "modified";
  const sides = [before, after].map((file) => file?.bytes ?? Buffer.alloc(0));
  if (sides.some((bytes) => bytes.length > MAX_DIFFED_BYTES || isBinary(bytes))) {
    return { path, status, from: null, added: 0, removed: 0, patch: null };
  }
  const [oldText = "", newText = ""] = sides.map(String);
  const hunks = differ.createPatch(oldText, newText);
  const mode =
    before && after && before.executable !== after.executable ? `new mode ${after.executable ? 100755 : 100644}\n` : "";
  const header = `--- ${before ? `a/${path}` : "/dev/null"}\n+++ ${after ? `b/${path}` : "/dev/null"}\n`;
  return { path, status, from: null, ...countChanges(hunks), patch: mode + header + hunks };
}
