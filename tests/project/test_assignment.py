import io
import json
import zipfile

import pytest

from gist.errors import GistError
from gist.files.tables import read_table
from gist.project import assignment
from gist.project.assignment import assign_files

OUTLINE = "# Science\n## Birds\n### Owls\n### Methods\n## Baking\n### Sourdough bread\n### Methods\n"
PAPERS = [
    {"id": "007", "title": "Owls hunt at night", "abstract": "Barn owls and tawny owls locate voles by ear."},
    {
        "id": "b",
        "title": "Sourdough bread rises in clay",
        "abstract": "We bake sourdough bread.",
        "year": 2020,
    },
    {"id": "c", "title": "=1+1 snowy owls", "abstract": "Snowy owls winter on the coast.", "year": 2021},
]
PAPER_LINES = "".join(json.dumps(paper) + "\n" for paper in PAPERS)


@pytest.fixture(scope="module")
def taxonomy_path(tmp_path_factory):
    (path := tmp_path_factory.mktemp("taxonomy") / "science.md").write_text(OUTLINE)
    return path


@pytest.fixture(scope="module")
def result(taxonomy_path):
    return assign_files([("papers.jsonl", io.BytesIO(PAPER_LINES.encode()))], taxonomy_path)


def get_paths(result, paper_id):
    return [item.path[1:] for item in result.assignments[paper_id]]


def test_archive_is_deduplicated_with_undated_papers_and_no_file_is_created(
    taxonomy_path, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("papers.zip", "w") as archive:
        archive.writestr("a.jsonl", PAPER_LINES + "{broken\n")
        archive.writestr("b.jsonl", PAPER_LINES)
    result = assign_files(tmp_path, taxonomy_path)
    assert [paper.id for paper in result.papers] == ["007", "b", "c"]
    assert get_paths(result, "007")[0] == ("Birds", "Owls")
    assert get_paths(result, "b")[0] == ("Baking", "Sourdough bread")
    assert ([issue.line for issue in result.report.skipped], result.report.notes) == ([4], [])
    assert [path.name for path in tmp_path.iterdir()] == ["papers.zip"]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_exported_sheet_round_trips_corrections_and_text(result, format):
    corrected = result.reassign({"007": ["baking > method", "Owls"], "c": []})
    assert set(get_paths(corrected, "007")) == {("Baking", "Methods"), ("Birds", "Owls")}
    assert [paper.id for paper in corrected.list_unassigned()] == ["c"]
    sheet = (f"sheet.{format}", corrected.export(format))
    assert result.reassign(sheet).assignments == corrected.assignments
    assert read_table(*sheet, {"title": ()}, ["title"]).rows[-1].values["title"] == "=1+1 snowy owls"
    assert b'"=1+1' not in sheet[1]


def test_title_identifies_paper_whose_id_became_a_number(result):
    sheet = ("sheet.csv", b"paper;title;correction\n7;Owls hunt at night;None\n")
    assert result.resolve_corrections(sheet) == {"007": ()}


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("c,,Gulls", "no concept “Gulls”"),
        ("c,,Science", "no concept “Science” below its root"),
        ("c,,Baking > Owls", "no concept “Baking > Owls”"),
        ("c,,methods", "matches 2 concepts.*Science > Birds > Methods"),
        ("x,,Owls", "No input paper has the id “x”"),
        ("c,Owls hunt at night,Owls", "title is that of paper “007”"),
        ("b,,none", "both to a concept and to “none”"),
    ],
)
def test_invalid_correction_names_its_line(result, row, expected):
    with pytest.raises(GistError, match=f"sheet.csv, line 3: .*{expected}"):
        result.reassign(("sheet.csv", f"paper,title,correction\nb,,Owls\n{row}\n".encode()))


def test_unknown_example_paper_is_rejected(result):
    with pytest.raises(GistError, match=r"examples\['x'\]: No input paper"):
        result.reassign({"x": "Owls"})


def test_paper_limit_is_checked_before_encoding(taxonomy_path, monkeypatch):
    monkeypatch.setattr(assignment, "MAX_PAPERS", 2)
    activities, upload = [], ("papers.jsonl", io.BytesIO(PAPER_LINES.encode()))
    with pytest.raises(GistError, match="more than 2 papers"):
        assign_files([upload], taxonomy_path, progress=lambda activity, *_: activities.append(activity))
    assert set(activities) == {"Reading papers.jsonl"}
