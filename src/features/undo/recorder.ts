/** Records one run's calls, commands and jobs, a step at a time. It never makes any of them fail. */

import { messageOf } from "../../lib/errors.ts";
import type { Run } from "../../runtime/feature.ts";
import { asStorageError } from "../../store/store.ts";
import type { Call } from "./call.ts";
import { headCommit } from "./head.ts";
import { Ledger } from "./ledger.ts";
import { OpenFiles } from "./open-files.ts";
import type { Scanner } from "./scanner.ts";
import { type UndoSettings, undoSettings, unrecordedKey } from "./snapshots/coverage.ts";
import { openSnapshots } from "./snapshots/store.ts";
import { SupervisedCommand } from "./supervised.ts";
import type { Watcher, Work } from "./watch.ts";

export const NO_UNDO = "undo_unavailable";
/** How soon open files are looked at again: quickly after a command's call, and seldom once it is quiet. */
const CHECK_MS = { least: 4, most: 250 };
/** While changes pour in they are stored in batches, but what a call destroys is stored before that call. */
const BUSY_FLUSH_MS = 100;

interface Recording {
  ledger: Ledger;
  files: OpenFiles;
}

export class Recorder {
  readonly #closed = Promise.withResolvers<void>();
  /** The run has ended, and so has every supervised job of its. */
  readonly closed = this.#closed.promise;
  readonly #held = new DisposableStack();
  #queue: Promise<void>;
  /** Undefined if undo is off, and once it has ended or failed. */
  #recording: Recording | undefined;
  readonly #calls = new Set<Call>();
  readonly #commands = new Set<SupervisedCommand>();
  /** Null once it has ended or failed. */
  #scanner: Scanner | null | undefined;
  #unsupervised = 0;
  #timer: Timer | undefined;
  #toldAt = 0;
  #flushedAt = 0;

  constructor(
    readonly run: Run,
    onBegun: (settings: UndoSettings) => void,
  ) {
    this.#queue = this.#begin(onBegun).catch((error) => this.#giveUp(error));
    run.signal.addEventListener("abort", () => void this.#inTurn(() => this.#closeIfDone()));
  }

  async #begin(onBegun: (settings: UndoSettings) => void) {
    const { services, runId, sessionId, config } = this.run;
    const settings = undoSettings(services.userConfig());
    if (!settings.enabled) {
      this.#closed.resolve();
      return services.store.sessions.setValue(sessionId, unrecordedKey(runId), "");
    }
    const snapshots = this.#held.use(openSnapshots(services.home.stateDir));
    snapshots.runs.begin(runId, sessionId, config.workspaceRoot, headCommit(config.sandbox.git));
    const ledger = new Ledger(this.run, snapshots, settings);
    this.#recording = { ledger, files: this.#held.use(new OpenFiles(ledger)) };
    onBegun(settings);
  }

  idle = () => this.#queue;

  #inTurn(step: (recording: Recording) => Promise<void>): Promise<void> {
    this.#queue = this.#queue
      .then(() => this.#recording && step(this.#recording))
      .catch((error) => this.#giveUp(error));
    return this.#queue;
  }

  async around<T>(call: Call, change: () => Promise<T>): Promise<T> {
    await this.#inTurn(async ({ ledger, files }) => {
      this.#calls.add(call);
      ledger.snapshots.runs.setOpenCalls(this.run.runId, this.#calls.size);
      ledger.snapshots.objects.measureAgain();
      for (const command of this.#commands) await command.check();
      await call.begin(ledger, files);
    });
    try {
      call.context.run.signal.throwIfAborted();
      return await change();
    } finally {
      await this.#inTurn(async ({ ledger }) => {
        await call.end(ledger);
        this.#calls.delete(call);
        ledger.noteFiles(this.run, call.context.run);
        ledger.snapshots.sql.transaction(() => {
          ledger.flush();
          ledger.snapshots.runs.setOpenCalls(this.run.runId, this.#calls.size);
        });
        await this.#closeIfDone();
      });
    }
  }

