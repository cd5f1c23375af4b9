-- Each paper's position in the box space of a step. Steps of format 1 have none.
CREATE TABLE points (
    step VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    paper VARCHAR NOT NULL,
    coordinates FLOAT[] NOT NULL
);
