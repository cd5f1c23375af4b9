"""Adding papers to a library does not remove other papers from a topic."""

import io
import json
import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gist import Project
from gist.locations import ASSETS
from gist.relevance.near_duplicates import find_distinct_rows
from gist.text.search_terms import count_terms
from tests.conftest import SAMPLE_TOPIC

SAMPLE = [json.loads(line) for line in (ASSETS / "sample" / "papers.jsonl").read_bytes().splitlines()]
TITLES = ["{topic}: A Survey", "{topic}", "{topic} with drones", "{title}", "{topic}: {title}"]
ABSTRACTS = ["{topic} is a growing field. We survey {topic}.", "{abstract}", "{abstract} {topic} gains.", ""]


def get_topic_paper_ids(project, topic):
    return {paper.id for paper in project.library.find_topic_papers(topic).papers}


@pytest.fixture(scope="module")
def baseline_ids(sample_library):
    return {
        topic: get_topic_paper_ids(Project(sample_library), topic) for topic in (SAMPLE_TOPIC, "Monitoring")
    }


def test_one_word_topic_finds_the_papers_that_use_it(baseline_ids):
    expected = {row["id"] for row in SAMPLE if "monitoring" in f"{row['title']} {row['abstract']}".lower()}
    assert len(expected & baseline_ids["Monitoring"]) >= 60
    assert len(baseline_ids["Monitoring"] - expected) <= 1


@settings(max_examples=8)
@example(SAMPLE_TOPIC, SAMPLE[0], TITLES[0], ABSTRACTS[0], 1)
@example(SAMPLE_TOPIC, SAMPLE[0], TITLES[3], ABSTRACTS[1], 30)
@example(SAMPLE_TOPIC, SAMPLE[0], TITLES[4], ABSTRACTS[1], 130)
@example("Monitoring", SAMPLE[0], TITLES[0], ABSTRACTS[0], 1)
@given(
    st.sampled_from([SAMPLE_TOPIC, "Monitoring"]),
    st.sampled_from(SAMPLE),
    st.sampled_from(TITLES),
    st.sampled_from(ABSTRACTS),
    st.sampled_from([1, 2, 30]),
)
def test_added_paper_or_near_copies_remove_at_most_five_percent(
    sample_library, baseline_ids, tmp_path_factory, topic, source, title, abstract, count
):
    project = Project(shutil.copy(sample_library, tmp_path_factory.mktemp("added")))
    rows = [
        {
            "id": f"added-{number}",
            "title": title.format(topic=topic, **source)
            + f", part {number}" * bool(number or "title" in title),
            "abstract": abstract.format(topic=topic, **source),
            "date": source["date"],
        }
        for number in range(count)
    ]
    project.library.add([("added.jsonl", io.BytesIO("\n".join(map(json.dumps, rows)).encode()))])
    assert project.library.count_papers() == len(SAMPLE) + count
    removed = baseline_ids[topic] - get_topic_paper_ids(project, topic)
    assert len(baseline_ids[topic]) >= 60
    assert len(removed) <= 0.05 * len(baseline_ids[topic])


def test_near_copies_keep_their_first_row_and_distinct_texts_stay():
    texts = [row["abstract"] for row in SAMPLE[:20]]
    counts, _ = count_terms([*texts, f"{texts[3]} Extended version.", texts[3], "", ""])
    assert find_distinct_rows(counts).tolist() == [True] * 20 + [False, False, True, True]


def test_topic_larger_than_the_minimum_shortlist_keeps_its_papers(fresh_project, baseline_ids, monkeypatch):
    monkeypatch.setattr("gist.relevance.classifier._MIN_SHORTLIST_SIZE", 10)
    assert get_topic_paper_ids(fresh_project, SAMPLE_TOPIC) == baseline_ids[SAMPLE_TOPIC]
