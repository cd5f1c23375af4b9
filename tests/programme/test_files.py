import csv
import io
import json

import pytest
from lxml import html
from openpyxl import load_workbook

from gist.errors import GistError
from gist.files import tables
from gist.programme.model import Submission
from gist.programme.submissions import assign_missing_ids, read_submissions
from tests.programme.conference import THEMES, assert_invariants, serialize_csv

INJECTION_TEXT = "=1+1 <script>alert(1)</script> | reefs"
PAPER = Submission("7", "Owls, at dusk", "They hunt.", ("Ann Lee", "Bo Berg"))
CELLS = [7, PAPER.title, PAPER.abstract]


def make_edited_sheet(saved_programme, edit_rows):
    """Return the exported CSV as an upload, after `edit_rows(rows_by_id)` has modified it."""
    rows = {
        row["ID"]: row
        for row in csv.DictReader(io.StringIO(saved_programme.export("csv").decode("utf-8-sig")))
    }
    header = list(rows["r0"])
    edit_rows(rows)
    return "back.csv", tables.write_csv(
        [header, *([row.get(h, "") for h in header] for row in rows.values())]
    )


@pytest.mark.parametrize(
    "upload",
    [
        (
            "a.csv",
            b"Accepted;\r\n\r\n#;Title;Abstract;Authors\r\n7;Owls, at dusk;They hunt.;Ann Lee and Bo Berg",
        ),
        (
            "a.xlsx",
            tables.write_xlsx(
                {
                    "A": [
                        ["Paper ID", "Paper Title", "Abstract", "Authors"],
                        [*CELLS, "Ann Lee (Oslo, NO)*; Bo Berg (MIT (US))"],
                    ]
                }
            ),
        ),
        (
            "a.jsonl",
            json.dumps(
                dict(zip(("id", "Title", "abstract", "authors"), [*CELLS, PAPER.authors], strict=True))
            ).encode(),
        ),
    ],
    ids=lambda upload: upload[0],
)
def test_read_submissions_parses_csv_xlsx_and_jsonl(upload):
    assert read_submissions(upload) == [PAPER]


def test_title_only_file_gets_sequential_ids():
    papers = assign_missing_ids(read_submissions(("a.csv", b"Title\nOwls, at dusk\nWaders\n")))
    assert papers == [Submission("1", "Owls, at dusk"), Submission("2", "Waders")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"id,subject\n1,Owls", "No row has a column headed “title”"),
        ("a.csv", b"id,title\n1,Owls\n1,Waders", "row 3 repeats the id 1 of row 2"),
        ("a.csv", b"id,title\n1,Owls\n,Waders", "row 3 has no id"),
        ("a.csv", b"id,title\n1,Owls\n2,", "row 3 has no title"),
        ("a.csv", b"id,title\n", "lists 0 papers"),
        ("a.csv", b"title\n" + b"Owls\n" * 6001, "lists 6,001 papers"),
        ("a.jsonl", b'{"title": "Owls"}\n{"title": ', "line 2 is not valid JSON"),
        ("a.jsonl", b'{"title": ["Owls"]}', "line 1: the title must be text"),
        ("a.json", b"[1]", "entry 1 is not a JSON object"),
        ("a.xlsx", b"id,title", "not a workbook"),
        ("a.pdf", b"", "unsupported file suffix"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_invalid_file_raises_error_with_row_or_cause(name, content, message):
    with pytest.raises(GistError, match=message):
        read_submissions((name, content))


@pytest.mark.parametrize("format", ["csv", "xlsx", "miniconf"])
def test_export_round_trip_is_a_no_op_and_contains_no_formula(saved_programme, format):
    saved_programme.add(
        [Submission("007", INJECTION_TEXT, "@two\nlines", ("Lee, Ann", "Bo Berg"), ("reefs, warm",))]
    )
    saved_programme.rename_session("S1", "+Plus")
    saved_programme.schedule(2, 2)
    data = saved_programme.export(format)
    assert (
        format == "miniconf"
        or saved_programme.import_sheet((f"a.{format}", data)).summary == "Nothing changed"
    )
    if format == "xlsx":
        cell_types = {
            cell.data_type for sheet in load_workbook(io.BytesIO(data)) for row in sheet for cell in row
        }
        assert "f" not in cell_types
    else:
        assert not any(
            cell[:1] in tuple("=+@") for row in csv.reader(io.StringIO(data.decode())) for cell in row
        )


def test_import_sheet_merges_with_concurrent_edits(saved_programme):
    def edit_rows(rows):
        for row in rows.values():
            row["Session"] = row["Session"].replace(THEMES["r"], "Under the Sea")
        rows["b0"] |= {"Session": THEMES["p"], "Title": "A better title"}
        rows["new"] = {"ID": "new", "Title": "A late one", "Session": "under the ｓｅａ."}
        del rows["p5"]

    sheet = make_edited_sheet(saved_programme, edit_rows)
    saved_programme.rename_session(THEMES["m"], "Old Books")
    saved_programme.withdraw_papers("m0")
    version = saved_programme.import_sheet(sheet)
    programme = version.programme
    assert_invariants(programme)
    session_names = [programme.session_by_paper[paper].name for paper in ("r0", "new", "b0", "m1", "p5")]
    assert session_names == ["Under the Sea", "Under the Sea", THEMES["p"], "Old Books", THEMES["p"]]
    assert (programme.papers["b0"].title, "m0" in programme.papers) == ("A better title", False)
    assert "Not in the sheet, but kept: 1 paper (p5)" in version.notes[0]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"r0": {"ID": "r1"}}, "repeats the id r1"),
        ({"r0": {"ID": "0"}}, "changes the id of paper r0 to 0"),
        ({"r0": {"Session": ""}}, "needs a session name"),
        ({"r0": {"Session": "Mistyped"}}, "would leave “Mistyped” with 1"),
        ({"r0": {"Slot": "Monday"}}, "Set both or neither"),
        ({"r0": {"Track": "One"}, "r1": {"Track": "Two"}}, "Keep one"),
        ({id: {"Slot": "Monday", "Room": "Hall"} for id in ("r0", "b0")}, "assigns both"),
    ],
)
def test_invalid_sheet_raises_error_and_adds_no_version(saved_programme, cells, message):
    sheet = make_edited_sheet(
        saved_programme, lambda rows: [rows[id].update(values) for id, values in cells.items()]
    )
    with pytest.raises(GistError, match=message):
        saved_programme.import_sheet(sheet)
    assert len(saved_programme.list_versions()) == 1


