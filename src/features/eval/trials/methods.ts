/** The methods that `eval` and `refine` have alike. */
import * as z from "zod";
import { defineMethod } from "../../../runtime/method.ts";
import { experimentRecords, type Kind } from "./records.ts";
import { ExperimentId, ExperimentRecord } from "./schemas.ts";

export const listMethod = (kind: Kind) =>
  defineMethod({
    description: "Lists the latest 1,000, the newest first.",
    params: z.strictObject({}),
    result: z.object({ records: z.array(ExperimentRecord) }),
    handle: (_, { services }) => ({ records: experimentRecords(services).list(kind) }),
  });

export const progressMethod = (kind: Kind) =>
  defineMethod({
    description: "Gives the steps done after a cursor, as soon as there is one or it has ended.",
    params: ExperimentId.extend({ after: z.int().default(0) }),
    result: z.object({
      record: ExperimentRecord,
      steps: z.array(z.object({ cursor: z.int(), name: z.string(), note: z.string() })),
    }),
    async handle({ id, after }, { services, connection }) {
      const records = experimentRecords(services);
      await records.wait(kind, id, connection.signal, () => records.notesAfter(id, after).length > 0);
      return services.store.transaction(() => ({
        record: records.get(kind, id),
        steps: records.notesAfter(id, after),
      }));
    },
  });

export const cancelMethod = (kind: Kind) =>
  defineMethod({
    description: "Stops it, whichever process runs it. Starting the same again resumes it.",
    params: ExperimentId,
    result: ExperimentRecord,
    handle({ id }, { services, connection }) {
      const records = experimentRecords(services);
      if (records.get(kind, id).status === "running") records.askCancel(id);
      return records.wait(kind, id, connection.signal);
    },
  });
