"""A Markdown tokeniser that makes one token of each citation and formula."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from gist.text import word_classes

# Every repetition is bounded or cannot overlap with the next, so matching takes linear time.
_TOKEN = re.compile(
    r"""(?P<skip>\{[\#.][^{}]{0,120}\}|</?[a-zA-Z][^<>]{0,200}>|(?<=\])\([^()\s]{1,300}\)|https?://\S+
            |\\[a-zA-Z]+|[*_`"“”‘\\{}~\#]+|['’]s?(?!\w))
      |(?P<formula>\$\$?[^$]{1,400}\$\$?)
      |(?P<citation>\[(?=[^\[\]]{0,60}[@\d])[^\[\]]{1,900}\]
            |\((?=[^()]{0,90}(?:\b(?:19|20)\d\d|et\ al|@))[^()]{1,900}\)
            |[^\W\d_][\w-]{0,30}\ [*_]?et[.\ ]{1,2}al\b[*_]?\.?|@[\w:-]+
            |[^\W\d_][\w-]{0,30}\ (?:and|&)\ [^\W\d_][\w-]{0,30}\ [(\[](?:19|20)\d\d[a-z]?[)\]]
            |[a-z][a-z-]{1,30}(?:19|20)\d\d[\w-]*)
      |(?P<acronym>\([*_]{0,2}(?=[\w-]{1,11}?[A-Z])[^\W_][\w-]{1,11}[*_]{0,2}\))
      |(?P<list_marker>(?<!\S)\(?(?:\d|[a-e]|i{1,3}|iv|v)\)|•)
      |(?P<word>(?:e\.g|i\.e|vs|etc|cf|Fig|Eq|Sec)\b\.?|\d+(?:\.\d+)+|[^\W_]+(?:[-‐‑–/'’][^\W_]+)*[-+]{0,2})
      |(?P<symbol>\S)""",
    re.VERBOSE,
)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,2})(?=[^\s*_])([^*_]{1,200})\1")


@dataclass(slots=True)
class Word:
    text: str
    lower: str
    word_class: str  # one of word_classes.CLASSES
    start: int  # character offsets in the source text
    end: int
    is_emphasized: bool = False
    acronym: str = ""  # the bracketed acronym that follows the word

    @property
    def is_boundary(self) -> bool:
        return self.word_class in word_classes.BOUNDARIES

    @property
    def is_capitalized(self) -> bool:
        return self.text[0].isupper()

    @property
    def has_internal_capital(self) -> bool:
        """Whether a capital follows a letter, as in an acronym or a product name."""
        return any(part[1:] != part[1:].lower() for part in self.text.split("-"))


def tokenize_markdown(text: str, start: int, end: int) -> list[Word]:
    """Return the tokens of `text[start:end]`. Adjacent citations are merged."""
    emphasized_offsets = {
        offset for match in _EMPHASIS.finditer(text, start, end) for offset in range(*match.span(2))
    }
    words: list[Word] = []
    for word in _scan_tokens(text, start, end):
        word.is_emphasized = word.start in emphasized_offsets
        if word.word_class == "acronym":
            if words:
                words[-1].acronym, words[-1].end = word.text.strip("()*_"), word.end
        elif (
            word.word_class == word_classes.CITATION
            and words
            and words[-1].word_class == word_classes.CITATION
        ):
            words[-1].end = word.end
        else:
            words.append(word)
    return words


def _scan_tokens(text: str, start: int, end: int) -> Iterator[Word]:
    for match in _TOKEN.finditer(text, start, end):
        kind, token = match.lastgroup or "skip", unicodedata.normalize("NFKC", match.group())
        if kind == "word":
            lower = token.lower().rstrip(".")
            word_class = word_classes.CLASS_BY_WORD.get(lower) or (
                word_classes.UNCLASSIFIED if lower.islower() or lower.isalpha() else word_classes.DIGITS
            )
            yield Word(token, lower, word_class, *match.span())
        elif kind == "symbol":
            yield Word(
                token,
                token,
                word_classes.CLASS_BY_PUNCTUATION.get(token)
                or word_classes.CLASS_BY_WORD.get(token, word_classes.SYMBOL),
                *match.span(),
            )
        elif kind != "skip":
            yield Word(token, "", kind, *match.span())
