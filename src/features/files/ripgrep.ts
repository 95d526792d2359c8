/** Runs the ripgrep that is embedded in the executable. */

import { existsSync, readFileSync } from "node:fs";
import embedded from "../../../dist/ripgrep.bin" with { type: "file" };
import { type Home, placeProgram } from "../../lib/home.ts";
import { cutMiddle } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";

/**
 * Runs its arguments, and stops them when its stdin closes. That happens when enough has been read, and equally when
 * this process is killed: a search that finds nothing would never notice that its reader had gone.
 */
const STOP_ON_EOF = `exec 3<&0
"$@" & search=$!
{ read -r _ <&3; kill $search; } >&- 2>&- & watch=$!
wait $search; status=$?
kill $watch 2>&-; wait; exit $status`;

/** The number under which ripgrep finds the first of `files`. */
export const FIRST_DESCRIPTOR = 4;
const MAX_ERROR_CHARS = 400;

export interface RipgrepCall {
  args: string[];
  cwd: string;
  /** What ends each record of the output. */
  separator: string;
  files?: number[];
  /** Ends the output early, without an error. */
  deadline: AbortSignal;
  /** Called if some file could not be read, or the pattern was too costly on it. */
  onSkipped?(): void;
}

/** Leaving the loop stops the program. Throws ripgrep's own words for a bad pattern. */
export async function* ripgrep(run: Pick<Run, "services" | "signal">, call: RipgrepCall) {
  const { args, cwd, separator, files = [], deadline, onSkipped } = call;
  const { home, env } = run.services;
  const signal = AbortSignal.any([run.signal, deadline]);
  run.signal.throwIfAborted();
  if (deadline.aborted) return;

  const quiet = ["--no-config", "--no-messages", "--no-ignore-messages", "--color=never", "--line-buffered"];
  const child = Bun.spawn(["/bin/sh", "-c", STOP_ON_EOF, "sh", ripgrepPath(home), ...quiet, ...args], {
    cwd,
    // Enough to find the person's global gitignore.
    env: { HOME: env.HOME, XDG_CONFIG_HOME: env.XDG_CONFIG_HOME },
    stdio: ["pipe", "pipe", "pipe", "ignore", ...files],
    // So that a hang-up does not cut short the search of a run that goes on.
    detached: true,
  });
  const stop = () => void child.stdin.end();
  signal.addEventListener("abort", stop);
  try {
    const stderr = child.stderr.text();
    const decoder = new TextDecoder();
    let unfinished = "";
    for await (const chunk of child.stdout) {
      const records = (unfinished + decoder.decode(chunk, { stream: true })).split(separator);
      unfinished = records.pop() ?? "";
      yield* records;
    }
    run.signal.throwIfAborted();
    const status = await child.exited;
    const message = (await stderr).trim().replace(/^rg: |^~*\n/gm, "");
    // 1 means that nothing matched.
    if (status <= 1 || deadline.aborted) return;
    if (status === 2 && !message && onSkipped) return onSkipped();
    const silent = status === 2 ? "a file could not be read, or the pattern is too costly" : `exit status ${status}`;
    throw new Error(`The search failed: ${cutMiddle(message, MAX_ERROR_CHARS) || silent}`);
  } finally {
    signal.removeEventListener("abort", stop);
    stop();
    await child.exited;
  }
}

const placed = new WeakMap<Home, string>();

export function ripgrepPath(home: Home): string {
  const known = placed.get(home);
  if (known && existsSync(known)) return known;
  const path = placeProgram(home, "rg", Bun.zstdDecompressSync(readFileSync(embedded)));
  placed.set(home, path);
  return path;
}
