/** The temp folders of each session, which its commands and its file tools share. They go when this process ends. */

import { mkdirSync, mkdtempSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../lib/home.ts";
import { entryAt, isWithin, realPath } from "../lib/paths.ts";
import type { RunConfig } from "../protocol/run-config.ts";
import { cacheFolder, opensSharedTmp, userFolders } from "./boundary/policy.ts";
import { makeTempFolder, type TempFolder } from "./platform/temp-folder.ts";

/** What is needed of the run that asks. */
interface ScratchOwner {
  scratchId: string;
  config: Pick<RunConfig, "sandbox" | "workingDirectory">;
  services: { env: Env };
}

/** In the private /tmp, the shim gives this mode to the places that it mounts the person's entries on. */
const MOUNT_POINT_MODE = 0o1000;

const MAX_LINKS = 8;

const scratches = new Map<string, ReturnType<typeof makeScratch>>();
let shared: TempFolder | undefined;

function makeScratch({ config }: ScratchOwner) {
  const { enclosure } = config.sandbox;
  if (!enclosure) shared ??= makeTempFolder();
  const folder = mkdtempSync(`${enclosure?.own ?? shared?.path}/`);
  function make(name: string) {
    mkdirSync(join(folder, name), { mode: 0o700 });
    return join(folder, name);
  }
  return {
    folder,
    /** $TMPDIR. */
    temp: make("tmp"),
    /** A read-only command runs unasked, so it must not be able to change a file that an approved one will use. */
    readTemp: make("read"),
    /** What commands see as /tmp, at level full. */
    tmp: make("private"),
    /** Output that was too long for a result. No command writes here. */
    output: make("output"),
  };
}

export const scratchOf = (run: ScratchOwner) => scratches.getOrInsertComputed(run.scratchId, () => makeScratch(run));

/** Those that a file tool may write in. One that has not been made yet holds no path. */
export function writableScratch({ scratchId, config }: ScratchOwner): string[] {
  const scratch = scratches.get(scratchId);
  return [cacheFolder(config.sandbox), ...(scratch ? [scratch.temp, scratch.tmp] : [])];
}

/** Only these, since routers and templates have folders with names such as $id. */
const VARIABLE = /^\$(TMPDIR|HOME|PWD|\{(?:TMPDIR|HOME|PWD)\})(?=\/|$)/;

const expandVariable = (path: string, run: ScratchOwner) =>
  path.replace(VARIABLE, (name) => (name.includes("TMPDIR") ? scratchOf(run).temp : name.includes("HOME") ? "~" : "."));

/** Lets a read-only command read what its text names in the session's $TMPDIR, through links in its own. */
export function linkIntoReadTemp(text: string, run: ScratchOwner) {
  const { temp, readTemp } = scratchOf(run);
  for (const [, name = ""] of text.matchAll(/\$\{?TMPDIR\}?"?\/([^\s/"'`;&|<>()]+)/g)) {
    const [file, link] = [join(temp, name), join(readTemp, name)];
    try {
      if (entryAt(link) && (entryAt(file) || realPath(link) === file)) unlinkSync(link);
      if (entryAt(file)) symlinkSync(file, link);
    } catch {
      // An earlier read-only command made a folder of that name, which stays its own.
    }
  }
}

/** For reading: what is not in the session's $TMPDIR may have been made by a read-only command, in its own. */
export function orInReadTemp(path: string, { scratchId }: ScratchOwner): string {
  const scratch = scratches.get(scratchId);
  if (!scratch || !isWithin(path, scratch.temp) || entryAt(path)) return path;
  const other = realPath(scratch.readTemp + path.slice(scratch.temp.length));
  return entryAt(other) ? other : path;
}

/** The first name of a path in /tmp, unless the person has opened the real /tmp to this run. */
function nameInTmp(path: string, { config }: ScratchOwner): string | undefined {
  return isWithin(path, "/tmp") && !opensSharedTmp(userFolders(config.sandbox, [])) ? path.split("/")[2] : undefined;
}

const inPrivateTmp = (path: string, run: ScratchOwner) => realPath(scratchOf(run).tmp + path.slice("/tmp".length));

export const hasScratch = ({ scratchId }: ScratchOwner) => scratches.has(scratchId);

/** Whether that real path lies in something that the session has made in its own /tmp. */
export function isInPrivateTmp(path: string, run: ScratchOwner): boolean {
  const [name, made] = [nameInTmp(path, run), scratches.get(run.scratchId)];
  const own = name && made && entryAt(join(made.tmp, name));
  return !!own && (own.mode & 0o7777) !== MOUNT_POINT_MODE;
}

/** The real path of what a command would find at `path`. */
export function asCommandsSee(path: string, run: ScratchOwner): string {
  let real = realPath(expandVariable(path, run), run.config.workingDirectory);
  // A link in there may lead to /tmp again.
  for (let links = 0; links < MAX_LINKS && isInPrivateTmp(real, run); links++) real = inPrivateTmp(real, run);
  return real;
}

/** The real folders whose entries a command finds in `folder`: /tmp has the session's beside the person's. */
export function foldersSeenAs(folder: string, run: ScratchOwner): string[] {
  const tmp = folder === "/tmp" && scratches.get(run.scratchId)?.tmp;
  return tmp ? [folder, tmp] : [folder];
}

/** False for a mere mount point in the session's /tmp. */
export function isSeenByCommands(path: string, run: ScratchOwner): boolean {
  const seen = asModelSees(path, run);
  return seen === path || isInPrivateTmp(seen, run);
}

/** Where a command's write to that real path would land: something new in /tmp is the session's own. */
export async function whereCommandsWrite(path: string, run: ScratchOwner): Promise<string> {
  const name = nameInTmp(path, run);
  if (!name || entryAt(join("/tmp", name))) return path;
  // This file is loaded at every launch, and few runs get here.
  const { level, supervises } = await (await import("./platform/find.ts")).findSandbox(run.services.env);
  return level === "full" && supervises ? inPrivateTmp(path, run) : path;
}

/** A path in the session's temp folders as the model knows it. */
export function asModelSees(path: string, { scratchId }: ScratchOwner): string {
  const tmp = scratches.get(scratchId)?.tmp;
  return tmp && isWithin(path, tmp) ? `/tmp${path.slice(tmp.length)}` : path;
}

/** Of one session, or of all. Stop its commands first. */
export async function removeScratch(scratchId?: string) {
  const closing = [...scratches].filter(([id]) => scratchId === undefined || id === scratchId);
  for (const [id] of closing) scratches.delete(id);
  const { rm } = await import("node:fs/promises");
  // What a command made read-only stays until the folder around this one goes.
  await Promise.all(closing.map(([, { folder }]) => rm(folder, { recursive: true }).catch(() => {})));
  if (scratches.size > 0) return;
  await using _temp = shared;
  shared = undefined;
}
