"""JSON and JSON Lines, which include the Kaggle arXiv snapshot and CSL JSON."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from gist.corpus import limits
from gist.corpus.fields import select_fields
from gist.corpus.formats.latex import decode_accents
from gist.corpus.formats.rows import row_to_record
from gist.corpus.source import Source
from gist.corpus.values import ImportIssue, Record
from gist.errors import GistError
from gist.files.decoding import decode_text


def read_json_lines(source: Source) -> Iterator[Record | ImportIssue]:
    lines = iter(partial(source.stream.readline, limits.MAX_LINE_BYTES + 1), b"")
    for line_number, line in enumerate(lines, start=1):
        if len(line) > limits.MAX_LINE_BYTES:
            while line and not line.endswith(b"\n"):
                line = source.stream.readline(limits.MAX_LINE_BYTES)
            yield source.create_size_issue(line_number, limits.MAX_LINE_BYTES)
        elif not line.isspace():
            yield source.build_record(line_number, lambda data: _convert_item(_parse_json(data)), line)


def read_json(source: Source) -> Iterator[Record | ImportIssue]:
    """Read one paper, a list, an object that contains papers, or JSON Lines (as in Kaggle's .json file)."""
    prefix = source.stream.read(limits.MAX_LINE_BYTES)
    source.stream.seek(0)
    first_line, _, rest = prefix.removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")
    is_json_lines = first_line.startswith(b"{") and rest.lstrip().startswith(b"{")
    if is_json_lines and not first_line.rstrip().endswith(b"["):
        yield from read_json_lines(source)
        return
    data = source.read_bytes(limits.MAX_CATALOGUE_BYTES)
    limits.check_count(
        sum(map(data.count, b"[{,")), limits.MAX_JSON_DELIMITERS, "opening brackets and commas"
    )
    for number, item in enumerate(_extract_items(_parse_json(data)), start=1):
        yield replace(source, label=f"{source.label}, entry {number}").build_record(None, _convert_item, item)


def _extract_items(value: Any) -> list:
    if not isinstance(value, dict) or (isinstance(value.get("title"), str) and "papers" not in value):
        return value if isinstance(value, list) else [value]
    for nested in value.values():
        if isinstance(nested, list) and any(
            isinstance(i, dict) and "title" in select_fields(i) for i in nested
        ):
            return nested
    if value and all(isinstance(nested, dict) for nested in value.values()):
        return [{"id": key, **nested} for key, nested in value.items()]
    return [value]


def _parse_json(data: bytes) -> Any:
    try:
        return json.loads(decode_text(data))
    except json.JSONDecodeError as error:
        is_multiline = data.count(b"\n") > 1
        location = f"line {error.lineno}, column {error.colno}" if is_multiline else f"column {error.pos + 1}"
        cause = error.msg.removesuffix(" at")
        raise GistError(f"The text is not valid JSON ({cause} at {location}).") from None
    except RecursionError, ValueError:
        raise GistError(
            "The JSON is nested too deeply, or contains a number with thousands of digits."
        ) from None


def _convert_item(item: Any) -> Record:
    if not isinstance(item, dict):
        raise GistError('A paper must be a JSON object, like {"title": "…", "date": "2024-03-31"}.')
    values = select_fields(item)
    match item:
        case {"versions": [{"created": str(created)}, *_] as versions}:  # Kaggle
            values |= {
                n: decode_accents(v) for n in ("title", "abstract") if isinstance(v := item.get(n), str)
            }
            values["date"] = created
            if isinstance(names := item.get("authors_parsed"), list):
                pairs = (name for name in names if isinstance(name, list) and len(name) > 1)
                values["authors"] = [decode_accents(f"{given} {family}") for family, given, *_ in pairs]
            record = row_to_record(values)
            record.version = len(versions)
            return record
        case {"issued": {"date-parts": [list(parts), *_]}}:  # CSL
            values["date"] = "-".join(map(str, parts))
        case {"externalIds": dict(identifiers)}:  # Semantic Scholar
            values = select_fields(identifiers) | values
    return row_to_record(values)
