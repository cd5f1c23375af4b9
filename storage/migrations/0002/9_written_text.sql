-- generated_fields lists those of 'label' and 'definition' that a language model wrote.
ALTER TABLE concepts ADD COLUMN generated_fields VARCHAR[] DEFAULT [];
ALTER TABLE step_candidates ADD COLUMN generated_fields VARCHAR[] DEFAULT [];
ALTER TABLE concept_overrides ADD COLUMN generated_fields VARCHAR[] DEFAULT [];

-- Why some concepts of the step got no name or definition from the language model.
ALTER TABLE steps ADD COLUMN naming_warning VARCHAR;

-- Immutable, and independent of steps, so that no concept is paid for twice. The first three columns are the key.
CREATE TABLE concept_texts (
    topic VARCHAR NOT NULL,
    hash VARCHAR NOT NULL, -- of the concept's id and, for a heading, its children's
    variant VARCHAR NOT NULL, -- '' for a usable response; otherwise the hash of the request settings
    label VARCHAR NOT NULL,
    definition VARCHAR NOT NULL,
    error_message VARCHAR
);
