import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import { Attachment, Prompt } from "../../protocol/content.ts";
import { anyEvent, type RunEvent } from "../../protocol/events.ts";
import { PageSize, RefusalCode, RunRecord, StartedRun, Status, TerminalCode } from "../../protocol/records.ts";
import { LimitOverrides, Permission, RunKind } from "../../protocol/run-config.ts";
import { findRun, interruptRun, waitForRun } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import { projectContext } from "../../runtime/project.ts";
import { steerRun } from "../../runtime/send.ts";
import { startRun } from "../../runtime/start.ts";
import { describeCall } from "../../runtime/tool.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import type { Condition } from "../../store/runs.ts";

const listParams = {
  sessionId: z.string().optional(),
  kind: RunKind.optional().describe("Without `sessionId` or `about`, the default is `main`."),
  about: z.string().optional().describe("A session, for its side questions and reflections."),
  before: z.string().optional().describe("For the next page: the last runId of this one."),
  limit: PageSize,
};

type ListParams = z.infer<z.ZodObject<typeof listParams>>;

const listConditions = ({ sessionId, kind, about, before }: ListParams): Condition[] => [
  ["session_id = ?", sessionId],
  ["(SELECT kind FROM sessions WHERE sessions.id = session_id) = ?", kind ?? (sessionId || about ? undefined : "main")],
  ["session_id IN (SELECT id FROM sessions WHERE parent_id = ?)", about],
  ["runs.rowid < (SELECT rowid FROM runs WHERE id = ?)", before],
];

const hasEvent = (condition: string) =>
  `EXISTS (SELECT 1 FROM events WHERE events.run_id = runs.id AND json_valid(json) AND ${condition})`;

/** The words of an event, without its keys and ids. */
const WORDS = ["text", "request", "args", "reason", "terminalReason"]
  .map((field) => `coalesce(json ->> '${field}', '')`)
  .join(" || char(10) || ");

const WITH_WORDS =
  "'run.started', 'message.completed', 'tool.started', 'tool.completed', 'tool.refused', 'run.settled'";

/**
 * The full-text index cannot serve: it has whole words of settled runs, and this finds any text in live ones too. So
 * events are read, a few runs at a time, and the rest of the process goes on in between.
 */
const RUNS_AT_ONCE = 8;

