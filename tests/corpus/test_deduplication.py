import datetime
import io
import json
from itertools import permutations

import pytest

from gist.corpus import importing
from gist.corpus.values import Origin
from gist.errors import Cancelled, GistError
from gist.project.project import Project
from tests.corpus import sample_files
from tests.corpus.sample_files import ABSTRACT, KAGGLE, ROW, SECTION, TITLE, to_json_lines

UNDATED = sample_files.MARKDOWN.partition("\n---\n")[2]


@pytest.fixture
def library(tmp_path):
    return Project(tmp_path / "gist.duckdb").library


def add_files(library, files, **options):
    return library.add([(name, io.BytesIO(data)) for name, data in files.items()], **options)


def add_rows(library, *rows):
    return add_files(library, {"a.jsonl": to_json_lines(*rows)})


def test_formats_of_one_paper_merge_and_reimport_is_idempotent(library, tmp_path):
    files = sample_files.build_files() | {"walls.pdf": sample_files.build_paper_pdf()}
    report = add_files(library, files)
    assert (report.added, report.unchanged, report.skipped, report.notes) == (1, len(files) - 1, [], [])
    [record] = library.iterate_records()
    assert (record.formatted_date, record.arxiv, record.related_work) == ("2021-03-15", "2103.00001", SECTION)
    revisions = dict(Project(tmp_path / "gist.duckdb").database.get_revisions())
    assert add_files(library, files).unchanged == len(files)
    assert Project(tmp_path / "gist.duckdb").database.get_revisions() == revisions


@pytest.mark.parametrize("order", list(permutations(["a.ris", "a.md", "a.html"]))[::2])
def test_merge_prefers_best_source_regardless_of_order(library, order):
    files = {
        "a.ris": sample_files.RIS,
        "a.md": UNDATED.replace(TITLE, TITLE.upper()).replace("experiments", "exper iments"),
        "a.html": sample_files.HTML.replace("March 15, 2021", "June 1, 2022").replace("hoped", "feared"),
    }
    for name in order:
        add_files(library, {name: files[name].encode()})
    [record] = library.iterate_records()
    assert (record.title, record.abstract, record.formatted_date) == (TITLE, ABSTRACT, "2021-03-15")
    assert (record.related_work, record.section_origin) == (SECTION, Origin.HTML)


@pytest.mark.parametrize("order", [(1, 3), (3, 1)])
def test_merge_takes_text_of_latest_version_and_date_of_first(library, order):
    versions = {1: {"date": "2021-03-15"}, 3: {"title": "A new name", "date": "2022-05-05"}}
    for version in order:
        add_rows(library, ROW | versions[version] | {"id": f"arXiv:2103.00001v{version}"})
    [paper] = library.papers()
    assert (paper.id, paper.title, str(paper.date)) == ("2103.00001", "A new name", "2021-03-15")


def test_full_text_merges_by_arxiv_id_in_file_name(library):
    add_files(library, {"kaggle.json": to_json_lines(KAGGLE)})
    report = add_files(library, {"2103.00001v1.md": UNDATED.replace(TITLE, "An earlier name").encode()})
    assert (report.updated, library.count_by_year()) == (1, [(2021, 1, 1)])
    assert library.papers()[0].title == TITLE


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ROW, {"id": "w1", "title": "Tides of the North Sea", "year": 2020}),
        (ROW, ROW | {"id": "w2", "authors": "Ana Ruiz"}),
        (ROW | {"id": "2103.00001"}, ROW | {"id": "2103.00002"}),
        ({"title": "Editorial", "year": 2020}, {"title": "Editorial", "year": 2021}),
        (ROW | {"doi": "10.1234/book"}, {"title": "Another chapter", "doi": "10.1234/book", "year": 2021}),
    ],
    ids=["one id", "other authors", "two arXiv ids", "short title", "one DOI"],
)
def test_similar_but_distinct_papers_are_not_merged(library, first, second):
    assert add_rows(library, first, second).added == 2
    assert add_rows(library, second, first).unchanged == 2


SURVEY = {"id": "a", "title": "A Survey of Graph Neural Networks", "year": 2021, "authors": ["Wei Zhang"]}
SURVEY_ABSTRACT = "We review message passing on graphs, compare forty architectures and list open problems."
OTHER_ABSTRACT = "Molecules and road maps are irregular data. This article covers industrial applications."


@pytest.mark.parametrize(
    "abstracts",
    [
        (SURVEY_ABSTRACT, OTHER_ABSTRACT),
        ("We survey graphs in biology.", "We survey graphs in traffic."),
        ("", ""),
    ],
)
@pytest.mark.parametrize("author", ["Wei Li", "Wei LI", "Jing Zhang", "J. Zhang", "Wen Zhang"])
def test_partial_author_name_match_does_not_merge_papers(library, author, abstracts):
    second = SURVEY | {"id": "b", "year": 2023, "authors": [author], "abstract": abstracts[1]}
    assert add_rows(library, SURVEY | {"abstract": abstracts[0]}, second).added == 2


