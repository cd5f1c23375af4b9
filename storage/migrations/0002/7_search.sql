INSERT INTO term_segments
SELECT id, 1, 1, revision + (FROM revision_offset), papers, postings FROM old_term_segments;
