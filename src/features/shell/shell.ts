/** A session's commands: those that are running, its jobs, and their saved output. */

import type { Socket } from "node:net";
import { messageOf } from "../../lib/errors.ts";
import { unlessAborted } from "../../lib/wait.ts";
import type { Waiting } from "../../protocol/decisions.ts";
import type { Run } from "../../runtime/feature.ts";
import type { CallContext } from "../../runtime/tool.ts";
import { warnOfGuardedFile } from "../../runtime/warn.ts";
import { type Command, type Confined, startCommand } from "../../sandbox/command.ts";
import { linkIntoReadTemp, scratchOf } from "../../sandbox/scratch.ts";
import { isSupervised, type SupervisedChange, watchFor } from "../../sandbox/supervision.ts";
import { watchWork } from "../undo/index.ts";
import { Connections } from "./connections.ts";
import { Output, SavedOutputs } from "./output.ts";
import { shells } from "./shells.ts";

const MAX_REPAIR_NOTES = 8;

/** No pager is used, a plain terminal keeps programs from redrawing, and the person's history is hidden. */
const IN_TERMINAL = { TERM: "dumb", PAGER: "cat", GIT_PAGER: "cat", NODE_REPL_HISTORY: "", PSQL_HISTORY: "/dev/null" };
/** Python holds back what it prints to a pipe, so a wait for a server's first line would never end. */
const IN_BACKGROUND = { PYTHONUNBUFFERED: "1" };

export interface StartedCommand extends Confined {
  command: Command;
  output: Output;
  connections: Connections;
  /** Set for a command with a terminal. */
  keyboard: Socket | undefined;
  wasStopped?: true;
  /** Set once it has ended. */
  exitCode?: number;
}

export interface Job {
  started: StartedCommand;
  /** The conversation to notify when it ends. Cleared once that is done. */
  notifyTranscript: string | undefined;
  /** The end of what it has printed since the model last looked for something in it or typed. */
  recent: string;
  /** The end of all that it has printed, for the person. */
  log: string;
  startedAt: string;
  wasStoppedByPerson?: true;
  /** One for each call that waits for it to print. */
  listeners: Set<() => void>;
}

export class Shell {
  readonly jobs = new Map<string, Job>();
  jobsStarted = 0;
  /** The grants that the latest refused command lacked. */
  wantedGrants: string[] = [];
  /** What the person has been advised to do about refusals. */
  readonly advised = new Set<string>();
  readonly #running = new Set<StartedCommand>();
  readonly #repairs = new Set<string>();

  constructor(private readonly saved: SavedOutputs) {}

  static of(run: Run): Shell {
    return shells.getOrInsertComputed(run.scratchId, () => new Shell(new SavedOutputs(scratchOf(run).output)));
  }

  /** `onOutput` gets each piece as it came, and as the model will see it. */
  async start(
    command: Command,
    call: CallContext,
    kind: Waiting,
    onOutput: (raw: string, plain: string) => void,
    onChange?: (change: SupervisedChange) => void,
  ): Promise<StartedCommand> {
    const { run } = call;
    const { services } = run;
    const connections = new Connections(command, call, kind, this.advised);
    const output = new Output(services.redactor, this.saved, command.tty);
    const { temp, readTemp, tmp } = scratchOf(run);
    const repairs = this.#repairs;
    let keyboard: Socket | undefined;
    const streams = { onInput: (input: Socket) => (keyboard = input), onErrors() {} };
    const { scope, boundary } = command;
    if (scope === "read") linkIntoReadTemp(command.text, run);
    const watcher =
      scope === "read" ? undefined : await watchWork(run, { isSupervised: await isSupervised(scope, services) });
    const stopWatching = () => watcher?.[Symbol.asyncDispose]();
    // A first scan takes long enough for an interrupt to arrive.
    if (run.signal.aborted) await stopWatching();
    run.signal.throwIfAborted();
    const starting = startCommand(command, services, {
      watch: watchFor(boundary, async (change, otherNames) => {
        onChange?.(change);
        await watcher?.onChange(change, otherNames);
      }),
      temp: scope === "read" ? readTemp : temp,
      tmp,
      hosts: connections,
      streams: command.tty ? streams : undefined,
      env: command.tty ? IN_TERMINAL : kind === "job" ? IN_BACKGROUND : {},
      onOutput: (text) => onOutput(text, output.push(text)),
      onRepair(note) {
        if (repairs.size < MAX_REPAIR_NOTES) repairs.add(note);
        warnOfGuardedFile(services, boundary.root, note);
      },
    });
    starting.catch(stopWatching);
    const { ended, ...confined } = await starting;
    const started: StartedCommand = {
      ...confined,
      command,
      output,
      connections,
      keyboard,
      stop() {
        started.wasStopped = true;
        confined.stop();
      },
      ended: ended
        .finally(stopWatching)
        .catch((error) => {
          output.push(`The sandbox failed: ${messageOf(error)}\n`);
          return 125;
        })
        .then((exitCode) => {
          this.#running.delete(started);
          started.exitCode = exitCode;
          return exitCode;
        }),
    };
    this.#running.add(started);
    return started;
  }

  /** A job's output is not quoted: it is untrusted data, and this note comes from the harness. */
  takeEndedJobs({ transcriptId }: Run): string | undefined {
    const lines = [...this.jobs].flatMap(([id, job]) => {
      const { exitCode, output } = job.started;
      if (exitCode === undefined || job.notifyTranscript !== transcriptId) return [];
      job.notifyTranscript = undefined;
      const ending = job.wasStoppedByPerson ? "was stopped by the person" : `has ended: exit ${exitCode}`;
      return `${id} ${ending}.${output.isEmpty ? "" : " It has output that you have not read."}`;
    });
    return lines.join("\n") || undefined;
  }

  /** For the model: what has become of guarded files since this was last asked. */
  takeRepairs(): string {
    const text = [...this.#repairs].join(" ");
    this.#repairs.clear();
    return text;
  }

  async close() {
    for (const { stop } of this.#running) stop();
    await Promise.all([...this.#running].map(({ ended }) => ended));
  }
}

/** Waits at most `ms`, and no longer than the run lasts. */
export async function waitAtMost(event: Promise<unknown>, ms: number, signal: AbortSignal) {
  const { promise: timeUp, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, ms);
  await unlessAborted(Promise.race([event, timeUp]), signal).catch(() => {});
  clearTimeout(timer);
}
