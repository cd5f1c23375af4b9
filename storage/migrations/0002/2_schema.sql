-- The tables that format 2 adds or changes. `position` orders the rows of one owner, from 0.

ALTER TABLE topics RENAME TO old_topics;
ALTER TABLE steps RENAME TO old_steps;
ALTER TABLE step_papers RENAME TO old_step_papers;
ALTER TABLE readings RENAME TO old_readings;
ALTER TABLE ledger RENAME TO old_ledger;
ALTER TABLE decisions RENAME TO old_decisions;
ALTER TABLE programme_versions RENAME TO old_programme_versions;
ALTER TABLE term_segments RENAME TO old_term_segments;
DROP TABLE step_indexes; -- a cache, replaced by step_assignments
ALTER TABLE revisions RENAME TO old_revisions;

-- No primary key: `bump_revision` deletes and inserts, because an UPDATE blocks CHECKPOINT during a read.
CREATE TABLE revisions (name VARCHAR NOT NULL, value BIGINT NOT NULL);

CREATE TABLE topics (
    id VARCHAR PRIMARY KEY,
    name VARCHAR NOT NULL,
    ends DATE[] NOT NULL, -- of the planned steps
    head VARCHAR NOT NULL, -- the current step
    library_revision BIGINT NOT NULL, -- when the steps were planned
    created TIMESTAMP NOT NULL
);

-- name is the documented dotted name. value is NULL if the setting is unset.
CREATE TABLE topic_settings (topic VARCHAR NOT NULL, name VARCHAR NOT NULL, value VARCHAR);
CREATE TABLE step_settings (step VARCHAR NOT NULL, name VARCHAR NOT NULL, value VARCHAR);

-- Steps are immutable. They form a tree: a rewind starts a branch.
CREATE TABLE steps (
    id VARCHAR PRIMARY KEY,
    topic VARCHAR NOT NULL,
    parent VARCHAR,
    number INTEGER NOT NULL,
    "end" DATE,
    encoder VARCHAR NOT NULL,
    library_revision BIGINT NOT NULL,
    log_position INTEGER NOT NULL, -- the number of decisions that its taxonomy reflects
    created TIMESTAMP NOT NULL,
    budget BIGINT NOT NULL,
    concepts INTEGER NOT NULL,
    papers_on_topic INTEGER NOT NULL,
    papers_read INTEGER NOT NULL,
    tokens_read BIGINT NOT NULL,
    has_plan BOOLEAN NOT NULL, -- no plan differs from an empty plan
    has_forecast BOOLEAN NOT NULL
);

CREATE TABLE step_changes (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    concept VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    summary VARCHAR NOT NULL,
    parents VARCHAR[] NOT NULL,
    previous_parents VARCHAR[] NOT NULL,
    members VARCHAR[] NOT NULL,
    merge_target VARCHAR
);

CREATE TABLE step_metrics (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);

-- Every paper that was on the topic at a step, and its outcome in that step.
CREATE TABLE step_papers (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    paper VARCHAR NOT NULL,
    relevance DOUBLE NOT NULL,
    outcome VARCHAR NOT NULL,
    tokens BIGINT NOT NULL,
    extractor VARCHAR, -- with paper, section_hash and variant, the key of its extraction
    error_message VARCHAR,
    section_hash VARCHAR NOT NULL,
    variant VARCHAR NOT NULL,
    stale_quotes VARCHAR[] NOT NULL -- extracted from a previous section, and absent from this step's
);

-- Concepts that are pending more support, best first.
CREATE TABLE step_candidates (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    id VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    synonyms VARCHAR[] NOT NULL,
    definition VARCHAR NOT NULL,
    uri VARCHAR,
    annotations VARCHAR[][] NOT NULL,
    parent VARCHAR NOT NULL,
    evidence STRUCT(paper VARCHAR, quote VARCHAR)[] NOT NULL,
    score DOUBLE NOT NULL,
    papers VARCHAR[] NOT NULL, -- those that are most clearly about it
    members VARCHAR[] NOT NULL, -- the children of `parent` that it could group
    synonym_of VARCHAR -- the concept of which it is probably another name
);

