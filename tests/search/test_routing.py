import datetime

import numpy as np
import pytest

from gist.assignment.result import PaperAssignments
from gist.corpus.paper import Paper
from gist.search.bm25 import Bm25
from gist.search.routing import TopicSearch
from gist.search.topic_index import TopicIndex
from gist.taxonomy.model import Concept, Edge, Taxonomy

TAXONOMY = Taxonomy.from_concepts(
    [Concept("root", "Wildlife"), Concept("drones", "Drone surveys"), Concept("sound", "Acoustic recording")],
    [Edge("root", "drones", "curated"), Edge("root", "sound", "curated")],
    "root",
)


def build_search(encoder, titles, columns):
    papers = [Paper(str(row), title, datetime.date.min) for row, title in enumerate(titles)]
    summaries, probabilities = [paper.summary for paper in papers], np.eye(3, dtype=np.float32)[columns]
    ids, is_example = tuple(paper.id for paper in papers), np.zeros(len(papers), bool)
    index = TopicIndex(papers, encoder.encode(summaries), Bm25.from_texts(summaries))
    return TopicSearch(PaperAssignments(TAXONOMY, ids, probabilities, is_example), index, encoder)


def test_assignment_to_routed_concept_ranks_papers_with_equal_text(encoder):
    search = build_search(encoder, ["Surveys with drones and microphones"] * 2 + ["Owl pellets"], [1, 2, 0])
    drone_scores, sound_scores = (
        search.score_routed(query, "hybrid")[0] for query in ("drone surveys", "acoustic recording")
    )
    assert drone_scores[0] > drone_scores[1] and sound_scores[1] > sound_scores[0]


@pytest.mark.parametrize("titles", [["Owls"], ["Owls", "Owls"], ["Owls", "The"], ["The"]])
@pytest.mark.parametrize("method", ["dense", "hybrid"])
def test_degenerate_topic_gives_finite_scores(encoder, titles, method):
    search = build_search(encoder, titles, [0] * len(titles))
    scores, _ = search.score_routed(titles[0], method)
    assert np.isfinite(scores).all() and scores[0] == pytest.approx(scores.max()) and scores[0] > 0


def test_full_title_ranks_its_paper_first(project, topic):
    for paper in project.library.get_summaries([entry.paper for entry in topic.snapshot().papers]):
        assert project.search.find(paper.title, topic).hits[0].title == paper.title


def test_filed_paper_ranks_first_for_its_concept_until_reset(project, topic):
    taxonomy = topic.snapshot().taxonomy
    concept = taxonomy.children[taxonomy.root][0]
    query = taxonomy.label(concept)
    expected_hits = project.search.find(query, topic, limit=100).hits
    paper = expected_hits[-1].id
    topic.review.file_papers(paper, concept)
    best_hit = project.search.find(query, topic).hits[0]
    assert best_hit.id == paper and concept in best_hit.concepts
    topic.review.reset_papers(paper)
    assert project.search.find(query, topic, limit=100).hits == expected_hits