def test_mini_conf_export_has_expected_columns_and_html_export_escapes_text(saved_programme):
    saved_programme.add([Submission("x", INJECTION_TEXT, INJECTION_TEXT, ("Ann Lee", "Bo Berg"))])
    rows = {
        row["UID"]: row for row in csv.DictReader(io.StringIO(saved_programme.export("miniconf").decode()))
    }
    assert list(rows["x"]) == ["UID", "title", "authors", "abstract", "keywords", "sessions"]
    assert (rows["x"]["authors"], rows["r0"]["sessions"]) == ("Ann Lee|Bo Berg", THEMES["r"])
    page = html.fromstring(saved_programme.export("html").decode())
    assert page.text_content().count(INJECTION_TEXT) == 2
    assert (len(page.xpath("//script")), page.xpath("//*[@src] | //link")) == (1, [])


def test_mini_conf_export_escapes_markup_and_keeps_ids_and_ordinary_text(saved_programme):
    markup = '"><img src=x onerror=alert(1)> &lt;b&gt;'
    ordinary = Submission("-3", "-Cod", 'Q&A on "Alzheimer\'s"', ("Pat O'Neil",), ("R&D",))
    saved_programme.add([ordinary, Submission(markup, f"-1+{markup}", markup, (markup,), (markup,))])
    saved_programme.rename_session("S1", markup)
    rows = {
        row["UID"]: row for row in csv.DictReader(io.StringIO(saved_programme.export("miniconf").decode()))
    }
    assert list(rows["-3"].values())[:5] == ["-3", "-Cod", "Pat O'Neil", ordinary.abstract, "R&D"]
    assert not [cell for row in rows.values() for cell in row.values() if "<" in cell]
    assert markup in {html.fromstring(f"<p>{row['sessions']}</p>").text for row in rows.values()}
    [row] = [row for id, row in rows.items() if "img" in id]
    assert not row["title"].startswith("-")
    card = html.fromstring('<a id="{UID}" rel="{keywords}">{title}|{authors}|{abstract}</a>'.format(**row))
    assert dict(card.attrib) == {"id": markup, "rel": markup}
    assert card.text == f"-1+{markup}|{markup}|{markup}"


def test_cli_builds_edits_and_exports_programme(gist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "papers.csv").write_bytes(serialize_csv())
    build_arguments = ("sessions", "papers.csv", "--count", 4, "--min-size", 5, "--max-size", 7)
    sessions = json.loads(gist(*build_arguments, "--json").stdout)
    assert {session["papers"][0][0]: session["name"] for session in sessions} == THEMES
    assert not (tmp_path / "gist.duckdb").exists()
    assert "is an input" in gist(*build_arguments, "-o", "papers.csv").stderr

    gist(*build_arguments, "--save", "Forum")
    (tmp_path / "late.csv").write_text("Title\nSpawning on coral reefs\n")
    for (command, *arguments), expected in [
        (("move", "b0", THEMES["r"]), "moves from “Lithium Batteries” to “Coral Reefs”"),
        (("undo",), "Undid: Moved b0"),
        (("add", "late.csv"), "joins “Coral Reefs”"),
        (("withdraw", "m0", "m1"), "to “Medieval Manuscripts”"),
        (("weakest", "--limit", 1), "  or "),
        (("schedule", "--rooms", "Hall, Attic", "--slots", 2), "Attic: "),
        (("export", "-o", "forum.xlsx"), "Wrote forum.xlsx"),
        (("import", "forum.xlsx"), "Nothing changed"),
        (("show", "--search", "dendrite"), "b1  Dendrite"),
        (("regroup", "--count", 6, "--min-size", 3, "--max-size", 5), "Regrouped into 6 sessions"),
        (("history",), "Scheduled"),
    ]:
        result = gist("programme", command, "Forum", *arguments)
        assert (result.returncode, expected in result.stdout + result.stderr) == (0, True), result
    assert gist("programme", "show", "Other").returncode == 1