CREATE TABLE relation_outcomes (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    paper VARCHAR NOT NULL,
    parent VARCHAR, -- parent and child are names as extracted; NULL is the topic
    child VARCHAR NOT NULL,
    outcome VARCHAR NOT NULL,
    concept VARCHAR, -- the id that child resolved to
    reason VARCHAR NOT NULL
);

CREATE TABLE concept_merges (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    concept VARCHAR NOT NULL,
    merge_target VARCHAR NOT NULL
);

CREATE TABLE step_models (step VARCHAR NOT NULL, format_version INTEGER NOT NULL, safetensors BLOB NOT NULL);

CREATE TABLE plan_papers (step VARCHAR NOT NULL, position INTEGER NOT NULL, paper VARCHAR NOT NULL);

CREATE TABLE plan_targets (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    label VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    concept VARCHAR,
    papers VARCHAR[] NOT NULL,
    tokens BIGINT NOT NULL
);

CREATE TABLE forecast_hypotheses (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL, -- kind, anchor, members and prior are its context
    anchor VARCHAR NOT NULL,
    members VARCHAR[] NOT NULL,
    prior DOUBLE NOT NULL,
    center DOUBLE[] NOT NULL,
    "offset" DOUBLE[] NOT NULL,
    similarity DOUBLE NOT NULL,
    papers VARCHAR[] NOT NULL,
    candidate VARCHAR
);

-- Append-only.
CREATE TABLE decisions (
    topic VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    time TIMESTAMP NOT NULL,
    step INTEGER NOT NULL, -- the step's number
    action VARCHAR NOT NULL,
    summary VARCHAR NOT NULL,
    undoes INTEGER,
    PRIMARY KEY (topic, number)
);

-- A decision has one position sequence across the four tables, because the last override of a subject wins.
-- A row with is_reversal has no effect: an undo copies it.
CREATE TABLE concept_overrides (
    topic VARCHAR NOT NULL,
    decision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    is_reversal BOOLEAN NOT NULL,
    override_status VARCHAR NOT NULL,
    id VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    synonyms VARCHAR[] NOT NULL,
    definition VARCHAR NOT NULL,
    uri VARCHAR,
    annotations VARCHAR[][] NOT NULL,
    merge_target VARCHAR
);

CREATE TABLE edge_overrides (
    topic VARCHAR NOT NULL,
    decision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    is_reversal BOOLEAN NOT NULL,
    override_status VARCHAR NOT NULL,
    parent VARCHAR NOT NULL,
    child VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    evidence STRUCT(paper VARCHAR, quote VARCHAR)[] NOT NULL,
    score DOUBLE
);

CREATE TABLE relation_overrides (
    topic VARCHAR NOT NULL,
    decision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    is_reversal BOOLEAN NOT NULL,
    override_status VARCHAR NOT NULL,
    paper VARCHAR NOT NULL,
    parent VARCHAR,
    child VARCHAR NOT NULL,
    quote VARCHAR NOT NULL,
    concept VARCHAR -- the concept whose edge quotes the relation
);

-- override_status 'dismissed': none of `names` is suggested again as a `kind` ('synonym', 'regrouping') for `target`.
CREATE TABLE suggestion_overrides (
    topic VARCHAR NOT NULL,
    decision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    is_reversal BOOLEAN NOT NULL,
    override_status VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    names VARCHAR[] NOT NULL,
    target VARCHAR NOT NULL
);

-- override_status 'filed': the paper is under exactly `concepts`, which may be empty. 'open': the model decides.
CREATE TABLE paper_overrides (
    topic VARCHAR NOT NULL,
    decision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    is_reversal BOOLEAN NOT NULL,
    override_status VARCHAR NOT NULL,
    paper VARCHAR NOT NULL,
    concepts VARCHAR[] NOT NULL
);

