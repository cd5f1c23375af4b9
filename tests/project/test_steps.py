"""Steps through the facade, on the sample, with the real store, encoder and models."""

import json
import shutil
from dataclasses import asdict

import networkx as nx
import pytest

from gist import GistError, Project
from gist.errors import Cancelled
from gist.locations import ASSETS

TOPIC_NAME = "Wildlife Monitoring"
SAMPLE = [json.loads(line) for line in (ASSETS / "sample" / "papers.jsonl").read_text("utf-8").splitlines()]
SMALL_BUDGET_SETTINGS = {"steps": 3, "first_budget": 2500, "step_budget": 1200}


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def get_step_results(topic):
    return [
        (
            s.taxonomy,
            [asdict(p) for p in s.papers],
            s.step.tokens_paid,
            s.boxes and s.boxes.centers.tobytes(),
            s.forecast,
        )
        for s in topic.snapshot().lineage
    ]


def test_every_step_is_rooted_dag_with_verbatim_quotes_up_to_its_end(topic):
    papers = {paper.id: paper for paper in topic.library.get_papers([row["id"] for row in SAMPLE])}
    for snapshot in topic.snapshot().lineage[1:]:
        taxonomy = snapshot.taxonomy
        graph = nx.DiGraph(list(taxonomy.links))
        assert nx.is_directed_acyclic_graph(graph)
        assert nx.descendants(graph, taxonomy.root) | {taxonomy.root} == set(taxonomy.concepts)
        assert set(taxonomy.concepts) <= set(snapshot.boxes.ids)
        for edge in taxonomy.edges:
            assert edge.evidence or edge.origin != "attested"
            for evidence in edge.evidence:
                assert evidence.quote in papers[evidence.paper].related_work
                assert papers[evidence.paper].date <= snapshot.step.end
    assert topic.advance() is None
    assert topic.estimate() is None


@pytest.mark.parametrize("strategy", ["hypotheses", "keywords", "concepts", "random"])
def test_steps_stay_within_budget_and_charge_each_paper_once(fresh_project, strategy):
    topic = fresh_project.create_topic(TOPIC_NAME, SMALL_BUDGET_SETTINGS | {"planning.strategy": strategy})
    estimate = topic.estimate()
    steps = topic.run()
    assert estimate.tokens == 2500 < estimate.pending_tokens
    assert [step.budget for step in steps] == [2500, 1200, 1200]
    assert all(step.budget / 2 < step.tokens_paid <= step.budget for step in steps)
    subjects = [entry.subject for entry in topic.ledger()]
    assert len(subjects) == len(set(subjects)) == sum(step.extracted_paper_count for step in steps)
    assert {"over budget", "read", "read earlier"} <= {paper.outcome for paper in topic.snapshot().papers}


def test_steps_are_independent_of_papers_after_their_end(fresh_project, tmp_path):
    timeline = SMALL_BUDGET_SETTINGS | {"start": "2019-01-01", "end": "2022-12-31"}
    truncated_project = Project(tmp_path / "truncated.duckdb")
    truncated_project.library.add(
        write_jsonl(tmp_path / "truncated.jsonl", [row for row in SAMPLE if row["date"] < "2023"])
    )
    topics = [project.create_topic(TOPIC_NAME, timeline) for project in (fresh_project, truncated_project)]
    assert [len(topic.run()) for topic in topics] == [3, 3]
    assert get_step_results(topics[0]) == get_step_results(topics[1])


@pytest.mark.parametrize("activity", ["Reading papers", "Saving"])
def test_cancelled_step_resumes_to_same_result(fresh_project, sample_library, tmp_path, activity):
    def cancel(current_activity, done, total):
        if current_activity == activity and (done or not total) and (done or activity == "Saving"):
            raise Cancelled("Stop")

    baseline_topic = Project(shutil.copy(sample_library, tmp_path / "baseline.duckdb")).create_topic(
        TOPIC_NAME, SMALL_BUDGET_SETTINGS
    )
    baseline_topic.run()
    topic = fresh_project.create_topic(TOPIC_NAME, SMALL_BUDGET_SETTINGS)
    topic.advance()
    with pytest.raises(Cancelled):
        topic.advance(cancel)
    assert topic.snapshot().step.number == 1
    assert any(entry.step is None for entry in topic.ledger())
    topic.run()
    assert get_step_results(topic) == get_step_results(baseline_topic)


def test_rewind_creates_branch_and_retains_decisions_and_extractions(topic):
    last_step, expected_ledger = topic.list_steps()[-1], topic.ledger()
    expected_taxonomy = topic.snapshot().taxonomy
    topic.review.add("Kites", TOPIC_NAME)
    topic.rewind(6)
    assert topic.branches() == [last_step]
    assert topic.snapshot(last_step).taxonomy == expected_taxonomy
    repeated_step = topic.advance()
    assert (repeated_step.number, repeated_step.extracted_paper_count, repeated_step.tokens_paid) == (
        7,
        last_step.extracted_paper_count,
        0,
    )
    assert topic.ledger() == expected_ledger
    assert topic.snapshot().taxonomy.find_concept_id("Kites")
    topic.rewind(last_step)
    assert topic.branches() == [repeated_step]


def test_import_after_last_step_adds_one_step(topic, tmp_path):
    template = next(row for row in reversed(SAMPLE) if row["id"] in topic.get_extractions())
    new_rows = [
        template | {"id": "new", "title": "Wildlife monitoring from kites", "date": "2026-03-01"},
        template | {"id": "old", "title": "An overlooked note on wildlife monitoring", "date": "2020-03-01"},
    ]
    topic.library.add(write_jsonl(tmp_path / "new.jsonl", new_rows))
    (step,) = topic.run()
    assert (step.number, str(step.end)) == (8, "2026-03-01")
    assert {paper.paper for paper in topic.snapshot().papers if paper.outcome == "read"} == {"new", "old"}


