from dataclasses import replace

import numpy as np
import pytest

from gist.assignment.result import PaperAssignments
from gist.boxes.geometry import find_contained_points
from gist.boxes.training import fit
from gist.integration.training_papers import select_training_papers
from tests.emergence import cooking
from tests.emergence.cooking import TITLES, TITLES_BY_GROUP

TAXONOMY = cooking.make_taxonomy(cooking.TREE)
IDS = list(TAXONOMY.depths)
WRONG_LEAVES = {"Sauerkraut": "Beer", "Knife sharpening": "Frying"}
SAUERKRAUT, SHARPENING = cooking.make_candidates(cooking.VOID_PARENTS)


def make_assignments(wrong_probability=0.4, is_example=False):
    """File each group under its concept, or with `wrong_probability` under one of `WRONG_LEAVES`."""
    probabilities = [
        [(id == group) * 0.9 + (id == WRONG_LEAVES.get(group)) * wrong_probability for id in IDS]
        for group, titles in TITLES_BY_GROUP.items()
        for _ in titles
    ]
    flags = np.full(len(TITLES), is_example)
    return PaperAssignments(TAXONOMY, tuple(TITLES), np.array(probabilities, np.float32), flags)


def list_groups(assignments, *candidates):
    groups = select_training_papers(assignments, np.eye(len(TITLES)), candidates).groups
    return [(IDS[parent], tuple(TITLES[row] for row in rows)) for parent, rows in groups]


def test_best_candidate_takes_its_uncertain_papers_up_to_the_capacity():
    assert list_groups(make_assignments(), SAUERKRAUT, SHARPENING) == [
        ("Fermentation", SAUERKRAUT.papers[:2])
    ]


def test_unfiled_papers_use_no_capacity_and_join_one_group():
    groups = list_groups(make_assignments(wrong_probability=0), SAUERKRAUT, SAUERKRAUT, SHARPENING)
    assert groups == [("Fermentation", SAUERKRAUT.papers[:2]), ("Cooking", SHARPENING.papers[:2])]


def test_confident_and_curated_papers_join_no_group():
    assert list_groups(make_assignments(wrong_probability=0.6), SAUERKRAUT) == []
    assert list_groups(make_assignments(is_example=True), SAUERKRAUT) == []


def test_synonyms_and_groupings_get_no_group():
    changes = ({"synonym_of": "Beer"}, {"members": ("Beer",)})
    assert list_groups(make_assignments(), *(replace(SAUERKRAUT, **change) for change in changes)) == []


@pytest.mark.parametrize("parent", ["Fermentation", "Yoghurt"])
def test_group_lies_in_its_parent_and_outside_the_children(encoder, parent):
    candidate = replace(SAUERKRAUT, parent=parent)
    papers = select_training_papers(make_assignments(), encoder.encode(TITLES), [candidate])
    result = fit(encoder.encode(IDS), IDS, dict.fromkeys(TAXONOMY.links, 1.0), papers=papers)
    is_inside = find_contained_points(result.boxes, result.points.take(SAUERKRAUT.papers[:2]).coordinates)
    assert [set(np.compress(row, result.boxes.ids)) for row in is_inside] == [
        {"Cooking", "Fermentation", parent}
    ] * 2


def test_boxes_of_the_sample_hold_four_fifths_of_their_papers(topic):
    snapshot, assignments = topic.snapshot(), topic.get_assignments()
    is_inside = find_contained_points(snapshot.boxes, snapshot.points.coordinates)
    flags = [
        is_inside[row, snapshot.boxes.rows[concept]]
        for row, paper in enumerate(snapshot.points.ids)
        for concept in assignments.concepts(paper)[:1]
    ]
    assert np.mean(flags) >= 0.8
