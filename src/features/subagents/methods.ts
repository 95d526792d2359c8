import * as z from "zod";
import { head } from "../../lib/text.ts";
import { Prompt, ShortName } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { RunRecord } from "../../protocol/records.ts";
import { waitForRun } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import { pickChildren } from "./children.ts";
import { spawnChild } from "./spawn.ts";

const results = defineMethod({
  description:
    "Gives the records of a run's children as they stand. It takes nothing from the parent, which still gets each result.",
  params: z.strictObject({
    runId: z.string().describe("The parent."),
    runIds: z.array(z.string()).max(1_000).optional().describe("By default, all its children."),
  }),
  result: z.object({ results: z.array(RunRecord) }),
  async handle({ runId, runIds }, { services }) {
    services.store.runs.get(runId);
    return { results: pickChildren(services.store, runId, runIds) };
  },
});

export const methods = {
  "subagents.spawn": defineMethod({
    description:
      "Starts a child of a run that is live in this process, within that run's budget. The parent is given its result.",
    params: z.strictObject({
      runId: z.string().describe("The parent."),
      brief: Prompt,
      title: ShortName.optional().describe("By default the brief's first line, cut at 60 characters."),
      agent: z.string().optional().describe("A profile's name."),
      tools: z.array(z.string()).max(1_000).optional(),
      continue: z.string().optional().describe("A stopped child to go on with. It takes no slot."),
    }),
    result: z.object({
      runId: z.string(),
      title: z.string(),
      profile: z.string().nullable(),
      tools: z.array(z.string()),
      unavailableTools: z.array(z.string()),
    }),
    handle({ runId, title, ...request }, { services }) {
      services.store.runs.get(runId);
      const parent = services.liveRuns.get(runId);
      if (!parent || parent.task === "call" || parent.task === "compact") {
        throw new XagentError(
          "run_not_live",
          `${runId} is not at work in this process. Ask the process that runs it, while it does.`,
        );
      }
      const [line = ""] = services.redactor
        .redact(request.brief)
        .trim()
        .split(/[\r\n]/, 1);
      const fallback = head(line.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " "), 60).trim();
      return spawnChild(parent, { ...request, title: title ?? fallback });
    },
  }),

  "subagents.wait": defineMethod({
    description: "Like `subagents.results`, once each of those children has settled.",
    params: results.params,
    result: results.result,
    async handle(params, context) {
      const { services, connection } = context;
      const children = (await results.handle(params, context)).results;
      const settled = await Promise.all(children.map(({ runId }) => waitForRun(services, runId, connection.signal)));
      await connection.caughtUp(services.store.runs.get(params.runId).sessionId);
      return { results: settled };
    },
  }),

  "subagents.results": results,
};
