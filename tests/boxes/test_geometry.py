import numpy as np
import pytest

from gist.boxes import geometry
from gist.boxes.geometry import Boxes, compute_containment, compute_log_volumes, find_contained_pairs


def make_random_boxes(count, dimensions, seed=0):
    rng = np.random.default_rng(seed)
    centers = rng.normal(0, 0.5, (count, dimensions))
    offsets = rng.uniform(0.2, 2, (count, 1)) * rng.uniform(0.8, 1.2, (count, dimensions))
    return Boxes(tuple(map(str, range(count))), centers.astype(np.float32), offsets.astype(np.float32))


def test_containment_matches_monte_carlo_estimate():
    boxes = make_random_boxes(8, 3)
    for inner in range(8):
        points = np.random.default_rng(inner).uniform(boxes.lows[inner], boxes.highs[inner], (20_000, 1, 3))
        expected = ((boxes.lows <= points) & (points <= boxes.highs)).all(axis=2).mean(axis=0)
        assert compute_containment(boxes, np.arange(8), inner) == pytest.approx(expected, abs=0.015)


def test_log_volumes_do_not_overflow():
    boxes = Boxes(("large",), np.zeros((1, 12), np.float32), np.full((1, 12), 5e5, np.float32))
    assert compute_log_volumes(boxes) == pytest.approx([12 * np.log(1e6)])


@pytest.mark.parametrize("dimensions", [2, 12])
def test_contained_pairs_match_brute_force_search(dimensions, monkeypatch):
    monkeypatch.setattr(geometry, "_PAIRS_PER_BATCH", 500)
    boxes = make_random_boxes(60, dimensions)
    volumes = np.prod(2 * boxes.offsets, axis=1)
    expected = {
        (outer, inner)
        for outer in range(60)
        for inner in range(60)
        if compute_containment(boxes, outer, inner) >= 0.9 and volumes[outer] > volumes[inner]
    }
    outer, inner, _ = find_contained_pairs(boxes, 0.9)
    assert expected and set(zip(outer.tolist(), inner.tolist(), strict=True)) == expected


@pytest.mark.parametrize("dimensions", [2, 5])
def test_contained_points_match_brute_force_search(dimensions):
    boxes = make_random_boxes(30, dimensions)
    points = np.random.default_rng(1).normal(size=(200, dimensions)).astype(np.float32)
    expected = ((boxes.lows <= points[:, None]) & (points[:, None] <= boxes.highs)).all(axis=2)
    assert 0 < expected.mean() < 1 and (geometry.find_contained_points(boxes, points) == expected).all()
