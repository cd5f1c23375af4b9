-- Format 1 stored JSON documents. Fail on a key that the later scripts would not copy to a column.
-- json_each and json_tree copy their input to each output row, so they are used only on small documents.

CREATE TEMP VIEW old_parts AS
SELECT step, name, decode(body)::JSON AS body FROM step_parts WHERE name <> 'weights';

-- One position sequence for each decision: its overrides, then those that reverse it.
CREATE TEMP TABLE old_overrides AS
SELECT topic, number AS decision, position - 1 AS position, position > override_count AS is_reversal, body,
    CASE
        WHEN json_exists(body, '$.concept') THEN 'concept'
        WHEN json_exists(body, '$.edge') THEN 'edge'
        ELSE 'relation'
    END AS subject
FROM (
    SELECT topic, number, override_count, unnest(bodies) AS body, generate_subscripts(bodies, 1) AS position
    FROM (
        SELECT topic, number, json_array_length(decision, '$.rulings') AS override_count,
            (decision -> 'rulings')::JSON[] || (decision -> 'reversal')::JSON[] AS bodies
        FROM decisions
    )
);

-- Each object's path, without array indexes, and its keys.
CREATE TEMP TABLE known_keys AS
SELECT unnest(paths) AS path, string_split(keys, ' ') AS keys FROM (VALUES
    (['settings'], 'steps start end first_budget step_budget max_dollars extractor language seed integration '
        || 'training planning'),
    (['settings.language'], 'backend model address input_price output_price concurrency timeout retries '
        || 'max_passage_tokens max_reply_tokens reasoning_effort trust'),
    (['settings.integration'], 'size max_children stability lambda_rel retention containment_threshold '
        || 'selection structure'),
    (['settings.training'], 'mode dimensions coreset_fraction lambda_nov lambda_vol negative_weight max_epochs'),
    (['settings.planning'], 'strategy lambda_plan use_utility use_prior use_cost'),
    (['changes'], 'kind concept label summary parents former_parents members replacement'),
    (['parts'], 'waiting fates merged plan forecast weights'),
    (['waiting'], 'concept parent evidence score'),
    (['waiting.concept', 'concept_override.concept'], 'id label synonyms definition uri annotations'),
    (['waiting.evidence', 'edge_override.edge.evidence'], 'paper quote'),
    (['fates'], 'paper parent child outcome concept reason'),
    (['plan'], 'papers targets'),
    (['plan.targets'], 'label kind concept papers tokens'),
    (['forecast'], 'contexts moments observed hypotheses controls'),
    (['forecast.contexts', 'forecast.hypotheses.context'], 'kind anchor members prior'),
    (['forecast.moments'], 'expansion specialization abstraction'),
    (['forecast.moments.expansion', 'forecast.moments.specialization', 'forecast.moments.abstraction'],
        'weight squared_weight mean spread'),
    (['forecast.hypotheses'], 'name context center offset likeness papers candidate'),
    (['decision'], 'number time step action summary undoes'),
    (['concept_override'], 'concept verdict replacement'),
    (['edge_override'], 'edge verdict'),
    (['edge_override.edge'], 'parent child origin status evidence score'),
    (['relation_override'], 'paper parent child quote supports verdict'),
    (['layout'], 'min_size max_size slots rooms sessions pinned_papers'),
    (['layout.sessions'], 'id name track papers pinned slot room'),
    (['report'], 'moves notes'),
    (['report.moves'], 'paper title source target')
) AS objects (paths, keys);

WITH documents (name, body) AS (
    SELECT 'settings', settings FROM topics
    UNION ALL SELECT 'settings', settings FROM steps
    UNION ALL SELECT 'changes', changes FROM steps
    UNION ALL SELECT 'parts', json_object(name, 0) FROM step_parts
    UNION ALL SELECT name, body FROM old_parts WHERE name <> 'merged' -- whose keys are concept ids
    UNION ALL SELECT 'decision', json_merge_patch(decision, '{"rulings": null, "reversal": null}') FROM decisions
    UNION ALL SELECT subject || '_override', body FROM old_overrides
    UNION ALL SELECT 'layout', layout::JSON FROM programme_versions
    UNION ALL SELECT 'report', report::JSON FROM programme_versions
), stored_keys AS (
    SELECT DISTINCT name || regexp_replace(node.path[2:], '\[\d+\]|"', '', 'g') AS path, node.key
    FROM (SELECT DISTINCT name, json_structure(body) AS structure FROM documents), json_tree(structure) AS node
    WHERE node.key IS NOT NULL AND NOT ends_with(node.fullkey, '[' || node.key || ']')
)
SELECT error('Unknown JSON key ' || path || '.' || key)
FROM stored_keys LEFT JOIN known_keys USING (path)
WHERE NOT list_contains(coalesce(keys, []), key);
