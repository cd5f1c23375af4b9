"""Coverage-reliability selection of relations (§3.3.1, Eq. 1)."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gist.numerics.greedy import select_greedily


def select_reliable_edges(
    edges: NDArray[np.intp],
    support: NDArray,
    importance_scores: NDArray,
    budget: int,
    coverage_weight: float,
    reliability_weight: float,
) -> list[int]:
    """Return the rows of the (m, 2) `edges` in the order that lazy greedy selects them.

    The objective is `coverage_weight` times the fraction of the (n,) `importance_scores` that is covered,
    plus `reliability_weight` times f_rel. With equal scores and a `coverage_weight` of 1, this is Eq. 1 and
    `reliability_weight` is λ_rel.
    """
    if not len(edges) or budget < 1:
        return []
    concept_gains = np.zeros(len(importance_scores))
    concepts = np.unique(edges)
    concept_gains[concepts] = (
        coverage_weight * importance_scores[concepts] / (importance_scores[concepts].sum() or 1)
    )
    reliability_gains = (
        reliability_weight * np.log1p(support) / (np.log1p(support.max()) or 1) / budget
    ).tolist()
    remaining_gains, endpoints = concept_gains.tolist(), edges.tolist()

    def get_gain(edge: int) -> float:
        return (
            reliability_gains[edge]
            + remaining_gains[endpoints[edge][0]]
            + remaining_gains[endpoints[edge][1]]
        )

    selected: list[int] = []
    upper_bounds = [(edge, get_gain(edge)) for edge in range(len(endpoints))]
    for edge, _ in islice(select_greedily(upper_bounds, get_gain), budget):
        selected.append(edge)
        remaining_gains[endpoints[edge][0]] = remaining_gains[endpoints[edge][1]] = 0
    return selected
