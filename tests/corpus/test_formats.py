import gzip
import json
import unicodedata
from collections import Counter

import pytest

from benchmarks.bad_files import make_zip
from gist.corpus.dates import parse_date_with_basis
from gist.corpus.fields import parse_authors
from gist.corpus.files import read_paths
from gist.corpus.values import DateBasis, Record
from gist.errors import GistError
from gist.progress import ignore_progress
from tests.corpus import sample_files
from tests.corpus.sample_files import ABSTRACT, ROW, SECTION, TITLE, read_file, to_json_lines

FILES = sample_files.build_files()
METADATA_ONLY_FILES = ("walls.atom", "walls.bib", "walls.ris", "kaggle.json")
TEXT_TRANSFORMS = {
    "unchanged": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "NFD": lambda text: unicodedata.normalize("NFD", text),
    "surrounding blank lines": lambda text: f"\n{text}\n\n",
}


def get_fields(record):
    return record.title, record.abstract, record.authors, record.formatted_date, record.related_work


@pytest.mark.parametrize("name", FILES)
def test_every_format_and_encoding_variant_yields_same_record(name):
    date = "2021-03" if name == "walls.bib" else "2021-03-15"
    expected = (
        TITLE,
        ABSTRACT,
        ("Zoë Moss", "Ivo Fern"),
        date,
        None if name in METADATA_ONLY_FILES else SECTION,
    )
    data = FILES[name]
    files = [(name.upper(), data), (f"{name}.gz", gzip.compress(data)), ("a.zip", make_zip({name: data}))]
    if not name.endswith(".xlsx"):
        files += [
            (name, transform(data.decode("utf-8-sig").replace("\r\n", "\n")))
            for transform in TEXT_TRANSFORMS.values()
        ]
    for file in files:
        assert [get_fields(record) for record in read_file(*file)] == [expected]


def test_pdf_reader_removes_captions_and_line_end_hyphens():
    [record] = read_file("walls 2019.pdf", sample_files.build_paper_pdf())
    assert get_fields(record) == (TITLE, ABSTRACT, (), "2019?", SECTION)


@pytest.mark.parametrize(
    "text",
    [
        {"full_text": sample_files.MARKDOWN},
        {"text": f"We begin.\n2 Related Work\n\n2.1 Field surveys\n\n{SECTION[19:]}\n3 Method\nOn."},
        {
            "sections": [
                {"heading": "2 Related Work", "text": ""},
                {"heading": "2.1 Field surveys", "text": SECTION[19:]},
                {"heading": "3 Method", "text": "We go on."},
            ]
        },
    ],
)
def test_section_is_detected_in_full_text_field(text):
    [record] = read_file("a.jsonl", to_json_lines({"title": TITLE, "year": 2021} | text))
    assert record.related_work == SECTION


@pytest.mark.parametrize(
    "value",
    [
        {"title": TITLE, "issued": {"date-parts": [[2021, 3]]}, "DOI": "10.1234/Walls"},
        {"data": [{"title": TITLE, "publicationDate": "2021-03", "externalIds": {"DOI": "10.1234/walls"}}]},
        {"w1": {"Title": TITLE, "Year": 2021.0, "Month": "mar", "url": "https://doi.org/10.1234/walls"}},
    ],
)
def test_json_reader_accepts_catalogue_schemas(value):
    [record] = read_file("a.json", json.dumps(value))
    assert (record.title, record.formatted_date, record.doi) == (TITLE, "2021-03", "10.1234/walls")


@pytest.mark.parametrize(
    ("raw_title", "expected_title"),
    [
        ("CO<sub>2</sub> &amp; <i>Usnea</i>", "CO2 & Usnea"),
        ("\x1b[32mGreen\x1b[0m\twalls\ud800", "Green walls"),
        ("When a<b and R&D <p> stay", "When a<b and R&D <p> stay"),
    ],
)
def test_title_cleaning_removes_only_markup_and_control_characters(raw_title, expected_title):
    assert read_file("a.jsonl", to_json_lines(ROW | {"title": raw_title}))[0].title == expected_title


def test_non_http_url_is_dropped():
    assert read_file("a.jsonl", to_json_lines(ROW | {"url": "javascript:alert(1)"}))[0].url is None


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.bib", f"{sample_files.BIBTEX}@article{{broken, title = {{Open\n{sample_files.BIBTEX}", 8),
        ("a.ris", f"{sample_files.RIS}TY  - JOUR\nPY  - someday\nER  -\n{sample_files.RIS}", 9),
        ("a.jsonl", f"{json.dumps(ROW)}\n\n{{broken\n{json.dumps(ROW)}", 3),
        ("a.csv", f"title,date\n{TITLE},2021\nMoss,01/02/2021\n{TITLE},2021\n", 3),
    ],
)
def test_invalid_entry_is_reported_by_line_and_other_entries_are_read(name, text, line):
    first, issue, last = read_file(name, text)
    assert (first.title, issue.line, last.title) == (TITLE, line, TITLE)


def test_day_month_order_is_inferred_from_column():
    records = read_file("a.csv", "title;date\nA;01/02/2021\nB;31/03/2021\n")
    assert [record.formatted_date for record in records] == ["2021-02-01", "2021-03-31"]


@pytest.mark.parametrize(
    ("text", "date", "basis"),
    [
        ("2021-03-15T10:00:00Z", "2021-03-15", DateBasis.DAY),
        ("1.2.2021", "2021-02-01", DateBasis.DAY),
        ("March 15th, 2021", "2021-03-15", DateBasis.DAY),
        ("2021 Mar-Apr", "2021-03-01", DateBasis.MONTH),
        ("Spring 2021", "2021-01-01", DateBasis.YEAR),
    ],
)
def test_date_basis_matches_input_precision(text, date, basis):
    assert tuple(map(str, parse_date_with_basis(text))) == (date, str(basis))


@pytest.mark.parametrize("text", ["01/02/2021", "2021-02-30", "March 15", "44270", "9999", "soon"])
def test_ambiguous_or_invalid_date_is_rejected(text):
    with pytest.raises(GistError, match="Write it like"):
        parse_date_with_basis(text)


@pytest.mark.parametrize(
    "value",
    [
        "Z. Moss, I. Fern",
        "Moss, Z., Fern, I.",
        "Moss, Z.; Fern, I.",
        "Moss, Z. and Fern, I. and others",
        "['Z. Moss', 'I. Fern']",
        [{"given": "Z.", "family": "Moss"}, {"name": "I. Fern"}],
    ],
)
def test_author_list_formats_are_parsed(value):
    assert parse_authors(value) == ("Z. Moss", "I. Fern")


def test_every_entry_of_real_catalogues_is_read(shared_data):
    expected = {"atom": 22, "bibtex": 503, "kaggle": 200, "ris": 485, "zotero_csv": 466}
    items = read_paths([shared_data / "formats" / kind for kind in expected], ignore_progress)
    records = [item for item in items if isinstance(item, Record) and item.title]
    assert (
        Counter(kind for r in records for kind in expected if kind in r.file.split("formats")[-1]) == expected
    )
