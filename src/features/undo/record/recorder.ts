/** Records one run's calls, commands and jobs, one step at a time. It never makes any of them fail. */

import { messageOf } from "../../../lib/errors.ts";
import type { Run } from "../../../runtime/feature.ts";
import type { ChangeListener } from "../../../sandbox/supervision.ts";
import { asStorageError } from "../../../store/store.ts";
import { type UndoSettings, undoSettings } from "../store/settings.ts";
import { openSnapshots, unrecordedKey } from "../store/store.ts";
import { type CallRecorder, headCommit } from "./call.ts";
import { ChangeLog } from "./change-log.ts";
import { CommandRecorder } from "./command.ts";
import { OpenFiles } from "./open-files.ts";
import { ScanRecorder } from "./scan.ts";

export const UNDO_UNAVAILABLE = "undo_unavailable";
/** How soon open files are checked again: quickly after a command's call, and seldom once it is quiet. */
const CHECK_MS = { least: 4, most: 250 };
/** While many changes arrive they are stored in batches, but what a call destroys is stored before that call. */
const BUSY_FLUSH_MS = 100;

/** A command, a hook, or a call of an external tool. */
export interface Work {
  /** Whether each of its changes will be reported to `onChange`. */
  isSupervised: boolean;
  isHook?: boolean;
}

/** Dispose of it once the work has ended. Neither that nor `onChange` fails. */
export interface Watcher extends AsyncDisposable {
  onChange: ChangeListener;
}

interface Recording {
  log: ChangeLog;
  files: OpenFiles;
}

export class Recorder {
  readonly #closed = Promise.withResolvers<void>();
  /** The run has ended, and so has every supervised job of its. */
  readonly closed = this.#closed.promise;
  readonly #resources = new DisposableStack();
  #queue: Promise<void>;
  /** Undefined if undo is off, and once it has ended or failed. */
  #recording: Recording | undefined;
  readonly #calls = new Set<CallRecorder>();
  readonly #commands = new Set<CommandRecorder>();
  /** Null once it has ended or failed. */
  #scanner: ScanRecorder | null | undefined;
  #unsupervised = 0;
  #timer: Timer | undefined;
  #reportedAt = 0;
  #flushedAt = 0;

  constructor(
    readonly run: Run,
    onBegun: (settings: UndoSettings) => void,
  ) {
    this.#queue = this.#begin(onBegun).catch((error) => this.#giveUp(error));
    run.signal.addEventListener("abort", () => void this.#enqueue(() => this.#closeIfDone()));
  }

  async #begin(onBegun: (settings: UndoSettings) => void) {
    const { services, runId, sessionId, config } = this.run;
    const settings = undoSettings(services.userConfig());
    if (!settings.enabled) {
      this.#closed.resolve();
      return services.store.sessions.setValue(sessionId, unrecordedKey(runId), "");
    }
    const snapshots = this.#resources.use(openSnapshots(services.home.stateDir));
    snapshots.runs.begin(runId, sessionId, config.workspaceRoot, headCommit(config.sandbox.git));
    const log = new ChangeLog(this.run, snapshots, settings);
    this.#recording = { log, files: this.#resources.use(new OpenFiles(log)) };
    onBegun(settings);
  }

  idle = () => this.#queue;

  #enqueue(step: (recording: Recording) => Promise<void>): Promise<void> {
    this.#queue = this.#queue
      .then(() => this.#recording && step(this.#recording))
      .catch((error) => this.#giveUp(error));
    return this.#queue;
  }

  async around<T>(call: CallRecorder, change: () => Promise<T>): Promise<T> {
    await this.#enqueue(async ({ log, files }) => {
      this.#calls.add(call);
      log.snapshots.runs.setOpenCalls(this.run.runId, this.#calls.size);
      log.snapshots.objects.measureAgain();
      for (const command of this.#commands) await command.check();
      await call.begin(log, files);
    });
    try {
      call.context.run.signal.throwIfAborted();
      return await change();
    } finally {
      await this.#enqueue(async ({ log }) => {
        await call.end(log);
        this.#calls.delete(call);
        log.noteFiles(this.run, call.context.run);
        log.snapshots.sql.transaction(() => {
          log.flush();
          log.snapshots.runs.setOpenCalls(this.run.runId, this.#calls.size);
        });
        await this.#closeIfDone();
      });
    }
  }

  async watch(run: Run, { isSupervised, isHook }: Work): Promise<Watcher> {
    let command: CommandRecorder | undefined;
    await this.#enqueue(async ({ log, files }) => {
      // A hook runs before the call that it follows has ended, and may change the same files again.
      for (const call of isHook ? this.#calls : []) {
        if (call.context.run !== run) continue;
        await call.record(log);
        if (isSupervised) call.named.clear();
      }
      if (isSupervised) {
        command = new CommandRecorder(log, files);
        this.#commands.add(command);
      } else {
        await this.#scan();
        this.#unsupervised++;
      }
    });
    return {
      onChange: (change, otherNames) =>
        this.#enqueue(async () => {
          for (const other of this.#commands) if (other !== command) await other.check();
          await command?.onChange(change, otherNames);
          if (Date.now() - this.#reportedAt > CHECK_MS.least * 10) this.#stopTimer();
          this.#reportedAt = Date.now();
          this.#checkSoon();
        }),
      [Symbol.asyncDispose]: () =>
        this.#enqueue(async ({ log }) => {
          if (command) {
            await command.end();
            this.#commands.delete(command);
          } else {
            await this.#scan();
            this.#unsupervised--;
          }
          log.noteFiles(this.run, run);
          log.flush();
          await this.#closeIfDone();
        }),
    };
  }

  #checkSoon() {
    const check = async ({ log, files }: Recording) => {
      this.#timer = undefined;
      for (const command of this.#commands) await command.check();
      for (const path of files.paths) await files.check(path);
      const isBusy = Date.now() - this.#reportedAt < CHECK_MS.least && Date.now() - this.#flushedAt < BUSY_FLUSH_MS;
      if (!isBusy) {
        log.flush();
        this.#flushedAt = Date.now();
      }
      if (isBusy || files.paths.length > 0 || this.#commands.values().some((command) => command.hasPendingMove))
        this.#checkSoon();
    };
    const ms = Math.min(Math.max((Date.now() - this.#reportedAt) / 10, CHECK_MS.least), CHECK_MS.most);
    this.#timer ??= setTimeout(() => void this.#enqueue(check), ms).unref();
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** If the workspace cannot be scanned, only the work that needed the scan goes unrecorded. */
  async #scan() {
    if (this.#scanner === null || !this.#recording) return;
    const { log, files } = this.#recording;
    try {
      if (this.#scanner) return await this.#scanner.scan(this.#unsupervised > 0);
      this.#scanner = new ScanRecorder(
        log,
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
    this.#recording?.log.flush();
    if (this.#commands.size === 0) this.#stop();
  }

  #stop() {
    this.#stopTimer();
    this.#stopScanning();
    this.#recording = undefined;
    this.#resources.dispose();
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
    if (!run.signal.aborted) run.notice("warning", UNDO_UNAVAILABLE, text);
    try {
      store.sessions.setValue(run.sessionId, unrecordedKey(run.runId), text);
    } catch {
      // The session has been removed, or the disk is full, which stops the run.
    }
  }
}
