-- The state from which a step of format 1 sampled its hypotheses. Later steps have no rows in these tables.
CREATE TABLE forecast_contexts (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    anchor VARCHAR NOT NULL,
    members VARCHAR[] NOT NULL,
    prior DOUBLE NOT NULL
);

CREATE TABLE forecast_moments (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    weight DOUBLE NOT NULL,
    squared_weight DOUBLE NOT NULL,
    mean DOUBLE[] NOT NULL,
    squared_deviations DOUBLE[] NOT NULL
);

-- The refinements that the moments include.
CREATE TABLE forecast_observations (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    anchor VARCHAR NOT NULL,
    concept VARCHAR NOT NULL
);

-- Randomly drawn names: the baseline for the hypotheses.
CREATE TABLE forecast_controls (step VARCHAR NOT NULL, position INTEGER NOT NULL, name VARCHAR NOT NULL);

INSERT INTO forecast_contexts
SELECT step, position, unnest(parse_context(item)) FROM old_items WHERE collection = 'forecast.contexts';

INSERT INTO forecast_moments
SELECT step, position, key, item ->> 'weight', item ->> 'squared_weight', (item -> 'mean')::DOUBLE[],
    (item -> 'spread')::DOUBLE[]
FROM old_items WHERE collection = 'forecast.moments';

INSERT INTO forecast_observations
SELECT step, position, item ->> 0, item ->> 1, item ->> 2 FROM old_items WHERE collection = 'forecast.observed';

INSERT INTO forecast_controls
SELECT step, position, item ->> '$' FROM old_items WHERE collection = 'forecast.controls';
