"""Select papers within a token budget (§5.2)."""

from collections.abc import Iterable, Sequence

import numpy as np

from gist.numerics.arrays import Floats, Rows, Vectors
from gist.numerics.greedy import select_greedily

_RESTART_COUNT = 3  # the greedy search also starts from this many best single papers


def compute_kernel(queries: Vectors, papers: Vectors) -> Floats:
    """Return the (papers, queries) RBF kernel between unit vectors, scaled so that each query's maximum is 1.

    It falls by e over two standard deviations of the cosines. Distances concentrate in high dimensions,
    so the median heuristic would make it nearly constant.
    """
    cosines = (papers @ queries.T).astype(np.float64)
    return np.exp((cosines - cosines.max(axis=0)) / max(2 * cosines.std(), 1e-2))


def solve_facility_location(affinity: Floats, costs: Rows, budget: int, by_cost: bool = True) -> list[int]:
    """Maximise Eq. 9 for a non-negative (papers, queries) `affinity`; return rows in selection order.

    Runs cost-aware lazy greedy search from the empty set and from each of the best single papers.
    """
    affordable = np.flatnonzero(costs <= budget)
    by_coverage = affordable[np.argsort(-affinity[affordable].sum(axis=1), kind="stable")]
    best_singletons = by_coverage[:_RESTART_COUNT]
    gain_divisors = costs.clip(min=1) if by_cost else np.ones_like(costs)
    solutions = [
        _run_greedy(affinity, costs, gain_divisors, budget, start)
        for start in ([], *([row] for row in best_singletons.tolist()))
    ]
    return max(solutions, key=lambda selected: affinity[selected].max(axis=0, initial=0).sum())


def fill_budget(order: Iterable[int], costs: Rows, budget: int) -> list[int]:
    """Return the distinct papers of `order`, skipping those whose cost exceeds the remaining `budget`."""
    selected = []
    for paper in dict.fromkeys(order):
        if costs[paper] <= budget:
            selected.append(paper)
            budget -= int(costs[paper])
    return selected


def _run_greedy(
    affinity: Floats, costs: Rows, gain_divisors: Rows, budget: int, start: Sequence[int]
) -> list[int]:
    selected = list(start)
    budget -= int(costs[selected].sum())
    covered = affinity[selected].max(axis=0, initial=0)
    bounds = (affinity - covered).clip(min=0).sum(axis=1) / gain_divisors
    upper_bounds = [(paper, bound) for paper, bound in enumerate(bounds.tolist()) if bound > 0]

    def get_gain(paper: int) -> float | None:
        if costs[paper] > budget:
            return None
        return np.maximum(affinity[paper] - covered, 0).sum() / gain_divisors[paper] or None

    for paper, _ in select_greedily(upper_bounds, get_gain, accept_ties=True):
        selected.append(paper)
        budget -= int(costs[paper])
        covered = np.maximum(covered, affinity[paper])
    return selected
