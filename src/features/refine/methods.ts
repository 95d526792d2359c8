import * as z from "zod";
import { shellWords } from "../../lib/text.ts";
import { FileChange } from "../../protocol/changes.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { variantRefOf } from "../../protocol/run-config.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import {
  cancelMethod,
  ExperimentId,
  ExperimentRecord,
  experimentRecords,
  Forecast,
  listMethod,
  progressMethod,
  startExperiment,
} from "../eval/index.ts";
import { assertPluginsTrusted, diffVariants, headOf, moveHead } from "../variants/index.ts";
import { addToLibrary, filesOf, type MaybeVersion, type StepResult, variantIdOf } from "./evidence.ts";
import { prepareRefinement } from "./prepare.ts";
import { refine } from "./refine.ts";
import { LedgerEntry, Refinement, RefineParams, RefineSpec } from "./schemas.ts";

const maybeVersion = z.string().nullable();

export const methods = {
  "refine.plan": defineMethod({
    description: "Says what `refine.start` would do with the same parameters, and runs nothing.",
    params: RefineParams,
    result: RefineSpec.extend({ ...Forecast.shape, warnings: z.array(z.string()) }),
    async handle(params, { services }) {
      await using held = new AsyncDisposableStack();
      const { definition, warnings } = await prepareRefinement(services, params, held);
      return { ...definition.spec, ...experimentRecords(services).forecast(definition, params.fresh), warnings };
    },
  }),

  "refine.start": defineMethod({
    description:
      "Starts refining a scope's head on one task, or resumes the same refinement, and returns at once. The head does not move.",
    params: RefineParams,
    result: ExperimentRecord,
    async handle(params, { services }) {
      await using held = new AsyncDisposableStack();
      const { definition, context } = await prepareRefinement(services, params, held);
      return startExperiment(services, definition, params, held, (experiment) => refine({ ...context, experiment }));
    },
  }),

  "refine.get": defineMethod({
    description: "Gives a refinement's ledger and result, as far as it has come.",
    params: ExperimentId,
    result: Refinement,
    handle: ({ id }, { services }) => resultOf(services, experimentRecords(services).get("refine", id)),
  }),

  "refine.wait": defineMethod({
    description: "Gives a refinement's ledger and result once it has ended.",
    params: ExperimentId,
    result: Refinement,
    handle: async ({ id }, { services, connection }) =>
      resultOf(services, await experimentRecords(services).wait("refine", id, connection.signal)),
  }),

  "refine.progress": progressMethod("refine"),

  "refine.cancel": cancelMethod("refine"),

  "refine.list": listMethod("refine"),

  "refine.adopt": defineMethod({
    description:
      "Gives the diff from the scope's head to a refinement's result. Called again with that `head`, once a person has agreed, it moves the head and adds the variant to the library.",
    params: ExperimentId.extend({
      candidate: z.int().min(1).optional().describe("Which composed variant. The default is the selected one."),
      head: maybeVersion.optional().describe("From the call that gave the diff. Without it nothing changes."),
    }),
    result: z.object({
      adopted: z.boolean(),
      scope: z.string(),
      version: z.string(),
      head: maybeVersion.describe("Before this call. Null if the scope had none."),
      headHasMoved: z.boolean().describe("Since the refinement started. Adopting then undoes that move."),
      files: z.array(FileChange),
      lessons: z.string(),
      evalCommand: z.string().nullable(),
    }),
    handle({ id, candidate, head: shownHead }, { services }) {
      const { store, home } = services;
      const refinement = resultOf(services, experimentRecords(services).get("refine", id));
      const { scope, base } = refinement;
      const version = versionToAdopt(refinement, candidate);
      assertPluginsTrusted(services, { scope, version });
      const lessons = refinement.lessons ?? "";

      return store.transaction(() => {
        const head = headOf(services, scope);
        if (head === version) throw invalidRequest(`${scope}@${version} is the head already.`);
        const files = diffVariants(filesOf(home.dir, scope, head), filesOf(home.dir, scope, version));

        const adopted = shownHead !== undefined;
        if (adopted && shownHead !== head)
          throw invalidRequest(`The head of ${scope} moved after the diff was made. Look again.`);
        if (adopted) moveHead(services, `${scope}@${version}`);
        if (adopted) addToLibrary(services, { scope, version }, lessons);
        const command = evalCommand(refinement, version);
        return { adopted, scope, version, head, headHasMoved: head !== base, files, lessons, evalCommand: command };
      });
    },
  }),
};

function resultOf(services: Services, record: ExperimentRecord): Refinement {
  const records = experimentRecords(services);
  const spec = records.spec<RefineSpec>(record.id);
  const steps = records.results<StepResult>(record.id);
  const files = (version: MaybeVersion) => filesOf(services.home.dir, spec.scope, version);

  const candidates = Array.from({ length: spec.k }, (_, place) => `composed ${place + 1}`).flatMap((name) => {
    const proposal = steps.get(`propose ${name}`);
    return proposal ? { name, version: proposal.version, rationale: proposal.text } : [];
  });
  const selection = steps.get("select");
  const chosen = candidates.find(({ name }) => `run ${name}` === selection?.choice);
  const selected = chosen && {
    name: chosen.name,
    version: chosen.version,
    reason: selection?.text ?? "",
    files: diffVariants(files(spec.base), files(chosen.version)),
  };
  return {
    ...spec,
    record,
    ledger: [...steps.values()].map((step) => LedgerEntry.parse(step)),
    candidates,
    selected: selected ?? null,
    lessons: steps.get("reflect")?.text ?? null,
    evalCommand: evalCommand(spec, chosen?.version ?? null),
  };
}

function versionToAdopt({ record, candidates, selected, base }: Refinement, number: number | undefined): string {
  if (record.status !== "completed")
    throw invalidRequest(`${record.id} is ${record.status}, so it has no result to adopt.`);
  const chosen = number === undefined ? selected : candidates[number - 1];
  if (!chosen) {
    const problem = number === undefined ? "selected no variant" : `has no candidate ${number}`;
    throw invalidRequest(`${record.id} ${problem}. Choose with --candidate, from 1 to ${candidates.length}.`);
  }
  if (chosen.version === null || chosen.version === base)
    throw invalidRequest(`${chosen.name} is the variant that ${record.id} started from, so there is nothing to adopt.`);
  return chosen.version;
}

const quoteIfNeeded = (text: string) => (/^[\w@%+=:,./-]+$/.test(text) ? text : shellWords([text]));

/** Leaves out the task that was refined on, where a gain would prove nothing. */
function evalCommand({ task, scope, base, executor }: RefineSpec, version: MaybeVersion): string | null {
  if (version === null || version === base) return null;
  const suite = task.suite === null ? ["coding"] : [task.suite, "--except", task.name];
  const variants = [base, version].flatMap((each) => ["--variant", variantRefOf(variantIdOf(scope, each))]);
  const effort = executor.effort ? ["--effort", executor.effort] : [];
  return ["xagent", "eval", ...suite, ...variants, "--model", executor.model, ...effort].map(quoteIfNeeded).join(" ");
}
