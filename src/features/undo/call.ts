/** One changing call. A file tool names its paths, so only those are looked at, before it and after. */

import { dirname } from "node:path";
import { MAX_SNAPSHOT_BYTES } from "../../lib/files/read.ts";
import { entryAt, isWithin } from "../../lib/paths.ts";
import { firstLine } from "../../lib/text.ts";
import type { ToolCall } from "../../runtime/tool.ts";
import { workspacesOf } from "../../sandbox/git/workspace.ts";
import { HardLinks } from "../../sandbox/hard-links.ts";
import { writableScratch } from "../../sandbox/scratch.ts";
import { watchHead } from "./head.ts";
import type { Ledger } from "./ledger.ts";
import type { OpenFiles } from "./open-files.ts";
import { type Covered, isSame } from "./snapshots/entry.ts";

export class Call {
  /** What each path held before. */
  readonly named = new Map<string, Covered | undefined>();
  #headMoves: (() => string[])[] = [];
  #held: Disposable | undefined;

  constructor(readonly context: Pick<ToolCall, "run" | "effect" | "tool">) {}

  get #namesItsPaths() {
    const { command, writes, reads } = this.context.effect;
    return command === undefined && !!(writes ?? reads);
  }

  async begin(ledger: Ledger, files: OpenFiles) {
    const { run, effect } = this.context;
    if (!this.#namesItsPaths) {
      this.#headMoves = workspacesOf(run.config.sandbox).flatMap(({ git }) => (git ? watchHead(git.dir) : []));
      return;
    }
    const links = new HardLinks(run.config.sandbox);
    const hashes: string[] = [];
    this.#held = ledger.keeper.holding(hashes);
    for (const written of effect.writes ?? []) {
      const gap = ledger.whyNot(written);
      if (gap?.reason === "outside") {
        const isScratch = writableScratch(run).some((folder) => isWithin(written, folder));
        if (!isScratch) ledger.gap(ledger.isOlderFile(written) ? "lost_outside" : "outside", written);
        continue;
      }
      // What the model edits by hand, no tool makes again.
      if (gap && gap.reason !== "rebuilt" && gap.reason !== "unreadable") {
        ledger.gap(gap.reason === "git" ? "protected" : gap.reason, gap.subject);
        continue;
      }
      for (let folder = dirname(written); !entryAt(folder); folder = dirname(folder)) this.named.set(folder, undefined);
      for (const path of await links.namesOf(written)) {
        await files.settle(path);
        const seen = ledger.look(path);
        if (seen.entry?.kind === "file") hashes.push(seen.entry.hash);
        // Not by a link, which the tool would take for one of the file's names.
        await ledger.keepBefore(path, seen, [(seen.entry?.size ?? 0) <= MAX_SNAPSHOT_BYTES ? "copy" : "clone"]);
        this.named.set(path, seen.entry);
      }
    }
  }

  /** Records what has become of the named paths so far. */
  async record(ledger: Ledger) {
    // A move by a file tool carries a person's content to another path.
    const isMove = [...this.named].some(([path, before]) => before && !entryAt(path));
    for (const [path, before] of this.named) {
      const seen = ledger.look(path);
      if (isSame(before, seen.entry)) continue;
      ledger.record(path, before, seen.entry, { isByTool: !isMove });
      this.named.set(path, seen.entry);
      await ledger.keepAfter(seen);
    }
  }

  async end(ledger: Ledger) {
    const { run, effect } = this.context;
    using _held = this.#held;
    await this.record(ledger);
    for (const subject of this.#headMoves.flatMap((moves) => moves())) ledger.gap("git", subject);
    if (!this.#namesItsPaths && (effect.kind !== "workspace" || effect.grants?.length)) {
      ledger.gap("outside", firstLine(run.services.redactor.redact(effect.command ?? this.context.tool), 200));
    }
  }
}
