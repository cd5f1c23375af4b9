import json
from pathlib import Path

import pytest

from tests.project.test_assignment import OUTLINE, PAPER_LINES

COMMAND = ("assign", "papers.jsonl", "--taxonomy", "science.md")


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("papers.jsonl").write_text(PAPER_LINES + "{broken\n")
    Path("science.md").write_text(OUTLINE)


def test_json_lists_every_paper_and_skipped_rows_go_to_stderr(gist):
    process = gist(*COMMAND, "--json", "-o", "result.json")
    rows = json.loads(process.stdout)
    assert [row["paper"] for row in rows] == ["007", "b", "c"]
    assert rows[0]["concepts"][0]["path"] == ["Science", "Birds", "Owls"]
    assert json.loads(Path("result.json").read_text()) == rows
    assert "Skipped papers.jsonl, line 4" in process.stderr


def test_edited_sheet_corrects_grouped_output(gist):
    assert gist(*COMMAND, "-o", "sheet.csv").returncode == 0
    sheet = Path("sheet.csv")
    sheet.write_bytes(sheet.read_bytes().replace(b'"Sourdough bread",""', b'"Sourdough bread","none"'))
    assigned, unassigned = gist(*COMMAND, "--corrections", sheet).stdout.split("Unfiled (1)")
    assert "Birds > Owls (2)" in assigned
    assert unassigned.strip() == "Sourdough bread rises in clay  [b]"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("-o", "result.txt"), "expected .csv, .xlsx or .json"),
        (("--corrections", "a.csv", "-o", "a.csv"), "is an input"),
        (("--corrections", "a.csv"), "Cannot read a.csv"),
        (("missing.bib",), "no file or directory at missing.bib"),
    ],
)
def test_invalid_arguments_exit_with_a_message(gist, arguments, expected):
    process = gist(*COMMAND, *arguments)
    assert (process.returncode, process.stdout) == (1, "")
    assert expected in process.stderr
