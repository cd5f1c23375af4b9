-- Revisions become microsecond timestamps, so that two files never share a revision for different content.
CREATE TEMP TABLE revision_offset AS SELECT epoch_us(now()) AS value;
CREATE TEMP MACRO shift_revision(revision) AS if(revision > 0, revision + (FROM revision_offset), 0);

INSERT INTO revisions SELECT name, value + (FROM revision_offset) FROM old_revisions;
UPDATE papers SET revision = revision + (FROM revision_offset);

INSERT INTO topics SELECT id, name, ends, head, shift_revision(library_revision), created FROM old_topics;

-- owner is the id of a topic or of a step.
CREATE TEMP TABLE old_settings AS
SELECT owner, replace(node.fullkey[3:], '"', '') AS name, node.atom ->> '$' AS value
FROM (SELECT id AS owner, settings FROM old_topics UNION ALL SELECT id, settings FROM old_steps),
    json_tree(settings) AS node
WHERE node.type <> 'OBJECT';

-- Format 1 stored an unset price as 0.
UPDATE old_settings SET value = NULL
WHERE name IN ('language.input_price', 'language.output_price') AND try_cast(value AS DOUBLE) = 0;

INSERT INTO topic_settings FROM old_settings WHERE owner IN (SELECT id FROM old_topics) ORDER BY owner, name;
INSERT INTO step_settings FROM old_settings WHERE owner IN (SELECT id FROM old_steps) ORDER BY owner, name;

INSERT INTO decisions
SELECT topic, number, (decision ->> 'time')::TIMESTAMP, decision ->> 'step', decision ->> 'action',
    decision ->> 'summary', decision ->> 'undoes'
FROM old_decisions ORDER BY topic, number;

CREATE TEMP MACRO parse_concept(body) AS from_json_strict(body, '{
    "id": "VARCHAR", "label": "VARCHAR", "synonyms": "VARCHAR[]", "definition": "VARCHAR", "uri": "VARCHAR",
    "annotations": "VARCHAR[][]"
}');

INSERT INTO concept_overrides
SELECT topic, decision, position, is_reversal, body ->> 'verdict', unnest(parse_concept(body -> 'concept')),
    body ->> 'replacement'
FROM old_overrides WHERE subject = 'concept' ORDER BY topic, decision, position;

INSERT INTO edge_overrides
SELECT topic, decision, position, is_reversal, body ->> 'verdict', unnest(from_json_strict(body -> 'edge', '{
    "parent": "VARCHAR", "child": "VARCHAR", "origin": "VARCHAR", "status": "VARCHAR",
    "evidence": [{"paper": "VARCHAR", "quote": "VARCHAR"}], "score": "DOUBLE"
}'))
FROM old_overrides WHERE subject = 'edge' ORDER BY topic, decision, position;

INSERT INTO relation_overrides
SELECT topic, decision, position, is_reversal, body ->> 'verdict', body ->> 'paper', body ->> 'parent',
    body ->> 'child', body ->> 'quote', body ->> 'supports'
FROM old_overrides WHERE subject = 'relation' ORDER BY topic, decision, position;
