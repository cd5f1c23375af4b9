"""The probabilities of new concepts in a step of store format 1, which has no points."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gist.boxes.geometry import Boxes
from gist.charts.box_scene import Scene
from gist.emergence.values import BoxPrior
from gist.numerics.arrays import Floats
from gist.taxonomy.model import Taxonomy

_SAMPLE_COUNT, _PROPOSAL_COUNT = 1500, 6032
_OVERLAP_TEMPERATURE = 0.25
_MIN_VARIANCE = 1e-9


def add_priors(scene: Scene, priors: Sequence[BoxPrior], taxonomy: Taxonomy, boxes: Boxes) -> Scene:
    """Return `scene` with each child's probability of the next concept, and samples of a new branch."""
    priors = [prior for prior in priors if prior.context.exists_in(taxonomy)]
    children = tuple(
        replace(box, probability=sum(p.context.prior for p in priors if p.context.anchor in anchors))
        for box in scene.children
        for anchors in [{box.id, *taxonomy.get_descendants(box.id)}]
    )
    for prior in priors:
        if prior.context.anchor == scene.parent.id and prior.context.kind != "abstraction":
            parent = replace(scene.parent, probability=prior.context.prior)
            return replace(scene, parent=parent, children=children, samples=_sample_boxes(prior, boxes))
    return replace(scene, children=children)


def _sample_boxes(prior: BoxPrior, boxes: Boxes) -> tuple[Floats, Floats]:
    """Return the (lows, highs) of Alg. 2: boxes in the anchor that avoid their siblings on two axes."""
    anchor, siblings, rng = (
        boxes.take([prior.context.anchor]),
        boxes.take(prior.context.members),
        np.random.default_rng(0),
    )
    alpha, beta = _estimate_beta_parameters(prior, 2 * boxes.centers.shape[1])
    sizes, positions = np.split(rng.beta(alpha, beta, (_PROPOSAL_COUNT, len(alpha))), 2, axis=1)
    sizes = sizes.clip(min=1e-3)
    centers, offsets = (
        anchor.centers + (2 * positions - 1) * (1 - sizes) * anchor.offsets,
        sizes * anchor.offsets,
    )
    lows, highs = centers - offsets, centers + offsets
    intersections = np.minimum(highs[:, None, :2], siblings.highs[:, :2]) - np.maximum(
        lows[:, None, :2], siblings.lows[:, :2]
    )
    overlaps = intersections.clip(min=0).prod(axis=2).sum(axis=1) / (2 * offsets[:, :2]).prod(axis=1)
    weights = np.exp(-overlaps.clip(max=1) / _OVERLAP_TEMPERATURE)
    rows = rng.choice(len(weights), _SAMPLE_COUNT, p=weights / weights.sum())
    return lows[rows], highs[rows]


def _estimate_beta_parameters(prior: BoxPrior, width: int) -> tuple[Floats, Floats]:
    """Return (alpha, beta) of Alg. 3, each (width,); uniform for too few samples or zero variance."""
    pair_weight = prior.weight**2 - prior.squared_weight
    if pair_weight <= _MIN_VARIANCE * prior.squared_weight:
        return np.ones(width), np.ones(width)
    mean, variance = np.array(prior.mean), prior.weight * np.array(prior.squared_deviations) / pair_weight
    concentration = mean * (1 - mean) / variance.clip(min=_MIN_VARIANCE) - 1
    is_valid = (variance > _MIN_VARIANCE) & (concentration > 0)
    return np.where(is_valid, mean * concentration, 1.0), np.where(is_valid, (1 - mean) * concentration, 1.0)
