CREATE TABLE revisions (name VARCHAR PRIMARY KEY, value BIGINT NOT NULL);

CREATE TABLE papers (
    id VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    date DATE NOT NULL,
    abstract VARCHAR NOT NULL,
    authors VARCHAR[] NOT NULL,
    related_work VARCHAR,
    url VARCHAR,
    revision BIGINT NOT NULL, -- the library's revision when the paper was added or last changed
    -- What a later import needs to recognise the paper, and to tell which of two values is the better.
    arxiv VARCHAR,
    doi VARCHAR,
    title_hash BIGINT NOT NULL DEFAULT 0,
    version INTEGER NOT NULL DEFAULT 0,
    date_basis TINYINT NOT NULL DEFAULT 4,
    origin TINYINT NOT NULL DEFAULT 4,
    section_origin TINYINT NOT NULL DEFAULT 4 -- negative without a section, so counting them reads no text
);

-- Without it, reading a few papers scans every section.
CREATE INDEX papers_by_id ON papers (id);

-- An import that changes a title or an abstract deletes the paper's vectors.
CREATE TABLE vectors (encoder VARCHAR NOT NULL, paper VARCHAR NOT NULL, vector FLOAT[] NOT NULL);

-- The days for which a query to arXiv has been listed in full.
CREATE TABLE fetch_spans (
    search VARCHAR NOT NULL,
    query VARCHAR NOT NULL, -- as the user wrote it
    topic VARCHAR, -- by which its papers are judged worth reading
    first_day DATE NOT NULL,
    last_day DATE NOT NULL,
    fetched_on DATE NOT NULL
);

CREATE TABLE fetch_results (search VARCHAR NOT NULL, arxiv VARCHAR NOT NULL);

-- Full texts that have been asked for; `found` says that one was read, with or without a section.
CREATE TABLE fetch_texts (arxiv VARCHAR NOT NULL, found BOOLEAN NOT NULL, tried_on DATE NOT NULL);
