/** A session's jobs, for the person. A job lives in the process that started it, so no other process has it. */
import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import { shells } from "./shells.ts";

const JobParams = z.strictObject({ sessionId: z.string(), jobId: z.string() });

const ListedJob = z.object({
  jobId: z.string(),
  command: z.string(),
  state: z.enum(["running", "stopped", "ended"]),
  exitCode: z.int().nullable(),
  startedAt: z.string(),
});
export type ListedJob = z.infer<typeof ListedJob>;

function findJob({ sessionId, jobId }: z.infer<typeof JobParams>) {
  const job = shells.get(sessionId)?.jobs.get(jobId);
  if (!job) throw new XagentError("not_found", `The session has no job ${jobId} in this process.`);
  return job;
}

export const methods = {
  "jobs.list": defineMethod({
    description: "Lists the background commands that a session has in this process, the oldest first.",
    params: z.strictObject({ sessionId: z.string() }),
    result: z.object({ jobs: z.array(ListedJob) }),
    handle: ({ sessionId }, { services }) => ({
      jobs: [...(shells.get(sessionId)?.jobs ?? [])].map(
        ([jobId, { started, startedAt }]): ListedJob => ({
          jobId,
          command: services.redactor.redact(started.command.text),
          state: started.exitCode === undefined ? "running" : started.wasStopped ? "stopped" : "ended",
          exitCode: started.exitCode ?? null,
          startedAt,
        }),
      ),
    }),
  }),

  "jobs.output": defineMethod({
    description: "Gives the end of a job's output, redacted. The model still gets what it has not read.",
    params: JobParams,
    result: z.object({ text: z.string() }),
    handle: (params, { services }) => ({ text: services.redactor.redact(findJob(params).log) }),
  }),

  "jobs.stop": defineMethod({
    description: "Stops a job, and returns when it has ended. The model is told that the person stopped it.",
    params: JobParams,
    result: z.object({ jobId: z.string() }),
    async handle(params) {
      const job = findJob(params);
      if (job.started.exitCode === undefined) {
        job.wasStoppedByPerson = true;
        job.started.stop();
        await job.started.ended;
      }
      return { jobId: params.jobId };
    },
  }),
};
