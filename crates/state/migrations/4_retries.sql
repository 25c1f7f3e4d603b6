-- The tables that a run has added rows to, or was about to. They stay until a run starts afresh.
CREATE TABLE appends (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    destination TEXT NOT NULL,
    -- Whether that run, or one that went on with it, has succeeded.
    is_finished BOOLEAN NOT NULL
);
CREATE INDEX appends_of_run ON appends (run);

-- For a shard of a job, a hash of how it divides the records and of the files that it divides by position.
ALTER TABLE runs ADD COLUMN division TEXT;
