import * as z from "zod";
import { defineMethod } from "../../runtime/method.ts";
import { addTask, verifySuite } from "./authoring.ts";
import { prepareEval, runTrials } from "./evaluate.ts";
import { mergeReports, storedReport } from "./report.ts";
import { AddParams, EvalParams, EvalReport, EvalSpec, ReportParams, SuiteParams } from "./schemas.ts";
import { startExperiment } from "./trials/experiment.ts";
import { cancelMethod, experimentRecords, listMethod, progressMethod } from "./trials/records.ts";
import { ExperimentRecord, Forecast } from "./trials/schemas.ts";
import { openSuite } from "./trials/suite.ts";

const VerifiedCase = z.object({
  name: z.string().describe("`untouched`, `solution` or `wrong/<name>`."),
  ok: z.boolean().describe("The check passed the solution, or failed anything else."),
  output: z.string(),
});

export const methods = {
  "eval.plan": defineMethod({
    description: "Says what `eval.start` would do with the same parameters, and runs nothing.",
    params: EvalParams,
    result: EvalSpec.extend(Forecast.shape),
    async handle(params, { services }) {
      await using suite = await openSuite(params.suite, params.cwd, services.home);
      const definition = await prepareEval(services, suite, params);
      return { ...definition.spec, ...experimentRecords(services).forecast(definition, params.fresh) };
    },
  }),

  "eval.start": defineMethod({
    description: "Starts running every arm on every task, or resumes the same evaluation, and returns at once.",
    params: EvalParams,
    result: ExperimentRecord,
    async handle(params, { services }) {
      await using held = new AsyncDisposableStack();
      const suite = held.use(await openSuite(params.suite, params.cwd, services.home));
      const definition = await prepareEval(services, suite, params);
      return startExperiment(services, definition, params, held, (experiment) =>
        runTrials(experiment, suite, definition.spec, params.account),
      );
    },
  }),

  "eval.get": defineMethod({
    description: "Gives an evaluation's report, from the trials made so far.",
    params: ReportParams,
    result: EvalReport,
    handle: ({ id, trajectories }, { services }) =>
      storedReport(services, experimentRecords(services).get("eval", id), trajectories),
  }),

  "eval.wait": defineMethod({
    description: "Gives an evaluation's report once it has ended.",
    params: ReportParams,
    result: EvalReport,
    handle: async ({ id, trajectories }, { services, connection }) =>
      storedReport(services, await experimentRecords(services).wait("eval", id, connection.signal), trajectories),
  }),

  "eval.progress": progressMethod("eval"),

  "eval.cancel": cancelMethod("eval"),

  "eval.list": listMethod("eval"),

  "eval.merge": defineMethod({
    description: "Makes one report from the JSON reports of an evaluation's shards. Unlike results are refused.",
    params: z.strictObject({ files: z.array(z.string().min(1)).min(1).max(1000) }),
    result: EvalReport,
    handle: ({ files }) => mergeReports(files),
  }),

  "eval.add": defineMethod({
    description: "Turns a run into a task of a suite, from its request and the snapshot of its starting workspace.",
    params: AddParams,
    result: z.object({ folder: z.string(), warnings: z.array(z.string()) }),
    handle: (params, { services }) => addTask(services, params),
  }),

  "eval.verify": defineMethod({
    description:
      "Tries each task's check, with no model: it must pass the reference solution, and fail the untouched task and each wrong one.",
    params: SuiteParams,
    result: z.object({
      ok: z.boolean(),
      tasks: z.array(z.object({ task: z.string(), skipped: z.string().nullable(), cases: z.array(VerifiedCase) })),
    }),
    handle: (params, { services, connection }) => verifySuite(services, params, connection.signal),
  }),
};
