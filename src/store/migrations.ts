const FULL_TEXT = "content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'";

/**
 * The store's format, the features' tables included. A released migration never changes; a change is one more item.
 * `user_version` counts them, and that one number is how every older xagent knows to refuse a newer store.
 */
export const MIGRATIONS = [
  `
  CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    workspace_root TEXT NOT NULL,
    working_directory TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- Set for a subagent's conversation, or one about another session. It is not listed, and goes when its parent does.
    parent_id TEXT REFERENCES sessions ON DELETE CASCADE,
    name TEXT,
    first_line TEXT NOT NULL,
    leaf_id INTEGER,
    -- How often it was moved to another branch, and the last event before the latest move.
    branch_moves INTEGER NOT NULL DEFAULT 0,
    moved_after_event INTEGER NOT NULL DEFAULT 0,
    decision_revision INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
  );
  CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
  CREATE INDEX sessions_by_workspace ON sessions (workspace_root, updated_at);

  CREATE TABLE session_values (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (session_id, key)
  ) WITHOUT ROWID;

  CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    parent_id INTEGER,
    run_id TEXT,
    kind TEXT NOT NULL,
    prefix_id INTEGER,
    settings_id INTEGER,
    json TEXT NOT NULL
  );
  CREATE INDEX entries_by_session ON entries (session_id);

  CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    transcript_id TEXT NOT NULL,
    parent_run_id TEXT,
    result_delivered INTEGER NOT NULL DEFAULT 0,
    resumed_from_run_id TEXT,
    owner TEXT NOT NULL,
    beat_at INTEGER NOT NULL,
    interrupt_asked INTEGER NOT NULL DEFAULT 0,
    is_indexed INTEGER NOT NULL DEFAULT 0,
    screens_prompts INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL,
    terminal_code TEXT,
    terminal_reason TEXT,
    started_at TEXT NOT NULL,
    ended_at TEXT,
    usage TEXT NOT NULL,
    checklist TEXT NOT NULL,
    text TEXT NOT NULL DEFAULT '',
    output TEXT NOT NULL DEFAULT 'null',
    plan TEXT NOT NULL DEFAULT 'null'
  );
  CREATE INDEX runs_by_session ON runs (session_id);
  CREATE INDEX runs_by_predecessor ON runs (resumed_from_run_id) WHERE resumed_from_run_id IS NOT NULL;
  CREATE INDEX runs_by_parent ON runs (parent_run_id) WHERE parent_run_id IS NOT NULL;
  CREATE INDEX live_runs ON runs (owner) WHERE ended_at IS NULL;
  CREATE UNIQUE INDEX one_live_run ON runs (session_id) WHERE ended_at IS NULL AND parent_run_id IS NULL;

  -- Apart from runs, because that row is rewritten at every step and these columns can be large.
  CREATE TABLE run_terms (
    run_id TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    pins TEXT NOT NULL,
    goal TEXT NOT NULL,
    request TEXT NOT NULL
  );

  CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    type TEXT NOT NULL,
    json TEXT NOT NULL
  );
  CREATE UNIQUE INDEX events_by_run ON events (run_id, seq);
  CREATE INDEX events_by_session ON events (session_id);

  -- Recall's index, derived from the events of settled runs. A row of history_words has the id of its page.
  CREATE INDEX unindexed_runs ON runs (ended_at) WHERE ended_at IS NOT NULL AND NOT is_indexed;
  CREATE TABLE history_pages (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    page INTEGER NOT NULL,
    text TEXT NOT NULL
  );
  CREATE INDEX history_pages_by_run ON history_pages (run_id);
  CREATE VIRTUAL TABLE history_words USING fts5 (project, words, ${FULL_TEXT});
  CREATE TRIGGER history_page_removed AFTER DELETE ON history_pages
    BEGIN DELETE FROM history_words WHERE rowid = old.id; END;

  -- The Wiki's index, derived from its files, and the texts that its notes had before.
  CREATE TABLE wiki_notes (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    stamp TEXT NOT NULL,
    title TEXT NOT NULL,
    opening TEXT NOT NULL,
    links TEXT NOT NULL,
    updated_at TEXT NOT NULL
  );
  CREATE VIRTUAL TABLE wiki_words USING fts5 (title, words, ${FULL_TEXT});
  CREATE TABLE wiki_versions (path TEXT NOT NULL, version TEXT NOT NULL, replaced_at TEXT NOT NULL, bytes BLOB NOT NULL);
  CREATE UNIQUE INDEX wiki_versions_by_path ON wiki_versions (path, version);

  CREATE TABLE steering (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    delivered INTEGER NOT NULL DEFAULT 0,
    is_held INTEGER NOT NULL,
    sender TEXT,
    attached TEXT NOT NULL,
    text TEXT NOT NULL
  );
  CREATE INDEX steering_by_run ON steering (run_id, delivered);

  CREATE TABLE decisions (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    pending INTEGER NOT NULL DEFAULT 1,
    answer TEXT,
    json TEXT NOT NULL
  );
  CREATE INDEX decisions_by_session ON decisions (session_id, pending);

  CREATE TABLE annotations (id TEXT NOT NULL, workspace_root TEXT NOT NULL, json TEXT NOT NULL, image TEXT NOT NULL);

  CREATE TABLE variant_versions (
    scope TEXT NOT NULL,
    version TEXT NOT NULL,
    parent TEXT,
    message TEXT NOT NULL,
    created_at TEXT NOT NULL,
    is_head INTEGER NOT NULL DEFAULT 0,
    UNIQUE (scope, version)
  );

  -- An evaluation or a refinement. Two with the same key were asked for in the same way, so one can resume the other.
  CREATE TABLE experiments (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    title TEXT NOT NULL,
    terms TEXT NOT NULL,
    total INTEGER NOT NULL,
    owner TEXT NOT NULL,
    cancel_asked INTEGER NOT NULL DEFAULT 0,
    terminal_code TEXT,
    terminal_reason TEXT,
    spent_usd REAL NOT NULL DEFAULT 0,
    workspaces TEXT,
    started_at TEXT NOT NULL
  );

  CREATE TABLE experiment_steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    experiment_id TEXT NOT NULL REFERENCES experiments,
    name TEXT NOT NULL,
    note TEXT NOT NULL,
    redo INTEGER NOT NULL,
    result TEXT NOT NULL,
    UNIQUE (experiment_id, name)
  );

  CREATE TABLE library (scope TEXT NOT NULL, version TEXT NOT NULL, lessons TEXT NOT NULL, UNIQUE (scope, version));

  CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    scope TEXT NOT NULL,
    place TEXT NOT NULL,
    subject TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (scope, place, subject)
  );

  CREATE TABLE trust (id TEXT PRIMARY KEY, trust TEXT NOT NULL) WITHOUT ROWID;

  CREATE TABLE worktrees (
    path TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    git_dir TEXT NOT NULL,
    name TEXT NOT NULL,
    branch TEXT NOT NULL,
    origin TEXT NOT NULL,
    base TEXT,
    created_at TEXT NOT NULL
  );

  CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  `,
];
