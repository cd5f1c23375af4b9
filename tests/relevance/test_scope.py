"""Topics defined by an acronym, a description or examples; included and excluded papers; suggestions."""

import datetime
import json
import shutil

import numpy as np
import pytest

from gist import GistError, Project
from gist.relevance.scope import TopicScope
from tests.conftest import SAMPLE_TOPIC
from tests.relevance.test_filter import SPEECH, SQL, UNRELATED, import_papers

SUBJECTS = ("history", "biology", "law", "medicine", "finance", "sport", "travel", "cooking")
METHODS = (
    "attention over sentences",
    "a pointer copying rare entities",
    "reinforcement rewards for fluency",
    "graph propagation between paragraphs",
    "contrastive pretraining objectives",
    "sparse memory modules",
    "curriculum schedules and distillation",
    "latent templates with variational inference",
)
GENERATION = [
    f"Question generation for {subject}. We generate questions from {subject} passages by {method}."
    for subject, method in zip(SUBJECTS[:5], METHODS, strict=False)
]
ANSWERING = [
    f"Question answering for {subject}. A reader answers each question on {subject} by {method}, "
    "and generates its response."
    for subject, method in zip(SUBJECTS, METHODS[::-1], strict=True)
]
READING = [
    f"Question answering on {subject} exams. Our retriever finds {subject} evidence through {method}."
    for subject, method in zip(SUBJECTS, METHODS[3:] + METHODS[:3], strict=True)
]
LONG_FORM_ONLY = "Welsh text-to-speech. We synthesise natural speech from text for a minority language."
EARLY, LATE = datetime.date(2020, 12, 31), datetime.date(2021, 12, 31)


def get_ids(texts):
    return {text.split(". ")[0] for text in texts}


def select_ids(project, name, end=None, **scope):
    return {p.id for p in project.library.find_topic_papers(name, end, scope=TopicScope(**scope)).papers}


@pytest.fixture(scope="module")
def library_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("scope")
    project = import_papers(
        directory, [*SPEECH[1:], *SQL, *UNRELATED, *GENERATION, *ANSWERING, *READING, LONG_FORM_ONLY]
    )
    import_papers(directory, SPEECH[:1], project, 2021).vectors.encode_missing()
    return project.path


@pytest.fixture
def mixed_project(library_path, tmp_path):
    return Project(shutil.copy(library_path, tmp_path))


def test_rival_field_that_uses_the_same_words_is_rejected(mixed_project):
    assert select_ids(mixed_project, "Question Generation") == get_ids(GENERATION)
    assert select_ids(mixed_project, "Question Answering") >= get_ids(ANSWERING)


@pytest.mark.parametrize("name", ["TTS", "tts"])
def test_acronym_also_matches_papers_that_use_only_its_long_form(mixed_project, name):
    assert select_ids(mixed_project, name) == get_ids([*SPEECH, LONG_FORM_ONLY])


def test_description_defines_a_topic_whatever_its_name(mixed_project):
    description = "Translating natural language questions into database queries"
    assert select_ids(mixed_project, "Chapter 2", description=description) == get_ids(SQL)
    assert select_ids(mixed_project, description) == get_ids(SQL)
    with pytest.raises(GistError, match="fits the definition"):
        mixed_project.create_topic("Text-to-SQL", {"description": "Coin hoards of the Byzantine empire"})


def test_examples_define_a_topic_and_the_first_step_contains_them(mixed_project):
    settings = {"examples": sorted(get_ids(SPEECH[:2])), "steps": 2}
    topic = mixed_project.create_topic("Chapter 2", settings, warn=lambda message: None)
    matched_ids = {match.paper.id for match in topic.preview().matches}
    assert get_ids(SPEECH) <= matched_ids <= get_ids([*SPEECH, LONG_FORM_ONLY])
    assert topic.planned_ends == (datetime.date(2021, 1, 1),)


@pytest.mark.parametrize("field", ["example_ids", "included_ids", "excluded_ids"])
def test_labelled_paper_has_no_effect_before_its_date(mixed_project, field):
    def select_papers(end, ids):
        scope = TopicScope(**{field: frozenset(ids)})
        return mixed_project.library.find_topic_papers("Text-to-Speech", end, scope=scope)

    early_ids = get_ids(SQL[:1])
    before, after = (select_papers(EARLY, ids) for ids in (early_ids, early_ids | get_ids(SPEECH[:1])))
    assert before.papers and before.papers == after.papers
    assert np.array_equal(before.relevance, after.relevance)
    late_ids = {paper.id for paper in select_papers(LATE, get_ids(SPEECH[:1])).papers}
    assert (get_ids(SPEECH[:1]) <= late_ids) == (field != "excluded_ids")