@pytest.mark.parametrize(
    ("abstract", "coauthors", "expected_count"),
    [(OTHER_ABSTRACT, [], 2), (OTHER_ABSTRACT, ["Ana Ruiz"], 1), ("… compare forty architectures …", [], 1)],
    ids=["same author name", "rewritten abstract", "snippet"],
)
def test_one_shared_author_does_not_override_different_abstracts(
    library, abstract, coauthors, expected_count
):
    row = SURVEY | {"authors": ["Wei Zhang", *coauthors], "abstract": SURVEY_ABSTRACT}
    assert add_rows(library, row, row | {"id": "b", "abstract": abstract}).added == expected_count


@pytest.mark.parametrize(
    "author", ["Zhang, X.-M.", "Zhang XM", "ZHANG Xiaoming", "X. Zhang", "Xiao Ming Zháng", "Zhang"]
)
def test_author_name_variants_merge_papers(library, author):
    rows = (SURVEY | {"authors": ["Xiao-Ming Zhang"]}, SURVEY | {"id": "b", "authors": [author]})
    assert add_rows(library, *rows).added == 1


def test_nickname_with_same_abstract_merges_papers(library):
    row = SURVEY | {"abstract": SURVEY_ABSTRACT, "authors": ["Robert Smith"]}
    assert add_rows(library, row, row | {"id": "b", "authors": ["Bob Smith"]}).added == 1


def test_full_texts_with_same_title_and_different_content_are_not_merged(library):
    files = {
        name: f"# {SURVEY['title']}\n\n## Abstract\n\n{text}\n\n## Related Work\n\n{text} [1]\n".encode()
        for name, text in {"a.md": SURVEY_ABSTRACT, "b.md": OTHER_ABSTRACT}.items()
    }
    assert add_files(library, files).added == 2
    assert add_files(library, files).unchanged == 2


def test_corrected_row_updates_paper_and_invalidates_embedding(tmp_path):
    project = Project(tmp_path / "gist.duckdb")
    add_rows(project.library, ROW)
    previous_vectors = project.vectors(project.library.papers())
    assert add_rows(project.library, ROW | {"abstract": "It was moss.", "date": "2022-01-02"}).updated == 1
    [paper] = project.library.papers()
    assert (paper.abstract, str(paper.date)) == ("It was moss.", "2022-01-02")
    assert previous_vectors[0] @ project.vectors([paper])[0] < 0.99


def test_undated_row_and_text_are_imported_once_and_can_be_dated_later(library):
    files = {"a.csv": b"title,year\nTides,\n", "a.md": UNDATED.encode()}
    report = add_files(library, files)
    assert (report.added, report.skipped) == (2, [])
    assert ["the day of this import" in note.reason for note in report.notes] == [True, True]
    assert [paper.formatted_year for paper in library.papers()] == ["n.d.", "n.d."]
    assert add_files(library, files).unchanged == 2
    add_files(library, files, date=datetime.date(2019, 5, 1))
    assert library.count_by_year() == [(2019, 2, 1)]


def test_cancelled_import_commits_read_records_and_resumes_across_batches(library, monkeypatch):
    monkeypatch.setattr(importing, "_MAX_BATCH_RECORDS", 400)
    rows = to_json_lines(
        *({"id": number % 700, "title": f"Wall {number % 700}", "year": 2020} for number in range(999))
    )

    def cancel_import(activity, done, total):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        add_files(library, {"a.jsonl": rows}, progress=cancel_import)
    assert library.count_papers() == 500
    assert (add_files(library, {"a.jsonl": rows}).added, library.count_papers()) == (200, 700)
    total, page = library.browse_records("WALL 69", limit=2, offset=1)
    assert (total, [record.id for record in page]) == (17, ["269", "369"])


def test_read_only_project_rejects_import(library, tmp_path):
    with pytest.raises(GistError, match="read-only"):
        add_rows(Project(tmp_path / "gist.duckdb", read_only=True).library, ROW)


def test_three_exports_of_real_collection_are_deduplicated(library, shared_data):
    report = library.add(sorted((shared_data / "formats").glob("*/zotero-export.*")))
    assert (report.added, report.imported_count) == (467, 467 + 467 + 466)


def test_import_and_papers_commands_add_and_list_papers(gist, tmp_path):
    (directory := tmp_path / "papers").mkdir()
    for name, data in {"a.md": sample_files.MARKDOWN, "b.pdf": "", "c.docx": "x", ".DS_Store": "x"}.items():
        (directory / name).write_text(data, encoding="utf-8")
    db_option = ("--db", tmp_path / "gist.duckdb")
    process = gist("import", directory, *db_option)
    assert (process.returncode, process.stdout[:14]) == (0, "Added 1 paper ")
    assert "b.pdf: The file is empty" in process.stderr and "reads: c.docx." in process.stderr
    [paper] = json.loads(gist("papers", "--json", *db_option).stdout)
    assert (paper["id"], paper["date"], paper["related_work"]) == ("a", "2021-03-15", SECTION)
    assert gist("papers", *db_option).stdout.split(None, 3) == ["2021-03-15", "*", "a", f"{TITLE}\n"]
    for path, cause in (
        (directory / "b.pdf", "No paper could be"),
        (directory / "d.pdf", "There is no file"),
    ):
        process = gist("import", path, *db_option)
        assert process.returncode == 1 and cause in process.stderr
