"""Candidate names from titles and abstracts: their noun phrases, found without a parser."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

from gist.text.acronyms import MAX_ACRONYM_LENGTH
from gist.text.keys import make_name_key
from gist.text.lexicon import load_lexicon
from gist.text.phrases import Words, split_word_runs
from gist.text.stop_words import CORE_PREPOSITIONS, GENERIC_HEAD_NOUNS

MAX_PHRASES = 450
_MAX_WORDS = 4
_MAX_TEXT_LENGTH = 4000  # characters
_TITLE_WEIGHT = 1
_URL = re.compile(r"https?:\S+")
_MAX_PAPERS_FOR_SINGLE_TITLES = 150  # in a larger library, a phrase needs two papers
_NOUN_OPENERS = CORE_PREPOSITIONS | {"", "a", "an", "the"}  # no verb follows these
_FAMILY_SUFFIXES = ("-based", "-free", "-driven", "-guided", "-supervised", "-shot", "-level", "-stage")


@dataclass
class MinedPhrase:
    """Each count is a number of papers."""

    paper_count: int = 0
    title_count: int = 0
    left_closed_count: int = 0  # in which no modifier precedes it
    right_closed_count: int = 0  # in which no noun follows it
    surface_forms: Counter[str] = field(default_factory=Counter)

    @property
    def label(self) -> str:
        """The most frequent surface form, in sentence case."""
        text = self.surface_forms.most_common(1)[0][0]
        return text[0].upper() + text[1:] if text.replace("-", " ").split()[0].islower() else text


def mine_phrases(summaries: Sequence[str]) -> dict[str, MinedPhrase]:
    """Return the most promising phrases by name key. A summary is a title, ". " and an abstract."""
    phrases: dict[str, MinedPhrase] = defaultdict(MinedPhrase)
    for summary in summaries:
        for key, text, is_in_title, is_left_closed, is_right_closed in _list_phrases(summary):
            phrase = phrases[key]
            phrase.paper_count += 1
            phrase.title_count += is_in_title
            phrase.left_closed_count += is_left_closed
            phrase.right_closed_count += is_right_closed
            phrase.surface_forms[text] += 1
    allows_single = len(summaries) <= _MAX_PAPERS_FOR_SINGLE_TITLES
    scores = {
        key: _score_phrase(key, phrase, len(summaries))
        for key, phrase in phrases.items()
        if phrase.right_closed_count and (phrase.paper_count > 1 or (allows_single and phrase.title_count))
    }
    return {key: phrases[key] for key in sorted(scores, key=lambda key: -scores[key])[:MAX_PHRASES]}


def _score_phrase(key: str, phrase: MinedPhrase, paper_count: int) -> float:
    """Return a rough rank that favours frequent, complete phrases of uncommon words."""
    words = key.split()
    frequency = min(phrase.paper_count + _TITLE_WEIGHT * phrase.title_count, 3 + paper_count / 5)
    closure = (
        (phrase.right_closed_count + 0.5) * (phrase.left_closed_count + 2) / (phrase.paper_count + 1) ** 2
    )
    rarity = 1 - min(map(load_lexicon().get_log_count, words))
    is_nominalization = key.endswith(("ion", "ing", "ment", "ity", "ness"))
    return (
        math.log(frequency)
        + 0.4 * math.log(closure)
        + 0.6 * (len(words) > 1)
        + 0.5 * is_nominalization
        + min(rarity, 0.5)
        - 0.8 * (words[-1] in GENERIC_HEAD_NOUNS and words[-1] != "method")
    )


@lru_cache(maxsize=20_000)
def _list_phrases(summary: str) -> tuple[tuple[str, str, bool, bool, bool], ...]:
    """Return (key, text, is in the title, is left-closed, is right-closed) once for each phrase."""
    title, _, abstract = _URL.sub(".", summary[:_MAX_TEXT_LENGTH]).partition(". ")
    found: dict[str, tuple[str, str, bool, bool, bool]] = {}
    for text, is_title in ((title, True), (abstract, False)):
        runs = split_word_runs(text)
        for (run, _), previous in zip(runs, ["", *(separators[-1] for _, separators in runs)], strict=False):
            for key, phrase, is_left_closed, is_right_closed in _split_run(run, previous in _NOUN_OPENERS):
                *_, in_title, left, right = found.get(key, (is_title, False, False))
                found[key] = key, phrase, in_title, left or is_left_closed, right or is_right_closed
    return tuple(found.values())


@lru_cache(maxsize=200_000)
def _split_run(run: Words, opens_with_noun: bool) -> tuple[tuple[str, str, bool, bool], ...]:
    words = tuple(map(_normalize_case, run))
    # A verb that ends a run of several words is more probably a noun: "prompt design".
    nouns = (*words[:opens_with_noun], *words[1:][-1:])
    groups = groupby(words, lambda word: word in nouns or not _is_verb(word))
    spans = (span for is_phrase, group in groups if is_phrase for span in _iter_spans(tuple(group)))
    return tuple((make_name_key(text), text, left, right) for text, left, right in spans)


def _iter_spans(words: Words) -> Iterator[tuple[str, bool, bool]]:
    """Yield (text, is left-closed, is right-closed) of each span that ends in a noun."""
    for end, last in enumerate(words, start=1):
        if last.lower().endswith(_FAMILY_SUFFIXES):
            yield f"{last} methods", True, True
        elif not _is_modifier(last.lower()):
            is_right_closed = end == len(words) or make_name_key(words[end]) in GENERIC_HEAD_NOUNS
            for start in range(max(0, end - _MAX_WORDS), end):
                yield " ".join(words[start:end]), start == 0, is_right_closed


def _normalize_case(word: str) -> str:
    """Lower the title case of each part of `word`, but keep acronyms and proper names."""
    lexicon = load_lexicon()

    def is_ordinary(part: str) -> bool:
        is_known = len(part) > MAX_ACRONYM_LENGTH + 1 and lexicon.get_log_count(part.lower()) > 0.3
        return (part[1:].islower() or is_known) and not lexicon.is_proper(part.lower())

    return "-".join(part.lower() if is_ordinary(part) else part for part in word.split("-"))


def _is_verb(word: str) -> bool:
    return word.islower() and load_lexicon().is_verb(word) and not word.endswith(("ing", "ed"))


def _is_modifier(lower: str) -> bool:
    lexicon = load_lexicon()
    is_participle = lower.endswith("ed") and not lower.endswith("eed")
    is_adverb = lower.endswith("ly") and not lower.endswith(("maly", "mily", "mbly", "pply"))
    return is_participle or is_adverb or lexicon.is_adjective(lower)
