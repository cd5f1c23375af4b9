"""Listing hypotheses, and adopting one as a concept."""

import json

import pytest

from gist import GistError


@pytest.fixture
def hypothesis(topic):
    """The best hypothesis of the first step that has one, to which `topic` is rewound."""
    snapshot = next(snapshot for snapshot in topic.snapshot().lineage if snapshot.hypotheses)
    topic.rewind(snapshot.step)
    return snapshot.hypotheses[0]


def test_adopt_adds_concept_and_papers_as_one_decision(topic, hypothesis):
    before, counts = topic.snapshot(), topic.get_assignments().paper_counts
    topic.review.adopt(hypothesis.name.lower())
    snapshot = topic.snapshot()
    concept = snapshot.taxonomy.find_concept_id(hypothesis.name)
    assert list(snapshot.taxonomy.parents[concept]) == [hypothesis.context.anchor]
    assert set(hypothesis.papers) <= set(topic.get_assignments().list_direct_papers(concept))
    assert len(snapshot.log) == 1 and hypothesis not in snapshot.hypotheses
    with pytest.raises(GistError, match="already in the taxonomy"):
        topic.review.adopt(hypothesis.name)

    topic.review.undo()
    assert topic.snapshot().taxonomy.links == before.taxonomy.links
    assert topic.snapshot().hypotheses == before.hypotheses
    assert topic.get_assignments().paper_counts == counts


def test_adopted_concept_keeps_its_papers_in_the_next_step(topic, hypothesis):
    topic.review.adopt(hypothesis.name)
    topic.advance()
    concept = topic.snapshot().taxonomy.find_concept_id(hypothesis.name)
    assert set(hypothesis.papers) <= set(topic.get_assignments().list_direct_papers(concept))


def test_adopt_retains_earlier_filing_and_accepts_another_parent(topic, hypothesis):
    for label in ("Favourites", "Ideas"):
        topic.review.add(label, topic.name)
    topic.review.file_papers(hypothesis.papers[0], ["Favourites", "Ideas"])
    topic.review.adopt(hypothesis.name, parent="Ideas")
    taxonomy, concepts = topic.snapshot().taxonomy, topic.get_assignments().concepts(hypothesis.papers[0])
    assert set(map(taxonomy.label, concepts)) == {"Favourites", hypothesis.name}
    assert taxonomy.find_concept_id("Ideas") in taxonomy.parents[taxonomy.find_concept_id(hypothesis.name)]


def test_commands_list_and_adopt_hypotheses(gist, project, topic, hypothesis):
    store = ("--db", project.database.path)
    first, *_ = json.loads(gist("hypotheses", topic.name, "--json", *store).stdout)
    assert (first["name"], first["path"][0]) == (hypothesis.name, topic.name)
    assert tuple(paper["id"] for paper in first["papers"]) == hypothesis.papers
    assert first["papers"][0]["title"] in gist("hypotheses", topic.name, *store).stdout

    assert (
        f"{len(hypothesis.papers)} paper" in gist("edit", "adopt", topic.name, hypothesis.name, *store).stdout
    )
    assert hypothesis.name in gist("tree", topic.name, *store).stdout
    result = gist("edit", "adopt", topic.name, "Unicorns", *store)
    assert result.returncode == 1 and "no hypothesis “Unicorns”" in result.stderr
