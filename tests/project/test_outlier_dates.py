"""A misdated paper does not move the timeline, and is reported."""

import datetime
import io
import json

import pytest
from streamlit.testing.v1 import AppTest

from gist import GistError, Project
from gist.locations import ASSETS, DASHBOARD
from gist.project import topic_inputs
from gist.server.jobs import Job

TOPIC_NAME = "Wildlife Monitoring"
SAMPLE = [json.loads(line) for line in (ASSETS / "sample" / "papers.jsonl").read_text("utf-8").splitlines()]
TEMPLATE = next(row for row in SAMPLE if row["id"] == "invented-008")
OUTLIER_DATE = datetime.date(2031, 6, 1)
# With the first value of today, OUTLIER_DATE is in the future; with the second, it is far from the rest.
TODAY_AND_CAUSE = [(datetime.date(2027, 1, 1), "in the future"), (datetime.date(2040, 1, 1), "long after")]


def import_paper(library, paper_id, date):
    row = TEMPLATE | {"id": paper_id, "title": f"{TEMPLATE['title']}: {paper_id}", "date": str(date)}
    return library.add([("late.jsonl", io.BytesIO(json.dumps(row).encode()))])


def set_today(monkeypatch, today):
    monkeypatch.setattr(topic_inputs, "get_today", lambda: today)


@pytest.mark.parametrize(("today", "cause"), TODAY_AND_CAUSE)
@pytest.mark.parametrize("settings", [{}, {"start": "2018-12-31"}])
def test_outliers_do_not_change_the_planned_steps(fresh_project, monkeypatch, today, cause, settings):
    set_today(monkeypatch, today)
    warnings = []
    baseline = fresh_project.create_topic(TOPIC_NAME, settings, warn=warnings.append)
    expected_ends = baseline.planned_ends
    baseline.delete()
    assert not warnings
    import_paper(fresh_project.library, "late", OUTLIER_DATE)
    import_paper(fresh_project.library, "early", "1925-01-01")
    assert (
        fresh_project.create_topic(TOPIC_NAME, settings, warn=warnings.append).planned_ends == expected_ends
    )
    early_warning, late_warning = warnings
    assert "(early) is dated 1925-01-01, long before" in early_warning
    assert "(late) is dated 2031-06-01" in late_warning and cause in late_warning


def test_explicit_end_includes_an_outlier(fresh_project):
    import_paper(fresh_project.library, "late", OUTLIER_DATE)
    topic = fresh_project.create_topic(TOPIC_NAME, {"end": OUTLIER_DATE}, warn=pytest.fail)
    assert topic.planned_ends[-1] == OUTLIER_DATE


@pytest.mark.parametrize(("today", "cause"), TODAY_AND_CAUSE)
def test_outlier_imported_later_is_reported_until_corrected(topic, gist, monkeypatch, today, cause):
    set_today(monkeypatch, today)
    import_paper(topic.library, "late", OUTLIER_DATE)
    assert topic.get_next_end() is None
    assert cause in gist("step", TOPIC_NAME, "--db", topic.store.database.path).stderr
    import_paper(topic.library, "next", "2026-02-01")
    assert topic.get_next_end() == datetime.date(2026, 2, 1)
    import_paper(topic.library, "late", "2026-06-01")
    assert (topic.get_next_end(), topic.list_date_warnings()) == (datetime.date(2026, 6, 1), [])


def test_changed_section_with_an_outlier_date_does_not_move_the_end(topic):
    row = TEMPLATE | {"date": str(OUTLIER_DATE), "related_work": f"{TEMPLATE['related_work']} Revised."}
    topic.library.add([("revised.jsonl", io.BytesIO(json.dumps(row).encode()))])
    assert topic.get_next_end() == topic.snapshot().step.end


def test_future_paper_is_extracted_once_its_date_is_reached(tmp_path, monkeypatch):
    today = datetime.date.today()
    issue_date = today + datetime.timedelta(days=60)
    project = Project(tmp_path / "gist.duckdb")
    [note] = import_paper(project.library, "ahead", issue_date).notes
    assert f"{issue_date}, is in the future" in note.reason
    extractions = tmp_path / "ready.jsonl"
    extractions.write_text(json.dumps({"paper": "ahead", "edges": []}))
    with pytest.raises(GistError, match="in the future"):
        project.create_topic(TOPIC_NAME, extractions=extractions)
    rows = (json.dumps(row | {"date": str(today)}) for row in SAMPLE[:20])
    project.library.add([("sample.jsonl", io.BytesIO("\n".join(rows).encode()))])
    topic = project.create_topic(TOPIC_NAME, warn=lambda message: None)
    assert [step.end for step in topic.run()] == [today]
    set_today(monkeypatch, issue_date)
    assert [step.end for step in topic.run()] == [issue_date]
    assert "ahead" in topic.get_extractions()


def test_timeline_page_warns_about_unextracted_outlier(topic, monkeypatch):
    import_paper(topic.library, "late", OUTLIER_DATE)
    monkeypatch.setenv("GIST_DB", str(topic.store.database.path))
    wait = Job.wait
    monkeypatch.setattr(Job, "wait", lambda job, seconds: wait(job, 600))  # until background jobs finish
    monkeypatch.setattr("streamlit.get_option", {"server.address": "127.0.0.1"}.get)
    page = AppTest.from_file(str(DASHBOARD / "pages" / "timeline.py"), default_timeout=120).run()
    [warning] = page.warning
    assert TEMPLATE["title"].split()[0] in warning.value and "2031" in warning.value
