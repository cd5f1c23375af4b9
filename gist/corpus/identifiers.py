"""Normalized arXiv ids, DOIs and title hashes, by which papers are compared."""

import datetime
import hashlib
import re

from gist.text.keys import split_normalized_words

_ARXIV = (
    r"(\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z]{2,8}(?:-[a-z]{2,3})?(?:\.[A-Z]{2})?/\d\d(?:0[1-9]|1[0-2])\d{3})"
    r"(?:v(\d{1,3}))?"
)
_BARE_ID = re.compile(_ARXIV, re.ASCII)
_PREFIXED_ID = re.compile(
    rf"(?i:ar[x5]iv(?:\.org/(?:abs|pdf|html)/|[:. ] ?)|\babs/){_ARXIV}(?!\d)",
    re.ASCII,
)
_FILE_NAME_ID = re.compile(rf"(?<![\d.]){_ARXIV}(?![\da-z]|\.\d)", re.ASCII)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"{}?#]{1,200}")

ArxivId = tuple[str, int]
"""The id without its version, and the version (0 if absent)."""


def parse_arxiv_id(text: str) -> ArxivId | None:
    """Parse `text` as an arXiv id, with or without its prefix, or as an arXiv URL."""
    return _match_to_arxiv_id(_BARE_ID.fullmatch(text)) or find_arxiv_id(text)


def find_arxiv_id(text: str) -> ArxivId | None:
    """Return the first id in `text` that has an arXiv prefix or is part of an arXiv URL."""
    return _match_to_arxiv_id(_PREFIXED_ID.search(text))


def find_arxiv_id_in_file_name(file_name: str) -> ArxivId | None:
    """Return an id in `file_name`, if its month and digit count are valid for arXiv."""
    if not (arxiv_id := _match_to_arxiv_id(_FILE_NAME_ID.search(file_name))):
        return None
    month, digit_count = get_arxiv_month(arxiv_id[0]), len(arxiv_id[0].partition(".")[2])
    is_valid_month = datetime.date(2007, 4, 1) <= month <= datetime.date.today()
    return arxiv_id if is_valid_month and digit_count == (5 if month.year >= 2015 else 4) else None


def get_arxiv_month(arxiv: str) -> datetime.date:
    """Return the month of the first version, which the id's first four digits encode."""
    digits = arxiv.rpartition("/")[2]
    year = int(digits[:2])
    return datetime.date(year + (1900 if year > 90 else 2000), int(digits[2:4]), 1)


def find_doi(text: str) -> str | None:
    match = _DOI.search(text)
    return match[0].rstrip(".,;").lower() if match else None


def hash_title(title: str) -> int:
    """Hash the words of `title`, ignoring spaces, which converters both drop and insert."""
    key = "".join(split_normalized_words(title)) or title
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)


def _match_to_arxiv_id(match: re.Match[str] | None) -> ArxivId | None:
    if not match:
        return None
    # Remove the subject class of an old-style id, as in math.GT/0309136.
    return re.sub(r"\.[A-Z]{2}/", "/", match[1]), int(match[2] or 0)
