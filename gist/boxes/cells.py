"""Cells: squares on the layout axes, each for the papers of a leaf or for a cluster of other papers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gist.boxes.clustering import cluster_points
from gist.boxes.hierarchy import Hierarchy
from gist.numerics.arrays import Rows, Scores, Vectors

# A leaf does not hold a paper with a lower score and a higher novelty, in standard deviations, than these.
_MIN_CONFIDENT_SCORE, _MAX_LEAF_NOVELTY = 0.5, 1.5
_MIN_CLUSTER_LIMIT, _MAX_CLUSTER_FRACTION = 10, 0.25
_MIN_FITTED_PAPER_COUNT = 2
_PRIOR_VARIANCE = 0.05


class PaperGroup(NamedTuple):
    """Papers that share a cell in the box of `parent`, wherever they are filed. A leaf has one cell."""

    parent: int  # the row of a concept
    rows: Rows


class Cells(NamedTuple):
    concepts: Rows  # (cells,) the leaf, or the concept whose box holds the cell beside its children
    paper_cells: Rows  # (papers,)

    def list_papers(self) -> list[Rows]:
        """Return the rows of each cell's papers."""
        counts = np.bincount(self.paper_cells, minlength=len(self.concepts))
        return np.split(np.argsort(self.paper_cells, kind="stable"), np.cumsum(counts)[:-1])


def build_cells(
    hierarchy: Hierarchy, scores: Scores, coordinates: Vectors, groups: Sequence[PaperGroup]
) -> Cells:
    """Give each leaf and each of `groups` a cell, and cluster the other papers that no leaf holds.

    `coordinates` is the result of `Axes.project` for the papers.
    """
    is_leaf, parents = (
        np.array([not rows for rows in hierarchy.children]),
        np.array(hierarchy.primary_parents),
    )
    owners = np.where(scores.any(axis=1), scores.argmax(axis=1), hierarchy.order[0])
    is_doubtful = (scores.max(axis=1) < _MIN_CONFIDENT_SCORE) & (coordinates[:, 0] > _MAX_LEAF_NOVELTY)
    owners = np.where(is_doubtful & is_leaf[owners] & (parents[owners] >= 0), parents[owners], owners)
    concepts = np.flatnonzero(is_leaf).tolist()
    paper_cells = np.searchsorted(concepts, owners)
    needs_cell = ~is_leaf[owners]
    for group in groups:
        if not is_leaf[group.parent]:
            concepts.append(group.parent)
        cell = concepts.index(group.parent) if is_leaf[group.parent] else len(concepts) - 1
        paper_cells[group.rows], needs_cell[group.rows] = cell, False
    for owner in np.unique(owners[needs_cell]).tolist():
        rows = np.flatnonzero(needs_cell & (owners == owner))
        max_size = max(_MIN_CLUSTER_LIMIT, int(_MAX_CLUSTER_FRACTION * len(rows)))
        for cluster in cluster_points(coordinates[rows, 1:], max_size):
            paper_cells[rows[cluster]] = len(concepts)
            concepts.append(owner)
    return Cells(np.array(concepts), paper_cells)


def fit_cell_map(coordinates: Vectors, center: Vectors, previous_map: Vectors | None) -> Vectors:
    """Return the (k + 1, 2) affine map from semantic coordinates to a cell's two principal components.

    `coordinates` are those of the cell's papers; `center` replaces their mean if there are none. The
    components have unit variance, and the orientation of `previous_map`.
    """
    directions = np.eye(len(center), 2) if previous_map is None else previous_map[:-1]
    mean = coordinates.mean(axis=0) if len(coordinates) else center
    if len(coordinates) >= _MIN_FITTED_PAPER_COUNT:
        covariance = np.cov(coordinates.T) + _PRIOR_VARIANCE * np.eye(len(center))
        variances, vectors = np.linalg.eigh(covariance)
        whitening = vectors[:, -2:] / np.sqrt(variances[-2:])
        left, _, right = np.linalg.svd(whitening.T @ covariance @ directions)
        directions = whitening @ left @ right
    return np.vstack([directions, -mean @ directions]).astype(np.float32)
