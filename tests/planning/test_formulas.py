from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from gist.planning.allocation import allocate_fractions
from gist.planning.selection import compute_kernel, solve_facility_location


@pytest.mark.parametrize("mean_cost", [700, 900, 5000])
def test_allocation_matches_numerical_solution_of_equation_7(mean_cost):
    rng = np.random.default_rng(0)
    utilities, prior, costs = rng.random(6), rng.dirichlet(np.full(6, 3)), np.linspace(500, 2000, 6)
    optimum = minimize(
        lambda fractions: 0.2 * fractions @ np.log(fractions / prior) - fractions @ utilities,
        prior,
        bounds=[(1e-9, 1)] * 6,
        constraints=[
            {"type": "eq", "fun": lambda fractions: fractions.sum() - 1},
            {"type": "ineq", "fun": lambda fractions: 1 - fractions @ costs / mean_cost},
        ],
        tol=1e-12,
    )
    assert allocate_fractions(utilities, prior, costs, mean_cost, 0.2) == pytest.approx(optimum.x, abs=1e-3)


def test_infeasible_budget_allocates_everything_to_cheapest_context():
    fractions = allocate_fractions(np.array([1.0, 0]), np.array([0.5, 0.5]), np.array([900.0, 800]), 100, 0.2)
    assert fractions == pytest.approx([0, 1])


def test_kernel_discriminates_papers_in_high_dimensions():
    vectors = np.random.default_rng(0).normal(size=(200, 384)) + 1
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    kernel = compute_kernel(vectors[:9], vectors[9:])
    assert (kernel.max(axis=0) > 5 * kernel.min(axis=0)).all() and kernel.min() > 0


@given(st.integers(0, 10**6), st.integers(0, 30))
def test_greedy_selection_is_near_brute_force_optimum(seed, budget):
    rng = np.random.default_rng(seed)
    affinity, costs = rng.random((8, 6)) ** 3, rng.integers(0, 15, 8)

    def compute_coverage(papers):
        return affinity[list(papers)].max(axis=0, initial=0).sum()

    subsets = [subset for size in range(9) for subset in combinations(range(8), size)]
    optimum = max(compute_coverage(subset) for subset in subsets if costs[list(subset)].sum() <= budget)
    selected = solve_facility_location(affinity, costs, budget)
    assert costs[selected].sum() <= budget and len(set(selected)) == len(selected)
    assert compute_coverage(selected) >= 0.85 * optimum
