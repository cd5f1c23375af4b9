"""Converting the named fields of a row, a JSON object or a bibliography entry to a record."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from gist.corpus import limits
from gist.corpus.dates import parse_date_with_basis, try_set_date
from gist.corpus.identifiers import find_arxiv_id, find_doi, hash_title, parse_arxiv_id
from gist.corpus.values import Record
from gist.errors import GistError
from gist.files.tables import match_headings
from gist.text.cleaning import remove_control_characters, to_single_line

# Accepted names of each field, by priority. Matching ignores case, spaces and punctuation.
FIELD_NAMES = {
    "id": ("id", "paper id", "uid", "identifier", "submission id"),
    "key": ("citation key", "key", "eid", "pmid", "corpus id"),
    "title": ("title", "paper title", "article title", "document title", "primary title"),
    "abstract": ("abstract", "abstract note", "summary", "description"),
    "date": (
        *("date", "published", "publication date", "published date", "date published", "pub date"),
        *("submitted", "submission date", "issued", "created"),
    ),
    "year": ("year", "publication year", "pub year"),
    "month": ("month",),
    "authors": ("authors", "author", "author full names", "author names", "author(s)", "creators"),
    "related_work": ("related work", "related works", "related work text", "related work section"),
    "full_text": ("full text", "sections", "body text", "markdown", "body", "text", "content"),
    "url": ("url", "link", "entry id", "pdf url"),
    "doi": ("doi",),
    "arxiv": ("arxiv", "arxiv id", "eprint"),
    "venue": ("journal", "publication title"),
}
_FORMATTING_TAG = re.compile(
    r"</?(?:i|em|sub|sup|inf|scp|italic|(p|br|jats:p|jats:title)|jats:\w{1,20}) ?/?>"
)
_ENTITY = re.compile(r"&#?\w{2,8};")
_INITIALS = re.compile(r"(?:[A-Z]\.?[ -]?){1,4}")
_MISSING_VALUES = {"", "n/a", "na", "nan", "null", "none", "-", "n.d.", "[no abstract available]"}


def fields_to_record(values: Mapping[str, Any], day_first: bool | None = None) -> Record:
    """Build a record from `values`, keyed as in FIELD_NAMES. Raise GistError for an invalid value."""
    record = Record(
        id=_get_text(values, "id"),
        suggested_id=_get_text(values, "key"),
        title=_strip_markup(_get_text(values, "title")),
        abstract=_strip_markup(_get_text(values, "abstract")),
        authors=parse_authors(values.get("authors")),
        related_work=_get_text(values, "related_work") or None,
        url=_get_text(values, "url") or None,
    )
    _set_identifiers(record, values)
    date, year = (_get_text(values, name) for name in ("date", "year"))
    if date.lower() not in _MISSING_VALUES:
        # Some catalogues store the year separately from a date such as "MAR 15".
        full_date = f"{date} {year}" if year not in date and not re.search(r"\d{4}|\d[-/.]\d", date) else date
        record.date, record.date_basis = parse_date_with_basis(full_date, day_first)
    elif year.lower() not in _MISSING_VALUES:
        record.date, record.date_basis = parse_date_with_basis(year)
        if month := _get_text(values, "month"):  # a value such as "Special issue" is ignored
            try_set_date(record, f"{record.date.year} {month}")
    return normalize_record(record)


def select_fields(item: Mapping[str, Any]) -> dict[str, Any]:
    """Return the non-empty values of `item`, keyed as in FIELD_NAMES."""
    non_empty_keys = tuple(name for name, value in item.items() if value not in (None, ""))
    return {field: item[name] for field, name in _map_field_names(non_empty_keys)}


def normalize_record(record: Record) -> Record:
    """Normalize the text of `record` in place, check its length limits, and set `title_hash`."""
    record.id = to_single_line(record.id)
    record.suggested_id = to_single_line(record.suggested_id)[: limits.MAX_ID_LENGTH]
    record.title, record.abstract = to_single_line(record.title), to_single_line(record.abstract)
    if len(record.abstract) < 30 and record.abstract.lower() in _MISSING_VALUES:
        record.abstract = ""
    section = remove_control_characters(record.related_work or "").replace("\r\n", "\n").strip()
    record.related_work = section or None
    is_http_url = record.url and record.url.lower().startswith(("http://", "https://"))
    record.url = to_single_line(record.url) if record.url and is_http_url else None
    record.doi = record.doi and remove_control_characters(record.doi)
    for name, text, max_length in (
        ("id", record.id, limits.MAX_ID_LENGTH),
        ("title", record.title, limits.MAX_TITLE_LENGTH),
        ("abstract", record.abstract, limits.MAX_ABSTRACT_LENGTH),
        ("Related Work section", section, limits.MAX_SECTION_LENGTH),
    ):
        if len(text) > max_length:
            raise GistError(
                f"The {name} has {len(text):,} characters, and the limit is {max_length:,}. Shorten it."
            )
    record.title_hash = hash_title(record.title)
    return record


def parse_authors(value: Any) -> tuple[str, ...]:
    """Parse a list or a delimited string into names with the given name first."""
    if not value:
        return ()
    names = _split_authors(value) if isinstance(value, str) else value if isinstance(value, list) else [value]
    return tuple(
        name for name in map(_format_author, names) if name and name.lower() not in ("others", "et al.")
    )


def _split_authors(text: str) -> list[str]:
    text = to_single_line(text.replace("\n", ";") if text.count("\n") > text.count(",") else text)
    if text.startswith("[") and text.endswith("]"):  # the repr of a list, as in data frame exports
        return [single or double for single, double in re.findall(r"'([^']*)'|\"([^\"]*)\"", text)]
    if ";" in text or "|" in text:
        return re.split("[;|]", text)
    names = []
    for group in re.split(r",? (?:and|&) ", text):
        parts = [part.strip() for part in group.split(",") if part.strip()]
        if len(parts) == 2 and not all(" " in part for part in parts):
            names.append(group)
        elif len(parts) % 2 == 0 and all(_INITIALS.fullmatch(part) for part in parts[1::2]):
            names += map(", ".join, zip(parts[::2], parts[1::2], strict=True))
        else:
            names += parts
    return names


def _format_author(value: Any) -> str:
    if isinstance(value, dict):
        parts = [value.get(key) for key in ("given", "first", "family", "last")]
        value = value.get("name") or value.get("literal") or " ".join(p for p in parts if isinstance(p, str))
    if not isinstance(value, str):
        return ""
    if "," in value:
        family, _, given = value.partition(",")
        value = value if given.strip(" .").lower() in ("jr", "sr", "inc") else f"{given.strip(', ')} {family}"
    return to_single_line(value).removesuffix(" et al.").removesuffix(" et.al.")


def _strip_markup(text: str) -> str:
    """Remove the formatting tags and decode the HTML entities that publishers' catalogues contain."""
    if "</" in text:
        text = _FORMATTING_TAG.sub(lambda tag: " " if tag[1] else "", text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _set_identifiers(record: Record, values: Mapping[str, Any]) -> None:
    doi = _get_text(values, "doi")
    if id_match := parse_arxiv_id(record.id):
        record.id = id_match[0]
    arxiv = id_match or parse_arxiv_id(_get_text(values, "arxiv"))
    if arxiv := arxiv or find_arxiv_id(f"{doi} {record.url} {_get_text(values, 'venue')}"):
        record.arxiv, record.version = arxiv
    parsed_doi = find_doi(f"{doi} {record.id} {record.url if 'doi.org/' in (record.url or '') else ''}")
    # 10.48550 is the prefix of the DOIs that arXiv derives from its ids.
    record.doi = None if not parsed_doi or parsed_doi.startswith("10.48550/") else parsed_doi


def _get_text(values: Mapping[str, Any], field: str) -> str:
    value = values.get(field)
    if isinstance(value, str):
        return value.strip()
    if value is None or value != value:  # data frames export an empty cell as NaN
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value).removesuffix(".0")
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n\n".join(value)
    raise GistError(f"The field “{field}” must be text.")


@lru_cache(maxsize=1_000)
def _map_field_names(names: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(field, names[position]) for field, position in match_headings(names, FIELD_NAMES).items()]
