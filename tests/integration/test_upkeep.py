"""Proposals stay while their evidence does, and give way to better evidence."""

import io
import json
from dataclasses import replace

import pytest

from gist.taxonomy.constraints import Constraints
from tests.integration.test_abstracts import ROWS, TOPIC, build_taxonomy, run_topic

KEPT_PARENTS = {
    "Insect pests": TOPIC,
    "Biological control": "Insect pests",
    "Weeds": TOPIC,
    "Mechanical weeding": "Weeds",
    "Plant diseases": TOPIC,
    **dict.fromkeys(("Crop rotation", "Disease forecasting", "Seed treatment"), "Plant diseases"),
}
CASES = pytest.mark.parametrize("is_deferred", [False, True])
TREES = pytest.mark.parametrize("is_kept", [False, True])


def add_step(topic, rows):
    topic.library.add([("more.jsonl", io.BytesIO("\n".join(map(json.dumps, rows)).encode()))])
    assert topic.run()


def start_topic(directory, is_kept, is_deferred):
    topic = run_topic(directory, build_taxonomy(KEPT_PARENTS) if is_kept else None)
    concept = topic.snapshot().taxonomy.find_concept_id("Herbicide resistance")
    (proposal,) = (proposal for proposal in topic.review.queue() if proposal.concept.id == concept)
    if is_deferred:
        topic.review.defer(proposal)
    return topic, proposal


@CASES
@TREES
def test_proposal_keeps_its_parent_and_status_while_its_papers_remain(tmp_path, is_kept, is_deferred):
    topic, proposal = start_topic(tmp_path, is_kept, is_deferred)
    for crop in ("lentil", "sorghum"):
        row = {
            "title": f"Crop rotation with {crop}",
            "abstract": f"Crop rotation protects {crop}.",
            "date": "2020",
        }
        add_step(topic, [row])
        assert proposal.key in {other.key for other in topic.review.queue(deferred=is_deferred)}


@CASES
@TREES
def test_proposal_is_withdrawn_when_its_papers_are_excluded(tmp_path, is_kept, is_deferred):
    topic, proposal = start_topic(tmp_path, is_kept, is_deferred)
    topic.exclude_papers([row["id"] for row in ROWS if row["id"].startswith("herbicide")])
    add_step(topic, [{"title": "Crop rotation with lentil", "abstract": "Rotation helps.", "date": "2020"}])
    assert proposal.concept.id not in topic.snapshot().taxonomy.concepts


@TREES
@pytest.mark.parametrize("status", ["proposed", "deferred"])
def test_unaccepted_parent_is_replaced_when_more_papers_state_another(run_step, is_kept, status):
    branches = ["Flour", "Ovens", "Fermentation", "Packaging", "Kneading", "Staling"]
    papers = [branches] * 3 + [["Ovens", "Ovens > Sourdough starter"]] * 2
    first = run_step(papers)
    tree = first.taxonomy
    concept, ids = tree.find_concept_id("Sourdough starter"), list(map(tree.find_concept_id, branches))
    assert tree.parents[concept] == [tree.find_concept_id("Ovens")]
    pinned = Constraints(
        tuple(tree.concepts[id] for id in ids), pinned=frozenset((tree.root, id) for id in ids)
    )
    edges = tuple(replace(edge, status=status) if edge.child == concept else edge for edge in tree.edges)
    papers += [["Fermentation", "Fermentation > Sourdough starter"]] * 8
    second = run_step(
        papers, replace(first, taxonomy=replace(tree, edges=edges)), pinned if is_kept else None
    )
    assert second.taxonomy.parents[concept] == [tree.find_concept_id("Fermentation")]
