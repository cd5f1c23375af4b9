INSERT INTO steps
SELECT id, topic, parent, number, "end", encoder, shift_revision(library_revision), log_position, created,
    budget, concepts, papers_on_topic, papers_read, tokens_read,
    id IN (SELECT step FROM old_parts WHERE name = 'plan' AND json_type(body) <> 'NULL'),
    id IN (SELECT step FROM old_parts WHERE name = 'forecast' AND json_type(body) <> 'NULL')
FROM old_steps ORDER BY created;

INSERT INTO step_models SELECT step, 1, body FROM step_parts WHERE name = 'weights';

-- One row for each element of an array and each entry of an object, in the document's order.
CREATE TEMP TABLE old_items AS
WITH collections (step, collection, body) AS (
    SELECT id, 'changes', changes FROM old_steps
    UNION ALL SELECT id, 'figures', figures FROM old_steps
    UNION ALL SELECT step, name, body FROM old_parts WHERE name IN ('waiting', 'fates', 'merged')
    UNION ALL SELECT step, name || '.' || unnest(json_keys(body)), unnest(json_extract(body, '$.*'))
    FROM old_parts WHERE name IN ('plan', 'forecast')
)
SELECT collection, step, generate_subscripts(items, 1) - 1 AS position, unnest(keys) AS key, unnest(items) AS item
FROM (
    SELECT collection, step, json_keys(body) AS keys,
        json_extract(body, '$[*]') || json_extract(body, '$.*') AS items
    FROM collections
);

INSERT INTO step_changes
SELECT step, position, item ->> 'kind', item ->> 'concept', item ->> 'label', item ->> 'summary',
    (item -> 'parents')::VARCHAR[], (item -> 'former_parents')::VARCHAR[], (item -> 'members')::VARCHAR[],
    item ->> 'replacement'
FROM old_items WHERE collection = 'changes';

INSERT INTO step_metrics SELECT step, position, key, item::DOUBLE FROM old_items WHERE collection = 'figures';

INSERT INTO step_candidates
SELECT step, position, unnest(parse_concept(item -> 'concept')), item ->> 'parent',
    from_json_strict(item -> 'evidence', '[{"paper": "VARCHAR", "quote": "VARCHAR"}]'), item ->> 'score',
    [], [], NULL
FROM old_items WHERE collection = 'waiting';

INSERT INTO relation_outcomes
SELECT step, position, item ->> 'paper', item ->> 'parent', item ->> 'child', item ->> 'outcome',
    item ->> 'concept', item ->> 'reason'
FROM old_items WHERE collection = 'fates';

INSERT INTO concept_merges SELECT step, position, key, item ->> '$' FROM old_items WHERE collection = 'merged';

INSERT INTO plan_papers SELECT step, position, item ->> '$' FROM old_items WHERE collection = 'plan.papers';

INSERT INTO plan_targets
SELECT step, position, item ->> 'label', item ->> 'kind', item ->> 'concept', (item -> 'papers')::VARCHAR[],
    item ->> 'tokens'
FROM old_items WHERE collection = 'plan.targets';

CREATE TEMP MACRO parse_context(body) AS
from_json_strict(body, '{"kind": "VARCHAR", "anchor": "VARCHAR", "members": "VARCHAR[]", "prior": "DOUBLE"}');

INSERT INTO forecast_hypotheses
SELECT step, position, item ->> 'name', unnest(parse_context(item -> 'context')), (item -> 'center')::DOUBLE[],
    (item -> 'offset')::DOUBLE[], item ->> 'likeness', (item -> 'papers')::VARCHAR[], item ->> 'candidate'
FROM old_items WHERE collection = 'forecast.hypotheses';
