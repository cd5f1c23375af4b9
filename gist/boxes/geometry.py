"""Axis-aligned boxes (§3.1) and the points of papers, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gist.numerics.arrays import Flags, Floats, Rows, Vectors

MARGIN = 0.25  # the minimum clearance around a box on the layout axes, where a small leaf's half-width is 1
LAYOUT_AXIS_COUNT = 2  # siblings are disjoint on the first two axes, so a 2D projection shows them
NOVELTY_AXIS = 2  # high where no leaf fits the papers
FIRST_SEMANTIC_AXIS = 3  # this axis and the later ones are linear in the centred embedding

_PAIRS_PER_BATCH = 2_000_000
_PREFILTER_AXIS_COUNT = 4


@dataclass(frozen=True, eq=False)
class Boxes:
    ids: tuple[str, ...]
    centers: Vectors  # (n, d)
    offsets: Vectors  # (n, d) half-widths

    @cached_property
    def rows(self) -> Mapping[str, int]:
        return {concept: row for row, concept in enumerate(self.ids)}

    @property
    def lows(self) -> Vectors:
        return self.centers - self.offsets

    @property
    def highs(self) -> Vectors:
        return self.centers + self.offsets

    def take(self, ids: Sequence[str]) -> Boxes:
        rows = [self.rows[concept] for concept in ids]
        return Boxes(tuple(ids), self.centers[rows], self.offsets[rows])


@dataclass(frozen=True, eq=False)
class Points:
    ids: tuple[str, ...]  # of papers
    coordinates: Vectors  # (n, d)

    @cached_property
    def rows(self) -> Mapping[str, int]:
        return {paper: row for row, paper in enumerate(self.ids)}

    def take(self, ids: Sequence[str]) -> Points:
        return Points(tuple(ids), self.coordinates[[self.rows[paper] for paper in ids]])


def get_semantic_axes(values: np.ndarray) -> np.ndarray:
    """Return the columns of (..., d) `values` on the semantic axes, or all columns if d is at most 3."""
    return values[..., FIRST_SEMANTIC_AXIS:] if values.shape[-1] > FIRST_SEMANTIC_AXIS else values


def find_contained_points(boxes: Boxes, coordinates: Vectors) -> Flags:
    """Return (points, boxes): whether each row of `coordinates` lies in each box on every axis."""
    lows, highs = boxes.lows, boxes.highs
    is_inside = np.ones((len(coordinates), len(lows)), dtype=bool)
    for axis in range(LAYOUT_AXIS_COUNT):
        is_inside &= (lows[:, axis] <= coordinates[:, axis, None]) & (
            coordinates[:, axis, None] <= highs[:, axis]
        )
    points, rows = np.nonzero(is_inside)
    is_inside[points, rows] = (
        (lows[rows] <= coordinates[points]) & (coordinates[points] <= highs[rows])
    ).all(axis=1)
    return is_inside


def compute_log_volumes(boxes: Boxes) -> Floats:
    """Return the log volume of each box, shape (n,). Raw volumes overflow in many dimensions."""
    return np.log(2 * boxes.offsets.astype(np.float64)).sum(axis=1)


def compute_containment(boxes: Boxes, outer: ArrayLike, inner: ArrayLike) -> Floats:
    """Return cov of §3.2.2: the fraction of each inner box's volume that lies in its outer box.

    `outer` and `inner` are row indexes, and broadcast against each other.
    """
    outer, inner = np.asarray(outer, dtype=np.intp), np.asarray(inner, dtype=np.intp)
    outer_offsets = boxes.offsets[outer].astype(np.float64)
    inner_offsets = boxes.offsets[inner].astype(np.float64)
    shift = boxes.centers[inner].astype(np.float64) - boxes.centers[outer]
    intersection = np.minimum(outer_offsets - shift, inner_offsets) + np.minimum(
        outer_offsets + shift, inner_offsets
    )
    return (intersection.clip(min=0) / (2 * inner_offsets)).prod(axis=-1)


def find_candidate_pairs(boxes: Boxes, margin: float = 0.0) -> tuple[Rows, Rows]:
    """Return the (outer, inner) rows of pairs whose inner centre is within `margin` of the outer box.

    All n² pairs are prefiltered on a few axes, and only the remaining pairs are tested on every axis.
    """
    box_count = len(boxes.ids)
    centers, padded_offsets = boxes.centers, boxes.offsets + np.float32(margin)
    axes = np.ascontiguousarray(centers.T[:_PREFILTER_AXIS_COUNT])
    batches = [np.empty((2, 0), dtype=np.intp)]
    batch_size = max(1, _PAIRS_PER_BATCH // max(box_count, 1))
    for start in range(0, box_count, batch_size):
        rows = slice(start, start + batch_size)
        lows, highs = centers[rows] - padded_offsets[rows], centers[rows] + padded_offsets[rows]
        is_inside = np.ones((len(lows), box_count), dtype=bool)
        for axis, coordinates in enumerate(axes):
            is_inside &= (lows[:, axis, None] <= coordinates) & (coordinates <= highs[:, axis, None])
        outer, inner = np.nonzero(is_inside)
        outer += start
        mask = (np.abs(centers[inner] - centers[outer]) <= padded_offsets[outer]).all(axis=1) & (
            outer != inner
        )
        batches.append(np.stack([outer[mask], inner[mask]]))
    outer, inner = np.concatenate(batches, axis=1)
    return outer, inner


def find_contained_pairs(boxes: Boxes, threshold: float) -> tuple[Rows, Rows, Floats]:
    """Return (outer, inner, containment) where a larger box contains a smaller one (Alg. 1, lines 4-9).

    `threshold` must be at least 0.5, which implies that the inner centre lies in the outer box.
    """
    outer, inner = find_candidate_pairs(boxes)
    scores, volumes = compute_containment(boxes, outer, inner), compute_log_volumes(boxes)
    mask = (scores >= threshold) & (volumes[outer] > volumes[inner])
    return outer[mask], inner[mask], scores[mask]
