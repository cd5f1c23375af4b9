"""Plain-text tokenisers. Their rules differ, and stored indexes or trained weights depend on most."""

import re
import unicodedata

_ACCENT = re.compile(r"[\u0300-\u036f]")
_ALPHANUMERIC = re.compile(r"[^\W_]+")
_SEARCH_TOKEN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+(?:\+\+|#)?")
_TOPIC_TOKEN = re.compile(r"[^\W_]+(?:\+\+|#)?")
_NAME_TOKEN = re.compile(r"[^\W_]+[+#]*(?:-to(?=-)|-free\b)?")
_PROSE_TOKEN = re.compile(r"[^\W_]+(?:[-‐'’][^\W_]+)*(?:\+\+)?|\S")
_HYPHENATED_PREFIX = re.compile(
    r"\b(auto|co|de|fine|multi|non|post|pre|re|semi|sub|un|speed)[-‐‑](?=\w)", re.IGNORECASE
)
_ACRONYM_BOUNDARY = re.compile(r"(?<=[a-z]{3})(?=[A-Z]{2})")


def fold_case_and_accents(text: str) -> str:
    return (text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


def split_alphanumeric(text: str) -> list[str]:
    """Return the runs of letters and digits in `text`."""
    return _ALPHANUMERIC.findall(text)


def tokenize_search_text(text: str) -> list[str]:
    """Return words without case or accents, including "q" and "c++". Each kana or ideograph is one token."""
    return _SEARCH_TOKEN.findall(fold_case_and_accents(text))


def tokenize_topic(topic: str) -> list[str]:
    """Return the words of `topic` with their case and accents, including "C++" and "C#"."""
    return _TOPIC_TOKEN.findall(topic)


def tokenize_name(text: str) -> list[str]:
    """Return the words of a concept name: join "pre-training", split "GraphRAG", keep "-to" and "-free"."""
    joined = _HYPHENATED_PREFIX.sub(r"\1", unicodedata.normalize("NFKC", text))
    return _NAME_TOKEN.findall(_ACRONYM_BOUNDARY.sub(" ", joined))


def tokenize_prose(text: str) -> list[str]:
    """Return words and punctuation marks. A word includes only its internal hyphens and apostrophes."""
    return _PROSE_TOKEN.findall(text)
