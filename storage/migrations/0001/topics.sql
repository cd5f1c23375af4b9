CREATE TABLE topics (
    id VARCHAR PRIMARY KEY,
    name VARCHAR NOT NULL,
    settings JSON NOT NULL,
    ends DATE[] NOT NULL, -- of the planned steps
    head VARCHAR NOT NULL, -- the current step
    library_revision BIGINT NOT NULL, -- when the steps were planned
    created TIMESTAMP NOT NULL
);

-- Steps are never changed. They form a tree: rewinding starts a branch.
CREATE TABLE steps (
    id VARCHAR PRIMARY KEY,
    topic VARCHAR NOT NULL,
    parent VARCHAR,
    number INTEGER NOT NULL,
    "end" DATE,
    settings JSON NOT NULL,
    encoder VARCHAR NOT NULL,
    library_revision BIGINT NOT NULL,
    log_position INTEGER NOT NULL, -- how many decisions its taxonomy reflects
    created TIMESTAMP NOT NULL,
    budget BIGINT NOT NULL,
    concepts INTEGER NOT NULL,
    papers_on_topic INTEGER NOT NULL,
    papers_read INTEGER NOT NULL,
    tokens_read BIGINT NOT NULL,
    changes JSON NOT NULL,
    figures JSON NOT NULL
);

CREATE TABLE concepts (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    id VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    synonyms VARCHAR[] NOT NULL,
    definition VARCHAR NOT NULL,
    uri VARCHAR,
    annotations VARCHAR[][] NOT NULL
);

CREATE TABLE edges (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    parent VARCHAR NOT NULL,
    child VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    evidence STRUCT(paper VARCHAR, quote VARCHAR)[] NOT NULL,
    score DOUBLE
);

CREATE TABLE boxes (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    concept VARCHAR NOT NULL,
    center FLOAT[] NOT NULL,
    "offset" FLOAT[] NOT NULL
);

-- Every paper that was on the topic at a step, and what the step did with it.
CREATE TABLE step_papers (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    paper VARCHAR NOT NULL,
    relevance DOUBLE NOT NULL,
    outcome VARCHAR NOT NULL,
    tokens BIGINT NOT NULL,
    extractor VARCHAR,
    problem VARCHAR
);

-- Read whole or not at all: weights as safetensors; plan, forecast, waiting, fates and merged as JSON.
CREATE TABLE step_parts (step VARCHAR NOT NULL, name VARCHAR NOT NULL, body BLOB NOT NULL);

-- Kept apart from steps, so that no paper is paid for twice.
CREATE TABLE readings (
    topic VARCHAR NOT NULL,
    extractor VARCHAR NOT NULL,
    paper VARCHAR NOT NULL,
    relations STRUCT(parent VARCHAR, child VARCHAR, quote VARCHAR, confidence DOUBLE)[] NOT NULL,
    problem VARCHAR
);

CREATE TABLE ledger (
    topic VARCHAR NOT NULL,
    step VARCHAR, -- null until the step that it counts against is saved
    time TIMESTAMP NOT NULL,
    purpose VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    tokens BIGINT NOT NULL,
    dollars DOUBLE NOT NULL
);

-- Append-only.
CREATE TABLE decisions (
    topic VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    decision JSON NOT NULL,
    PRIMARY KEY (topic, number)
);
