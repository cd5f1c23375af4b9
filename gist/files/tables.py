"""Read CSV, TSV and XLSX in their common dialects, and write them without executable formulas."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, NamedTuple

from gist.errors import GistError
from gist.files.decoding import DecodingError, decode_text

SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx")
MAX_BYTES = 200_000_000  # of a text file, and of a decompressed workbook
MAX_ROWS = 1_048_576
_PADDING_COLUMN = 500  # a row that is empty from here on is truncated: formatting alone widens rows
_MAX_CELL_LENGTH = 1_000_000
_MAX_LINES = 3_000_000  # a cell may span several lines
MAX_SEPARATORS = 20_000_000
_TOO_MANY_CELLS_MESSAGE = f"It has over {MAX_SEPARATORS:,} cells, the limit for a table. Split it."
_MAX_INVALID_ROWS = 1_000
_HEADER_SEARCH_ROWS = 30  # non-empty rows
_SEPARATORS = "\t,;|"
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Fields = Mapping[str, Sequence[str]]
"""The accepted headings of each field, in order of preference. Case, spaces and punctuation are ignored."""


class TableError(GistError):
    """`reason` is the message without the file's name."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{name}: {reason}")
        self.reason = reason


class Line(NamedTuple):
    number: int  # the row in a workbook; in a text file, the line on which the row starts
    cells: list[str]
    error_message: str = ""


class Row(NamedTuple):
    number: int
    values: dict[str, str]  # every field that has a column; an empty cell is ""
    cells: list[str]  # one for each heading


class Table(NamedTuple):
    rows: list[Row]
    invalid_lines: list[Line]


def read_table(
    name: str, data: bytes, fields: Fields, required: Sequence[str], skip_invalid: bool = False
) -> Table:
    """Return the first table, on any sheet, whose header has the `required` fields.

    The suffix of `name` distinguishes XLSX from text. Title rows, empty rows and repeated headers are
    dropped. A row that cannot be parsed raises TableError, or with `skip_invalid` is listed in
    `invalid_lines`.
    """
    candidates = [
        (list(islice(lines, _HEADER_SEARCH_ROWS)), lines) for lines in _list_candidate_parses(name, data)
    ]
    headers = [
        (len(columns), -candidate_index, -line_index, columns)
        for candidate_index, (leading_lines, _) in enumerate(candidates)
        for line_index, line in enumerate(leading_lines)
        if (columns := match_headings(line.cells, fields)) and all(field in columns for field in required)
    ]
    if not headers:
        rows = [line.cells for leading_lines, _ in candidates for line in leading_lines]
        raise TableError(name, _describe_missing_header(rows, fields, required))
    if _is_workbook(name):
        headers = [header for header in headers if header[1] == headers[0][1]]
    _, candidate_index, line_index, columns = max(headers)
    leading_lines, remaining_lines = candidates[-candidate_index]
    headings, table = leading_lines[-line_index].cells, Table([], [])
    width = len(headings)
    for number, cells, error_message in chain(leading_lines[-line_index + 1 :], remaining_lines):
        if any(cells[width:]) and not _is_workbook(name):
            error_message = (
                f"It has {len(cells)} cells and the header {width}. Quote cells that hold the separator."
            )
        if error_message and not skip_invalid:
            raise TableError(name, f"Row {number}: {error_message}")
        if error_message:
            table.invalid_lines.append(Line(number, cells, error_message))
        elif (cells := (cells + [""] * width)[:width]) != headings and any(cells):
            table.rows.append(Row(number, {field: cells[index] for field, index in columns.items()}, cells))
    return table


def read_lines(name: str, data: bytes) -> list[Line]:
    """Return the non-empty rows of a table that may have no header. Of a workbook, read the first sheet."""
    candidates = [(list(islice(lines, 200)), lines) for lines in _list_candidate_parses(name, data)]
    leading_lines, remaining_lines = max(
        candidates, key=lambda pair: bool(pair[0]) if _is_workbook(name) else _count_regular_rows(pair[0])
    )
    lines = [*leading_lines, *remaining_lines]
    if invalid_line := next((line for line in lines if line.error_message), None):
        raise TableError(name, f"Row {invalid_line.number}: {invalid_line.error_message}")
    return lines


def match_headings(headings: Sequence[str], fields: Fields) -> dict[str, int]:
    """Return the column index of each field's preferred heading."""
    indices = {_normalize_heading(heading): index for index, heading in reversed(list(enumerate(headings)))}
    return {
        field: indices[key]
        for field, accepted_headings in fields.items()
        for key in map(_normalize_heading, reversed(accepted_headings or [field]))
        if key in indices
    }


