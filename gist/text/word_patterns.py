"""RE2 patterns that match the inflected forms of a word or an acronym."""

import re
from os.path import commonprefix

from gist.text.acronyms import MIN_ACRONYM_LENGTH, is_acronym
from gist.text.stems import stem_search_word


def build_inflection_pattern(word: str) -> str:
    if is_acronym(word):
        return build_acronym_pattern(word.removesuffix("s"))
    lower = word.lower()
    if not lower.isascii():  # RE2 supports word boundaries in ASCII only
        return f"(?i:{re.escape(lower)})"
    root = commonprefix([lower, stem_search_word(lower)])  # noqa: RUF071
    suffix = "" if len(root) > 3 or not lower.isalnum() else r"(?:s|e|es|ed|ing|y|ies)?\b"
    return rf"(?i:\b{re.escape(root)}{suffix})"


def build_acronym_pattern(acronym: str) -> str:
    """Match `acronym` and its plural. From `MIN_ACRONYM_LENGTH` it may also end a word, as in GraphRAG."""
    boundary = "" if len(acronym) >= MIN_ACRONYM_LENGTH else r"\b"
    return rf"{boundary}{re.escape(acronym)}s?\b"
