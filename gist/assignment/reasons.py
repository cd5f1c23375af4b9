"""The evidence for an assignment, as a sentence that a user can check."""

import numpy as np

from gist.assignment.collection import PaperCollection, join_stems
from gist.assignment.result import PaperAssignments
from gist.assignment.values import Assignment
from gist.text.stems import stem_content_words
from gist.text.tokens import split_alphanumeric

EXAMPLE_REASON = "You filed it here."
_MIN_EXAMPLE_COSINE = 0.25  # of centred vectors
_MAX_LISTED_WORDS = 3


def describe_assignments(
    assignments: PaperAssignments, collection: PaperCollection, paper: str
) -> tuple[Assignment, ...]:
    """Return the concepts of `paper`, best first, each with its path, score and reason."""
    taxonomy = assignments.taxonomy
    return tuple(
        Assignment(
            concept,
            tuple(map(taxonomy.label, taxonomy.get_root_path(concept))),
            round(float(assignments.probabilities[row, column]), 3),
            _find_reason(assignments, collection, row, column),
        )
        for concept in assignments.concepts(paper)
        for row, column in [(assignments.rows[paper], assignments.columns[concept])]
    )


def _find_reason(assignments: PaperAssignments, collection: PaperCollection, row: int, column: int) -> str:
    """Return the most direct evidence that paper `row` is about concept `column`."""
    if assignments.is_example[row]:
        return EXAMPLE_REASON
    papers, taxonomy = collection.papers, assignments.taxonomy
    paper, concept = papers[row], taxonomy.concepts[assignments.concept_ids[column]]
    for field, text in (("title", paper.title), ("abstract", paper.summary)):
        for name in concept.names:
            if (stems := stem_content_words(name)) and join_stems(stems) in join_stems(
                stem_content_words(text)
            ):
                return f"Its {field} mentions “{name}”."
    example_rows = np.flatnonzero(assignments.is_assigned[:, column] & assignments.is_example)
    cosines = collection.centred_vectors[example_rows] @ collection.centred_vectors[row]
    if cosines.max(initial=0) >= _MIN_EXAMPLE_COSINE:
        return f"It is similar to “{papers[example_rows[cosines.argmax()]].title}”, which you filed here."
    topic_stems = stem_content_words(taxonomy.label(taxonomy.root))
    shared_stems = set(stem_content_words(paper.summary)).difference(topic_stems)
    words = [w for w in split_alphanumeric(concept.label) if shared_stems.intersection(stem_content_words(w))]
    if words:
        return f"It is close in meaning, and mentions “{'”, “'.join(words[:_MAX_LISTED_WORDS])}”."
    return "It is close in meaning to this concept and its other papers."
