"""Nested rectangles on the two layout axes. Siblings are disjoint, and move only when they must."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gist.boxes.geometry import MARGIN
from gist.numerics.arrays import Floats, Vectors

_TOLERANCE = 1e-2
_GRID_SLACK = 1.05
_MAX_EXACT_OBSTACLES = 32  # among more, a free position is searched for on a lattice


class LayoutNode(NamedTuple):
    """A concept or a cell. Parents precede their children in a list of nodes."""

    parent: int  # an index into the list, or -1
    half_width: float  # of a node without children
    vector: Vectors  # similar siblings start close together
    position: Floats | None  # where the previous step had the node or its papers
    previous_offset: Floats | None = None  # None if the node is new or has a new parent


def arrange_nodes(nodes: Sequence[LayoutNode], gap: float) -> tuple[Floats, Floats]:
    """Return the (n, 2) centres and half-widths. A new node gets a clearance of `gap`, to grow into."""
    children: dict[int, list[int]] = defaultdict(list)
    for index, node in enumerate(nodes):
        children[node.parent].append(index)
    centers, shifts = np.zeros((2, len(nodes), 2))
    offsets = np.repeat([[node.half_width] for node in nodes], 2, axis=1).astype(np.float64)
    for index, node in enumerate(nodes):
        centers[index] = 0 if node.position is None else node.position

    for parent in sorted(children, reverse=True):
        rows = np.array(children[parent])
        is_settled = np.array([nodes[row].previous_offset is not None for row in children[parent]])
        clearances = np.where(is_settled, MARGIN, MARGIN + gap * np.sqrt(offsets[rows].mean(axis=1)))
        targets = _choose_targets(
            [nodes[row] for row in children[parent]],
            nodes[parent] if parent >= 0 else None,
            centers[rows],
            offsets[rows] + clearances[:, None] / 2,
        )
        order = np.lexsort((-offsets[rows].prod(axis=1), ~is_settled))
        rows, targets, clearances = rows[order], targets[order], clearances[order]
        for count, row in enumerate(rows):
            placed = rows[:count]
            position = _find_free_position(
                targets[count], centers[placed], offsets[placed] + offsets[row] + clearances[count]
            )
            shifts[row], centers[row] = position - centers[row], position
        if parent >= 0:
            low, high = (
                (centers[rows] - offsets[rows]).min(axis=0),
                (centers[rows] + offsets[rows]).max(axis=0),
            )
            centers[parent], offsets[parent] = (low + high) / 2, (high - low) / 2 + 2 * MARGIN

    for index, node in enumerate(nodes):
        if node.parent >= 0:
            centers[index] += shifts[node.parent]
            shifts[index] += shifts[node.parent]
    return centers, offsets


def _choose_targets(
    siblings: Sequence[LayoutNode], parent: LayoutNode | None, centers: Floats, padded_offsets: Floats
) -> Floats:
    """Return the preferred centres of `siblings`, whose subtrees are arranged around `centers`."""
    half_width = _GRID_SLACK * np.sqrt(padded_offsets.prod(axis=1).sum())
    if any(node.position is None for node in siblings):
        vectors = np.array([node.vector for node in siblings])
        components = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)[0]
        return _spread_on_grid(np.pad(components, ((0, 0), (0, 1)))[:, :2]) * (
            half_width - padded_offsets
        ).clip(min=0)
    if parent is None or parent.position is None:
        return centers
    positions = np.array([node.position for node in siblings])
    frame = half_width if parent.previous_offset is None else parent.previous_offset
    slack = (frame - padded_offsets).clip(min=0)
    is_settled = np.array([[node.previous_offset is not None] for node in siblings])
    if parent.previous_offset is None:  # siblings that moved together keep their arrangement
        slack = np.where(is_settled, np.inf, slack)
    return np.where(is_settled, centers, positions.clip(parent.position - slack, parent.position + slack))


def _spread_on_grid(positions: Floats) -> Floats:
    """Return points that fill [-1, 1]² evenly, in the order of the (n, 2) `positions` on each axis."""
    grid = np.zeros(positions.shape)
    columns = np.array_split(np.argsort(positions[:, 0], kind="stable"), round(np.sqrt(len(grid)) + 0.25))
    for x, rows in zip(np.linspace(-1, 1, len(columns)), columns, strict=True):
        grid[rows, 0] = x
        grid[rows[np.argsort(positions[rows, 1], kind="stable")], 1] = np.linspace(-1, 1, len(rows))
    return grid


def _find_free_position(target: Floats, centers: Floats, min_distances: Floats) -> Floats:
    """Return the point nearest to `target` that is `min_distances` from each of `centers` on some axis."""
    separations = (np.abs(centers - target) - min_distances).max(axis=1, initial=-np.inf)
    if (separations > -_TOLERANCE).all():
        return target
    radius = min_distances[separations.argmin()].max()
    while True:
        near, distances = centers[separations < radius], min_distances[separations < radius]
        # The nearest free point has, on each axis, the target's coordinate or that of an obstacle's side.
        candidates = np.vstack([target, near - distances, near + distances])
        if len(near) > _MAX_EXACT_OBSTACLES:
            candidates = target + np.linspace(-radius, radius, 2 * _MAX_EXACT_OBSTACLES + 1)[:, None]
        blocked_x, blocked_y = (
            (np.abs(candidates[:, axis, None] - near[:, axis]) < distances[:, axis] - _TOLERANCE).astype(
                np.float32
            )
            for axis in range(2)
        )
        costs = np.add.outer(*np.square(candidates - target).T)
        costs[blocked_x @ blocked_y.T > 0] = np.inf
        if costs.min() <= radius**2:
            x, y = np.unravel_index(costs.argmin(), costs.shape)
            return np.array([candidates[x, 0], candidates[y, 1]])
        radius *= 2
