CREATE TABLE details (
    run INTEGER NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE,
    -- Samples of the run's records and requests: JSON in an LZ4 block, after its length.
    body BLOB NOT NULL
);
