"""Table rows (CSV, TSV, XLSX) and JSON objects, which may contain the paper's full text."""

from collections.abc import Iterator, Mapping
from typing import Any

from gist.corpus.dates import infer_day_first
from gist.corpus.fields import FIELD_NAMES, fields_to_record, normalize_record
from gist.corpus.related_work import find_related_work, section_to_markdown
from gist.corpus.source import Source
from gist.corpus.values import ImportIssue, Origin, Record
from gist.errors import GistError
from gist.files import tables

_SECTION_FIELDS = {"heading": ("heading", "title", "section", "name"), "text": ("text", "content", "body")}


def read_spreadsheet(source: Source) -> Iterator[Record | ImportIssue]:
    try:
        data = source.read_bytes(tables.MAX_BYTES)
        table = tables.read_table(source.name, data, FIELD_NAMES, required=["title"], skip_invalid=True)
    except tables.TableError as error:
        raise GistError(error.reason) from None
    yield from (ImportIssue(source.label, line.number, line.error_message) for line in table.invalid_lines)
    day_first = infer_day_first([row.values.get("date", "") for row in table.rows])
    for row in table.rows:
        yield source.build_record(row.number, row_to_record, row.values, day_first)


def row_to_record(values: Mapping[str, Any], day_first: bool | None = None) -> Record:
    """Build a record from `values`, keyed as in FIELD_NAMES, and detect Related Work in its full text."""
    record = fields_to_record(values, day_first)
    if record.related_work or not (text := _to_markdown(values.get("full_text"))):
        return record
    from gist.corpus.formats.markdown_text import parse_markdown

    document = parse_markdown(text)
    if section := find_related_work(document.blocks, document.is_flat):
        record.related_work, record.section_origin = section_to_markdown(section), Origin.MARKDOWN
    return normalize_record(record)


def _to_markdown(text: Any) -> str:
    """Convert `text`, which is Markdown, plain text or a list of sections, to Markdown."""
    if not isinstance(text, list):
        return text if isinstance(text, str) else ""
    parts, heading = [], None
    for section in (section for section in text if isinstance(section, dict)):
        values, columns = list(section.values()), tables.match_headings(list(section), _SECTION_FIELDS)
        fields = {field: values[index] for field, index in columns.items()}
        if fields.get("heading") not in (heading, None):  # some lists repeat it for each paragraph
            parts.append(f"## {(heading := fields['heading'])}")
        parts.append(str(fields.get("text") or ""))
    return "\n\n".join(parts)
