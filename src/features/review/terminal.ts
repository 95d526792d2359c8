/** /review: a page of the findings, from which the chosen ones go to the agent. */

import { basename } from "node:path";
import { callSummary, duration } from "../../ui/conversation-words.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords } from "../../ui/terminal/messages.ts";
import type { Listing, Row, RowAction, Tone } from "../../ui/terminal/page.ts";
import { counted, markdown, muted, strong, warning } from "../../ui/terminal/page-words.ts";
import type { ReviewFlags } from "./flags.ts";
import { type Finding, Report } from "./schemas.ts";
import { caveats, findingsText, outcomeText, placeOf } from "./wording.ts";

export const mount: Mount = (context) => context.addCommand("review", startReview);

const PROGRESS_MS = 1_000;

async function startReview(context: TerminalContext, typed: string) {
  const { client, session, note } = context;
  const { runId } = await client.call("reviews.start", {
    ...(await paramsFor(context, typed)),
    cwd: session.workingDirectory,
    awaited: true,
  });
  let load = progressOf(context, runId);
  const viewer = context.showPage({ title: "Review", filter: "none", load: () => load() });
  const timer = setInterval(() => viewer.reload(), PROGRESS_MS);
  context.attempt(() => viewer.closed.then(() => client.call("runs.interrupt", { runId })));
  // Not awaited, so that what the person types next is not held up.
  context.attempt(async () => {
    const record = await client.call("runs.wait", { runId }).finally(() => clearInterval(timer));
    const report = Report.safeParse(record.output).data;
    // The transcript keeps the outcome when the page has gone.
    note(outcomeText(record), report && !report.incomplete ? "info" : "warning");
    if (!report?.findings.length) return viewer.close();
    const chosen = new Set<Finding>();
    load = async () => findingsListing(context, report, chosen);
    viewer.reload();
  });
}

/** The review has a session of its own, so its events do not come to the terminal unasked. */
function progressOf({ client }: TerminalContext, runId: string) {
  const startedAt = Date.now();
  let [after, part, step] = [0, "", ""];
  return async (): Promise<Listing> => {
    for (const event of (await client.call("runs.events", { runId, after })).events) {
      after = event.seq;
      if (event.type === "notice") [part, step] = event.code === "review_part" ? [event.text, ""] : [part, event.text];
      if (event.type === "tool.started") step = callSummary(event);
    }
    // The time shows that the review is alive while the model thinks.
    const empty = `Working for ${duration(Date.now() - startedAt)}. Esc stops the review.`;
    return { rows: [], summary: [strong(inTerminalWords(part)), muted(step)], empty };
  };
}

/** Commander is loaded only here, since this file is loaded at every launch of the terminal. */
async function paramsFor({ session: { settings } }: TerminalContext, typed: string) {
  const [{ Command }, { addReviewFlags, paramsOf }] = await Promise.all([import("commander"), import("./flags.ts")]);
  const command = addReviewFlags(new Command())
    .helpOption(false)
    .configureOutput({ writeErr() {} })
    .exitOverride(({ message }) => {
      throw new Error(`/review takes --base <ref>, --commit <sha> or --run <id>, and --model <id>.\n${message}`);
    });
  const flags = command.parse(typed.match(/\S+/g) ?? [], { from: "user" }).opts<ReviewFlags>();
  // The session's account and effort belong to its model.
  const own = {
    model: settings.model ?? undefined,
    account: settings.account ?? undefined,
    effort: settings.effort ?? undefined,
  };
  return paramsOf(flags.model ? flags : { ...own, ...flags });
}

const TONES: Record<Finding["severity"], Tone> = { high: "error", medium: "warning", low: "muted" };

function findingsListing({ session, attempt }: TerminalContext, report: Report, chosen: Set<Finding>): Listing {
  const { findings } = report;
  const fix = (label: string, sent: Finding[]): RowAction => ({
    key: "ctrl+s",
    label,
    run(viewer) {
      viewer.close();
      attempt(() =>
        session.send(`Fix these findings of a review. Check each against the code first.\n\n${findingsText(sent)}`),
      );
    },
  });
  const rows = findings.map((finding, at): Row => {
    const { severity, title, detail } = finding;
    const isChosen = chosen.has(finding);
    return {
      id: String(at),
      group: severity,
      mark: { text: isChosen ? "✓" : "○", tone: isChosen ? "success" : TONES[severity] },
      label: title,
      note: basename(placeOf(finding)),
      detail: () => [strong(title), muted(placeOf(finding)), markdown(detail) ?? ""],
      actions: [
        {
          key: "enter",
          label: isChosen ? "leave out" : "choose",
          run: () => chosen.delete(finding) || chosen.add(finding),
        },
        chosen.size > 0
          ? fix(
              `fix the ${chosen.size} chosen`,
              findings.filter((one) => chosen.has(one)),
            )
          : fix("fix this one", [finding]),
      ],
    };
  });
  return { rows, summary: [strong(counted(findings.length, "finding")), ...caveats(report).map(warning)] };
}
