import math
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist.boxes.geometry import Boxes
from gist.integration.containment import derive_containment_edges
from gist.integration.name_parsing import extract_search_stems
from gist.integration.reliability import select_reliable_edges
from gist.integration.term_statistics import find_occurrences
from gist.integration.values import UsageCorpus
from gist.numerics.neighbours import find_nearest_neighbours

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 4), st.sampled_from([0, 0.3, 2]))
def test_edge_selection_is_greedy_on_equation_1_and_meets_approximation_bound(seed, budget, weight):
    rng = np.random.default_rng(seed)
    edges, support = rng.permutation(list(combinations(range(7), 2)))[:9], rng.uniform(1, 9, 9)

    def compute_objective(rows):
        covered = len(set(edges[list(rows)].ravel())) / len(set(edges.ravel()))
        return (
            covered + weight * sum(math.log1p(support[r]) / math.log1p(support.max()) for r in rows) / budget
        )

    selected = select_reliable_edges(edges, support, np.ones(7), budget, 1, weight)
    assert len(set(selected)) == budget
    for count in range(budget):
        best = max(
            compute_objective([*selected[:count], row]) for row in set(range(9)) - set(selected[:count])
        )
        assert compute_objective(selected[: count + 1]) == pytest.approx(best)
    assert compute_objective(selected) >= (1 - 1 / math.e) * max(
        map(compute_objective, combinations(range(9), budget))
    )


@given(seeds, st.sampled_from([0.6, 0.9]))
def test_containment_edges_match_brute_force_algorithm_1(seed, threshold):
    rng = np.random.default_rng(seed)
    centers, offsets = (
        rng.normal(0, 1, (14, 2)),
        np.exp(rng.normal(0, 1, (14, 1)) + rng.normal(0, 0.1, (14, 2))),
    )
    boxes = Boxes(tuple("abcdefghijklmn"), centers.astype(np.float32), offsets.astype(np.float32))
    contained = nx.DiGraph()
    for outer, inner in permutations(range(14), 2):
        sides = np.minimum(boxes.highs[outer], boxes.highs[inner]) - np.maximum(
            boxes.lows[outer], boxes.lows[inner]
        )
        volumes = (2 * offsets).prod(axis=1)
        if sides.clip(min=0).prod() / volumes[inner] >= threshold and volumes[outer] > volumes[inner]:
            contained.add_edge(boxes.ids[outer], boxes.ids[inner])
    assert sorted(derive_containment_edges(boxes, threshold)) == sorted(
        nx.transitive_reduction(contained).edges
    )


def test_nearest_neighbors_match_brute_force_across_batches(monkeypatch):
    monkeypatch.setattr("gist.numerics.neighbours._MAX_PAIRS_PER_BLOCK", 200)
    vectors = np.random.default_rng(0).normal(size=(30, 4))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    neighbors = find_nearest_neighbours(vectors, 0.5, 3).toarray()
    for row, vector in enumerate(vectors):
        others = sorted(set(range(30)) - {row}, key=lambda other: -vectors[other] @ vector)
        assert set(np.flatnonzero(neighbors[row])) == {o for o in others[:3] if vectors[o] @ vector >= 0.5}


def test_support_counts_each_paper_once(build_graph):
    graph = build_graph([["Flour > Rye flour", "Flour > rye flours"], ["Flour > Rye flour"], ["Rye flour"]])
    support_by_labels = {
        tuple(graph.entities[row].concept.label for row in p): w for p, w in graph.support.items()
    }
    assert support_by_labels == {("Flour", "Rye flour"): 2, ("Bread Baking", "Rye flour"): 1}


def test_occurrences_are_counted_per_text_and_do_not_span_sentences():
    on_topic = (
        "Steam ovens at home. A steam oven helps.",
        "Crusts. Ovens with steam.",
        "Use steam. Ovens vary.",
    )
    occurrences = find_occurrences(
        [extract_search_stems("Steam oven")], UsageCorpus(on_topic, ("A review. The steam oven.", "Other."))
    )
    assert occurrences.in_text.toarray().tolist() == [[1, 1, 0, 1, 0]]
    assert occurrences.in_title.toarray().tolist() == [[1, 0, 0, 0, 0]]
    assert (occurrences.topic_frequency[0], occurrences.expected_frequency[0]) == (2, 1.5)
