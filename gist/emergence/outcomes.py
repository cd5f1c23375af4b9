"""Evaluation of hypotheses against the taxonomies of the next steps (§7.5)."""

from collections.abc import Sequence

import numpy as np

from gist.embeddings.encoder import Encoder
from gist.emergence.values import HORIZON, Forecast, Outcome, Outcomes
from gist.taxonomy.model import Taxonomy
from gist.taxonomy.partial import Candidate
from gist.text.keys import make_name_key

MIN_MATCH_SIMILARITY = 0.75  # on the soft F1 label similarity scale, where 1 is a synonym

Prediction = tuple[str, str]  # a name, and the id of its parent


def evaluate_forecast(
    forecast: Forecast,
    pending_candidates: Sequence[Candidate],
    before: Taxonomy,
    later: Sequence[Taxonomy],
    encoder: Encoder,
) -> Outcomes:
    """Evaluate `forecast`, and a control of `pending_candidates`, against the `later` steps' taxonomies.

    `before` is the taxonomy from which the first of the `later` steps started.
    """
    is_curated = [hypothesis.is_named_in(before) for hypothesis in forecast.hypotheses]
    predictions = [(h.name, h.context.anchor) for h in forecast.hypotheses]
    tested = [prediction for prediction, flag in zip(predictions, is_curated, strict=True) if not flag]
    tested_outcomes = iter(evaluate_predictions(tested, before, later, encoder))
    outcomes = tuple(
        Outcome(*prediction, "curated") if flag else next(tested_outcomes)
        for prediction, flag in zip(predictions, is_curated, strict=True)
    )
    tested_count = sum(outcome.status != "curated" for outcome in outcomes)
    controls = [(c.concept.label, c.parent) for c in pending_candidates[:tested_count]]
    return Outcomes(outcomes, evaluate_predictions(controls, before, later, encoder), len(later) >= HORIZON)


def evaluate_predictions(
    predictions: Sequence[Prediction], before: Taxonomy, later: Sequence[Taxonomy], encoder: Encoder
) -> tuple[Outcome, ...]:
    """Return the outcome of each of `predictions`. One added concept is a hit for at most one of them."""
    from gist.evaluation.soft_f1 import compute_label_similarity  # lazy, since it imports scipy

    added = [
        (delay, taxonomy, concept)
        for delay, taxonomy in enumerate(later[:HORIZON], 1)
        for concept in taxonomy.concepts
        if concept not in before.concepts
    ]
    is_final = len(later) >= HORIZON
    outcomes = [Outcome(*prediction, "miss" if is_final else "pending") for prediction in predictions]
    if not added or not predictions:
        return tuple(outcomes)
    names = [name for name, _ in predictions]
    labels = [taxonomy.label(concept) for _, taxonomy, concept in added]
    similarity = compute_label_similarity(names, labels, before.label(before.root), encoder)
    similarity[np.equal.outer(list(map(make_name_key, names)), list(map(make_name_key, labels)))] = 1
    matches = np.argwhere(similarity >= MIN_MATCH_SIMILARITY).tolist()
    hit_concepts: set[str] = set()
    for row, column in sorted(matches, key=lambda match: -similarity[*match]):
        (name, anchor), (delay, taxonomy, concept) = predictions[row], added[column]
        if outcomes[row].status in ("hit", "curated") or concept in hit_concepts:
            continue
        if any(taxonomy.links[parent, concept].origin == "curated" for parent in taxonomy.parents[concept]):
            outcomes[row] = Outcome(name, anchor, "curated", concept, delay)
        elif anchor in _find_existing_parents(concept, taxonomy, before):
            outcomes[row] = Outcome(name, anchor, "hit", concept, delay)
            hit_concepts.add(concept)
        elif outcomes[row].concept is None:
            outcomes[row] = Outcome(name, anchor, "misplaced" if is_final else "pending", concept, delay)
    return tuple(outcomes)


def _find_existing_parents(concept: str, taxonomy: Taxonomy, before: Taxonomy) -> set[str]:
    """Return the nearest ancestors of `concept` in `taxonomy` that already exist in `before`."""
    return {
        ancestor
        for parent in taxonomy.parents[concept]
        for ancestor in (
            {parent} if parent in before.concepts else _find_existing_parents(parent, taxonomy, before)
        )
    }
