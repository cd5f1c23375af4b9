"""The KL-regularised allocation of papers to queries (§5.1.1)."""

import numpy as np

from gist.numerics.arrays import Floats

_BISECTION_STEPS = 50


def allocate_fractions(
    utilities: Floats, prior: Floats, costs: Floats, max_mean_cost: float, lambda_plan: float
) -> Floats:
    """Return each query's fraction of the papers, at an expected cost of at most `max_mean_cost` (Eq. 7).

    If every query costs more than `max_mean_cost`, the cheapest gets the fraction 1.
    """

    def solve_fractions(multiplier: float) -> Floats:
        logits = np.log(prior) + (utilities - multiplier * costs / costs.mean()) / lambda_plan
        weights = np.exp(logits - logits.max())
        return weights / weights.sum()

    if solve_fractions(0) @ costs <= max_mean_cost:
        return solve_fractions(0)
    low, high = 0.0, 1.0
    while solve_fractions(high) @ costs > max_mean_cost and high < 1e9:
        low, high = high, 2 * high
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        low, high = (middle, high) if solve_fractions(middle) @ costs > max_mean_cost else (low, middle)
    return solve_fractions(high)
