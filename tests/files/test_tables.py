import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist.files.tables import TableError, read_lines, read_table, write_csv, write_xlsx

FIELDS = {"id": ("id", "paper id"), "title": ("title",), "year": ()}
EXPECTED = [
    {"id": "1", "title": "Moss, lichen; and “ferns”", "year": "2020"},
    {"id": "2", "title": "Tides", "year": ""},
]


def read_values(name, data):
    return [row.values for row in read_table(name, data, FIELDS, ["title"]).rows]


@pytest.mark.parametrize(
    "text",
    [
        'id,title,year\n1,"Moss, lichen; and “ferns”",2020\n2,Tides,\n',
        '\ufeffPaper_ID;TITLE;Year\r\n1;"Moss, lichen; and “ferns”";2020\r\n;;\r\n2;Tides\r\n',
        "Accepted papers, by title\n\nid\ttitle\tyear\n1\tMoss, lichen; and “ferns”\t2020\n2\tTides\t\n",
        'sep=;\rid;title;year\r1;"Moss, lichen; and “ferns”";2020\rid;title;year\r2;Tides;',
        'Title,,\nid, title, year\n1, "Moss, lichen; and “ferns”", 2020\n2, Tides,,,\n',
    ],
)
def test_csv_dialects_parse_to_same_rows(text):
    assert read_values("papers.csv", text.encode()) == EXPECTED


def test_header_is_found_on_second_sheet_after_title_row():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Papers")
    for row in (
        ["Accepted"],
        [],
        [None, "ID", "Title", "Year"],
        [None, 1.0, "Tides", datetime.date(2020, 3, 4)],
    ):
        sheet.append(row)
    workbook.save(file := io.BytesIO())
    [row] = read_table("papers.xlsx", file.getvalue(), FIELDS, ["title"]).rows
    assert (row.number, row.values) == (4, {"id": "1", "title": "Tides", "year": "2020-03-04"})


def test_invalid_row_is_reported_without_consuming_following_rows():
    data = b'id,title\n1,"Two\nlines"\n2,"Open\n3,"Closed"\n4,Moss, lichen\n5,Tides\n'
    table = read_table("papers.csv", data, FIELDS, ["title"], skip_invalid=True)
    assert [(row.number, row.values["id"]) for row in table.rows] == [(2, "1"), (5, "3"), (7, "5")]
    assert [line.number for line in table.invalid_lines] == [4, 6]
    with pytest.raises(TableError, match=r"papers\.csv: Row 4: A quotation mark"):
        read_values("papers.csv", data)


def test_headerless_rows_are_split_at_most_consistent_separator():
    lines = read_lines("edges.txt", b'plants\tmoss, lichen\n\n"wet" moss\tpeat\n')
    assert [(n, cells) for n, cells, _ in lines] == [
        (1, ["plants", "moss, lichen"]),
        (3, ['"wet" moss', "peat"]),
    ]


@pytest.mark.parametrize(
    ("name", "data", "expected_message"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"id,name\n1,Moss\n", "headed “title”.*id, name"),
        ("a.csv", "title\nMoß\n".encode("cp1252"), "Line 2 is not UTF-8"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0 and so on", "encrypted"),
        ("a.xlsx", b"title\nMoss\n", "not a workbook"),
    ],
)
def test_invalid_file_raises_error_with_cause(name, data, expected_message):
    with pytest.raises(TableError, match=expected_message):
        read_values(name, data)


def test_writers_escape_formulas():
    rows = [["=1+1", "+x", "-x", "@x", "＝x", " =x", -3]]
    assert write_csv(rows).decode("utf-8-sig") == """"'=1+1","'+x","'-x","'@x","'＝x","' =x",-3\r\n"""
    [cells] = openpyxl.load_workbook(io.BytesIO(write_xlsx({"Sheet": rows}))).active.rows
    assert [(cell.value, cell.data_type) for cell in cells] == [*((t, "s") for t in rows[0][:-1]), (-3, "n")]


@given(st.lists(st.text("'=+-@\",;\t\né a", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5))
def test_written_tables_round_trip(titles):
    rows = [["id", "title"], *enumerate(titles)]
    for name, data in (("a.csv", write_csv(rows)), ("a.xlsx", write_xlsx({"Papers": rows}))):
        assert [row["title"] for row in read_values(name, data)] == titles


@given(st.text('title,;\t"\n\r\x00 sep='))
def test_arbitrary_text_between_valid_rows_loses_neither(text):
    data = f"title,id\nMoss,1\n{text}\nTides,2\n".encode()
    table = read_table("a.csv", data, FIELDS, ["title"], skip_invalid=True)
    assert (table.rows[0].cells, table.rows[-1].cells) == (["Moss", "1"], ["Tides", "2"])
    assert {len(row.cells) for row in table.rows} == {2}
    if table.invalid_lines:
        with pytest.raises(TableError, match=f"Row {table.invalid_lines[0].number}:"):
            read_values("a.csv", data)
    else:
        assert read_values("a.csv", data) == [row.values for row in table.rows]
