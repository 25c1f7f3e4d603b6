-- With row ids, so that finding a key reads no other key's record.
CREATE TABLE known_by_row (
    scope INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    key TEXT NOT NULL,
    -- The hash that says which shard has the key, however many there are.
    bucket INTEGER NOT NULL,
    -- A hash of what was delivered. Null while it is uncertain what the destination holds.
    content INTEGER,
    was_delivered BOOLEAN NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (scope, key)
);
INSERT INTO known_by_row SELECT scope, key, bucket, content, was_delivered, record FROM known;
DROP TABLE known;
ALTER TABLE known_by_row RENAME TO known;

-- Changes that have left for the destination, and are yet to be merged into `known`.
CREATE TABLE passing (
    scope INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    shard TEXT NOT NULL,
    has_deletions BOOLEAN NOT NULL,
    -- JSON: for each change, a list of its key, bucket, content, record, source and id.
    changes TEXT NOT NULL
);
CREATE INDEX passing_of_scope ON passing (scope, shard);

-- Rows of a log of requests that went into a transaction which is still open, and so would not outlast a kill.
CREATE TABLE unlogged (
    id INTEGER PRIMARY KEY,
    pipeline TEXT NOT NULL,
    shard TEXT NOT NULL,
    log TEXT NOT NULL,
    -- JSON: the values of the row.
    entry TEXT NOT NULL
);
