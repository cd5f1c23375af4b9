"""Partition items into groups of bounded size with high within-group affinity.

The objective is the sum over groups of the pairwise affinity, divided by the square root of the group size.
Dividing by the size itself, as kernel k-means does, would not let a cohesive group grow larger.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Labels = NDArray[np.intp]
Matrix = NDArray[np.float32]

_COOLING_STEPS = 120
_MAX_ANNEALED_ITEMS = 1_000
_MIN_GAIN = 1e-6


def partition_items(
    affinity: Matrix, group_count: int, min_size: int, max_size: int, seed: int = 0
) -> Labels:
    """Return (n,) labels, each used `min_size` to `max_size` times.

    `affinity` is symmetric, with a zero diagonal.
    """
    labels = _initialize_labels(affinity, group_count, min_size, max_size, np.random.default_rng(seed))
    return _refine_labels(affinity, labels, min_size, max_size)


def _initialize_labels(
    affinity: Matrix, group_count: int, min_size: int, max_size: int, rng: np.random.Generator
) -> Labels:
    item_count = len(affinity)
    if item_count <= _MAX_ANNEALED_ITEMS or group_count < 4:
        return _assign_labels(_anneal_memberships(affinity, group_count, rng), min_size, max_size)
    # Annealing is cubic, so bisect a large input along its leading eigenvector (power iteration).
    eigenvector = rng.standard_normal(item_count, np.float32)
    for _ in range(30):
        eigenvector = affinity @ (eigenvector - eigenvector.mean())
        eigenvector /= np.abs(eigenvector).max() or 1
    labels, first_count = np.empty(item_count, np.intp), group_count // 2
    halves = np.split(np.argsort(eigenvector, kind="stable"), [round(item_count * first_count / group_count)])
    counts = first_count, group_count - first_count
    for half, count, offset in zip(halves, counts, (0, first_count), strict=True):
        labels[half] = offset + _initialize_labels(
            affinity[np.ix_(half, half)], count, min_size, max_size, rng
        )
    return labels


def _assign_labels(preference: Matrix, min_size: int, max_size: int) -> Labels:
    """Return the labels that maximise the total (n, groups) `preference` within the size limits."""
    item_count, group_count = preference.shape
    max_size = min(
        max_size, item_count - min_size * (group_count - 1), max(min_size, 2 * -(-item_count // group_count))
    )
    slot_scores = np.repeat(preference.astype(np.float64), max_size, axis=1)
    is_mandatory = np.arange(group_count * max_size) % max_size < min_size
    slot_scores[:, is_mandatory] += 2 * np.ptp(preference) + 1
    return linear_sum_assignment(slot_scores, maximize=True)[1] // max_size


def _refine_labels(affinity: Matrix, labels: Labels, min_size: int, max_size: int) -> Labels:
    """Apply each item's best move or swap in turn, until none gains more than `_MIN_GAIN`."""
    labels, all_items = labels.copy(), np.arange(len(labels))
    sizes = np.bincount(labels).astype(np.float64)
    # (n, groups): each item's total affinity to each group.
    sums = (affinity @ np.eye(len(sizes), dtype=np.float32)[labels]).astype(np.float64)

    def move_item(item: int, target: int) -> None:
        for label, sign in ((labels[item], -1), (target, 1)):
            sums[:, label] += sign * affinity[item]
            sizes[label] += sign
        labels[item] = target

    changed = True
    while changed:
        changed = False
        for item in range(len(labels)):
            source, current = labels[item], sums[all_items, labels]
            sqrt_sizes = np.sqrt(sizes)
            swap_gains = (sums[:, source] - current[item] - affinity[item]) / sqrt_sizes[source]
            swap_gains += (sums[item, labels] - current - affinity[item]) / sqrt_sizes[labels]
            swap_gains[labels == source] = 0
            move_gains = np.zeros(len(sizes))
            if sizes[source] > min_size:
                pair_sums = np.bincount(labels, current) / 2
                move_gains = (pair_sums + sums[item]) / np.sqrt(sizes + 1) - pair_sums / sqrt_sizes
                remainder = (pair_sums[source] - current[item]) / np.sqrt(sizes[source] - 1)
                move_gains += remainder - pair_sums[source] / sqrt_sizes[source]
                move_gains[sizes >= max_size] = move_gains[source] = 0
            partner, target = int(swap_gains.argmax()), int(move_gains.argmax())
            if max(swap_gains[partner], move_gains[target]) > _MIN_GAIN:
                changed = True
                if swap_gains[partner] > move_gains[target]:
                    target = labels[partner]
                    move_item(partner, source)
                move_item(item, target)
    return labels


def _anneal_memberships(affinity: Matrix, group_count: int, rng: np.random.Generator) -> Matrix:
    """Return (n, group_count) near-hard memberships of equal-sized groups, by mean-field annealing."""
    item_count = len(affinity)
    affinity_scale = max(
        np.sort(affinity, axis=1)[:, -(item_count // group_count) :].clip(0).sum(axis=1).mean(), 1e-3
    )
    memberships = np.full((item_count, group_count), 1 / group_count, np.float32)
    column_scales = np.ones(group_count, np.float32)
    for temperature in np.geomspace(0.2, 0.03, _COOLING_STEPS) * affinity_scale:
        logits = affinity @ memberships / np.float32(temperature)
        logits += 0.05 * rng.standard_normal(logits.shape, np.float32)  # breaks the symmetry between groups
        weights = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
        for _ in range(8):  # Sinkhorn: rows sum to one, columns to the mean size
            row_scales = 1 / (weights @ column_scales)
            column_scales = item_count / group_count / (row_scales @ weights)
            column_scales = np.maximum(column_scales / column_scales.max(), 1e-12)
        weights *= column_scales
        memberships = (memberships + weights / weights.sum(axis=1, keepdims=True)) / 2
    return memberships