-- Immutable, and independent of steps, so that no paper is paid for twice. The first five columns are the key.
-- variant: '' for a complete result; the hash of the request settings for an unusable response; 'outdated' for
-- the relations of a previous section whose quotes this section still contains.
CREATE TABLE extractions (
    topic VARCHAR NOT NULL,
    extractor VARCHAR NOT NULL,
    paper VARCHAR NOT NULL,
    section_hash VARCHAR NOT NULL,
    variant VARCHAR NOT NULL,
    relations STRUCT(parent VARCHAR, child VARCHAR, quote VARCHAR, confidence DOUBLE)[] NOT NULL,
    error_message VARCHAR
);

CREATE TABLE ledger (
    topic VARCHAR NOT NULL,
    step VARCHAR, -- NULL until the step that it counts against is saved
    time TIMESTAMP NOT NULL,
    purpose VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    tokens BIGINT NOT NULL,
    dollars DOUBLE NOT NULL,
    price_known BOOLEAN NOT NULL -- if false, dollars is a lower bound
);

CREATE TABLE reply_limit_checks (
    base_url VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    billed_tokens BIGINT NOT NULL,
    reserved_tokens BIGINT NOT NULL
);

-- In both tables, topic is '' for placement in a taxonomy file.
CREATE TABLE placement_responses (
    topic VARCHAR NOT NULL,
    hash VARCHAR NOT NULL, -- of the model and the request
    text VARCHAR NOT NULL,
    log_probabilities DOUBLE[] NOT NULL,
    error_message VARCHAR
);

CREATE TABLE placement_choices (
    topic VARCHAR NOT NULL,
    hash VARCHAR NOT NULL, -- of the model and the term
    parent VARCHAR,
    method VARCHAR NOT NULL,
    candidates VARCHAR[] NOT NULL
);

-- Append-only: every edit adds a version, an undo included.
CREATE TABLE programme_versions (
    programme VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    undoes_to INTEGER, -- the version that an undo returns to
    created TIMESTAMP NOT NULL,
    summary VARCHAR NOT NULL,
    min_size INTEGER NOT NULL,
    max_size INTEGER NOT NULL, -- a larger limit is stored as the largest INTEGER
    slots VARCHAR[] NOT NULL,
    rooms VARCHAR[] NOT NULL,
    pinned_papers VARCHAR[] NOT NULL,
    notes VARCHAR[] NOT NULL
);

CREATE TABLE programme_sessions (
    programme VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    position INTEGER NOT NULL,
    id VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    track VARCHAR NOT NULL,
    papers VARCHAR[] NOT NULL,
    is_pinned BOOLEAN NOT NULL,
    slot VARCHAR,
    room VARCHAR
);

CREATE TABLE programme_moves (
    programme VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    position INTEGER NOT NULL,
    paper VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    source VARCHAR, -- a session's name; NULL for a late paper
    target VARCHAR -- NULL for a withdrawal
);

-- The last two tables are derived: search rebuilds a row that is missing or has another version.
-- analyzer_version identifies the function from text to terms, and format_version the binary layout.

-- BM25's inverted index, one row for each batch of papers. It is stale for a paper changed after revision.
CREATE TABLE term_segments (
    id UUID NOT NULL DEFAULT uuid(),
    analyzer_version INTEGER NOT NULL,
    format_version INTEGER NOT NULL,
    revision BIGINT NOT NULL,
    papers VARCHAR[] NOT NULL,
    postings BLOB NOT NULL
);

-- A cache of each paper's probability for each concept. input_digest covers the tree, the papers, the filing
-- decisions and the model's weights.
CREATE TABLE step_assignments (
    step VARCHAR NOT NULL,
    input_digest VARCHAR NOT NULL,
    created TIMESTAMP NOT NULL,
    probabilities BLOB NOT NULL
);
