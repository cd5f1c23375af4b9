"""Relations between concepts from their names, and from each paper's tree."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gist.integration.graph import ROOT_ROW, TRUSTED_CONFIDENCE, CandidateGraph, Pair, to_sparse_matrix
from gist.integration.name_parsing import CONJUNCTION_MARKER, ParsedName
from gist.numerics.neighbours import find_nearest_neighbours
from gist.taxonomy.model import find_reachable

_UNRELATED_COSINE, _SYNONYM_COSINE = 0.45, 0.85
_MAX_NEIGHBORS = 30


@dataclass(frozen=True)
class NameRelations:
    """Each matrix is (n, n), with the broader concept in the rows."""

    similarity: sparse.csr_array  # rescaled cosine: 0 for unrelated names, 1 for synonyms
    subsumption: sparse.csr_array  # the column's stems are a proper superset of the row's
    ancestor_support: sparse.csr_array  # weighted count of papers with the row as the column's ancestor
    trusted_ancestor_support: sparse.csr_array  # the same, if trusted or stated by two papers


def compute_name_relations(graph: CandidateGraph) -> NameRelations:
    similarity = find_nearest_neighbours(
        graph.residual_embeddings * (np.arange(len(graph)) != ROOT_ROW)[:, None],
        _UNRELATED_COSINE,
        _MAX_NEIGHBORS,
    )
    similarity.data = ((similarity.data - _UNRELATED_COSINE) / (_SYNONYM_COSINE - _UNRELATED_COSINE)).clip(
        0, 1
    )
    shape = (len(graph), len(graph))
    confidences = _collect_ancestor_confidences(graph)
    trusted = {
        pair: sum(values)
        for pair, values in confidences.items()
        if len(values) > 1 or values[0] >= TRUSTED_CONFIDENCE
    }
    matrices = (
        _compute_subsumption(graph),
        {pair: sum(values) for pair, values in confidences.items()},
        trusted,
    )
    return NameRelations(
        similarity.maximum(similarity.T), *(to_sparse_matrix(cells, shape) for cells in matrices)
    )


def _compute_subsumption(graph: CandidateGraph) -> dict[Pair, float]:
    """Return lexical subsumption scores. A name is compared only with names that have its rarest stem."""
    rows_by_stem: dict[str, list[int]] = defaultdict(list)
    for row, parsed in enumerate(graph.parsed_names[1:], start=1):
        for stem in parsed.stems:
            rows_by_stem[stem].append(row)
    pairs = {}
    for row, broad in enumerate(graph.parsed_names[1:], start=1):
        for other in min((rows_by_stem[stem] for stem in sorted(broad.non_topic_stems)), key=len):
            if strength := _score_subsumption(graph.parsed_names[other], broad, graph.parser.topic_stems):
                pairs[row, other] = strength
    return pairs


def _score_subsumption(narrow: ParsedName, broad: ParsedName, topic_stems: frozenset[str]) -> float:
    """Return 1 for "sparse attention" under "attention", and less for "attention maps", with another head."""
    if broad.is_generic or not broad.non_topic_stems <= narrow.stems or narrow.non_topic_stems <= broad.stems:
        return 0
    if CONJUNCTION_MARKER in narrow.stems or (broad.non_topic_stems <= topic_stems <= narrow.stems):
        return 0
    same_head = broad.head == narrow.head
    if broad.non_topic_stems <= topic_stems:
        return 0.8 * (same_head and narrow.head in narrow.stems)
    if broad.head not in topic_stems:
        return (1 if same_head else 0.5) * (1 if broad.stems - topic_stems <= narrow.stems else 0.5)
    if broad.stems <= narrow.stems:
        return 1 if same_head else 0.8
    return (0.8 if same_head else 0.5) * (broad.has_topic or narrow.has_topic)


def _collect_ancestor_confidences(graph: CandidateGraph) -> dict[Pair, list[float]]:
    """Return, for each (ancestor, descendant) pair, the confidence of each paper whose tree contains it."""
    pairs: dict[Pair, list[float]] = defaultdict(list)
    for edges in graph.edges_by_paper.values():
        parents: dict[int, list[int]] = defaultdict(list)
        child_confidences: dict[int, float] = {}
        for (parent, child), confidence in edges.items():
            if parent != ROOT_ROW:
                parents[child].append(parent)
                child_confidences[child] = max(child_confidences.get(child, 0), confidence)
        for child, confidence in child_confidences.items():
            for ancestor in find_reachable(parents, child) - {child}:
                pairs[ancestor, child].append(confidence)
    return pairs
