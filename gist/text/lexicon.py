"""Word usage statistics from papers, used in place of a part-of-speech tagger.

The table is keyed by word hash, and holds how often each word class is adjacent to the word.
"""

import re
import zlib
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from gist.text import word_classes
from gist.text.markdown_tokens import Word

LEXICON_PATH = Path(__file__).with_name("lexicon.safetensors")
PRECEDING_CLASSES = (
    {"article", "the"},
    {"to", "modal"},
    {"first_person", "relative", word_classes.CITATION},
    {"be", "have", "additive", "adverb"},
    {"of", "for", "in", "on", "with", "from", "instrumental", "as"},
    {word_classes.UNCLASSIFIED},
)
FOLLOWING_CLASSES = (
    {"article", "the", "pronoun"},
    {"of"},
    {"for", "in", "on", "with", "from", "instrumental", "as", "to", "into"},
    {"comma", "sentence_end", "and"},
    {word_classes.CITATION},
    {"be", "have", "modal"},
    {"method", "model", "task"},
    {word_classes.UNCLASSIFIED},
)
# Columns: log count, fraction capitalised in mid-sentence, then one per group of adjacent classes.
LOG_COUNT_COLUMN, CAPITALIZED_COLUMN, PRECEDING_OFFSET, FOLLOWING_OFFSET = 0, 1, 2, 2 + len(PRECEDING_CLASSES)
COLUMN_COUNT = FOLLOWING_OFFSET + len(FOLLOWING_CLASSES)
LOG_COUNT_SCALE = 14.0

_ADJECTIVE_ENDINGS = ("al", "ive", "ic", "ous", "ed", "ble", "ar", "ent", "ant", "ian", "wise", "-")
_MISSING_HYPHEN = re.compile(r"(?<=\w\w\w)(?=(?:based|free|aware|driven|guided|level|specific|augmented)$)")
_PLURAL_SUFFIXES = (  # pattern, and its replacement in the singular
    (r"(?<=\w[^\Ws])s$", ""),
    (r"(?<=\w\w[sxzho])es$", ""),
    (r"(?<=\w\w)ies$", "y"),
    (r"(?<=\w\ws)es$", "is"),
    (r"(?<=\w\w)ices$", "ix"),
    (r"(?<=\w\w)ices$", "ex"),
)
# Without its "s", each of these is a different word.
_UNINFLECTED_NOUNS = frozenset({"news", "means", "lens", "odds", "goods"})


def hash_word(lower: str) -> int:
    return zlib.crc32(lower.encode(errors="replace"))


def make_fallback_key(lower: str) -> str:
    """Return the key used for an unknown word: the last part of a compound, or a suffix."""
    return "-" + lower.rpartition("-")[2] if "-" in lower else "~" + lower[-3:]


def _is_split_word(word: Word, following: Word) -> bool:
    """Return whether the two tokens are one word: true for "lan- guage", false for "graph- and"."""
    is_continuation = following.lower[:1].isalpha() and following.word_class not in ("and", "to")
    return word.lower.endswith("-") and word.word_class == word_classes.UNCLASSIFIED and is_continuation


