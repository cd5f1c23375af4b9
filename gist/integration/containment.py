"""The boxes as evidence for edges: Algorithm 1, better parents, and edge scores."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gist.assignment.result import PaperAssignments
from gist.boxes.geometry import (
    Boxes,
    Points,
    compute_containment,
    find_contained_pairs,
    find_contained_points,
)
from gist.boxes.parents import compute_axis_containment, compute_center_without, score_parents
from gist.numerics.arrays import Flags, Floats
from gist.taxonomy.model import Link, Taxonomy, find_reachable

_EVIDENCE_WEIGHT = 4.0  # the log-odds per unit of `score_parents`
_MIN_LOG_ODDS = 1.0  # of the new parent against the current one


def find_better_parents(
    taxonomy: Taxonomy,
    boxes: Boxes,
    points: Points,
    priors: Mapping[str, Mapping[str, float]],
    threshold: float,
) -> list[Link]:
    """Return a (new parent, child) pair for each child whose papers lie in another box, best evidence first.

    `priors` maps each concept that may move to the probabilities of its current and possible parents. The
    child's papers must lie in the new parent's box by at least `threshold`, and its posterior must clearly
    exceed the current parent's. A child with no papers, several parents, or the root as its parent stays.
    """
    is_inside, moves = find_contained_points(boxes, points.coordinates), []
    for child, probabilities in priors.items():
        coordinates = points.coordinates[is_inside[:, boxes.rows[child]]]
        if not len(coordinates) or len(taxonomy.parents[child]) != 1:
            continue
        (current,) = taxonomy.parents[child]
        excluded = {child, *taxonomy.get_ancestors(child), *taxonomy.get_descendants(child)}
        candidates = [
            parent
            for parent, probability in probabilities.items()
            if probability
            and parent not in excluded
            and compute_axis_containment(boxes, parent, coordinates) >= threshold
        ]
        if candidates and current != taxonomy.root and probabilities.get(current):
            parents = [current, *candidates]
            log_odds = _EVIDENCE_WEIGHT * _compare_parents(taxonomy, boxes, points, is_inside, child, parents)
            log_odds += np.log([probabilities[parent] / probabilities[current] for parent in parents])
            if log_odds.max() >= _MIN_LOG_ODDS:
                moves.append((-log_odds.max(), parents[log_odds.argmax()], child))
    return [(parent, child) for _, parent, child in sorted(moves)]


def _compare_parents(
    taxonomy: Taxonomy, boxes: Boxes, points: Points, is_inside: Flags, child: str, parents: Sequence[str]
) -> Floats:
    """Return by how much each of `parents` suits `child` better than the first does.

    The boxes' centres and the papers in the boxes are compared separately, and the smaller gain counts:
    either alone moves more concepts to a wrong parent than to the right one.
    """
    is_in_child = is_inside[:, boxes.rows[child]]
    centers = np.array([compute_center_without(boxes, taxonomy.children, p, child) for p in parents])
    other_papers = is_inside[:, [boxes.rows[parent] for parent in parents]].T & ~is_in_child
    center_scores = score_parents(centers, boxes.centers[boxes.rows[child]])
    paper_scores = score_parents(other_papers @ points.coordinates, is_in_child @ points.coordinates)
    return np.minimum(center_scores - center_scores[0], paper_scores - paper_scores[0])


def score_edges(
    taxonomy: Taxonomy, boxes: Boxes, points: Points, assignments: PaperAssignments | None
) -> Taxonomy:
    """Set each edge's score to the fraction of the child's papers that lie in the parent's box.

    For a child without papers it is the fraction of the child's box. `points` follow `assignments`' rows.
    """
    is_inside, edges = find_contained_points(boxes, points.coordinates), []
    for edge in taxonomy.edges:
        parent_row = boxes.rows[edge.parent]
        if assignments and assignments.paper_counts[edge.child]:
            is_in_child = assignments.is_in_subtree[:, assignments.columns[edge.child]]
            score = float(is_inside[is_in_child, parent_row].mean())
        else:
            score = float(compute_containment(boxes, parent_row, boxes.rows[edge.child]))
        edges.append(replace(edge, score=round(score, 4)))
    return replace(taxonomy, edges=tuple(edges))


def derive_containment_edges(
    boxes: Boxes, threshold: float, candidates: Collection[Link] | None = None
) -> list[Link]:
    """Return the transitive reduction of containment (Alg. 1), among `candidates` if there are any."""
    outer, inner, _ = find_contained_pairs(boxes, threshold)
    containers: dict[str, list[str]] = defaultdict(list)
    for parent, child in zip(outer.tolist(), inner.tolist(), strict=True):
        if candidates is None or (boxes.ids[parent], boxes.ids[child]) in candidates:
            containers[boxes.ids[child]].append(boxes.ids[parent])
    ancestors = {child: find_reachable(containers, child) for child in containers}
    return [
        (parent, child)
        for child, parents in containers.items()
        for indirect in [set().union(*(ancestors.get(parent, ()) for parent in parents))]
        for parent in parents
        if parent not in indirect
    ]
