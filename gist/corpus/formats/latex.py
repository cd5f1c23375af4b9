"""Converting LaTeX in titles, abstracts and names to plain text. Mathematics is left unchanged."""

import logging
import re
from functools import lru_cache

from pylatexenc.latex2text import LatexNodes2Text

from gist.corpus import limits
from gist.text.cleaning import to_single_line

logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)  # it logs each unbalanced brace

_CONVERTER = LatexNodes2Text(math_mode="verbatim")
_ESCAPED = re.compile(r"\\([%&_#])")
_ACCENT = r"\\[\"'`^~](?:\{[A-Za-z]\}|[A-Za-z])"
_ACCENTS = re.compile(rf"\{{{_ACCENT}\}}|{_ACCENT}")


def latex_to_text(text: str) -> str:
    """Convert a BibTeX field, which is entirely LaTeX."""
    text = _ESCAPED.sub(r"\1", decode_accents(to_single_line(text)))
    if "\\" not in text or len(text) > limits.MAX_ABSTRACT_LENGTH:
        text = text.replace("{", "").replace("}", "").replace("~", " ").replace("``", "“").replace("''", "”")
        return text.replace("---", "—").replace("--", "–")
    try:
        return _CONVERTER.latex_to_text(re.sub("([%&#])", r"\\\1", text))
    except Exception:  # pylatexenc raises on macros with missing arguments, and on deep nesting
        return re.sub(r"[\\{}]", "", text)


def decode_accents(text: str) -> str:
    """Convert only the accent macros, for arXiv metadata, which is plain text with some LaTeX."""
    return _ACCENTS.sub(lambda match: _decode_accent(match[0]), text) if "\\" in text else text


@lru_cache(maxsize=2_000)
def _decode_accent(macro: str) -> str:
    return _CONVERTER.latex_to_text(macro)