def write_csv(rows: Iterable[Sequence[Any]]) -> bytes:
    """Serialise `rows`, header first. The byte order mark makes Excel decode the file as UTF-8."""
    text = io.StringIO()
    # Quote every string, so that a program that splits at another separator finds no formula either.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(
        [_escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def write_xlsx(sheets: Mapping[str, Iterable[Sequence[Any]]]) -> bytes:
    """Serialise `sheets`, a mapping from title to rows, header first."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row_number, row in enumerate(rows, start=1):
            for column, value in enumerate(row, start=1):
                _write_cell(sheet.cell(row_number, column), value)
        for cells in sheet.iter_cols(max_row=200):
            cells[0].font = Font(bold=True)
            max_width = max(len(str(cell.value or "")) for cell in cells)
            sheet.column_dimensions[cells[0].column_letter].width = min(max_width + 3, 70)
        sheet.freeze_panes = "A2"
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def remove_control_characters(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("", text)


def _write_cell(cell: Any, value: Any) -> None:
    if not isinstance(value, str):
        cell.value = value
        return
    text = remove_control_characters(value)
    cell.value = _escape_formula(text) if text.startswith("'") else text
    cell.data_type = "s"
    if _FORMULA.match(text):
        cell.quotePrefix = True  # stays text when the cell is edited


def _escape_formula(text: str) -> str:
    text = remove_control_characters(text)
    return f"'{text}" if _FORMULA.match(text) else text


def _unescape_formula(text: str) -> str:
    return (text[1:] if text.startswith("'") and _FORMULA.match(text) else text).strip()


def _list_candidate_parses(name: str, data: bytes) -> list[Iterator[Line]]:
    """Return a line iterator for each sheet of a workbook, or for each possible separator of a text."""
    if len(data) > MAX_BYTES:
        raise TableError(name, f"It is larger than {MAX_BYTES // 10**6} MB, the limit for a table. Split it.")
    if not data.strip():
        raise TableError(name, "The file is empty.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError(name, "It is encrypted or in Excel's old format. Save it as XLSX with no password.")
    if _is_workbook(name):
        return _open_sheets(name, data)
    try:
        text = decode_text(data)
    except DecodingError as error:
        reason = f"Line {error.line_number} is not UTF-8 text. Save it as “CSV UTF-8” or as XLSX."
        raise TableError(name, reason) from None
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_LENGTH))
    if text.count("\n") > _MAX_LINES:
        raise TableError(name, f"It has over {_MAX_LINES:,} lines, the limit for a table. Split it.")
    if sum(map(text.count, _SEPARATORS)) > MAX_SEPARATORS:
        raise TableError(name, _TOO_MANY_CELLS_MESSAGE)
    lines = re.findall(r"[^\n]+\n?|\n", text)
    if declaration := re.fullmatch(r'"?sep=([\t,;|:])"?\s*', lines[0] if lines else ""):
        return [_parse_delimited(name, ["", *lines[1:]], declaration[1])]
    return [_parse_delimited(name, lines, separator) for separator in _SEPARATORS]


def _parse_delimited(name: str, lines: list[str], separator: str) -> Iterator[Line]:
    """Yield the non-empty rows. After a stray quotation mark, parsing resumes on the next line."""
    start = error_count = 0
    while start < len(lines):
        offset = start
        remaining = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(remaining, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                yield from _yield_unless_empty(start + 1, cells)
                start = offset + reader.line_num
        except csv.Error as error:
            start += 1
            if separator == "\t" and "limit" not in str(error):  # many programs never quote in TSV
                yield from _yield_unless_empty(start, lines[start - 1].split("\t"))
                continue
            yield Line(start, [], f"A quotation mark is not closed, or not doubled within a cell ({error}).")
            if (error_count := error_count + 1) > _MAX_INVALID_ROWS:
                reason = f"{error_count} rows have stray quotation marks. Export it again."
                raise TableError(name, reason) from None


def _yield_unless_empty(number: int, cells: Iterable[str]) -> Iterator[Line]:
    if any(unescaped := [_unescape_formula(cell) for cell in cells]):
        yield Line(number, unescaped)


def _open_sheets(name: str, data: bytes) -> list[Iterator[Line]]:
    from openpyxl import load_workbook

    with _report_corruption(name):
        uncompressed_size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if uncompressed_size > min(MAX_BYTES, max(100 * len(data), 10**7)):
            raise TableError(
                name, f"It unpacks to {uncompressed_size // 10**6:,} MB, over the limit. Use CSV."
            )
        with warnings.catch_warnings(action="ignore"):
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return [_iter_sheet_lines(name, sheet) for sheet in visible] or [iter(())]


def _iter_sheet_lines(name: str, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs write incorrect dimensions
    wide_cell_count = 0
    with _report_corruption(name):
        for number, row in enumerate(islice(sheet.iter_rows(values_only=True), MAX_ROWS), start=1):
            tail = row[_PADDING_COLUMN:]
            if tail.count(None) == len(tail):
                row = row[:_PADDING_COLUMN]
            elif (wide_cell_count := wide_cell_count + len(row)) > MAX_SEPARATORS:
                raise TableError(name, _TOO_MANY_CELLS_MESSAGE)
            yield from _yield_unless_empty(number, map(_format_cell, row))


def _format_cell(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


@contextmanager
def _report_corruption(name: str) -> Iterator[None]:
    try:
        yield
    except TableError:
        raise
    except Exception as error:  # openpyxl propagates its parsers' exceptions
        reason = f"It is damaged or not a workbook ({str(error)[:80]}). Save it again as XLSX."
        raise TableError(name, reason) from None


def _count_regular_rows(lines: list[Line]) -> int:
    """Return the number of rows that have the most frequent cell count, of two or more."""
    return max(Counter(len(line.cells) for line in lines if len(line.cells) > 1).values(), default=0)


def _describe_missing_header(rows: list[list[str]], fields: Fields, required: Sequence[str]) -> str:
    closest_header = max(rows, key=lambda cells: (len(match_headings(cells, fields)), len(cells)), default=[])
    matched = match_headings(closest_header, fields)
    missing = [field for field in required if field not in matched] or list(fields)
    expected_headings = " and ".join(f"“{(fields[field] or [field])[0]}”" for field in missing)
    actual_headings = ", ".join(cell[:30] for cell in closest_header[:12] if cell) or "nothing"
    return (
        f"No row has a column headed {expected_headings}; the closest header has: {actual_headings}. "
        "Add or rename the column."
    )


def _is_workbook(name: str) -> bool:
    return name.lower().endswith((".xlsx", ".xlsm"))


def _normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold()) or heading
