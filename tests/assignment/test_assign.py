import datetime

import numpy as np
import pytest

from benchmarks.surveys import load_surveys
from gist.assignment.assign import assign_papers, require_supported_size
from gist.assignment.collection import PaperCollection
from gist.assignment.reasons import describe_assignments
from gist.assignment.values import MAX_CONCEPTS
from gist.corpus.paper import Paper
from gist.errors import GistError
from gist.taxonomy.model import Concept, Edge, Taxonomy

PARENT_BY_LABEL = {
    "Sensing": "Wildlife Monitoring",
    "Camera traps": "Sensing",
    "Acoustic monitoring": "Sensing",
    "Satellite imagery": "Sensing",
    "Genetic sampling": "Wildlife Monitoring",
    "Programme K": "Wildlife Monitoring",
}
TEXTS = {
    "camera": "Counting deer with camera traps. Motion-triggered cameras photograph passing animals.",
    "sound": "Listening for owls. Microphones record calls at night, and a classifier detects each species.",
    "orbit": "Whales from space. We count whales in high-resolution images taken by satellites.",
    "dna": "Bears from hair. We extract DNA from hair and genotype each individual to estimate abundance.",
    "collar1": "GPS collars on wolves. Collars log the positions of wolves, and reveal their home ranges.",
    "collar2": "Tracking elk with GPS collars. Collar positions reveal the home ranges and routes of elk.",
    "collar3": "Home ranges of lynx. GPS collars log positions, from which we map the routes of lynx.",
    "tax": "Corporate tax avoidance. We study how firms shift profits to jurisdictions with lower tax rates.",
}
PAPERS = [
    Paper(id, text.split(". ")[0], datetime.date.min, text.split(". ")[1]) for id, text in TEXTS.items()
]


def build_taxonomy(parent_by_label=PARENT_BY_LABEL, root="Wildlife Monitoring"):
    concepts = [Concept(label, label) for label in (root, *parent_by_label)]
    edges = [Edge(parent, label, "imported") for label, parent in parent_by_label.items()]
    return Taxonomy.from_concepts(concepts, edges, root)


@pytest.fixture(scope="module")
def assign(encoder):
    def assign(papers=PAPERS, taxonomy=None, **examples):
        collection = PaperCollection(papers, encoder.encode([paper.summary for paper in papers]))
        result = assign_papers(taxonomy or build_taxonomy(), collection, encoder, examples)
        return {id: describe_assignments(result, collection, id) for id in collection.ids}

    return assign


def test_papers_get_their_concept_with_path_and_reason(assign):
    results = assign(PAPERS[:4])
    best_concepts = [results[id][0].concept for id in ("camera", "sound", "orbit", "dna")]
    assert best_concepts == ["Camera traps", "Acoustic monitoring", "Satellite imagery", "Genetic sampling"]
    assert results["camera"][0].path == ("Wildlife Monitoring", "Sensing", "Camera traps")
    assert results["camera"][0].reason == "Its title mentions “Camera traps”."


def test_paper_of_another_field_is_unassigned(assign):
    assert assign()["tax"] == ()


def test_examples_are_returned_as_given_and_move_similar_papers(assign):
    def get_score(results):
        return sum(a.score for a in results["collar3"] if a.concept == "Programme K")

    results = assign(collar1=["Programme K"], collar2=["Programme K"], camera=[])
    assert [(a.concept, a.score) for a in results["collar1"]] == [("Programme K", 1)]
    assert results["camera"] == ()
    assert results["collar3"][0].concept == "Programme K"
    assert "which you filed here" in results["collar3"][0].reason
    assert get_score(results) > get_score(assign()) + 0.2


def test_result_does_not_depend_on_paper_order(assign):
    forward, backward = assign(), assign(PAPERS[::-1])
    for id, row in forward.items():
        assert [a.concept for a in backward[id]] == [a.concept for a in row]
        assert [a.score for a in backward[id]] == pytest.approx([a.score for a in row], abs=0.002)


def test_single_paper_is_assigned(assign):
    assert assign(PAPERS[:1])["camera"][0].concept == "Camera traps"


def test_empty_inputs_give_no_assignments(assign):
    assert assign([]) == {}
    assert set(assign(taxonomy=build_taxonomy({})).values()) == {()}


@pytest.mark.parametrize("label", ["the", "???", "鳥"])
def test_texts_without_content_words_give_finite_scores(assign, label):
    papers = [Paper("bare", label, datetime.date.min), PAPERS[0]]
    results = assign(papers, build_taxonomy({label: "of", "Camera traps": "of"}, "of"))
    assert results["camera"][0].concept == "Camera traps"
    assert np.isfinite([a.score for row in results.values() for a in row]).all()


def test_taxonomy_above_the_concept_limit_is_refused():
    taxonomy = build_taxonomy({f"Concept {n}": "Wildlife Monitoring" for n in range(MAX_CONCEPTS + 1)})
    with pytest.raises(GistError, match="has 5,001 concepts; the limit is 5,000"):
        require_supported_size(taxonomy, 1)


def test_library_of_another_field_is_unassigned(assign):
    labels = ("Monetary policy", "Labour markets", "International trade", "Public debt")
    taxonomy = build_taxonomy(dict.fromkeys(labels, "Macroeconomics"), "Macroeconomics")
    assert set(assign(PAPERS[:-1], taxonomy).values()) == {()}


def test_examples_of_one_concept_do_not_draw_the_papers_of_others(shared_data, encoder):
    survey = max(load_surveys("train")[:4], key=lambda survey: len(survey.papers))
    collection = PaperCollection(survey.papers, encoder.encode([paper.summary for paper in survey.papers]))
    concept = list(survey.taxonomy.depths)[survey.build_target_matrix().sum(axis=0).argmax()]
    members = [id for id in collection.ids if concept in survey.concepts_by_paper[id]]
    result = assign_papers(survey.taxonomy, collection, encoder, dict.fromkeys(members, (concept,)))
    assert len(result.list_papers(concept)) <= 2 * len(members)
