/** The temp folders of each session, which its commands and its file tools share. They go when this process ends. */
import { mkdirSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Run } from "../run/run.ts";
import { isWithin, realPath } from "../workspace/paths.ts";
import { cacheFolder } from "./cache-folder.ts";
import { entryAt } from "./git-files.ts";
import { opensSharedTmp, personsFolders } from "./policy.ts";
import { makeTempFolder, type TempFolder } from "./temp-folder.ts";

interface Scratch {
  folder: string;
  /** $TMPDIR. */
  temp: string;
  /** A read-only command runs unasked, so it must not be able to change a file that an approved one will use. */
  readTemp: string;
  /** What commands see as /tmp, at level full. */
  tmp: string;
  /** Output that was too long for a result. No command writes here. */
  output: string;
}

/** In the private /tmp, the shim gives this mode to the places that it mounts the person's entries on. */
const MOUNT_POINT_MODE = 0o1000;

const bySession = new Map<string, Scratch>();
let shared: TempFolder | undefined;

function makeScratch({ pins }: Run): Scratch {
  const { enclosure } = pins.sandbox;
  if (!enclosure) shared ??= makeTempFolder();
  const folder = mkdtempSync(`${enclosure?.own ?? shared?.path}/`);
  function make(name: string) {
    mkdirSync(join(folder, name), { mode: 0o700 });
    return join(folder, name);
  }
  return { folder, temp: make("tmp"), readTemp: make("read"), tmp: make("private"), output: make("output") };
}

export const scratchOf = (run: Run) => bySession.getOrInsertComputed(run.sessionId, () => makeScratch(run));

/** Those that a file tool may write in. One that has not been made yet holds no path. */
export function writableScratch({ sessionId, pins }: Run): string[] {
  const scratch = bySession.get(sessionId);
  return [cacheFolder(pins.sandbox), ...(scratch ? [scratch.temp, scratch.tmp] : [])];
}

const expandTemp = (path: string, run: Run) =>
  path.replace(/^\$(TMPDIR|\{TMPDIR\})(?=\/|$)/, () => scratchOf(run).temp);

/** The first name of a path in /tmp, unless the person has opened the real /tmp to this run. */
function nameInTmp(path: string, { pins }: Run): string | undefined {
  return isWithin(path, "/tmp") && !opensSharedTmp(personsFolders(pins.sandbox, [])) ? path.split("/")[2] : undefined;
}

const inPrivateTmp = (path: string, run: Run) => realPath(scratchOf(run).tmp + path.slice("/tmp".length));

export const hasScratch = ({ sessionId }: Run) => bySession.has(sessionId);

/** Whether that real path lies in something that the session has made in its own /tmp. */
export function isInPrivateTmp(path: string, run: Run): boolean {
  const [name, made] = [nameInTmp(path, run), bySession.get(run.sessionId)];
  const own = name && made && entryAt(join(made.tmp, name));
  return !!own && (own.mode & 0o7777) !== MOUNT_POINT_MODE;
}

/** The real path of what a command would find at `path`. */
export function asCommandsSee(path: string, run: Run): string {
  const real = realPath(expandTemp(path, run), run.pins.workingDirectory);
  return isInPrivateTmp(real, run) ? inPrivateTmp(real, run) : real;
}

/** Where a command's write to that real path would land: something new in /tmp is the session's own. */
export async function whereCommandsWrite(path: string, run: Run): Promise<string> {
  const name = nameInTmp(path, run);
  if (!name || entryAt(join("/tmp", name))) return path;
  const { level, supervises } = await (await import("./find.ts")).findSandbox(run.services.env);
  return level === "full" && supervises ? inPrivateTmp(path, run) : path;
}

/** A path in the session's temp folders as the model knows it. */
export function asModelSees(path: string, { sessionId }: Run): string {
  const tmp = bySession.get(sessionId)?.tmp;
  return tmp && isWithin(path, tmp) ? `/tmp${path.slice(tmp.length)}` : path;
}

/** Of one session, or of all. Stop its commands first. */
export async function removeScratch(sessionId?: string) {
  const closing = [...bySession].filter(([id]) => sessionId === undefined || id === sessionId);
  for (const [id] of closing) bySession.delete(id);
  // What a command made read-only stays until the folder around this one goes.
  await Promise.all(closing.map(([, { folder }]) => rm(folder, { recursive: true }).catch(() => {})));
  if (bySession.size > 0) return;
  await using _temp = shared;
  shared = undefined;
}
