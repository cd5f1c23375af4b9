"""Topics whose papers have no Related Work section, no exact date, or no date."""

import datetime
import io
import json

import pytest

from gist import Project
from gist.locations import ASSETS

TOPIC_NAME = "Wildlife Monitoring"
SAMPLE = [json.loads(line) for line in (ASSETS / "sample" / "papers.jsonl").read_text("utf-8").splitlines()]
ROWS = [
    {name: row[name] for name in ("id", "title", "abstract")} | {"date": row["date"][:4]} for row in SAMPLE
]


def import_rows(project, rows):
    return project.library.add([("papers.jsonl", io.BytesIO("\n".join(map(json.dumps, rows)).encode()))])


@pytest.fixture
def empty_project(tmp_path):
    return Project(tmp_path / "gist.duckdb")


def test_all_papers_uses_undated_papers_and_titles_in_one_step(empty_project, gist):
    rows = [*ROWS[:28], ROWS[28] | {"date": None}, ROWS[29] | {"abstract": None}]
    import_rows(empty_project, rows)
    options = ("My reading list", "--all-papers", "--db", empty_project.path)
    assert "30 titles and abstracts, no unread section" in gist("run", *options, "--estimate").stdout
    result = gist("run", *options)
    assert (result.returncode, result.stderr.count("Step ")) == (0, 1)
    topic = empty_project.topic("My reading list")
    assert {entry.paper for entry in topic.snapshot().papers} == {row["id"] for row in rows}
    assert topic.get_next_end() is None


def test_new_abstract_triggers_a_step_only_if_it_is_on_the_topic(empty_project):
    import_rows(empty_project, ROWS[1:31])
    topic = empty_project.create_topic(TOPIC_NAME, warn=lambda message: None)
    [step] = topic.run()
    import_rows(empty_project, [{"title": "Byzantine coin hoards of the sixth century", "date": "2020"}])
    assert topic.get_next_end() is None
    import_rows(
        empty_project, [{"id": "new", "title": "Wildlife monitoring with camera traps", "date": "2019"}]
    )
    assert [further_step.end for further_step in topic.run()] == [step.end]
    assert "new" in {entry.paper for entry in topic.snapshot().papers}


def test_undated_papers_join_the_last_step_and_do_not_move_the_others(empty_project):
    import_rows(empty_project, ROWS[:60])
    settings = {"all_papers": True, "steps": 4}
    dated_ends = empty_project.create_topic("Dated", settings).planned_ends
    import_rows(empty_project, [row | {"date": None} for row in ROWS[60:]])
    topic = empty_project.create_topic("Mixed", settings, warn=pytest.fail)
    assert len(dated_ends) == 4
    assert topic.planned_ends == (*dated_ends[:-1], datetime.date.today())
    with pytest.warns(UserWarning, match="omits 9 undated papers"):
        empty_project.create_topic("Bounded", settings | {"end": "2025-12-31"})


def test_library_without_any_date_has_one_step(empty_project):
    import_rows(empty_project, [row | {"date": None} for row in ROWS])
    assert empty_project.create_topic("Undated", {"all_papers": True}).planned_ends == (
        datetime.date.today(),
    )
