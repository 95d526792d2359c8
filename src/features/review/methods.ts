import { relative } from "node:path";
import * as z from "zod";
import { schemaOf } from "../../agent/prompt/prefix.ts";
import { cutEnd, linesThatFit } from "../../lib/text.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { SessionSettings, StartedRun } from "../../protocol/records.ts";
import { LimitOverrides } from "../../protocol/run-config.ts";
import { defineMethod } from "../../runtime/method.ts";
import { Cwd } from "../../runtime/project.ts";
import { startRun } from "../../runtime/start.ts";
import { defineTool } from "../../runtime/tool.ts";
import { READING_TOOLS } from "../agents/index.ts";
import { allowedPath, readsPath } from "../files/index.ts";
import { type Change, findChange, isPrivate } from "./change.ts";
import { beginReview } from "./reviewer.ts";
import { Findings, Target } from "./schemas.ts";

export const methods = {
  "reviews.start": defineMethod({
    description:
      "Reviews a change, by default the uncommitted work, in a read-only run with a session of its own; its events follow. If the run completes, its `output` has the `findings`, worst first.",
    params: Target.extend({
      cwd: Cwd,
      ...SessionSettings.pick({ model: true, account: true, effort: true }).shape,
      limits: LimitOverrides.optional(),
      awaited: z.boolean().default(false).describe("A person waits for it, so it is no background use of their plan."),
    }),
    result: StartedRun,
    async handle({ cwd, base, commit, runId: reviewed, awaited, limits, ...settings }, context) {
      const { services, connection } = context;
      if ([base, commit, reviewed].filter(Boolean).length > 1)
        throw invalidRequest("A review is of one change. Give only one of a base, a commit and a run.");
      const change = await findChange(cwd, { base, commit, runId: reviewed }, context);
      const ownTools = change.past ? [readReviewedTool(change.past)] : [];
      const tools = [...READING_TOOLS, ...ownTools.map(({ name }) => name)];
      const run = await startRun(
        services,
        {
          ...settings,
          special: { kind: "review", tools, features: [], isAwaited: awaited },
          prompt: `Review ${change.title}.`,
          cwd: change.root,
          limits: { ...limits, slices: 1 },
          outputSchema: schemaOf(Findings),
        },
        { ...connection.host, tools: ownTools },
      );
      beginReview(run, change);
      connection.followRun(run);
      return { runId: run.runId, sessionId: run.sessionId };
    },
  }),
};

const MAX_LINE_CHARS = 500;

/** The file tools see the working tree, which may have moved on since a commit or a run. */
const readReviewedTool = (past: NonNullable<Change["past"]>) =>
  defineTool({
    name: "read_reviewed",
    description:
      "Read a text file as the reviewed change left it, as numbered lines. offset is the first line, from 1.",
    input: z.object({ path: z.string().min(1).max(4_096), offset: z.int().min(1).default(1) }),
    describe: ({ path }) => ({ kind: "read", verb: "Read", paths: path ? [path] : [] }),
    effect: ({ path }, { run }) => readsPath(path, run),
    async run({ offset }, context) {
      const { sandbox } = context.run.config;
      const path = relative(sandbox.root, allowedPath(context));
      if (isPrivate(sandbox, path)) throw new Error(`${path} may hold secrets, so it is not part of the review.`);
      if (!past.covers(path)) throw new Error(`The change did not touch ${path}. Use read.`);
      const text = await past.read(path);
      if (text === undefined || text.includes("\0")) throw new Error(`After the change there is no text file ${path}.`);
      // Masked before it is cut: half of a credential no longer looks like one.
      const lines = context.run.services.redactor.redact(text).replace(/\n$/, "").split("\n");
      const numbered = lines.slice(offset - 1).map((line, at) => `${offset + at}\t${cutEnd(line, MAX_LINE_CHARS)}`);
      const shown = linesThatFit(numbered, context.maxChars - 100);
      const more = shown.length < numbered.length ? ` Go on with offset ${offset + shown.length}.` : "";
      return { text: [...shown, `[The file has ${lines.length} lines.${more}]`].join("\n") };
    },
  });
