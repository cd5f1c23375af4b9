-- The settings that applied to each step, and with a NULL step those of each topic's next step.
CREATE TEMP TABLE old_step_settings AS
SELECT topic, id AS step, created, settings FROM old_steps
UNION ALL SELECT id, NULL, 'infinity', settings FROM old_topics;

-- An unusable response belongs to the settings of the first step that used it, or else to the topic's.
CREATE TEMP TABLE request_hashes AS
SELECT topic, extractor, paper, sha256(concat_ws(
    ' ', llm ->> 'address', llm ->> 'model', llm ->> 'max_passage_tokens', llm ->> 'max_reply_tokens',
    llm ->> 'reasoning_effort'
)) AS variant
FROM (
    SELECT r.topic, r.extractor, r.paper, (arg_min(s.settings, s.created) -> 'language') AS llm
    FROM old_readings r JOIN old_step_settings s USING (topic)
    WHERE r.problem IS NOT NULL AND (s.step IS NULL OR EXISTS (
        FROM old_step_papers p WHERE p.step = s.step AND p.extractor = r.extractor AND p.paper = r.paper
    ))
    GROUP BY r.topic, r.extractor, r.paper
);

-- Format 1 did not record the section. Assume the current one, unless it lacks an extracted quote.
INSERT INTO extractions
SELECT topic, extractor, paper,
    CASE WHEN papers.id IS NOT NULL AND extractor <> 'file' AND list_bool_and(
        [true] || [contains(coalesce(related_work, ''), relation.quote) FOR relation IN relations]
    ) THEN sha256(coalesce(related_work, '')) ELSE '' END,
    coalesce(variant, ''), relations, problem
FROM old_readings
LEFT JOIN request_hashes USING (topic, extractor, paper)
LEFT JOIN papers ON papers.id = paper
ORDER BY old_readings.rowid;

INSERT INTO step_papers
SELECT p.step, p.position, p.paper, p.relevance,
    -- Format 1 also marked as failed the papers that were never sent because no reservation fitted.
    CASE WHEN p.outcome = 'failed' AND NOT EXISTS (FROM old_ledger l WHERE l.step = p.step AND l.subject = p.paper)
        THEN 'over budget' ELSE p.outcome END,
    p.tokens, p.extractor, p.problem, coalesce(e.section_hash, ''), coalesce(e.variant, ''), []
FROM old_step_papers p
LEFT JOIN old_steps s ON s.id = p.step
LEFT JOIN extractions e ON e.topic = s.topic AND e.extractor = p.extractor AND e.paper = p.paper
ORDER BY p.rowid;

-- Format 1 stored an unset price as 0.
INSERT INTO ledger
SELECT l.*, (
    (settings ->> '$.language.backend') = 'endpoint'
    AND (l.purpose = 'placement' OR (settings ->> '$.extractor') = 'llm')
    AND 0 IN (
        coalesce((settings ->> '$.language.input_price')::DOUBLE, 0),
        coalesce((settings ->> '$.language.output_price')::DOUBLE, 0)
    )
) IS NOT TRUE
FROM old_ledger l LEFT JOIN old_step_settings s ON s.topic = l.topic AND s.step IS NOT DISTINCT FROM l.step
ORDER BY l.rowid;
