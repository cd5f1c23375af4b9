"""BibTeX and RIS."""

import logging
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import bibtexparser
import rispy
from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.model import Entry, ParsingFailedBlock, String

from gist.corpus import limits
from gist.corpus.fields import fields_to_record, select_fields
from gist.corpus.formats.latex import latex_to_text
from gist.corpus.source import Source
from gist.corpus.values import ImportIssue, Record
from gist.errors import GistError

logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # parse errors go into the import report

_BIBTEX_START = re.compile(r"(?m)^[ \t]*@\w+[ \t]*[{(]")
_RIS_START = re.compile(r"(?m)^[ \t]*TY[ \xa0]{1,2}[-–][ \xa0]")
_RIS_TAG = re.compile(r"(?m)^([A-Z][A-Z\d])[ \xa0]{1,2}[-–](?:[ \xa0]|$)")
_RIS_FIELDS = {
    "title": ("title", "primary_title"),
    "abstract": ("abstract", "notes_abstract"),
    "authors": ("authors", "first_authors"),
    "year": ("year", "publication_year"),
    "date": ("date",),
    "doi": ("doi",),
    "venue": ("secondary_title", "journal_name"),
}


def read_bibtex(source: Source) -> Iterator[Record | ImportIssue]:
    strings: dict[str, str] = {}
    for start_line, text in _split_entries(source, _BIBTEX_START):
        if len(text) > limits.MAX_ENTRY_BYTES:
            yield source.create_size_issue(start_line, limits.MAX_ENTRY_BYTES)
            continue
        for block in bibtexparser.parse_string(text, parse_stack=[]).blocks:
            # Recover an entry that has a duplicate key or field.
            recovered = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
            line = start_line + (block.start_line or 0)
            if isinstance(recovered, String):
                strings[recovered.key.lower()] = _resolve_bibtex_value(recovered.value, strings)
            elif isinstance(recovered, Entry):
                yield source.build_record(line, _convert_bibtex_entry, recovered, strings)
            elif recovered is None:
                yield ImportIssue(
                    source.label, line, "The entry is not valid BibTeX. Check its braces and commas."
                )


def read_ris(source: Source) -> Iterator[Record | ImportIssue]:
    for line, text in _split_entries(source, _RIS_START):
        if len(text) > limits.MAX_ENTRY_BYTES:
            yield source.create_size_issue(line, limits.MAX_ENTRY_BYTES)
        elif _RIS_START.match(text):
            yield source.build_record(line, _parse_ris_entry, _RIS_TAG.sub(r"\1  - ", text.lstrip()))


def _split_entries(source: Source, start_pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """Yield (line number, text) for the preamble and each entry. Parsing them singly bounds memory use."""
    # Concatenated files have several BOMs.
    text = source.read_text(limits.MAX_CATALOGUE_BYTES).replace("\ufeff", "")
    line = 1
    starts = (match.start() for match in start_pattern.finditer(text))
    for start, end in pairwise(chain([0], starts, [len(text)])):
        yield line, text[start:end]
        line += text.count("\n", start, end)


def _convert_bibtex_entry(entry: Entry, strings: dict[str, str]) -> Record:
    values = select_fields({field.key: _resolve_bibtex_value(field.value, strings) for field in entry.fields})
    values.pop("id", None)
    for name in ("title", "abstract"):
        values[name] = latex_to_text(values.get(name, ""))
    values["authors"] = list(map(latex_to_text, split_multiple_persons_names(values.get("authors", ""))))
    for name in ("doi", "url", "year", "month"):
        values[name] = re.sub(r"\\url|[\\{}]", "", values.get(name, ""))
    return fields_to_record(values | {"key": entry.key})


def _resolve_bibtex_value(text: str, strings: dict[str, str]) -> str:
    """Strip the delimiters of `text`, and substitute the @string macros in `strings`."""
    text = text.strip()
    if text[:1] + text[-1:] in ("{}", '""') and not re.search(r'["}] # ', text):
        return text[1:-1]
    parts = (part.strip() for part in text.split("#", 20))
    return "".join(
        strings.get(part.lower(), part.strip('"{}'))[: limits.MAX_ABSTRACT_LENGTH] for part in parts
    )


def _parse_ris_entry(text: str) -> Record:
    try:
        entry: dict[str, Any] = rispy.loads(f"{text.rstrip()}\nER  - \n")[0]
    except rispy.parser.ParseError, LookupError, ValueError, AttributeError:
        raise GistError("The entry is not valid RIS.") from None
    values = {
        f: entry[name] for f, names in _RIS_FIELDS.items() for name in reversed(names) if entry.get(name)
    }
    values["url"] = next(iter(entry.get("urls", [])), "")
    for name in ("date", "year"):  # format: year/month/day/other
        if parts := re.match(r"(\d{4})/(\d*)/(\d*)", values.get(name, "")):
            values[name] = "-".join(filter(None, parts.groups()))
    date = values.get("date", "")
    if values.get("year", "")[:4] not in date and re.search(r"\d{4}", date):
        del values["date"]  # some catalogues store the last update date in this field
    return fields_to_record(values)
