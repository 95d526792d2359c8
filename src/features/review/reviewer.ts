/**
 * Drives a review. The run reviews the first part of the change itself. Each later part goes to a child, which has a
 * fresh context and shares the run's cost limit. Then the run's result is the findings of all the parts.
 */

import { relative, resolve } from "node:path";
import type { StopVerdict } from "../../agent/agent.ts";
import { costLimitEnding, FINISHED } from "../../agent/budget.ts";
import { asRecord, fitTokens } from "../../agent/prompt/record.ts";
import { charsFor } from "../../agent/prompt/window.ts";
import { textOrEmpty } from "../../lib/files/read.ts";
import { entryAt, isWithin } from "../../lib/paths.ts";
import type { Run, RunHooks } from "../../runtime/feature.ts";
import { waitForRun } from "../../runtime/liveness.ts";
import { parseReply } from "../structured-output/index.ts";
import { type Change, isPrivate, NO_ROOM, withoutPrivate } from "./change.ts";
import { splitIntoParts } from "./parts.ts";
import { type Finding, Findings, type Report, SEVERITIES } from "./schemas.ts";
import { findingsText, placeOf, reportText } from "./wording.ts";

const reviews = new WeakMap<Run, Review>();

/** Call it before the run's first request. With nothing to review, there is then no request at all. */
export function beginReview(run: Run, change: Change) {
  const review = new Review(run, withoutPrivate(change, run.config.sandbox));
  reviews.set(run, review);
  review.begin();
}

export function attachReviewer(run: Run): RunHooks {
  let mayCorrect = true;
  return {
    // As a section, the diff is sent again after a compaction.
    sections() {
      const text = reviews.get(run.parent ?? run)?.currentPart;
      return text ? [{ id: "change", order: 950, budget: text.length, text }] : [];
    },

    // The gate's own refusal would name flags that a review lacks.
    beforeCall: ({ effect }) =>
      effect.kind === "read"
        ? undefined
        : { refusal: { code: "capability", reason: "A review cannot read that path." } },

    async beforeStop(reply) {
      const review = reviews.get(run.parent ?? run);
      if (!review) throw new Error(`${run.runId} has no change to review.`);
      const misplaced = await review.keep(Findings.parse(parseReply(reply.text)).findings);
      if (misplaced.length > 0 && mayCorrect) {
        mayCorrect = false;
        const list = misplaced.map((finding) => `${placeOf(finding)} ${finding.title}`).join("\n");
        return {
          remind: `These findings point at a path or a line that does not exist:\n${list}\nReply again with only these, each at its true place. Leave out any that has none. Your other findings are kept.`,
        };
      }
      review.dropped += misplaced.length;
      return run.parent ? undefined : review.finish();
    },
  };
}

class Review {
  dropped = 0;
  readonly #parts: string[];
  #at = 0;
  readonly #findings = new Map<string, Finding>();

  constructor(
    private readonly run: Run,
    private readonly change: Change,
  ) {
    // An eighth of it goes to each of the intent and the list of files.
    const eighth = run.window.keptTokens >> 3;
    const { intent, files, past, leftOut } = change;
    const { parts, rest } = splitIntoParts(files, charsFor(6 * eighth));
    const unseen = new Set(rest);
    for (const { path } of rest) leftOut.push({ path, reason: NO_ROOM });
    const list = [
      ...files.flatMap((file) => (unseen.has(file) ? [] : `${file.path} (${file.status})`)),
      ...leftOut.map(({ path, reason }) => `${path} (not shown: ${reason})`),
    ];
    const context = [
      intent && `What the change was meant to do:\n${asRecord(fitTokens(intent, eighth))}`,
      `The files of the whole change:\n${asRecord(fitTokens(list.join("\n"), eighth))}`,
      past && "The working tree may have changed since. read_reviewed gives a file as this change left it.",
      parts.length > 1 && "You get one part of the diff. Others review the rest.",
    ].filter(Boolean);
    this.#parts = parts.map((part) => [...context, `The diff:\n${asRecord(part.trimEnd())}`].join("\n\n"));
  }

  get currentPart() {
    return this.#parts[this.#at];
  }

  begin() {
    if (this.currentPart) {
      this.#announce();
      this.run.refreshSections();
    } else {
      this.#setResult();
      this.run.stop(FINISHED);
    }
  }

  /** Keeps the findings whose place exists, and returns the others. */
  async keep(findings: Finding[]): Promise<Finding[]> {
    const { root } = this.change;
    const misplaced: Finding[] = [];
    for (const given of findings) {
      const finding = {
        ...given,
        title: given.title.replace(/\s+/g, " ").trim(),
        path: relative(root, resolve(root, given.path)),
      };
      if (finding.line < 1 || finding.line > (await this.#lineCount(finding.path))) misplaced.push(given);
      else this.#findings.set(`${placeOf(finding)} ${finding.title}`, finding);
    }
    return misplaced;
  }

  /** Zero if the change has no such file, or if the model may not know it. */
  async #lineCount(path: string): Promise<number> {
    const { root, files, past } = this.change;
    const absolute = resolve(root, path);
    const changed = files.find((file) => resolve(root, file.path) === absolute);
    if (changed?.status === "deleted") return Math.max(1, changed.removed);
    if (path.includes("\0") || isPrivate(this.run.config.sandbox, path) || !(changed || isWithin(absolute, root)))
      return 0;
    const text = past?.covers(path) ? await past.read(path) : textInWorkingTree(absolute);
    return text === undefined ? 0 : text.replace(/\n$/, "").split("\n").length;
  }

  /** Has the later parts reviewed. If one of them does not finish, neither does the review. */
  async finish(): Promise<StopVerdict | undefined> {
    const { run } = this;
    using _waiting = run.waitingFor("child");
    while (++this.#at < this.#parts.length) {
      // What the person gets if the review stops here.
      const soFar = `Only ${this.#at} of ${this.#parts.length} parts were reviewed.`;
      run.setResult({ text: `${soFar}\n\n${findingsText(this.#worstFirst())}`.trim() });
      // A part that needs no tool call would never be stopped by the limit.
      const overLimit = costLimitEnding(run.config.limits, run.sharedCost);
      if (overLimit) return { end: overLimit };
      this.#announce();
      const child = run.startChild({ config: run.config, model: run.model, brief: run.asked() });
      const { terminalCode, terminalReason } = await waitForRun(run.services, child.runId, run.signal);
      if (terminalCode !== "finished") return { end: { code: terminalCode ?? "internal", reason: terminalReason } };
    }
    this.#setResult();
    return undefined;
  }

  #announce() {
    const part = this.#parts.length > 1 ? `, part ${this.#at + 1} of ${this.#parts.length}` : "";
    this.run.notice("info", "review_part", `Reviewing ${this.change.title}${part}.`);
  }

  #worstFirst = () =>
    [...this.#findings.values()].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));

  #setResult() {
    const { title, leftOut, incomplete } = this.change;
    const output: Report = {
      findings: this.#worstFirst(),
      ...(leftOut.length > 0 && { leftOut }),
      ...(this.dropped > 0 && { dropped: this.dropped }),
      ...((incomplete || leftOut.some(({ reason }) => reason === NO_ROOM)) && { incomplete: true }),
    };
    this.run.setResult({ output, text: reportText(output, title, this.#parts.length > 0) });
  }
}

/** A symlink is one line, as it is to git. */
function textInWorkingTree(path: string): string | undefined {
  const entry = entryAt(path);
  return entry?.isFile() ? textOrEmpty(path) : entry?.isSymbolicLink() ? "" : undefined;
}
