"""Read lists of terms and of definitions, from plain lines or a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gist.errors import GistError
from gist.files import tables
from gist.files.decoding import DecodingError, decode_text
from gist.files.tables import Line, TableError
from gist.placement.values import Term
from gist.taxonomy.model import Taxonomy

SUFFIXES = (".txt", *tables.SUFFIXES)
MAX_BYTES = 20_000_000
MAX_TERMS = 10_000
_HEADER_SEARCH_ROWS = 10
_FIELDS = {
    "term": ("term", "terms", "new term", "new terms", "label", "concept", "name", "keyword", "child"),
    "definition": ("definition", "definitions", "description", "gloss", "scope note"),
}


def read_terms(path: Path | str) -> list[Term]:
    """Read one term per line or row, with an optional definition after a tab or in the next column."""
    return parse_terms(Path(path).name, _read_bytes(Path(path)))


def parse_terms(name: str, data: bytes) -> list[Term]:
    rows = _parse_rows(name, data, needs_definitions=False)
    if not rows:
        raise TableError(name, "There is no term in it. Give one term a line.")
    if len(rows) > MAX_TERMS:
        raise TableError(name, f"It has {len(rows):,} terms, and the limit is {MAX_TERMS:,}. Split it.")
    return [_parse_term(name, line) for line in rows]


def read_definitions(path: Path | str) -> dict[str, str]:
    """Return the definitions by label. If a label is repeated, its first definition is used."""
    name = Path(path).name
    rows = _parse_rows(name, _read_bytes(Path(path)), needs_definitions=True)
    terms = [_parse_term(name, line) for line in rows]
    if not (definitions := {term.label: term.definition for term in reversed(terms) if term.definition}):
        raise TableError(name, "There is no definition in it. Give a term, a tab and its definition a line.")
    return definitions


def fill_definitions(
    taxonomy: Taxonomy, terms: Sequence[Term], definitions: Mapping[str, str]
) -> tuple[Taxonomy, list[Term]]:
    """Fill in missing definitions from `definitions`. An exact label takes precedence over another case."""
    folded = {label.casefold(): text for label, text in definitions.items()}
    labels = [concept.label for concept in taxonomy.concepts.values()] + [term.label for term in terms]
    if folded and not any(label.casefold() in folded for label in labels):
        raise GistError("The definitions name no concept and no term. Put the names in the first column.")

    def get_definition(label: str, existing: str) -> str:
        return existing or definitions.get(label) or folded.get(label.casefold(), "")

    concepts = (
        replace(c, definition=get_definition(c.label, c.definition)) for c in taxonomy.concepts.values()
    )
    defined_terms = [Term(term.label, get_definition(term.label, term.definition)) for term in terms]
    return Taxonomy.from_concepts(concepts, taxonomy.edges, taxonomy.root), defined_terms


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GistError(f"Cannot read {path}: {error.strerror}.") from None


def _parse_rows(name: str, data: bytes, needs_definitions: bool) -> list[Line]:
    """Return rows of two cells: the term and its definition."""
    if len(data) > MAX_BYTES:
        raise TableError(name, f"It is larger than {MAX_BYTES // 10**6} MB. Split it.")
    suffix = Path(name).suffix.lower()
    # In a plain list, a comma is part of the term and “label” is an ordinary term.
    is_table = suffix in tables.SUFFIXES and (
        suffix in (".csv", ".xlsx") or needs_definitions or b"\t" in data
    )
    lines = tables.read_lines(name, data) if is_table else _parse_plain_lines(name, data)
    for line_index, line in enumerate(lines[:_HEADER_SEARCH_ROWS]):
        columns = tables.match_headings(line.cells, _FIELDS)
        allows_single_column = (
            suffix in tables.SUFFIXES
            and not needs_definitions
            and _follows_only_titles(lines[:line_index], line)
        )
        if "term" in columns and ("definition" in columns or allows_single_column):
            if is_table:  # read_table also drops repeated headers, and rejects a row with too many cells
                rows = tables.read_table(name, data, _FIELDS, list(columns)).rows
                return [
                    Line(row.number, [row.values["term"], row.values.get("definition", "")]) for row in rows
                ]
            return [
                _select_columns(row, columns["term"], columns.get("definition"))
                for row in lines[line_index + 1 :]
            ]
    first_column = min(
        (next(index for index, cell in enumerate(line.cells) if cell) for line in lines), default=0
    )
    if wide_line := next((line for line in lines if any(line.cells[first_column + 2 :])), None):
        raise TableError(
            name,
            f"Row {wide_line.number} has more than two cells. "
            "Add a header that names “term” and “definition”.",
        )
    pairs = [_select_columns(line, first_column, first_column + 1) for line in lines]
    has_header = bool(pairs) and "definition" in tables.match_headings(pairs[0].cells[1:], _FIELDS)
    return pairs[has_header:]


def _follows_only_titles(preceding: Sequence[Line], header: Line) -> bool:
    """Return whether `header` is first, is wider than the `preceding` rows, or follows an empty row."""
    cell_counts = [sum(map(bool, line.cells)) for line in (*preceding, header)]
    return (
        not preceding or max(cell_counts[:-1]) < cell_counts[-1] or header.number > preceding[-1].number + 1
    )


def _parse_plain_lines(name: str, data: bytes) -> list[Line]:
    try:
        text = decode_text(data)
    except DecodingError:
        raise TableError(name, "It is not UTF-8 text. Save it as UTF-8, or as XLSX.") from None
    lines = enumerate(text.splitlines(), 1)
    return [
        Line(number, [cell.strip() for cell in line.split("\t")]) for number, line in lines if line.strip()
    ]


def _select_columns(line: Line, *columns: int | None) -> Line:
    cell_by_column: dict[int | None, str] = dict(enumerate(line.cells))
    return Line(line.number, [cell_by_column.get(column, "") for column in columns])


def _parse_term(name: str, line: Line) -> Term:
    try:
        return Term.from_user_input(*line.cells)
    except GistError as error:
        raise TableError(name, f"Row {line.number}: {error}") from None
