"""Parsing of user input that needs no store. Readers are imported on first use, to keep start-up fast."""

import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from gist.placement.values import Term
from gist.programme.model import Submission
from gist.programme.values import MAX_UPLOAD_BYTES as MAX_SUBMISSION_BYTES
from gist.programme.values import Upload
from gist.taxonomy.model import Taxonomy

FileKind = Literal["taxonomy", "terms", "submissions", "sheet"]


class FileLimits(NamedTuple):
    suffixes: tuple[str, ...]
    max_bytes: int


def get_file_limits(kind: FileKind) -> FileLimits:
    """Return the suffixes and the maximum size that the reader of `kind` accepts."""
    from gist.files import tables
    from gist.interchange import reading
    from gist.placement import term_lists
    from gist.programme import submissions

    return {
        "taxonomy": FileLimits(reading.SUFFIXES, reading.MAX_BYTES),
        "terms": FileLimits(term_lists.SUFFIXES, term_lists.MAX_BYTES),
        "submissions": FileLimits(submissions.SUFFIXES, MAX_SUBMISSION_BYTES),
        "sheet": FileLimits(tables.SUFFIXES, MAX_SUBMISSION_BYTES),
    }[kind]


def list_paper_suffixes() -> list[str]:
    """Return the suffixes that `Library.add` reads, excluding archives."""
    from gist.corpus.formats.readers import SUFFIXES

    return list(SUFFIXES)


def parse_date(text: str | None, end_of_period: bool = False) -> datetime.date | None:
    """Return the first day of the year, month or day in `text`, or the last if `end_of_period` is true."""
    from gist.corpus.dates import get_period_end, parse_date_with_basis

    if not text:
        return None
    return get_period_end(*parse_date_with_basis(text)) if end_of_period else parse_date_with_basis(text)[0]


def load_taxonomy(path: Path) -> Taxonomy:
    from gist.interchange.reading import read_taxonomy

    return read_taxonomy(path)


def load_terms(source: Path | Upload) -> list[Term]:
    from gist.placement import term_lists

    return term_lists.read_terms(source) if isinstance(source, Path) else term_lists.parse_terms(*source)


def add_definitions(terms: Sequence[Term], definitions_path: Path, taxonomy: Taxonomy) -> list[Term]:
    """Fill in missing definitions of `terms`. The file must define a term or a concept of `taxonomy`."""
    from gist.placement import term_lists

    return term_lists.fill_definitions(taxonomy, terms, term_lists.read_definitions(definitions_path))[1]


def load_submissions(source: Path | Upload) -> list[Submission]:
    from gist.programme.submissions import read_submissions

    return read_submissions(source)


def parse_submission(fields: Mapping[str, str], source_name: str) -> Submission:
    """Validate the `fields` of one paper. `source_name` identifies it in error messages."""
    from gist.programme import submissions

    return submissions.parse_submission(fields, source_name)
