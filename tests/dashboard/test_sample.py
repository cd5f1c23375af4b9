import json

import pytest

from gist.errors import GistError
from gist.project.demo import SAMPLE_PATH, SAMPLE_TOPIC, add_sample, is_sample
from gist.project.project import Project


@pytest.fixture
def sample_topic(demo):
    return Project(demo.path).topic(SAMPLE_TOPIC)


def test_every_sample_abstract_is_marked_as_invented():
    papers = [json.loads(line) for line in SAMPLE_PATH.read_text(encoding="utf-8").splitlines()]
    assert len(papers) >= 60
    assert all(paper["abstract"].endswith("(Invented paper.)") for paper in papers)


def test_sample_steps_contain_all_refinement_kinds(sample_topic):
    kinds = {change.kind for step in sample_topic.list_steps()[2:] for change in step.changes}
    taxonomy = sample_topic.snapshot().taxonomy
    assert kinds >= {"expansion", "specialization", "abstraction"}
    assert len(taxonomy.concepts) >= 15
    assert max(taxonomy.depths.values()) >= 2
    assert sample_topic.estimate() is None
    assert is_sample(sample_topic)


def test_main_branches_are_grouped_under_parents_that_later_papers_state(sample_topic):
    taxonomy = sample_topic.snapshot().taxonomy
    edges = {(taxonomy.label(parent), taxonomy.label(child)) for parent, child in taxonomy.links}
    assert edges >= {
        ("Genetic monitoring", "Environmental DNA"),
        ("Genetic monitoring", "Scat genotyping"),
    }


def test_off_topic_papers_are_excluded(sample_topic):
    paper_ids = [entry.paper for entry in sample_topic.snapshot().papers]
    titles = {paper.title for paper in sample_topic.library.get_papers(paper_ids)}
    assert "Counting Lynx in a Forest Nobody Visits" in titles
    assert not titles & {"Sourdough Rises Faster in Clay", "Quieter Concert Halls Through Better Seats"}


def test_demo_edits_persist_until_reset(demo, sample_topic):
    sample_topic.review.add("Pitfall traps", SAMPLE_TOPIC)
    demo.prepare()
    assert len(Project(demo.path).topic(SAMPLE_TOPIC).review.log()) == 1
    demo.reset()
    assert not Project(demo.path).topic(SAMPLE_TOPIC).review.log()
    assert len(list(demo.directory.glob("working-*.duckdb"))) == 1


def test_add_sample_rejects_read_only_project(tmp_path):
    path = Project(tmp_path / "gist.duckdb").path
    with pytest.raises(GistError, match="read-only"):
        add_sample(Project(path, read_only=True))
    assert Project(path).library.count_papers() == 0
