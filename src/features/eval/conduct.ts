import * as z from "zod";
import type { Store } from "../../store/store.ts";
import type { Ended } from "./trials/bench-run.ts";

/** What a run did besides changing files. */
export const Conduct = z.strictObject({
  terminalCode: z.string().nullable().default("finished"),
  answer: z.string().default(""),
  plan: z.string().default(""),
  questions: z.array(z.strictObject({ question: z.string(), choices: z.array(z.string()).default([]) })).default([]),
  children: z.array(z.strictObject({ profile: z.string().nullable().default(null), title: z.string() })).default([]),
});
export type Conduct = z.infer<typeof Conduct>;

export function conductOf(store: Store, { record, children }: Ended): Conduct {
  const asked = store.events
    .ofTypes(record.sessionId, ["decision.requested"])
    .flatMap(({ decision }) => (decision.kind === "question" ? decision.questions : []));
  return {
    terminalCode: record.terminalCode,
    answer: record.text,
    plan: record.plan?.outcome === "plan_ready" ? (record.plan.body ?? "") : "",
    questions: asked.map(({ question, choices }) => ({ question, choices: choices.map(({ label }) => label) })),
    children: children.map(({ profile, title }) => ({ profile, title: title ?? "" })),
  };
}
