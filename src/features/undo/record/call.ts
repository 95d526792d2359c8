/** Records one changing call. A file tool names its paths, so only those are read, before the call and after it. */

import { dirname, join } from "node:path";
import { MAX_SNAPSHOT_BYTES, openReal } from "../../../lib/files/read.ts";
import { entryAt, isWithinAny } from "../../../lib/paths.ts";
import { cutEnd, firstLine } from "../../../lib/text.ts";
import type { Boundary } from "../../../protocol/run-config.ts";
import type { ToolCall } from "../../../runtime/tool.ts";
import { readGitFile, workspacesOf } from "../../../sandbox/git/workspace.ts";
import { HardLinks } from "../../../sandbox/hard-links.ts";
import { writableScratch } from "../../../sandbox/scratch.ts";
import { isSame, type RestorableEntry } from "../store/entry.ts";
import type { ChangeLog } from "./change-log.ts";
import type { OpenFiles } from "./open-files.ts";

const MAX_REFLOG_BYTES = 100_000;

export class CallRecorder {
  /** What each path held before. */
  readonly named = new Map<string, RestorableEntry | undefined>();
  #headMoves: (() => string[])[] = [];
  #held: Disposable | undefined;

  /** `planned` is what each path will hold, for a long change that knows it in advance. */
  constructor(
    readonly context: Pick<ToolCall, "run" | "effect" | "tool"> & {
      planned?: Map<string, RestorableEntry | undefined>;
    },
  ) {}

  get #namesItsPaths() {
    const { command, writes, reads } = this.context.effect;
    return command === undefined && !!(writes ?? reads);
  }

  async begin(log: ChangeLog, files: OpenFiles) {
    const { run, effect, planned } = this.context;
    if (!this.#namesItsPaths) {
      this.#headMoves = workspacesOf(run.config.sandbox).flatMap(({ git }) => (git ? watchHead(git.dir) : []));
      return;
    }
    const links = new HardLinks(run.config.sandbox);
    const hashes: string[] = [];
    this.#held = log.content.holding(hashes);
    for (const written of effect.writes ?? []) {
      const gap = log.whyNotRecorded(written);
      if (gap?.reason === "outside") {
        const isScratch = isWithinAny(written, writableScratch(run));
        if (!isScratch) log.gap(log.isOlderFile(written) ? "lost_outside" : "outside", written);
        continue;
      }
      // A file that the model edits is recorded even in a rebuilt folder, since no tool would make that edit again.
      if (gap && gap.reason !== "rebuilt" && gap.reason !== "unreadable") {
        log.gap(gap.reason === "git" ? "protected" : gap.reason, gap.subject);
        continue;
      }
      for (let folder = dirname(written); !entryAt(folder); folder = dirname(folder)) this.named.set(folder, undefined);
      for (const path of await links.namesOf(written)) {
        await files.settle(path);
        const seen = log.read(path);
        if (seen.entry?.kind === "file") hashes.push(seen.entry.hash);
        // Not as a hard link, which the tool would treat as another name of the file.
        const isCopied = !!planned || (seen.entry?.size ?? 0) <= MAX_SNAPSHOT_BYTES;
        await log.keepBefore(path, seen, [isCopied ? "copy" : "clone"]);
        this.named.set(path, seen.entry);
      }
    }
    if (!planned) return;
    const coming = [...this.named].filter(([path]) => planned.has(path));
    log.writeAhead(coming.map(([path, before]) => ({ path, before, after: planned.get(path) })));
  }

  /** Records what has become of the named paths so far. */
  async record(log: ChangeLog) {
    // A move by a file tool carries the person's content to another path.
    const isMove = [...this.named].some(([path, before]) => before && !entryAt(path));
    const changed: string[] = [];
    for (const [path, before] of this.named) {
      const { entry } = log.read(path);
      if (isSame(before, entry)) continue;
      log.record(path, before, entry, { isByTool: !isMove });
      this.named.set(path, entry);
      changed.push(path);
    }
    // Only now, since keeping content may flush the log, which drops what was written ahead and is not yet recorded.
    for (const path of changed) await log.keepAfter(log.read(path));
  }

  async end(log: ChangeLog) {
    const { run, effect } = this.context;
    using _held = this.#held;
    await this.record(log);
    for (const subject of this.#headMoves.flatMap((moves) => moves())) log.gap("git", subject);
    if (!this.#namesItsPaths && (effect.kind !== "workspace" || effect.grants?.length)) {
      log.gap("outside", firstLine(run.services.redactor.redact(effect.command ?? this.context.tool), 200));
    }
  }
}

/** Returns a function that lists the commits, checkouts and resets since this call, from git's log of HEAD. */
function watchHead(gitDir: string): () => string[] {
  const [log, tables] = [join(gitDir, "logs/HEAD"), join(gitDir, "reftable/tables.list")];
  const [size, tablesAt] = [entryAt(log)?.size ?? 0, entryAt(tables)?.ctimeMs];
  return () => {
    // A reftable holds the log in a binary form, together with the refs.
    if (tablesAt !== undefined) return entryAt(tables)?.ctimeMs === tablesAt ? [] : ["a commit, or a change of refs"];
    const now = entryAt(log);
    if (!now?.isFile() || now.size <= size) return [];
    try {
      using file = openReal(log);
      const lines = file
        .readAt(size, MAX_REFLOG_BYTES)
        .toString()
        .matchAll(/^\w+ (\w{7})[^\t\n]*\t(.*)$/gm);
      return [...lines].map(([, commit, what]) => cutEnd(`${commit} ${what}`, 200));
    } catch {
      return ["a commit, or a change of HEAD"];
    }
  };
}

/** Null before the first commit, and where the refs are not plain files. */
export function headCommit(git: Boundary["git"]): string | null {
  if (!git) return null;
  const readText = (folder: string, name: string) => readGitFile(join(folder, name))?.toString().trim();
  const head = readText(git.dir, "HEAD");
  const ref = head?.match(/^ref: (refs\/.*)$/)?.[1];
  const packed = () =>
    readText(git.commonDir, "packed-refs")
      ?.split("\n")
      .find((line) => line.endsWith(` ${ref}`));
  return (ref ? (readText(git.commonDir, ref) ?? packed()) : head)?.match(/^[\da-f]{40,64}/)?.[0] ?? null;
}
