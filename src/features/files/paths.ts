/** From the path that the model typed to a real path and the call's effect, and back to a path to show. */
import { basename, dirname, join, relative } from "node:path";
import * as z from "zod";
import type { Effect } from "../../agent/tool.ts";
import { isWithin, realPath } from "../../lib/paths.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { readEffect, writeEffect } from "../../sandbox/boundary/boundary.ts";
import {
  asCommandsSee,
  asModelSees,
  orInReadTemp,
  whereCommandsWrite,
  writableScratch,
} from "../../sandbox/scratch.ts";
import { describeRealName, withRealNames } from "./confusables.ts";

/** Text that reaches the operating system, which would take a NUL for its end. */
export const systemText = (maxChars: number) =>
  z
    .string()
    .max(maxChars)
    .refine((text) => !text.includes("\0"), "must not hold a NUL character");

export const PathText = systemText(4_096);
export const FilePath = PathText.min(1);
export const GlobText = systemText(1_000);

/** Where a path leads if each name in it is taken as typed. */
export const asTyped = (path: string, run: Run) => asCommandsSee(path.toWellFormed(), run);

export const resolvePath = (path: string, run: Run) => realPath(withRealNames(asTyped(path, run), run.config.sandbox));

/** The entry itself, even if it is a symlink. */
export const resolveEntry = (path: string, run: Run) =>
  withRealNames(join(resolvePath(dirname(path), run), basename(path)), run.config.sandbox);

/** Empty unless `path` only looks like an existing one. */
export function realNameNote(path: string, run: Run): string {
  const typed = asTyped(path, run);
  const real = withRealNames(typed, run.config.sandbox);
  return real === typed ? "" : describeRealName(escapeName(displayPath(real, run)), typed);
}

export const readsPath = (path: string | undefined, run: Run) =>
  readEffect(run.config.sandbox, [orInReadTemp(resolvePath(path ?? ".", run), run)]);

/** No approval opens a hidden path to a search, so none is asked for. */
export function searchesPath(path: string | undefined, run: Run): Effect {
  const effect = readsPath(path, run);
  if (effect.kind !== "outside" || effect.refusal) return effect;
  return { ...effect, refusal: { code: "outside_workspace", reason: `${effect.why}, which searches skip.` } };
}

/** A glob that starts at another folder than the working one, as $TMPDIR/*.log does, is searched for there. */
export function splitGlob(input: { pattern: string; path?: string | undefined }, run: Run): typeof input {
  const [, path, rest] = /^([/~$][^*?[{]*|\$\{\w+\}[^*?[{]*)\/(.+)$/s.exec(input.pattern) ?? [];
  if (input.path || !path) return input;
  const [folder, { workingDirectory }] = [asTyped(path, run), run.config];
  const isAround = path.startsWith("/") && isWithin(workingDirectory, folder);
  return isAround || folder === join(workingDirectory, path) ? input : { path, pattern: `./${rest}` };
}

export async function writesPaths(paths: string[], run: Run): Promise<Effect> {
  const writes = await Promise.all(paths.map((path) => whereCommandsWrite(path, run)));
  return writeEffect(run.config.sandbox, writes, writableScratch(run));
}

export function writesPath(path: string, run: Run) {
  if (path.endsWith("/")) throw new Error(`${path} names a folder. Give a file's path.`);
  return writesPaths([resolvePath(path, run)], run);
}

/** The real path that the gate allowed, by its place in the effect. */
export function allowedPath({ effect }: ToolContext, index = 0): string {
  const path = (effect.writes ?? effect.reads)?.[index];
  if (path === undefined) throw new Error("The call's effect does not name this path.");
  return path;
}

/** A path as the model would write it. */
export const displayPath = (path: string, run: Run) =>
  isWithin(path, run.config.workspaceRoot)
    ? relative(run.config.workingDirectory, path) || "."
    : asModelSees(path, run);

/** A file's name may hold a line break, and must not pass for two lines of a result. */
export const escapeName = (name: string) => (/\p{Cc}/u.test(name) ? JSON.stringify(name) : name);
