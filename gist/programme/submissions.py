"""Read accepted papers from a submission system's export: CSV, TSV, XLSX, JSON Lines or JSON."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

from gist.corpus import limits
from gist.corpus.fields import FIELD_NAMES, parse_authors
from gist.errors import GistError
from gist.files import tables
from gist.files.decoding import decode_text
from gist.programme.model import MAX_PAPERS, Submission
from gist.programme.values import MAX_UPLOAD_BYTES, Upload
from gist.text.cleaning import to_single_line

SUFFIXES = (*tables.SUFFIXES, ".txt", ".jsonl", ".ndjson", ".json")
FIELD_HEADERS = {
    "id": (*FIELD_NAMES["id"], "#", "number", "paper number", "submission number", "paper no", "no", "pid"),
    "title": (*FIELD_NAMES["title"], "submission title", "titles"),
    "abstract": FIELD_NAMES["abstract"],
    "authors": (*FIELD_NAMES["authors"], "author list", "presenter", "speakers", "speaker"),
    "keywords": ("keywords", "author keywords"),
}
_AFFILIATION = re.compile(r"\([^()]*\)|<[^<>]*>|\*")


def load_upload(source: Path | str | Upload) -> Upload:
    if not isinstance(source, tuple):
        try:
            with Path(source).open("rb") as file:
                source = Path(source).name, file.read(MAX_UPLOAD_BYTES + 1)
        except OSError as error:
            raise GistError(f"Cannot read {source}: {error.strerror}.") from None
    if Path(source[0]).suffix.lower() not in SUFFIXES:
        raise GistError(f"{source[0]}: unsupported file suffix; expected one of {', '.join(SUFFIXES)}.")
    if len(source[1]) > MAX_UPLOAD_BYTES:
        raise GistError(
            f"{source[0]} is larger than {MAX_UPLOAD_BYTES // 10**6} MB. Keep only accepted papers."
        )
    return source


def load_submissions(source: Path | str | Upload | Sequence[Submission]) -> list[Submission]:
    """Read `source` if it is a file; otherwise validate its `Submission` values like the rows of a file."""
    match source:
        case Path() | str():
            return read_submissions(source)
        case (str(name), bytes(data)):
            return read_submissions((name, data))
    papers = [paper for paper in source if isinstance(paper, Submission)]
    if len(papers) < len(source):
        raise GistError("Invalid papers: expected a file or a list of Submission values.")
    return [
        parse_submission(
            asdict(p) | {"authors": list(p.authors), "keywords": list(p.keywords)}, f"Paper {number}"
        )
        for number, p in enumerate(papers, start=1)
    ]


def read_submissions(source: Path | str | Upload) -> list[Submission]:
    """Parse `source`. If it has no ids, the papers get empty ids for `assign_missing_ids` to fill."""
    file_name, data = load_upload(source)
    if Path(file_name).suffix.lower() in (".jsonl", ".ndjson", ".json"):
        rows = list(_iter_json_rows(file_name, data))
    else:
        table = tables.read_table(file_name, data, FIELD_HEADERS, ["title"])
        rows = [(f"row {row.number}", row.values) for row in table.rows]
    if not 0 < len(rows) <= MAX_PAPERS:
        raise GistError(f"{file_name} lists {len(rows):,} papers; expected 1 to {MAX_PAPERS:,}.")
    papers = [parse_submission(values, f"{file_name}, {location}") for location, values in rows]
    if any(paper.id for paper in papers):
        validate_ids(
            file_name, zip((location for location, _ in rows), (paper.id for paper in papers), strict=True)
        )
    return papers


def parse_submission(values: Mapping[str, Any], location: str) -> Submission:
    id, title, abstract = (
        _coerce_text(values.get(field), field, location) for field in ("id", "title", "abstract")
    )
    if not title:
        raise GistError(f"{location} has no title. Add one, or delete the row.")
    for field, text, max_length in (
        ("id", id, limits.MAX_ID_LENGTH),
        ("title", title, limits.MAX_TITLE_LENGTH),
        ("abstract", abstract, limits.MAX_ABSTRACT_LENGTH),
    ):
        if len(text) > max_length:
            raise GistError(f"{location}: the {field} exceeds {max_length:,} characters. Shorten it.")
    authors, keywords = values.get("authors"), values.get("keywords") or []
    if isinstance(authors, str):
        authors = _AFFILIATION.sub("", _AFFILIATION.sub("", authors))  # twice, for nested parentheses
    if not isinstance(keywords, list):
        keywords = re.split(r"[|;\n]" if re.search(r"[|;\n]", str(keywords)) else ",", str(keywords))
    keywords = tuple(filter(None, (to_single_line(str(keyword)) for keyword in keywords)))
    return Submission(id, title, abstract, parse_authors(authors), keywords)


def validate_ids(file_name: str, ids: Iterable[tuple[str, str]]) -> None:
    """Raise GistError if an id in the (location, id) pairs `ids` is empty or duplicated."""
    location_by_id: dict[str, str] = {}
    for location, id in ids:
        if not id:
            raise GistError(f"{file_name}, {location} has no id. Every paper needs an id.")
        if location_by_id.setdefault(id, location) != location:
            raise GistError(
                f"{file_name}, {location} repeats the id {id} of {location_by_id[id]}. Use unique ids."
            )


def assign_missing_ids(papers: Sequence[Submission], existing_ids: Iterable[str] = ()) -> list[Submission]:
    """Assign the next integer to each paper without an id; reject an id that is already in use."""
    used_ids = set(existing_ids)
    for paper in papers:
        if paper.id in used_ids:
            raise GistError(f"The id {paper.id} of “{paper.title}” is already in the programme. Change it.")
        used_ids.update([paper.id] if paper.id else [])
    numbers = map(str, count(1 + max((int(id) for id in used_ids if id.isdecimal()), default=0)))
    return [paper if paper.id else replace(paper, id=next(numbers)) for paper in papers]


def _iter_json_rows(file_name: str, data: bytes) -> Iterator[tuple[str, Mapping[str, Any]]]:
    try:
        text = decode_text(data)
    except GistError as error:
        raise GistError(f"{file_name}: {error}") from None
    if text.lstrip().startswith("["):
        items = ((f"entry {n}", item) for n, item in enumerate(_parse_json(text, file_name), start=1))
    else:
        lines = ((n, line) for n, line in enumerate(io.StringIO(text, newline=None), start=1) if line.strip())
        items = ((f"line {n}", _parse_json(line, f"{file_name}, line {n}")) for n, line in lines)
    for location, item in items:
        if not isinstance(item, dict):
            raise GistError(
                f'{file_name}, {location} is not a JSON object. Expected {{"id": "1", "title": "…"}}.'
            )
        values, indexes = list(item.values()), tables.match_headings(list(item), FIELD_HEADERS)
        yield location, {field: values[index] for field, index in indexes.items()}


def _parse_json(text: str, location: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply, or a number is too long")
        raise GistError(
            f"{location} is not valid JSON ({cause}). Use one object per line, or an array."
        ) from None


def _coerce_text(value: Any, field: str, location: str) -> str:
    if isinstance(value, dict | list):
        raise GistError(f"{location}: the {field} must be text.")
    is_missing = value is None or value != value  # data frames write missing values as NaN
    return "" if is_missing else to_single_line(str(value))
