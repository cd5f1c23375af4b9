import datetime
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist import Project
from gist.errors import GistError
from gist.relevance.patterns import MAX_WORDS, build_topic_patterns
from gist.relevance.topic_names import split_alternatives

SPEECH = [
    "Text-to-speech (TTS) with a small vocoder. We synthesise natural speech from text.",
    "Expressive text-to-speech. Our TTS model controls the prosody of synthetic speech.",
    "Streaming TTS. A TTS vocoder synthesises speech with natural prosody.",
]
SQL = [
    "Schema linking for Text-to-SQL. We translate a question into a SQL query over a database.",
    "A Text-to-SQL benchmark. Each question has a database and a SQL query.",
]
UNRELATED = [
    f"{subject} in {country}. A field report."
    for subject in ("Tides", "Wheat prices", "Lichens", "Railway safety", "Choral music", "Bridges")
    for country in ("Peru", "Norway", "Kenya", "Japan", "Chile", "Wales", "Nepal")
]


def import_papers(directory, texts, project=None, year=2020):
    rows = [dict(zip(("title", "abstract"), text.split(". ", 1), strict=True)) for text in texts]
    lines = "\n".join(json.dumps(row | {"id": row["title"], "date": f"{year}-01-01"}) for row in rows)
    project = project or Project(directory / "gist.duckdb")
    project.library.add([("papers.jsonl", io.BytesIO(lines.encode()))])
    return project


def get_topic_summaries(project, topic, end=None):
    return sorted(paper.summary for paper in project.library.find_topic_papers(topic, end).papers)


@pytest.fixture(scope="module")
def mixed_project(tmp_path_factory):
    return import_papers(tmp_path_factory.mktemp("mixed"), SPEECH + SQL + UNRELATED)


def test_acronym_matches_only_the_topic_that_papers_expand_it_to(mixed_project):
    assert get_topic_summaries(mixed_project, "Text-to-Speech") == sorted(SPEECH)
    assert get_topic_summaries(mixed_project, "Text-to-SQL") == sorted(SQL)


def test_disjunctive_topic_matches_union_of_papers(mixed_project):
    assert get_topic_summaries(mixed_project, "Text-to-Speech or Text-to-SQL") == sorted(SPEECH + SQL)


def test_only_shortlisted_papers_are_encoded(tmp_path):
    project = import_papers(tmp_path, SQL + UNRELATED)
    project.library.find_topic_papers("Text-to-SQL")
    assert project.vectors.get_coverage() == (len(SQL), len(SQL + UNRELATED))


def test_create_topic_without_readable_papers_raises_error_with_cause(mixed_project, tmp_path):
    for project, topic, message in [
        (mixed_project, "Quantum Error Correction", "No paper in the library is about"),
        (mixed_project, "Speech Therapy for Parrots", "No paper in the library is about"),
        (mixed_project, "Of the", "has no content word"),
        (mixed_project, "q or (", r"“q or \(” has no content word"),
        (mixed_project, "owl " * (MAX_WORDS + 1), "17 content words; shorten it to at most 16"),
        (Project(tmp_path / "empty.duckdb"), "Owls", "library is empty"),
    ]:
        with pytest.raises(GistError, match=message):
            project.create_topic(topic)
        assert not project.list_topics()


def test_result_is_independent_of_later_papers_and_cached_vectors(tmp_path):
    """If they leaked, the later papers would change the IDF, the seed papers and the expansion of TTS."""
    end, project = datetime.date(2020, 12, 31), import_papers(tmp_path, SPEECH + SQL + UNRELATED)
    before = project.library.find_topic_papers("Text-to-Speech", end)
    later_texts = [f"Test-time scaling {n}. TTS helps a model to reason about text." for n in range(12)]
    import_papers(tmp_path, [*later_texts, "Text-to-speech for Welsh. A speech corpus."], project, 2021)
    project.vectors.encode_missing()
    after = Project(project.database.path).library.find_topic_papers("Text-to-Speech", end)
    assert len(before.papers) == len(SPEECH)
    assert (after.papers, after.background) == (before.papers, before.background)
    assert np.array_equal(after.relevance, before.relevance)
    assert get_topic_summaries(project, "Text-to-Speech", datetime.date(2019, 1, 1)) == []


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("Speech Enhancement and Separation", ["Speech Enhancement", "Speech Separation"]),
        ("Dialogue & Interactive Systems", ["Dialogue Systems", "Interactive Systems"]),
        ("Privacy and Security of Phones", ["Privacy of Phones", "Security of Phones"]),
        ("Robots for Farms, Mines, or Ports", ["Robots for Farms", "Robots for Mines", "Robots for Ports"]),
        ("Knowledge Graphs and Large Language Models", ["Knowledge Graphs and Large Language Models"]),
        ("Object Detection", ["Object Detection"]),
    ],
)
def test_coordinated_topic_name_is_split_into_subjects(encoder, topic, expected):
    assert split_alternatives(topic, encoder) == expected


@pytest.mark.parametrize(
    ("topic", "matching_text", "other_text"),
    [
        ("Topic Models", "topic modelling", "tropical models"),
        ("object detection", "Objects and detectors: object and face detection", "detection of objects"),
        ("LLM Agents", "an MLLM agent", "llm agents"),
        ("AI Safety", "AI safety", "THAI safety"),
        ("C++ Compilers", "a C++ compiler", "a C compiler"),
        ("Café Culture", "CAFÉ culture", "cave culture"),
    ],
)
def test_phrase_pattern_matches_only_variants_of_the_topic(topic, matching_text, other_text):
    matches = pc.match_substring_regex(
        pa.array([matching_text, other_text]), build_topic_patterns(topic).phrase
    )
    assert matches.to_pylist() == [True, False]


PUNCTUATION = st.text("()\\[]*+#?|.^$-", max_size=6)


@given(PUNCTUATION, st.sampled_from([("Text-to-SQL", SQL), ("Text-to-Speech", SPEECH)]), PUNCTUATION)
def test_regex_metacharacters_around_topic_name_do_not_change_its_papers(mixed_project, prefix, case, suffix):
    topic, expected = case
    assert get_topic_summaries(mixed_project, f"{prefix} {topic} {suffix}") == sorted(expected)


@given(st.lists(st.sampled_from([*"qx(\\[*+#é鳥,:-", "AI", " ", " and ", " or ", " of "]), max_size=12))
def test_unrelated_name_matches_no_paper_and_name_without_content_word_is_rejected(
    mixed_project, encoder, tokens
):
    topic = "".join(tokens)
    if any(set(name).isdisjoint("qxé鳥AI") for name in split_alternatives(topic, encoder)):
        with pytest.raises(GistError, match="has no content word"):
            get_topic_summaries(mixed_project, topic)
    else:
        assert get_topic_summaries(mixed_project, topic) == []
