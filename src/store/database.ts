import { Database, SQLiteError, type SQLQueryBindings, type Statement } from "bun:sqlite";
import { XagentError } from "../protocol/errors.ts";
import { MIGRATIONS } from "./migrations.ts";

const BUSY_TIMEOUT_MS = 15_000;

export const isBusy = (error: unknown) => error instanceof SQLiteError && !!error.code?.startsWith("SQLITE_BUSY");

/** SQLite with statements prepared once, and transactions that take the write lock at their start. */
export class Sql implements Disposable {
  readonly #db: Database;
  readonly #statements = new Map<string, Statement>();

  /** `firstPragma` is for a pragma that must come before anything is written to a new file. */
  constructor(
    private readonly path: string,
    private readonly migrations = MIGRATIONS,
    firstPragma?: string,
  ) {
    this.#db = this.#withPath(() => new Database(path));
    this.#withPath(() => {
      this.#db.run(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
      this.#enterWalMode(firstPragma);
      // NORMAL survives any crash of the process. A power cut can lose the last commits but cannot corrupt the file.
      this.#db.run("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
      if (this.#version() !== this.migrations.length) this.transaction(() => this.#migrate());
    });
  }

  get<Row>(sql: string, ...values: SQLQueryBindings[]): Row | undefined {
    return (this.#withPath(() => this.#prepare(sql).get(...values)) as Row | null) ?? undefined;
  }

  all<Row>(sql: string, ...values: SQLQueryBindings[]): Row[] {
    return this.#withPath(() => this.#prepare(sql).all(...values)) as Row[];
  }

  /** For a query of one column: its value in the first row. Null counts as no value. */
  value<Value>(sql: string, ...values: SQLQueryBindings[]): Value | undefined {
    return Object.values(this.get<Record<string, Value>>(sql, ...values) ?? {})[0] ?? undefined;
  }

  /** The same for every row. */
  column<Value>(sql: string, ...values: SQLQueryBindings[]): Value[] {
    return this.all<Record<string, Value>>(sql, ...values).flatMap((row) => Object.values(row));
  }

  run(sql: string, ...values: SQLQueryBindings[]) {
    return this.#withPath(() => this.#prepare(sql).run(...values));
  }

  get inTransaction(): boolean {
    return this.#db.inTransaction;
  }

  /** Inside another transaction, `work` simply joins it. */
  transaction<T>(work: () => T): T {
    if (this.#db.inTransaction) return work();
    this.run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } finally {
      if (this.#db.inTransaction) this.run("ROLLBACK");
    }
  }

  /** Gives free space back, and leaves no deleted byte in the file or its log. */
  vacuum() {
    this.#withPath(() => this.#db.run("VACUUM"));
    if (this.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy)
      throw new XagentError("storage", `Another process is reading ${this.path}, so its log could not be emptied.`);
  }

  close() {
    for (const statement of this.#statements.values()) statement.finalize();
    this.#db.close();
  }

  [Symbol.dispose] = () => this.close();

  /** SQLite's errors do not say which file they are about. */
  #withPath<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw error instanceof SQLiteError ? Object.assign(error, { path: this.path }) : error;
    }
  }

  #prepare(sql: string): Statement {
    return this.#statements.getOrInsertComputed(sql, () => this.#db.prepare(sql));
  }

  /** When processes race to switch a new file to WAL, SQLite fails the losers without waiting. */
  #enterWalMode(firstPragma: string | undefined) {
    for (let tries = 1; ; tries++) {
      try {
        if (firstPragma && this.#version() === 0) this.#db.run(firstPragma);
        this.#db.run("PRAGMA journal_mode = WAL");
        return;
      } catch (error) {
        if (!isBusy(error) || tries === 200) throw error;
        Bun.sleepSync(Math.random() * 20);
      }
    }
  }

  #version(): number {
    return this.value<number>("PRAGMA user_version") ?? 0;
  }

  #migrate() {
    const version = this.#version();
    if (version > this.migrations.length) {
      const formats = `format ${version}; this one reads up to ${this.migrations.length}`;
      throw new XagentError("storage", `${this.path} was written by a newer xagent (${formats}). Upgrade xagent.`);
    }
    for (const migration of this.migrations.slice(version)) this.#db.run(migration);
    this.#db.run(`PRAGMA user_version = ${this.migrations.length}`);
  }
}
