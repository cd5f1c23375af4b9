"""Voids: regions of a concept's box that hold papers and no child."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gist.boxes.clustering import cluster_points
from gist.boxes.geometry import LAYOUT_AXIS_COUNT, Boxes, Points, find_contained_points, get_semantic_axes
from gist.numerics.arrays import Rows, Vectors

MIN_VOID_SIZE = 3  # in papers
_MAX_VOID_SIZE = 25
_SMALL_TOPIC_SIZE = 100  # in a topic with fewer papers, most concepts have only one or two
_PADDING = 1e-3  # keeps the outermost papers inside after rounding
_LAYOUT = slice(LAYOUT_AXIS_COUNT)


@dataclass(frozen=True, slots=True)
class Void:
    parent: str
    center: tuple[float, ...]
    offset: tuple[float, ...]
    papers: tuple[str, ...]  # the most central first
    score: float  # in [0, 1); grows with the number of papers and with their similarity


def get_min_void_size(paper_count: int) -> int:
    """Return the number of papers that a named void needs in a topic of `paper_count` papers."""
    return MIN_VOID_SIZE - (paper_count < _SMALL_TOPIC_SIZE)


def find_voids(children: Mapping[str, Sequence[str]], boxes: Boxes, points: Points) -> list[Void]:
    """Return the voids, best first. `children` is `Taxonomy.children`; concepts without a box are ignored.

    A void's box lies in its parent's and intersects no child's, even on the layout axes alone. A paper is in
    at most one void of a parent. A void of a leaf has at most half of the leaf's papers.
    """
    is_inside = find_contained_points(boxes, points.coordinates)
    voids: list[Void] = []
    for parent in (concept for concept in children if concept in boxes.rows):
        child_rows = [boxes.rows[child] for child in children[parent] if child in boxes.rows]
        is_in_parent = is_inside[:, boxes.rows[parent]]
        rows = np.flatnonzero(is_in_parent & ~is_inside[:, child_rows].any(axis=1))
        max_size = _MAX_VOID_SIZE if child_rows else min(_MAX_VOID_SIZE, len(rows) // 2)
        if min(len(rows), max_size) >= MIN_VOID_SIZE:
            variance = get_semantic_axes(points.coordinates[is_in_parent]).var(axis=0, ddof=1).sum()
            child_boxes = boxes.take([boxes.ids[row] for row in child_rows])
            coordinates = points.coordinates[rows]
            clusters = cluster_points(
                coordinates, max_size, partial(is_free_region, child_boxes, coordinates)
            )
            voids += (
                _build_void(parent, points, rows[cluster], float(variance))
                for cluster in clusters
                if len(cluster) >= MIN_VOID_SIZE
            )
    return sorted(voids, key=lambda void: -void.score)


def is_free_region(child_boxes: Boxes, coordinates: Vectors, rows: Rows) -> bool:
    """Return whether `coordinates[rows]` form one group between `child_boxes` on the layout axes."""
    positions = np.sort(coordinates[rows, _LAYOUT], axis=0)
    low, high = positions[0] - _PADDING, positions[-1] + _PADDING
    overlaps = ((low < child_boxes.highs[:, _LAYOUT]) & (child_boxes.lows[:, _LAYOUT] < high)).all(axis=1)
    max_gap = child_boxes.offsets[:, _LAYOUT].min(initial=np.inf)
    return bool(not overlaps.any() and np.diff(positions, axis=0).max(initial=0) <= max_gap)


def _build_void(parent: str, points: Points, rows: Rows, parent_variance: float) -> Void:
    coordinates = points.coordinates[rows].astype(np.float64)
    low, high = coordinates.min(axis=0), coordinates.max(axis=0)
    distances = np.square(get_semantic_axes(coordinates - coordinates.mean(axis=0))).sum(axis=1)
    cohesion = parent_variance / (parent_variance + distances.sum() / (len(rows) - 1) + 1e-9)
    return Void(
        parent,
        tuple(((low + high) / 2).tolist()),
        tuple(((high - low) / 2 + _PADDING).tolist()),
        tuple(points.ids[row] for row in rows[np.argsort(distances, kind="stable")]),
        float(cohesion * len(rows) / (len(rows) + MIN_VOID_SIZE)),
    )
