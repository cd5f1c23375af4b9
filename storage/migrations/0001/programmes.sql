CREATE TABLE programmes (id VARCHAR PRIMARY KEY, name VARCHAR NOT NULL, created TIMESTAMP NOT NULL);

-- Append-only: an edit, and an undo too, adds a version.
CREATE TABLE programme_versions (
    programme VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    undoes_to INTEGER, -- the version that an undo returns to
    created TIMESTAMP NOT NULL,
    summary VARCHAR NOT NULL,
    report VARCHAR NOT NULL, -- JSON: the papers that moved, and notes
    layout VARCHAR NOT NULL -- JSON: sessions, limits, pins, slots and rooms
);

-- Accepted papers are unpublished, and kept apart from the library. A row holds from its version on.
CREATE TABLE programme_papers (
    programme VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    id VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    abstract VARCHAR NOT NULL,
    authors VARCHAR[] NOT NULL,
    keywords VARCHAR[] NOT NULL
);

CREATE TABLE programme_vectors (
    programme VARCHAR NOT NULL,
    encoder VARCHAR NOT NULL,
    digest VARCHAR NOT NULL, -- of the text
    vector BLOB NOT NULL
);
