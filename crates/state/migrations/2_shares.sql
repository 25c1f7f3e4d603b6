-- What share last did with each record. Every pipeline of the environment sees these.
CREATE TABLE shares (
    dataset TEXT NOT NULL,
    id TEXT NOT NULL,
    -- Rises before an insert is sent and once it is settled, so that of two runs only one can send it.
    version INTEGER NOT NULL,
    -- Set while an insert is in doubt: its idempotency key, or an empty text.
    intent TEXT,
    -- A hash of the last insert that arrived.
    inserted INTEGER,
    -- JSON: the fields that the next row of this id takes over.
    carried TEXT NOT NULL,
    -- The key that the insert got.
    key TEXT,
    outcome TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (dataset, id)
);
CREATE INDEX shares_by_key ON shares (dataset, key) WHERE key IS NOT NULL;