def test_decision_during_running_step_applies_to_its_result(topic):
    topic.rewind(5)
    retired_id = topic.snapshot().taxonomy.children["root"][0]

    def edit_while_saving(activity, done, total):
        if activity == "Saving":
            topic.review.retire(retired_id)
            with pytest.raises(GistError, match="is running"):
                topic.advance()

    topic.advance(edit_while_saving)
    assert retired_id not in topic.snapshot().taxonomy.concepts
    topic.advance()
    assert retired_id not in topic.snapshot().taxonomy.concepts


def test_precomputed_extractions_are_only_evidence(fresh_project, tmp_path):
    first_row, second_row = [row for row in SAMPLE if row.get("related_work")][:2]
    quote = first_row["related_work"][:30]
    edges = [
        {"parent": None, "child": "Kites", "quote": quote},
        {"parent": "Kites", "child": "Box kites", "quote": "?!"},
    ]
    path = write_jsonl(
        tmp_path / "extractions.jsonl",
        [{"paper": first_row["id"], "edges": edges}, {"paper": "nobody", "edges": []}, 7],
    )
    warnings = []
    topic = fresh_project.create_topic(TOPIC_NAME, extractions=path, warn=warnings.append)
    topic.run()
    taxonomy = topic.snapshot().taxonomy
    assert {taxonomy.label(e.child): e.origin for e in taxonomy.edges} == {
        "Kites": "attested",
        "Box kites": "imported",
    }
    assert len(warnings) == 2
    assert "line 3" in warnings[0]
    assert "nobody is not in the library" in warnings[1]
    additional_row = {
        "paper": second_row["id"],
        "edges": [{"parent": "Kites", "child": "Delta wings", "quote": ""}],
    }
    assert topic.add_extractions(write_jsonl(tmp_path / "additional.jsonl", [additional_row])) == []
    assert len(topic.run()) == 1
    assert topic.snapshot().taxonomy.find_concept_id("Delta wings")


def test_estimate_includes_added_extractions(fresh_project, tmp_path):
    rows = sorted((row for row in SAMPLE if row.get("related_work")), key=lambda row: row["date"])
    first_path, last_path = (
        write_jsonl(tmp_path / f"{row['id']}.jsonl", [{"paper": row["id"], "edges": []}])
        for row in (rows[0], rows[-1])
    )
    topic = fresh_project.create_topic(TOPIC_NAME, extractions=last_path)
    assert topic.estimate().pending_paper_count == 1
    topic.add_extractions(first_path)
    assert topic.estimate().pending_paper_count == 2


def test_create_topic_accepts_edges_of_start_from_taxonomy(fresh_project, tmp_path):
    (outline := tmp_path / "start.md").write_text("- Wildlife\n  - Kites\n    - Box kites\n")
    topic = fresh_project.create_topic(TOPIC_NAME, {"steps": 1}, start_from=outline)
    topic.run()
    taxonomy = topic.snapshot().taxonomy
    edge = taxonomy.links[taxonomy.find_concept_id("Kites"), taxonomy.find_concept_id("Box kites")]
    assert (edge.origin, edge.status, taxonomy.label("root")) == ("imported", "accepted", TOPIC_NAME)
    assert len(taxonomy.concepts) > 10


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Byzantine Coin Hoards", {}, "No paper in the library is about"),
        ("  ", {}, "needs a name"),
        (TOPIC_NAME, {"steps": 0}, "Setting steps"),
        (TOPIC_NAME, {"integration.sise": 9}, "no setting integration.sise"),
        (TOPIC_NAME, {"start": "2024-01-01", "end": "2020-01-01"}, "is after `end`"),
        (TOPIC_NAME, {"end": "1990-01-01"}, "first paper"),
        (TOPIC_NAME, {"extractor": "llm"}, "needs a language model"),
    ],
)
def test_create_topic_rejects_invalid_input_and_saves_nothing(fresh_project, name, settings, message):
    with pytest.raises(GistError, match=message):
        fresh_project.create_topic(name, settings)
    assert fresh_project.list_topics() == []


def test_advance_reports_minimum_cost_if_budget_fits_no_paper(fresh_project):
    topic = fresh_project.create_topic(TOPIC_NAME, {"first_budget": 5})
    with pytest.raises(GistError, match=r"5 tokens is too small .* shortest unread paper takes \d+"):
        topic.advance()
    topic.configure({"first_budget": 5000})
    assert topic.advance().extracted_paper_count > 0


def test_read_only_project_rejects_changes(project):
    topic = Project(project.database.path, read_only=True).topic(TOPIC_NAME)
    for change in (
        lambda: topic.review.add("Kites", TOPIC_NAME),
        lambda: topic.rewind(1),
        topic.advance,
        topic.delete,
    ):
        with pytest.raises(GistError, match="read-only"):
            change()


def test_delete_topic_retains_library(project, topic):
    topic.delete()
    assert (project.list_topics(), project.library.count_papers()) == ([], len(SAMPLE))


def test_create_topic_warns_about_low_paper_count(fresh_project):
    warnings = []
    fresh_project.create_topic(TOPIC_NAME, warn=warnings.append)
    assert warnings == []
    fresh_project.create_topic("Camera Traps", warn=warnings.append)
    assert "will be thin" in warnings[0]
