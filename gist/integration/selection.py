"""Greedy selection of concepts by importance, penalised for similar names and shared papers."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from gist.integration.graph import CandidateGraph
from gist.integration.scoring import CandidateScores
from gist.numerics.arrays import Floats
from gist.numerics.greedy import select_greedily
from gist.numerics.neighbours import get_row_entries
from gist.numerics.vectors import normalize_rows

SYNONYM_THRESHOLD = 0.21  # from this probability, only one concept of a pair is selected
NAME_PENALTY = 0.3  # the fraction of a gain that is lost to a selected concept with a similar name
OVERLAP_PENALTY = 0.5  # the same, for one with the same papers
COVERAGE_PENALTY = 0.3  # the same, if selected concepts explain all its papers
MIN_GAIN = 0.27  # applies in full from the typical size
_MIN_PRECOMPUTED_GAIN = 0.08  # a file of extractions has fewer and cleaner names
SIZE_SCALE = 2.0  # the typical size is 10 plus this many concepts per square root of the paper count
_MIN_GROUPING_PROBABILITY = 0.35
MIN_CATEGORY_PROBABILITY = 0.55
_MIN_SIZE = 8  # this many are selected regardless of the category probability, so that no tree is empty


def select_concepts(
    graph: CandidateGraph, scores: CandidateScores, bonuses: Floats, size: int
) -> Mapping[int, float]:
    """Return the gain of each selected row, best first. Decided concepts count as already selected."""
    membership = scores.evidence.membership.probabilities
    directions, member_counts = normalize_rows(membership), membership.sum(axis=1)
    max_synonymy, max_similarity, max_overlap = np.zeros((3, len(graph)))
    coverage, eligible = np.zeros(membership.shape[1]), scores.eligible_rows
    relations = scores.evidence.relations
    # A narrower name resembles its broader one, but does not repeat it.
    is_nested = (relations.subsumption + relations.subsumption.T) >= 0.8
    similarity = (relations.similarity - relations.similarity * is_nested).tocsr()

    def add_concept(row: int) -> None:
        for maxima, matrix in ((max_synonymy, scores.synonym_probabilities), (max_similarity, similarity)):
            entries = get_row_entries(matrix, row)
            maxima[list(entries)] = np.maximum(maxima[list(entries)], list(entries.values()))
        max_overlap[eligible] = np.maximum(max_overlap[eligible], directions[eligible] @ directions[row])
        np.maximum(coverage, membership[row], out=coverage)

    def compute_gain(row: int) -> float | None:
        if scores.is_trusted[row]:
            return gains[row]
        if max_synonymy[row] >= SYNONYM_THRESHOLD:
            return None
        return round(
            gains[row]
            * (1 - max_synonymy[row])
            * (1 - NAME_PENALTY * max_similarity[row])
            * (1 - OVERLAP_PENALTY * max_overlap[row] ** 2)
            * (1 - COVERAGE_PENALTY * (membership[row] @ coverage + 0.5) / (member_counts[row] + 1)),
            4,
        )

    for row in np.flatnonzero(graph.get_status_mask("kept", "banned")).tolist():
        add_concept(row)
    gains, selected = scores.importance_scores * bonuses, dict[int, float]()
    min_gain = MIN_GAIN if graph.usage.supplies_names else _MIN_PRECOMPUTED_GAIN
    count, typical_size = int(graph.get_status_mask("kept").sum()), _compute_typical_size(graph)
    for row, gain in select_greedily([(row, gains[row]) for row in eligible.tolist()], compute_gain):
        if len(selected) == size or gain < min_gain * min(count / typical_size, 1) ** 2:
            break
        is_category = scores.outputs["category"][row] * math.sqrt(bonuses[row]) >= MIN_CATEGORY_PROBABILITY
        if is_category or scores.is_trusted[row] or count < min(_MIN_SIZE, typical_size / 2):
            selected[row], count = gain, count + 1
            add_concept(row)
    for row in _find_missing_parents(scores, selected):
        if parent_gain := compute_gain(row):
            selected[row] = parent_gain
            add_concept(row)
    return selected


def _find_missing_parents(scores: CandidateScores, selected: Collection[int]) -> Iterator[int]:
    """Yield each category that would group two of `selected` that have no parent. `selected` may grow."""
    children_by_parent: dict[int, set[int]] = defaultdict(set)
    for child in selected:
        for parent, probability in scores.parent_probabilities[child].items():
            if probability >= _MIN_GROUPING_PROBABILITY:
                children_by_parent[parent].add(child)
    for row in filter(children_by_parent.__contains__, scores.eligible_rows.tolist()):
        orphans = children_by_parent[row].difference(
            *(children_by_parent.get(other, ()) for other in selected)
        )
        if (
            len(orphans) > 1
            and scores.outputs["category"][row] * (len(orphans) - 1) >= MIN_CATEGORY_PROBABILITY
        ):
            yield row


def _compute_typical_size(graph: CandidateGraph) -> float:
    paper_count = max(len(graph.usage.on_topic), len(graph.edges_by_paper))
    return 10 + SIZE_SCALE * math.sqrt(min(paper_count, 400))