def test_included_and_excluded_papers_move_similar_papers(mixed_project):
    tide_ids = {id for id in get_ids(UNRELATED) if id.startswith("Tides")}
    ids = select_ids(mixed_project, "Text-to-SQL", included_ids=frozenset(sorted(tide_ids)[:2]))
    assert len(ids & tide_ids) > 2 and ids >= get_ids(SQL) and ids.isdisjoint(get_ids(SPEECH + ANSWERING))
    name, excluded_ids = "Tides or Text-to-SQL", frozenset(sorted(tide_ids)[:3])
    assert select_ids(mixed_project, name) >= tide_ids
    ids = select_ids(mixed_project, name, excluded_ids=excluded_ids)
    assert len(ids & tide_ids) < len(tide_ids - excluded_ids) and ids >= get_ids(SQL)


def test_result_is_independent_of_cached_vectors(mixed_project, tmp_path):
    texts = [*SPEECH[1:], *SQL, *UNRELATED, *GENERATION, *ANSWERING, *READING, LONG_FORM_ONLY]
    (directory := tmp_path / "unencoded").mkdir()
    scope = TopicScope(
        False, "Speech synthesis", *(frozenset(get_ids([t])) for t in (SPEECH[1], SQL[0], SQL[1]))
    )
    cached, uncached = (
        project.library.find_topic_papers("Chapter 2", EARLY, scope=scope)
        for project in (mixed_project, import_papers(directory, texts))
    )
    assert len(cached.papers) > 2 and cached.papers == uncached.papers
    assert np.array_equal(cached.relevance, uncached.relevance)


def test_unmatched_name_gets_suggestions(fresh_project):
    with pytest.raises(GistError, match="Did you mean “Wildlife Monitoring”"):
        fresh_project.create_topic("Wildlfie Montoring")
    preview = fresh_project.preview_topic("Photographing fauna")
    assert not preview.matches and len(preview.suggestions) == 3
    assert fresh_project.preview_topic(preview.suggestions[0]).matches


def test_exclusion_removes_quotes_in_a_further_step_and_can_be_reversed(topic):
    def get_quoted_ids():
        return {item.paper for edge in topic.snapshot().taxonomy.edges for item in edge.evidence}

    paper_id, step_count = min(get_quoted_ids()), len(topic.list_steps())
    topic.review.accept(topic.review.queue())
    topic.exclude_papers([paper_id])
    assert [paper.id for paper in topic.preview().excluded] == [paper_id]
    assert len(topic.run()) == 1
    assert paper_id not in get_quoted_ids() | {entry.paper for entry in topic.snapshot().papers}
    assert paper_id in {entry.paper for entry in topic.snapshot(step_count - 1).papers}
    topic.include_papers([paper_id])
    [step] = topic.run()
    assert paper_id in topic.get_extractions() and step.tokens_paid == 0
    assert (topic.settings.include, topic.settings.exclude) == ((paper_id,), ())


def test_command_line_previews_without_saving_and_run_saves_the_labels(fresh_project, gist):
    options = (SAMPLE_TOPIC, "--db", fresh_project.path)

    def get_statuses(*arguments):
        return {
            row["id"]: row["status"]
            for row in json.loads(gist("preview", *options, "--json", *arguments).stdout)
        }

    first, second, *_ = get_statuses()
    statuses = get_statuses("--exclude", first, "--include", second)
    assert (statuses[first], statuses[second], fresh_project.list_topics()) == ("excluded", "included", [])
    gist("run", *options, "--exclude", first, "--estimate")
    gist("run", *options, "--include", second, "--estimate")
    assert get_statuses() == statuses
    gist("run", *options, "--reset-paper", first, "--estimate")
    assert get_statuses()[first] == "matched"
    assert "no paper with the id “unknown”" in gist("run", *options, "--exclude", "unknown").stderr
    assert "is in `exclude` and" in gist("run", *options, "--exclude", first, "--include", first).stderr
