"""Explanations of why a concept is suggested as a parent."""

from collections.abc import Iterator

from gist.placement.candidates import CandidateParents
from gist.placement.features import Features

_MIN_COSINE = 0.35
_MAX_LISTED_SIBLINGS = 2


def list_reasons(
    candidates: CandidateParents, by_name: Features, term_row: int, concept: str
) -> tuple[str, ...]:
    """Describe the most interpretable features of `concept` for the term in row `term_row`."""
    term_features = {name: values[term_row] for name, values in by_name.items()}
    reasons = tuple(_iter_reasons(candidates, term_features, candidates.rows[concept]))
    return reasons or ("Little speaks for it beyond its place in the taxonomy.",)


def _iter_reasons(candidates: CandidateParents, term_features: Features, column: int) -> Iterator[str]:
    if term_features["name holds"][column] or term_features["letters end with"][column]:
        yield "Its name is a part of the term's."
    if term_features["mention"][column]:
        yield "The term's definition names it."
    children = [candidates.rows[child] for child in candidates.taxonomy.children[candidates.ids[column]]]
    cosines = term_features["full"]
    similar_children = sorted((c for c in children if cosines[c] >= _MIN_COSINE), key=lambda c: -cosines[c])
    if descriptions := [
        f"“{candidates.labels[child]}” ({cosines[child]:.2f})"
        for child in similar_children[:_MAX_LISTED_SIBLINGS]
    ]:
        noun = "children" if descriptions[1:] else "child"
        yield f"The term is like its {noun} {' and '.join(descriptions)}."
    if len(same_head_children := [child for child in children if term_features["same head"][child]]) > 1:
        head_word = candidates.head_words[same_head_children[0]]
        yield f"{len(same_head_children)} of its children are also named as a kind of “{head_word}”."
    if cosines[column] >= _MIN_COSINE:
        yield f"It is close to the term in meaning ({cosines[column]:.2f})."
