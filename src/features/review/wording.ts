/** A review in words. */

import { counted, listSome } from "../../lib/text.ts";
import type { RunRecord } from "../../protocol/records.ts";
import { whyRunEnded } from "../../ui/words.ts";
import type { Finding, Report } from "./schemas.ts";

const MAX_NAMED = 30;

/** A run that stopped may have any text, even the model's empty list of findings, so the stop is said first. */
export const outcomeText = (record: RunRecord) =>
  record.status === "completed"
    ? record.text
    : `The review did not finish. ${whyRunEnded(record)}\n\n${record.text}`.trim();

/** A file's name may hold a line break. */
const nameOf = (path: string) => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);

export const placeOf = ({ path, line }: Finding) => `${nameOf(path)}:${line}`;

export const findingsText = (findings: Finding[]) =>
  findings
    .map(
      (finding) =>
        `${finding.severity}  ${placeOf(finding)}  ${finding.title}\n${finding.detail.trim().replace(/^(?=.)/gm, "  ")}`,
    )
    .join("\n\n");

export function reportText(report: Report, title: string, hasReviewed: boolean): string {
  const { findings, leftOut } = report;
  const outcome = hasReviewed
    ? `${findings.length > 0 ? counted(findings.length, "finding") : "No findings"} in ${title}.`
    : `There is nothing ${leftOut ? "that can be reviewed" : "to review"} in ${title}.`;
  return [findingsText(findings), [outcome, ...caveats(report)].join("\n")].join("\n\n").trim();
}

/** What the findings do not cover. */
export function caveats({ leftOut = [], dropped, incomplete }: Report): string[] {
  return [
    ...(incomplete ? ["The review is incomplete: some of the change was not seen."] : []),
    ...[...Map.groupBy(leftOut, ({ reason }) => reason)].map(([reason, files]) => {
      const names = files.map(({ path }) => nameOf(path));
      return `Left out (${reason}): ${listSome(names, MAX_NAMED)}`;
    }),
    ...(dropped ? [`Dropped ${counted(dropped, "finding")} whose path and line do not exist.`] : []),
  ];
}
