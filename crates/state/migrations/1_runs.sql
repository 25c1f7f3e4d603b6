CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pipeline TEXT NOT NULL,
    -- As in `2/8`. A whole run is `0/1`.
    shard TEXT NOT NULL,
    -- The id that a scheduler gave with `--job`.
    job TEXT,
    started TEXT NOT NULL,
    -- JSON: the parameters and the range of records that it was called with.
    call TEXT NOT NULL,
    -- Both null until it ends, and for good if it is killed.
    status TEXT,
    report TEXT
);
CREATE INDEX runs_of_pipeline ON runs (pipeline, shard, id);

CREATE TABLE troubles (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    records INTEGER NOT NULL,
    -- That many failed, rejected or doubtful records: lines of JSON in an LZ4 block, after their length.
    list BLOB NOT NULL
);
CREATE INDEX troubles_of_run ON troubles (run, id);

-- A writer's latest job: one plain run, and the runs that resumed it.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pipeline TEXT NOT NULL,
    shard TEXT NOT NULL,
    step TEXT NOT NULL,
    destination TEXT NOT NULL,
    key TEXT NOT NULL,
    started TEXT NOT NULL,
    last_run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    -- A hash of the input files, for a writer without a key.
    input TEXT,
    attempts INTEGER NOT NULL,
    is_finished BOOLEAN NOT NULL,
    UNIQUE (pipeline, destination, shard, step)
);

CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    entries BLOB NOT NULL
);
CREATE INDEX ledger_of_job ON ledger (job, id);

-- One step's view of one source and destination.
CREATE TABLE scopes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    -- A hash of the steps below, as they were when every record last went through them.
    steps_below TEXT NOT NULL
);

CREATE TABLE known (
    scope INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    key TEXT NOT NULL,
    -- The hash that says which shard has the key, however many there are.
    bucket INTEGER NOT NULL,
    -- A hash of what was delivered. Null while it is uncertain what the destination holds.
    content INTEGER,
    was_delivered BOOLEAN NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (scope, key)
) WITHOUT ROWID;

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    sealed BLOB NOT NULL
);
