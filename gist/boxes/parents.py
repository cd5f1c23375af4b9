"""How well a concept's box suits a possible child, on the semantic axes, which no layout can influence."""

from collections.abc import Mapping, Sequence

import numpy as np

from gist.boxes.axes import OWN_WEIGHT
from gist.boxes.geometry import Boxes, get_semantic_axes
from gist.numerics.arrays import Floats, Vectors
from gist.numerics.vectors import normalize_rows


def score_parents(candidate_centers: Vectors, center: Vectors) -> Floats:
    """Return the cosine between each of the (n, d) `candidate_centers` and the (d,) `center` of a child."""
    return normalize_rows(get_semantic_axes(candidate_centers)) @ normalize_rows(get_semantic_axes(center))


def compute_center_without(
    boxes: Boxes, children: Mapping[str, Sequence[str]], parent: str, child: str
) -> Vectors:
    """Return the centre that `parent` would have without `child`, so that an edge cannot support itself."""
    center, weight = boxes.centers[boxes.rows[parent]], OWN_WEIGHT + len(children[parent])
    if child not in children[parent]:
        return center
    return (weight * center - boxes.centers[boxes.rows[child]]) / (weight - 1)


def compute_axis_containment(boxes: Boxes, parent: str, coordinates: Vectors) -> float:
    """Return the fraction of the (n, d) `coordinates` that lie within `parent`'s interval on their axis."""
    row = boxes.rows[parent]
    return float(get_semantic_axes(np.abs(coordinates - boxes.centers[row]) <= boxes.offsets[row]).mean())
