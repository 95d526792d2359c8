import * as z from "zod";
import { version } from "../../lib/version.ts";
import { XagentError } from "../../protocol/errors.ts";
import { Effort } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { hiddenFrom } from "../eval/trials/hidden.ts";
import { pinPlayer } from "../eval/trials/probe.ts";
import { ExperimentOptions } from "../eval/trials/schemas.ts";
import { assertSandbox } from "../eval/trials/script.ts";
import { whyNotHere } from "../eval/trials/task.ts";
import { hashTree } from "../eval/trials/tree.ts";
import { resolveVariant, Scope } from "../variants/index.ts";
import { RefineMode, type RefineTerms } from "./schemas.ts";
import { openSource } from "./source.ts";

const player = { model: z.string().optional(), effort: Effort.optional(), account: z.string().optional() };

export const RefineParams = z.strictObject({
  task: z.string().min(1).describe("A task's folder, a shipped task as `coding/<name>`, or a run's id."),
  cwd: z.string().min(1).default(".").describe("What `task` is relative to."),
  scope: z.string().trim().toLowerCase().pipe(Scope),
  k: z.int().min(1).max(16).default(3),
  mode: RefineMode.default("parallel"),
  ...player,
  improver: z.strictObject(player).default({}).describe("The default is the executions' model, effort and account."),
  ...ExperimentOptions.shape,
});

const providerOf = (model: string) => model.split("/", 1)[0];

export async function designRefinement(
  services: Services,
  params: z.infer<typeof RefineParams>,
  held: AsyncDisposableStack,
) {
  await assertSandbox(services);
  const { cwd, scope, k, mode, maxCostUsd } = params;
  const { task, suite, checks, warnings } = await openSource(services, params.task, cwd, held);
  const lack = whyNotHere(task, services.env.PATH);
  if (lack) throw new XagentError("invalid_request", `${task.name} cannot run here: ${lack}.`);
  const hide = hiddenFrom(services, checks, task);

  const executor = await pinPlayer(services, params, maxCostUsd);
  const { model = executor.model, effort = params.effort } = params.improver;
  const account =
    params.improver.account ?? (providerOf(model) === providerOf(executor.model) ? params.account : undefined);
  const improver = await pinPlayer(services, { cwd, model, effort, account }, maxCostUsd);

  const hasHead = services.store.variants.heads().some((head) => head.scope === scope);
  const terms: RefineTerms = {
    xagentVersion: version,
    task: { name: task.name, hash: await hashTree(task.folder), suite },
    scope,
    base: (hasHead && resolveVariant(services, scope)?.version) || null,
    k,
    mode,
    executor: { model: executor.model, effort: executor.effort },
    improver: { model: improver.model, effort: improver.effort },
  };
  const design = { kind: "refine" as const, title: `${scope} on ${task.name}`, terms, total: 4 * k + 3 * k + 2 };
  // The check goes no further than this.
  return { design, warnings, setting: { terms, task: { ...task, check: undefined }, hide, executor, improver } };
}
