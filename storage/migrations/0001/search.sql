-- Both tables are derived: search makes again whatever is missing from them.

-- BM25's inverted index, a row for each batch of papers. A paper changed after `revision` is out of date in it.
CREATE TABLE term_segments (revision BIGINT NOT NULL, papers VARCHAR[] NOT NULL, postings BLOB NOT NULL, id UUID DEFAULT uuid());

-- How well each paper of a step fits each of its concepts.
CREATE TABLE step_indexes (step VARCHAR NOT NULL, encoder VARCHAR NOT NULL, affinities BLOB NOT NULL);