  async watch(run: Run, { isSupervised, isHook }: Work): Promise<Watcher> {
    let command: SupervisedCommand | undefined;
    await this.#inTurn(async ({ ledger, files }) => {
      // A hook runs before the call that it follows has ended, and may change the same files again.
      for (const call of isHook ? this.#calls : []) {
        if (call.context.run !== run) continue;
        await call.record(ledger);
        if (isSupervised) call.named.clear();
      }
      if (isSupervised) {
        command = new SupervisedCommand(ledger, files);
        this.#commands.add(command);
      } else {
        await this.#scan();
        this.#unsupervised++;
      }
    });
    return {
      onChange: (change, otherNames) =>
        this.#inTurn(async () => {
          for (const other of this.#commands) if (other !== command) await other.check();
          await command?.onChange(change, otherNames);
          if (Date.now() - this.#toldAt > CHECK_MS.least * 10) this.#stopTimer();
          this.#toldAt = Date.now();
          this.#checkSoon();
        }),
      [Symbol.asyncDispose]: () =>
        this.#inTurn(async ({ ledger }) => {
          if (command) {
            await command.end();
            this.#commands.delete(command);
          } else {
            await this.#scan();
            this.#unsupervised--;
          }
          ledger.noteFiles(this.run, run);
          ledger.flush();
          await this.#closeIfDone();
        }),
    };
  }

  #checkSoon() {
    const check = async ({ ledger, files }: Recording) => {
      this.#timer = undefined;
      for (const command of this.#commands) await command.check();
      for (const path of files.paths) await files.check(path);
      const isBusy = Date.now() - this.#toldAt < CHECK_MS.least && Date.now() - this.#flushedAt < BUSY_FLUSH_MS;
      if (!isBusy) {
        ledger.flush();
        this.#flushedAt = Date.now();
      }
      if (isBusy || files.paths.length > 0 || this.#commands.values().some((command) => command.isAwaitingDeparture))
        this.#checkSoon();
    };
    const ms = Math.min(Math.max((Date.now() - this.#toldAt) / 10, CHECK_MS.least), CHECK_MS.most);
    this.#timer ??= setTimeout(() => void this.#inTurn(check), ms).unref();
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** A workspace that cannot be scanned costs only the work that needed the scan. */
  async #scan() {
    if (this.#scanner === null || !this.#recording) return;
    const { ledger, files } = this.#recording;
    try {
      if (this.#scanner) return await this.#scanner.scan(this.#unsupervised > 0);
      const { Scanner } = await import("./scanner.ts");
      this.#scanner = new Scanner(
        ledger,
        (path) => files.has(path) || this.#calls.values().some(({ named }) => named.has(path)),
      );
      await this.#scanner.begin();
    } catch (error) {
      this.#stopScanning();
      if (!this.run.signal.aborted)
        this.#warn("Undo does not cover what this run's unsupervised commands and tools change.", error);
    }
  }

  #stopScanning() {
    this.#scanner?.[Symbol.dispose]();
    this.#scanner = null;
  }

  async #closeIfDone() {
    if (!this.run.signal.aborted || this.#calls.size > 0) return;
    if (this.#unsupervised > 0) await this.#scan();
    this.#stopScanning();
    this.#recording?.ledger.flush();
    if (this.#commands.size === 0) this.#stop();
  }

  #stop() {
    this.#stopTimer();
    this.#stopScanning();
    this.#recording = undefined;
    this.#held.dispose();
    this.#closed.resolve();
  }

  #giveUp(error: unknown) {
    this.#stop();
    this.#warn("Undo does not cover the rest of the run.", error);
  }

  #warn(what: string, error: unknown) {
    const { run } = this;
    const { store, home } = run.services;
    const text = `${what} ${messageOf(asStorageError(error, home.stateDir) ?? error)}`;
    if (!run.signal.aborted) run.notice("warning", NO_UNDO, text);
    try {
      store.sessions.setValue(run.sessionId, unrecordedKey(run.runId), text);
    } catch {
      // The session has been removed, or the disk is full, which stops the run.
    }
  }
}
