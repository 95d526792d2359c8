/** Runs an experiment as named steps. Each step's result is stored, so starting it again does only what is left. */

import { mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { type Ending, FINISHED, type SharedCost } from "../../../agent/budget.ts";
import { messageOf } from "../../../lib/errors.ts";
import { makePrivateFolder } from "../../../lib/home.ts";
import { XagentError } from "../../../protocol/errors.ts";
import type { Services } from "../../../runtime/services.ts";
import { endingOf } from "../../../runtime/settle.ts";
import { trialsFolder } from "./hidden.ts";
import { type ExperimentDefinition, experimentRecords, type StepOutcome } from "./records.ts";
import type { ExperimentOptions, ExperimentRecord } from "./schemas.ts";
import { type TrialDir, WorkerPool } from "./trial-dir.ts";

/** Returns at once. `held` is disposed of when the work has ended. */
export function startExperiment(
  services: Services,
  definition: ExperimentDefinition,
  options: ExperimentOptions,
  held: AsyncDisposableStack,
  work: (experiment: Experiment) => Promise<unknown>,
): ExperimentRecord {
  const record = experimentRecords(services).claim(definition, options.fresh);
  const experiment = new Experiment(services, record, options);
  const owned = held.move();
  void experiment.run(async () => {
    await using _owned = owned;
    await work(experiment);
  });
  return record;
}

/** Thrown to end an experiment for a known cause. */
export class ExperimentStopped extends Error {
  constructor(readonly ending: Ending) {
    super(ending.reason ?? ending.code);
  }
}

const workspacesFolder = ({ home }: Services, id: string) => join(trialsFolder(home), "kept", id);

export class Experiment {
  readonly id: string;
  readonly #records: ReturnType<typeof experimentRecords>;
  readonly #results: Map<string, unknown>;
  readonly #pool: WorkerPool;
  readonly #abort = new AbortController();
  /** What each live run and its children have spent, and how much of that is counted already. */
  readonly #costs = new Map<SharedCost, number>();
  #spentUsd: number;
  /** Once set, no step begins. */
  #ending: Ending | undefined;

  constructor(
    readonly services: Services,
    record: ExperimentRecord,
    readonly options: ExperimentOptions,
  ) {
    this.id = record.id;
    this.#records = experimentRecords(services);
    this.#results = this.#records.results(record.id);
    this.#spentUsd = record.spentUsd;
    this.#pool = new WorkerPool(services, this.#abort.signal, options.jobs);
    if (options.keepWorkspaces)
      this.#records.setWorkspaces(this.id, makePrivateFolder(workspacesFolder(services, this.id)));
  }

  /** Ends it now. Steps under way are lost. */
  stop(ending: Ending) {
    this.#ending ??= ending;
    this.#abort.abort();
    this.#stopRuns(ending);
  }

  /** The first step that fails ends the experiment, but those under way may finish: they are paid for. */
  async step<Result>(name: string, work: (dir: TrialDir) => Promise<StepOutcome<Result>>): Promise<Result> {
    if (this.#results.has(name)) return this.#results.get(name) as Result;
    return this.#pool.run(
      async (dir) => {
        try {
          const step = await work(dir);
          if (this.options.keepWorkspaces) this.#keepWorkspace(dir, name);
          this.#records.addStep(this.id, name, step);
          return step.result;
        } catch (error) {
          this.#noteFailure(error);
          throw error;
        }
      },
      () => this.throwIfStopped(),
    );
  }

  throwIfStopped() {
    this.#updateSpent();
    if (this.#isOverBudget()) this.#ending ??= this.#costLimit();
    if (this.#ending) throw new ExperimentStopped(this.#ending);
  }

  /** Counts a run, its later slices and its children against the cost limit, and stops them with the experiment. */
  track(cost: SharedCost): Disposable {
    this.#costs.set(cost, 0);
    if (this.#abort.signal.aborted && this.#ending) this.#stopRuns(this.#ending);
    return {
      [Symbol.dispose]: () => {
        this.#updateSpent();
        this.#costs.delete(cost);
      },
    };
  }

  async run(work: () => Promise<void>) {
    const { notifiers, liveExperiments } = this.services;
    liveExperiments.set(this.id, this);
    try {
      await using _pool = this.#pool;
      using _spending = notifiers.events.listen(() => this.#watch());
      using _cancelling = notifiers.control.listen(() => this.#watch());
      await work();
      this.#ending = FINISHED;
    } catch (error) {
      this.#noteFailure(error);
    }
    try {
      this.#records.end(this.id, this.#ending ?? FINISHED);
    } catch {
      // The store has failed. The experiment counts as interrupted once this process has gone.
    }
    liveExperiments.delete(this.id);
    notifiers.events.notify();
  }

  #watch() {
    try {
      if (this.#records.isCancelAsked(this.id)) this.stop({ code: "aborted", reason: "It was cancelled." });
      this.#updateSpent();
      if (this.#isOverBudget()) this.#stopRuns(this.#costLimit());
    } catch (error) {
      this.stop(endingOf(error, this.services.home.stateDir));
    }
  }

  #updateSpent() {
    const before = this.#spentUsd;
    for (const [cost, counted] of this.#costs) {
      this.#spentUsd += cost.spentUsd - counted;
      this.#costs.set(cost, cost.spentUsd);
    }
    if (this.#spentUsd !== before) this.#records.setSpent(this.id, this.#spentUsd);
  }

  #isOverBudget = () => this.options.maxCostUsd > 0 && this.#spentUsd >= this.options.maxCostUsd;

  #costLimit = (): Ending => ({
    code: "cost_limit",
    reason: `It reached its cost limit of $${this.options.maxCostUsd}.`,
  });

  #stopRuns({ reason }: Ending) {
    for (const run of this.services.liveRuns.values()) {
      if (this.#costs.has(run.sharedCost)) run.stop({ code: "aborted", reason });
    }
  }

  #noteFailure(error: unknown) {
    const { home, redactor } = this.services;
    if (error instanceof ExperimentStopped) this.#ending ??= error.ending;
    if (error instanceof XagentError) this.#ending ??= { code: "invalid_request", reason: messageOf(error) };
    const { code, reason } = this.#ending ?? endingOf(error, home.stateDir);
    this.#ending = { code, reason: reason && redactor.redact(reason) };
  }

  #keepWorkspace({ workspace }: TrialDir, name: string) {
    const prefix = join(
      workspacesFolder(this.services, this.id),
      name.replace(/[^\p{L}\p{N}@#.]+/gu, "-").slice(0, 80),
    );
    renameSync(workspace, mkdtempSync(`${prefix}-`));
  }
}
