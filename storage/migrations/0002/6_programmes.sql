INSERT INTO programme_versions
SELECT programme, number, undoes_to, created, summary, layout ->> 'min_size',
    least((layout ->> 'max_size')::DOUBLE, 2147483647),
    (layout -> 'slots')::VARCHAR[], (layout -> 'rooms')::VARCHAR[], (layout -> 'pinned_papers')::VARCHAR[],
    (report -> 'notes')::VARCHAR[]
FROM old_programme_versions;

INSERT INTO programme_sessions
SELECT programme, number, generate_subscripts(sessions, 1) - 1, unnest(sessions, recursive := true)
FROM (
    SELECT programme, number, from_json_strict(layout -> 'sessions', '[{
        "id": "VARCHAR", "name": "VARCHAR", "track": "VARCHAR", "papers": "VARCHAR[]", "pinned": "BOOLEAN",
        "slot": "VARCHAR", "room": "VARCHAR"
    }]') AS sessions
    FROM old_programme_versions
);

INSERT INTO programme_moves
SELECT programme, number, generate_subscripts(moves, 1) - 1, unnest(moves, recursive := true)
FROM (
    SELECT programme, number, from_json_strict(report -> 'moves', '[{
        "paper": "VARCHAR", "title": "VARCHAR", "source": "VARCHAR", "target": "VARCHAR"
    }]') AS moves
    FROM old_programme_versions
);
