"""Voids whose papers share a name: the pairs of a name and a parent that can become hypotheses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from gist.boxes.clustering import cluster_points
from gist.boxes.geometry import LAYOUT_AXIS_COUNT, Boxes, Points, find_contained_points
from gist.boxes.voids import get_min_void_size, is_free_region
from gist.numerics.arrays import Flags, Rows, Vectors
from gist.taxonomy.model import Taxonomy

_MAX_LEAF_FRACTION = 0.8  # a name that fits more of a leaf's papers restates the leaf
_LAYOUT = slice(LAYOUT_AXIS_COUNT)
_MAX_MARGIN = 0.25  # around the papers, where the parent and its children leave room


@dataclass(frozen=True, eq=False)
class NamedVoid:
    name_index: int
    parent: str
    rows: Rows  # of its papers, by descending match to the name
    center: Vectors
    offset: Vectors


def find_named_voids(
    taxonomy: Taxonomy, boxes: Boxes, points: Points, matches: Vectors, is_plausible: Flags
) -> Iterator[NamedVoid]:
    """Yield a void for each plausible pair of a name and a parent that has enough papers.

    `matches` is (points, names), and `is_plausible` is (names, boxes). `boxes` are of concepts in `taxonomy`.
    A void's box lies in its parent's and intersects no child's, even on the layout axes alone.
    """
    is_inside = find_contained_points(boxes, points.coordinates)
    min_count = get_min_void_size(len(points.ids))
    for parent, column in boxes.rows.items():
        children = [child for child in taxonomy.children[parent] if child in boxes.rows]
        is_in_child = is_inside[:, [boxes.rows[child] for child in children]].any(axis=1)
        uncovered = np.flatnonzero(is_inside[:, column] & ~is_in_child)
        counts = (matches[uncovered] > 0).sum(axis=0)
        max_count = len(uncovered) * (1 if children else _MAX_LEAF_FRACTION)
        child_boxes = boxes.take(children)
        for name in np.flatnonzero(is_plausible[:, column] & (counts >= min_count) & (counts <= max_count)):
            ranked = uncovered[np.argsort(-matches[uncovered, name], kind="stable")[: counts[name]]]
            if (
                len(rows := ranked[_select_largest_group(points.coordinates[ranked], child_boxes)])
                >= min_count
            ):
                box = _enclose_points(points.coordinates[rows], boxes.take([parent]), child_boxes)
                yield NamedVoid(int(name), parent, rows, *box)


def _enclose_points(coordinates: Vectors, parent: Boxes, obstacles: Boxes) -> tuple[Vectors, Vectors]:
    """Return (center, offset) of a box around `coordinates`, inside `parent` and clear of `obstacles`."""
    low, high = coordinates.min(axis=0), coordinates.max(axis=0)
    gaps = np.maximum(obstacles.lows - high, low - obstacles.highs)[:, _LAYOUT].max(axis=1)
    margin = (gaps / 2).min(initial=_MAX_MARGIN)
    low, high = np.maximum(low - margin, parent.lows[0]), np.minimum(high + margin, parent.highs[0])
    return (low + high) / 2, (high - low) / 2


def _select_largest_group(coordinates: Vectors, obstacles: Boxes) -> Rows:
    """Return the ascending rows of the largest cluster between `obstacles` on the layout axes, if any."""
    is_free = partial(is_free_region, obstacles, coordinates)
    clusters = cluster_points(coordinates[:, _LAYOUT], len(coordinates), is_free)
    return max(filter(is_free, clusters), key=len, default=np.empty(0, dtype=int))