class Lexicon:
    def __init__(self, hashes: NDArray[np.uint32], usage: NDArray[np.uint8]) -> None:
        self._rows = {int(key): row for row, key in enumerate(hashes)}
        self._usage = np.vstack([usage, np.zeros(COLUMN_COUNT)]).astype(np.float32) / 255
        self.get_usage = lru_cache(maxsize=100_000)(self._get_usage)
        self.is_verb = lru_cache(maxsize=100_000)(self._is_verb)
        self._get_repaired_text = lru_cache(maxsize=100_000)(self._repair_text)

    def get_log_count(self, lower: str) -> float:
        """Return the log count of `lower`, scaled from 0 (unknown) to 1."""
        return float(self._usage[self._rows.get(hash_word(lower), -1), LOG_COUNT_COLUMN])

    def is_proper(self, lower: str) -> bool:
        return bool(self._usage[self._rows.get(hash_word(lower), -1), CAPITALIZED_COLUMN] > 0.8)

    def _is_verb(self, lower: str) -> bool:
        """Return whether an object follows `lower`, or a subject precedes it, more often than an article."""
        usage = self.get_usage(lower)
        article_fraction = usage[PRECEDING_OFFSET]
        subject_fraction = usage[PRECEDING_OFFSET + 1 : PRECEDING_OFFSET + 3].sum()
        return bool(
            usage[FOLLOWING_OFFSET] > max(0.1, 1.2 * article_fraction)
            or (subject_fraction > 0.45 and article_fraction < 0.04)
        )

    def is_modifier(self, lower: str) -> bool:
        """Return whether a noun nearly always follows `lower`, as for "supervised" and "graph-based"."""
        if lower.endswith(("-based", "-free", "-")):
            return True
        return not lower.endswith(("ion", "ment", "ity")) and bool(self.get_usage(lower)[-2:].sum() > 0.62)

    def is_adjective(self, lower: str) -> bool:
        return lower.endswith(_ADJECTIVE_ENDINGS) and self.is_modifier(lower)

    def singularize(self, lower: str) -> str:
        """Return the most frequent singular of the noun `lower` in the lexicon.

        If there is none, only an "s" after a consonant is removed: "bias" and "diabetes" stay.
        """
        if lower in _UNINFLECTED_NOUNS or (lower.endswith("ics") and self.is_adjective(lower[:-1])):
            return lower
        forms = {re.sub(pattern, suffix, lower) for pattern, suffix in _PLURAL_SUFFIXES} - {lower}
        fallback = re.sub(r"(?<=\w\w[^aeioucs])s$", "", lower)
        return max(filter(self.get_log_count, sorted(forms)), key=self.get_log_count, default=fallback)

    def repair_hyphenation(self, words: list[Word]) -> list[Word]:
        """Repair PDF hyphenation errors in place: "lan-guage", "lan- guage", "graphbased"."""
        repaired: list[Word] = []
        for word in words:
            previous = repaired[-1] if repaired else None
            if previous and _is_split_word(previous, word):
                word.text, word.start = previous.text + word.text, repaired.pop().start
                word.is_emphasized = previous.is_emphasized
                word.lower = word.text.lower()
                word.word_class = word_classes.UNCLASSIFIED
            if (
                word.word_class == word_classes.UNCLASSIFIED
                and (text := self._get_repaired_text(word.text)) != word.text
            ):
                word.text, word.lower = text, text.lower()
                word.word_class = word_classes.CLASS_BY_WORD.get(word.lower, word_classes.UNCLASSIFIED)
            repaired.append(word)
        return repaired

    def _repair_text(self, text: str) -> str:
        parts = "-".join(map(self._restore_hyphen, text.split("-"))).split("-")
        repaired = parts[:1]
        for part in parts[1:]:
            joined, hyphenated = (repaired[-1] + part).lower(), f"{repaired[-1]}-{part}".lower()
            if part.islower() and self.get_log_count(joined) > self.get_log_count(hyphenated) + 0.25:
                repaired[-1] += part
            else:
                repaired.append(part)
        return "-".join(repaired)

    def _restore_hyphen(self, part: str) -> str:
        """Insert a hyphen into `part` if the hyphenated form is more frequent, as for "trainingtime"."""
        if not 7 < len(part) < 30 or not part[1:].islower():
            return part
        variants = [part, *(f"{part[:i]}-{part[i:]}" for i in range(3, len(part) - 2))]
        best_variant = max(
            variants, key=lambda text: self.get_log_count(text.lower()) + 0.15 * (text == part)
        )
        return _MISSING_HYPHEN.sub("-", part) if best_variant == part else best_variant

    def _get_usage(self, lower: str) -> NDArray[np.float32]:
        """Return the (COLUMN_COUNT,) usage row of `lower`, or of its fallback key with a count of zero."""
        for key in (lower, make_fallback_key(lower)):
            if (row := self._rows.get(hash_word(key))) is not None:
                usage = self._usage[row].copy()
                usage[LOG_COUNT_COLUMN] *= key == lower
                return usage
        return self._usage[-1]


@cache
def load_lexicon() -> Lexicon:
    tensors = load_file(LEXICON_PATH)
    return Lexicon(tensors["hashes"], tensors["usage"])