export const methods = {
  "runs.find": defineMethod({
    description: "Gives a run's record as it stands.",
    params: z.strictObject({ runId: z.string() }),
    result: RunRecord,
    handle: ({ runId }, { services }) => findRun(services, runId),
  }),

  "runs.wait": defineMethod({
    description: "Gives a run's record once it has settled, after all of its events.",
    params: z.strictObject({ runId: z.string() }),
    result: RunRecord,
    async handle({ runId }, { services, connection }) {
      const record = await waitForRun(services, runId, connection.signal);
      await connection.caughtUp(record.sessionId);
      return record;
    },
  }),

  "runs.interrupt": defineMethod({
    description:
      "Stops a run, or the slice that continues it, and gives that one's record. A settled run is left as it is.",
    params: z.strictObject({ runId: z.string() }),
    result: RunRecord,
    handle: ({ runId }, { services, connection }) => interruptRun(services, runId, connection),
  }),

  "runs.continue": defineMethod({
    description:
      "Starts a new run that goes on from a stopped one, with its configuration and checklist and a new budget.",
    params: z.strictObject({
      runId: z.string(),
      limits: LimitOverrides.optional().describe("Changes to the stopped run's limits."),
      permission: Permission.optional().describe("By default the stopped run's."),
      allow: z.array(z.string()).max(1000).optional().describe("Tools and grants to allow besides the stopped run's."),
      attended: z.boolean().optional().describe("By default, as the stopped run was."),
    }),
    result: StartedRun,
    async handle(params, { services, connection }) {
      const { runId, sessionId } = await startRun(services, { ...params, continues: params.runId }, connection.host);
      connection.followRun({ runId, sessionId });
      return { runId, sessionId };
    },
  }),

  "runs.steer": defineMethod({
    description:
      "Adds a message to a live run, delivered before its next request. If this succeeds, the message is in the conversation exactly once, unless a `message_refused` notice says that a hook kept it out.",
    params: z.strictObject({ runId: z.string(), text: Prompt, attachments: z.array(Attachment).max(100).optional() }),
    result: z.object({ runId: z.string().describe("The run that took it, which may be a later slice.") }),
    async handle({ runId, text: prompt, attachments }, { services, connection }) {
      const { config } = services.store.runs.inputs(runId);
      const project = projectContext({ ...config, services, boundary: config.sandbox });
      const typed = { prompt, attachments };
      const message = prompt.trimStart().startsWith("/")
        ? await (await import("../commands/index.ts")).expandCommand(typed, project, connection.host)
        : typed;
      return { runId: await steerRun(services, runId, message, connection.host) };
    },
  }),

  "runs.list": defineMethod({
    description: "Lists runs, the newest first.",
    params: z.strictObject(listParams),
    result: z.object({ runs: z.array(RunRecord) }),
    async handle(params, { services }) {
      if (params.sessionId !== undefined) services.store.sessions.get(params.sessionId);
      return { runs: services.store.runs.where(listConditions(params), params.limit) };
    },
  }),

  "runs.search": defineMethod({
    description: "Finds the runs that meet every condition given, the newest first.",
    params: z.strictObject({
      status: Status.optional(),
      terminalCode: TerminalCode.optional(),
      refusalCode: RefusalCode.optional(),
      tool: z.string().optional().describe("A tool that the run called."),
      text: z
        .string()
        .min(1)
        .max(1_000)
        .optional()
        .describe(
          "Literal text in a request, message, call or result. ASCII case is ignored. For words in many runs, `history.search` is far quicker.",
        ),
      ...listParams,
    }),
    result: z.object({ runs: z.array(RunRecord) }),
    async handle({ status, terminalCode, refusalCode, tool, text, ...page }, { services, connection }) {
      const { store } = services;
      if (page.sessionId !== undefined) store.sessions.get(page.sessionId);
      const ids = store.runs.idsWhere([
        ...listConditions(page),
        ["status = ?", status],
        ["terminal_code = ?", terminalCode],
      ]);
      const inEvents: Condition[] = [
        [hasEvent("type = 'tool.refused' AND json ->> 'code' = ?"), refusalCode],
        [hasEvent("type = 'tool.started' AND json ->> 'tool' = ?"), tool],
        [hasEvent(`type IN (${WITH_WORDS}) AND instr(lower(${WORDS}), lower(?))`), text],
      ];
      const runs: RunRecord[] = [];
      for (let at = 0; at < ids.length && runs.length < page.limit; at += RUNS_AT_ONCE) {
        const some = JSON.stringify(ids.slice(at, at + RUNS_AT_ONCE));
        const conditions: Condition[] = [["id IN (SELECT value FROM json_each(?))", some], ...inEvents];
        runs.push(...store.runs.where(conditions, page.limit - runs.length));
        await new Promise(setImmediate);
        connection.signal.throwIfAborted();
      }
      return { runs };
    },
  }),

  "runs.requests": defineMethod({
    description:
      "Gives what was asked in a workspace's sessions, redacted and the latest first, for a composer's history.",
    params: z.strictObject({ cwd: z.string().min(1), limit: PageSize }),
    result: z.object({ requests: z.array(z.string()).describe("A person's own command starts with `!`.") }),
    handle: ({ cwd, limit }, { services }) => ({
      requests: services.store.runs.requestsIn(findWorkspace(realFolder(cwd)).root, limit),
    }),
  }),

  "runs.events": defineMethod({
    description: "Gives a run's stored events, in order.",
    params: z.strictObject({
      runId: z.string(),
      after: z.int().min(0).default(0).describe("For the next page: the last `seq` of this one."),
      type: z.string().optional().describe("Only events of this type."),
      limit: PageSize,
    }),
    result: z.object({ events: z.array(anyEvent()) }),
    async handle({ runId, after, type, limit }, { services }) {
      findRun(services, runId);
      // Version 0.1.0 stored calls without a description.
      const described = (event: RunEvent): RunEvent =>
        event.type === "tool.started" && !event.display
          ? { ...event, display: describeCall(services.features, event.tool, event.args) }
          : event;
      return { events: services.store.events.ofRun(runId, after, limit, type).map(described) };
    },
  }),
};
