"""Trees from titles and abstracts alone, and the upkeep of a tree that a curator keeps."""

import io
import json
from itertools import product

import pytest

from gist import Project
from gist.integration.phrase_mining import mine_phrases
from gist.taxonomy.model import Concept, Edge, Taxonomy

TOPIC = "Crop Protection"
DETAILS_BY_SUBJECT = {
    "biological control": "Predatory mites and parasitoid wasps were released to prey on aphids.",
    "crop rotation": "Alternating cereals with legumes over seasons broke the cycle of soil pathogens.",
    "herbicide resistance": "Weeds that survived glyphosate carried mutations at the target site.",
    "disease forecasting": "Weather records predicted outbreaks of blight two weeks ahead.",
    "seed treatment": "Coating seeds before sowing protected the seedlings from damping-off.",
}
CROPS = ("wheat", "potato", "rice", "maize", "tomato", "barley")
ROWS = [
    {
        "id": f"{subject} {crop}",
        "title": f"{subject.capitalize()} in {crop} fields",
        "abstract": f"We study {subject} for {crop}. {DETAILS_BY_SUBJECT[subject]} Rigorous trials show the "
        f"effectiveness of {subject}.",
        "date": "2020",
    }
    for subject, crop in product(DETAILS_BY_SUBJECT, CROPS)
]


def run_topic(directory, start_from=None, **settings):
    project = Project(directory / "gist.duckdb")
    project.library.add([("papers.jsonl", io.BytesIO("\n".join(map(json.dumps, ROWS)).encode()))])
    topic = project.create_topic(TOPIC, {"all_papers": True, **settings}, start_from=start_from)
    topic.run()
    return topic


def build_taxonomy(parent_by_label):
    concepts = [Concept(label, label) for label in (TOPIC, *parent_by_label)]
    edges = [Edge(parent, label, "imported") for label, parent in parent_by_label.items()]
    return Taxonomy.from_concepts(concepts, edges, TOPIC)


@pytest.fixture(scope="module")
def built_topic(tmp_path_factory):
    return run_topic(tmp_path_factory.mktemp("abstracts"))


def test_mined_phrases_are_noun_phrases_in_sentence_case():
    summaries = [
        f"Faster Drip Irrigation {n}. We rarely propose drip irrigation. See https://a.org/b" for n in "12"
    ]
    phrases = mine_phrases(summaries)
    assert (phrases["drip irrigation"].label, phrases["drip irrigation"].title_count) == (
        "Drip irrigation",
        2,
    )
    assert not {"propose", "rarely", "http", "org"} & phrases.keys()


def test_thirty_abstracts_of_an_unseen_field_give_its_subjects(built_topic):
    tree, assignments = built_topic.snapshot().taxonomy, built_topic.get_assignments()
    assert len(tree.concepts) <= 16
    for subject in DETAILS_BY_SUBJECT:
        papers = assignments.list_papers(tree.find_concept_id(subject))
        assert sum(paper.startswith(subject) for paper in papers) >= 5
    assert not {"Rigorous trials", "Effectiveness", "Fields"} & {c.label for c in tree.concepts.values()}


def test_every_inferred_concept_has_papers(built_topic):
    assert {edge.origin for edge in built_topic.snapshot().taxonomy.edges} == {"inferred"}
    assert all(built_topic.get_assignments().paper_counts.values())


def test_imported_tree_keeps_its_shape_and_gets_the_missing_concept_in_its_branch(tmp_path):
    parent_by_label = {
        "Insect pests": TOPIC,
        "Biological control": "Insect pests",
        "Weeds": TOPIC,
        "Mechanical weeding": "Weeds",
        "Plant diseases": TOPIC,
        **dict.fromkeys(("Crop rotation", "Disease forecasting", "Seed treatment"), "Plant diseases"),
    }
    tree = run_topic(tmp_path, build_taxonomy(parent_by_label)).snapshot().taxonomy
    for label, parent in (parent_by_label | {"Herbicide resistance": "Weeds"}).items():
        assert list(map(tree.label, tree.parents[tree.find_concept_id(label)])) == [parent]
    assert len(tree.children[tree.root]) == 3


def test_accepted_children_count_towards_the_child_limit(tmp_path):
    labels = ("Storage", "Regulation", "Machinery")
    snapshot = run_topic(
        tmp_path, build_taxonomy(dict.fromkeys(labels, TOPIC)), **{"integration.max_children": 4}
    ).snapshot()
    assert len(snapshot.taxonomy.children[snapshot.taxonomy.root]) == 4
    assert any(candidate.concept.label.lower() in DETAILS_BY_SUBJECT for candidate in snapshot.waiting)
