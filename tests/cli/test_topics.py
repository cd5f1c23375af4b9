import json
import subprocess
import sys

import pytest

from gist.locations import ASSETS

TOPIC_NAME = "Wildlife Monitoring"


@pytest.fixture
def db_path(project, monkeypatch):
    monkeypatch.setenv("GIST_DB", str(project.path))
    return project.path


def test_import_run_and_export_give_consistent_results(gist, fresh_project, monkeypatch):
    monkeypatch.setenv("GIST_DB", str(fresh_project.path))
    assert gist("import", ASSETS / "sample" / "papers.jsonl").returncode == 0
    papers = {paper["id"]: paper for paper in json.loads(gist("papers", "--json").stdout)}

    assert gist("step", TOPIC_NAME, "--steps", 3, "--estimate").stdout.startswith("Step 1, to ")
    assert gist("step", TOPIC_NAME).stderr.count("Step ") == 1
    run = gist("run", TOPIC_NAME)
    assert run.stderr.count("Step ") == 2
    assert run.stdout == gist("tree", TOPIC_NAME).stdout != gist("tree", TOPIC_NAME, "--step", 1).stdout
    assert "up to date" in gist("run", TOPIC_NAME).stderr

    export = json.loads(gist("export", TOPIC_NAME, "--format", "json").stdout)
    assert {concept["label"] for concept in export["concepts"]} == set(
        map(str.strip, run.stdout.splitlines())
    )
    quotes = [evidence for edge in export["edges"] for evidence in edge["evidence"]]
    assert quotes
    assert all(evidence["quote"] in papers[evidence["paper"]]["related_work"] for evidence in quotes)
    ledger_tokens = sum(entry["tokens"] for entry in json.loads(gist("ledger", TOPIC_NAME, "--json").stdout))
    assert (
        ledger_tokens
        == sum(step.extracted_tokens for step in fresh_project.topic(TOPIC_NAME).list_steps())
        > 0
    )


def test_edits_are_logged_and_undone(gist, db_path):
    initial_tree = gist("tree", TOPIC_NAME).stdout
    edits = [
        ("add", "Kites"),
        ("add", "Box kites", "--under", "Kites"),
        ("add", "Deltas", "--under", "Kites"),
        ("group", "Framed kites", "Box kites", "Deltas"),
        ("rename", "Deltas", "Delta kites"),
        ("merge", "Delta kites", "Box kites"),
        ("split", "Box kites", "Delta kites"),
        ("move", "Delta kites", "Kites"),
        ("retire", "Framed kites"),
    ]
    for action, *arguments in edits:
        assert gist("edit", action, TOPIC_NAME, *arguments).returncode == 0
    assert "\n  Kites\n    Box kites\n    Delta kites\n" in gist("tree", TOPIC_NAME).stdout
    assert len(gist("log", TOPIC_NAME).stdout.splitlines()) == len(edits)
    for _ in edits:
        assert gist("undo", TOPIC_NAME).returncode == 0
    assert gist("tree", TOPIC_NAME).stdout == initial_tree


def test_review_accept_empties_queue(gist, db_path):
    assert json.loads(gist("review", TOPIC_NAME, "--json").stdout)
    gist("review", TOPIC_NAME, "--accept")
    assert json.loads(gist("review", TOPIC_NAME, "--json").stdout) == []


def test_backup_keeps_rewound_topic_after_delete(gist, db_path, tmp_path):
    gist("rewind", TOPIC_NAME, 2)
    backup_path = gist("backup", tmp_path / "copy.duckdb").stdout.strip()
    gist("delete", TOPIC_NAME, "--yes")
    assert json.loads(gist("topics", "--json").stdout) == []
    assert [topic["step"] for topic in json.loads(gist("topics", "--json", "--db", backup_path).stdout)] == [
        2
    ]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("tree", "Pottery"), "There is no topic “Pottery”"),
        (("tree", TOPIC_NAME, "--step", 99), "no step 99"),
        (("tree", TOPIC_NAME, "--db", "absent.duckdb"), "There is no database"),
        (("run", "Medieval Pottery"), "No paper in the library is about"),
        (("run", TOPIC_NAME, "--steps", 3), "timeline is fixed"),
        (("run", TOPIC_NAME, "--budget", 0), "step_budget"),
        (("run", "Birds", "--start", "soon"), "Setting start"),
        (("run", TOPIC_NAME, "--set", "colour=red"), "no setting colour"),
        (("run", TOPIC_NAME, "--set", "size"), "NAME=VALUE"),
        (("run", "Birds", "--extractions", "absent.jsonl"), "absent.jsonl"),
        (("edit", "move", TOPIC_NAME, "Pottery", TOPIC_NAME), "no concept “Pottery”"),
        (("undo", TOPIC_NAME), "undo"),
    ],
)
def test_invalid_input_exits_with_one_error_line(gist, db_path, arguments, expected_message):
    result = gist(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert expected_message in result.stderr


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "gist", "--help"]
    module_names = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    }
    assert "typer" in module_names
    assert not module_names & {"numpy", "duckdb", "pydantic", "torch", "streamlit"}
