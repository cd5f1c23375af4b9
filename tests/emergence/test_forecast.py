from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist.boxes.geometry import Boxes, Points
from gist.emergence.forecast import compute_forecast
from gist.emergence.named_voids import find_named_voids
from gist.taxonomy.model import Concept
from tests.emergence import cooking
from tests.emergence.cooking import DATES


@pytest.fixture(scope="module")
def integration(encoder):
    return cooking.make_integration(encoder)


@pytest.fixture(scope="module")
def collection(encoder):
    return cooking.make_collection(encoder)


def test_hypotheses_are_the_paper_groups_that_no_concept_holds(integration, collection, encoder):
    forecast = compute_forecast(integration, collection, DATES, encoder)
    assert {h.name: (h.context.anchor, set(h.papers)) for h in forecast.hypotheses} == {
        name: (parent, set(cooking.TITLES_BY_GROUP[name])) for name, parent in cooking.VOID_PARENTS.items()
    }
    assert [h.candidate for h in forecast.hypotheses] == ["Sauerkraut", "Knife sharpening"]
    assert compute_forecast(integration, collection, DATES, encoder) == forecast


def test_papers_inside_a_child_give_no_hypothesis(integration, collection, encoder):
    points, boxes = integration.points, integration.boxes
    coordinates = points.coordinates.copy()
    sauerkraut_rows = [points.rows[title] for title in cooking.TITLES_BY_GROUP["Sauerkraut"]]
    coordinates[sauerkraut_rows] = boxes.centers[boxes.rows["Beer"]]
    moved = replace(integration, points=Points(points.ids, coordinates))
    assert [h.name for h in compute_forecast(moved, collection, DATES, encoder).hypotheses] == [
        "Knife sharpening"
    ]


def test_banned_synonym_is_not_proposed(integration, collection, encoder):
    banned = [Concept("c", "Honing", ("knife sharpening",))]
    hypotheses = compute_forecast(integration, collection, DATES, encoder, banned).hypotheses
    assert [h.name for h in hypotheses] == ["Sauerkraut"]


def test_synonymous_candidates_give_one_hypothesis(integration, collection, encoder):
    candidates = cooking.make_candidates({**cooking.VOID_PARENTS, "Sauerkraut methods": "Cooking"})
    forecast = compute_forecast(
        replace(integration, pending_candidates=candidates), collection, DATES, encoder
    )
    assert [h.name for h in forecast.hypotheses] == ["Sauerkraut", "Knife sharpening"]


@pytest.mark.parametrize(
    "changes",
    [
        {"synonym_of": "Beer"},
        {"members": ("Beer", "Yoghurt")},
        {"concept": Concept("c", "Pickling")},
        {"evidence": ()},
    ],
    ids=["synonym", "grouping", "broader name", "single word from abstracts"],
)
def test_candidate_that_adds_no_leaf_is_not_proposed(integration, collection, encoder, changes):
    sauerkraut, sharpening = cooking.make_candidates(cooking.VOID_PARENTS)
    concepts = {**integration.taxonomy.concepts, "Beer": Concept("Beer", "Onion pickling")}
    changed = replace(
        integration,
        taxonomy=replace(integration.taxonomy, concepts=concepts),
        pending_candidates=(replace(sauerkraut, **changes), sharpening),
    )
    hypotheses = compute_forecast(changed, collection, DATES, encoder).hypotheses
    assert [h.name for h in hypotheses] == ["Knife sharpening"]


@given(st.integers(0, 10**6))
def test_void_lies_in_parent_holds_its_papers_and_avoids_children(seed):
    rng = np.random.default_rng(seed)
    centers = np.vstack([np.zeros(3), rng.uniform(-3, 3, (3, 3))])
    boxes = Boxes(("Cooking", *"abc"), centers, np.array([[5.0] * 3, *[[1.5] * 3] * 3]))
    points = Points(tuple(map(str, range(80))), rng.uniform(-6, 6, (80, 3)))
    matches = rng.random((80, 2)) * (rng.random((80, 2)) < 0.7)
    is_plausible = np.array([[True, False, False, False]] * 2)
    taxonomy = cooking.make_taxonomy({"Cooking": "abc"})
    voids = list(find_named_voids(taxonomy, boxes, points, matches, is_plausible))
    assert voids
    for void in voids:
        assert (abs(points.coordinates[void.rows] - void.center) <= void.offset).all()
        assert (abs(void.center) + void.offset <= 5.01).all()
        assert (abs(centers[1:] - void.center) >= void.offset + 1.5 - 1e-9)[:, :2].any(axis=1).all()
        scores = matches[void.rows, void.name_index]
        assert scores.min() > 0 and (np.diff(scores) <= 0).all()
