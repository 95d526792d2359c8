import { cutEnd } from "../../lib/text.ts";
import type { FileProblem, TrustItem } from "../../protocol/trust.ts";
import type { Run } from "../../runtime/feature.ts";
import { mayStart } from "./trust.ts";

const MAX_NOTICE_CHARS = 1_000;

/** Says what a run goes without. A person who is watching is not reminded of what they declined. */
export function reportSkipped(run: Run, items: TrustItem[], problems: FileProblem[]) {
  if (run.parentRunId || run.slice > 1) return;
  const skipped = items.filter((item) => !mayStart(item) && !(run.config.attended && item.trust === "declined"));
  const byFile = [...Map.groupBy(skipped, ({ path }) => path)].map(
    ([path, inFile]) => `${inFile.map(({ kind, name }) => `${kind} ${name}`).join(", ")} (${path})`,
  );
  if (skipped.length > 0) {
    const what = cutEnd(byFile.join("; "), MAX_NOTICE_CHARS);
    run.notice("warning", "untrusted", `Skipped until you trust it: ${what}. To review it, run \`xagent trust\`.`);
  }
  if (problems.length > 0) {
    const what = problems.map(({ path, problem }) => `${path}: ${problem}`).join("\n");
    run.notice("warning", "not_loaded", cutEnd(what, MAX_NOTICE_CHARS));
  }
}
