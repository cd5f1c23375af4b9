"""The grammar of candidate phrases. A section has hundreds, of which a few name a category."""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from gist.extraction.local.passage import Passage
from gist.text import word_classes
from gist.text.lexicon import PRECEDING_OFFSET, Lexicon
from gist.text.markdown_tokens import Word

MAX_WORDS = 6
MAX_HEADING_WORDS = 11
_NEVER_FIRST = frozenset({"work", "divide", "naming", "structural", "emerge", "show", "propose", "method"})
_NEVER_LAST = frozenset(
    {"temporal", "evaluative", "divide", "naming", "conventional", "work", "emerge", "show", "structural"}
)
_LIST_DELIMITERS = frozenset({"comma", "and", "semicolon", word_classes.LIST_MARKER})
_AMBIGUOUS_METHOD_NOUNS = frozenset({"surveys", "review"})  # "aerial surveys", "code review"


class PhraseKind(IntEnum):
    NOUN = 0  # "magnitude pruning"
    HEADING = 1  # a whole heading
    PREPOSITIONAL = 2  # "pruning of attention heads"
    SHARED_HEAD = 3  # "structured and unstructured pruning" names structured pruning
    VERB = 4  # "prune the attention heads"


class Phrase(NamedTuple):
    """Inclusive ranges of indices into the words of a passage."""

    kind: PhraseKind
    first: int
    last: int
    head_first: int = 0  # the head that a SHARED_HEAD phrase takes from a later item of its list
    head_last: int = -1

    @property
    def positions(self) -> list[int]:
        return [*range(self.first, self.last + 1), *range(self.head_first, self.head_last + 1)]


def find_runs(passage: Passage, span: range) -> list[range]:
    """Return the runs of words in `span` between function words, citations and punctuation."""
    runs = groupby(span, lambda i: passage.words[i].is_boundary)
    groups = (list(group) for is_boundary, group in runs if not is_boundary)
    return [range(group[0], group[-1] + 1) for group in groups]


def group_enumerations(passage: Passage, runs: list[range]) -> list[list[range]]:
    """Group the `runs` that only commas, conjunctions and citations separate."""
    groups = [runs[:1]] if runs else []
    for previous, run in pairwise(runs):
        separator_classes = {word.word_class for word in passage.words[previous.stop : run.start]}
        if separator_classes <= word_classes.SEPARATORS and separator_classes & _LIST_DELIMITERS:
            groups[-1].append(run)
        else:
            groups.append([run])
    return groups


def find_phrases(passage: Passage) -> list[Phrase]:
    grammar = _Grammar(passage)
    candidates: list[Phrase] = []
    for sentence, span in zip(passage.sentences, passage.spans, strict=True):
        runs = find_runs(passage, span)
        phrases = [
            Phrase(PhraseKind.NOUN, *bounds) for run in runs for bounds in grammar.iter_noun_spans(run)
        ]
        for left, right in pairwise(runs):
            phrases += grammar.iter_prepositional_phrases(left, right)
        for group in group_enumerations(passage, runs):
            phrases += grammar.iter_shared_head_phrases(group)
        phrases += grammar.iter_verb_phrases(runs)
        if sentence.level and (heading := _build_heading_phrase(passage.words, runs)):
            phrases = [heading, *(phrase for phrase in phrases if phrase[1:] != heading[1:])]
        candidates += phrases
    return candidates


class _Grammar:
    """Phrase patterns, over the words that can start, continue and end a noun phrase."""

    def __init__(self, passage: Passage) -> None:
        self._words, self._lexicon = passage.words, passage.lexicon
        roles = [_get_roles(word.lower, word.word_class, passage.lexicon) for word in passage.words]
        self._can_start, self._can_continue, self._can_end = zip(*roles, strict=True)

    def iter_noun_spans(self, run: range) -> Iterator[tuple[int, int]]:
        for first in run:
            yield from ((first, last) for last in self._iter_end_indices(range(first, run.stop)[:MAX_WORDS]))

    def iter_prepositional_phrases(self, left: range, right: range) -> Iterator[Phrase]:
        preposition, *rest = self._words[left.stop : right.start]
        if preposition.word_class in word_classes.PREPOSITIONS - {"to"} and all(
            word.word_class == "the" for word in rest
        ):
            for first, end in self.iter_noun_spans(left[-3:]):
                if end == left[-1]:
                    for last in self._iter_end_indices(right[:4]):
                        yield Phrase(PhraseKind.PREPOSITIONAL, first, last)

    def iter_shared_head_phrases(self, group: list[range]) -> Iterator[Phrase]:
        for index, run in enumerate(group[:-1]):
            head_run = next((later for later in group[index + 1 : index + 6] if len(later) > 1), None)
            word = self._words[run[-1]]
            is_modifier = self._lexicon.is_modifier(word.lower)
            is_bare = not word.lower.endswith(("s", "ing", "ion")) and not word.has_internal_capital
            if not head_run or word.word_class != word_classes.UNCLASSIFIED or not (is_modifier or is_bare):
                continue
            for last in self._iter_end_indices(head_run[:4]):
                start = last if self._words[last].word_class == "method" else head_run[1]
                if last > head_run[0] and self._words[last].lower != word.lower:
                    for first in run[-1 - is_modifier :]:
                        if self._can_start[first]:
                            yield Phrase(PhraseKind.SHARED_HEAD, first, run[-1], start, last)

    def iter_verb_phrases(self, runs: list[range]) -> Iterator[Phrase]:
        words = self._words
        for run, following in pairwise([*runs, range(0)]):
            for verb in run:
                if words[verb].lower not in word_classes.ACTION_NOUNS or words[verb].lower.endswith("ed"):
                    continue
                rest = range(verb + 1 + (words[verb + 1].lower == "up"), run.stop)
                precedes_article = words[run.stop].word_class in ("the", "article")
                if not rest and precedes_article and following.start == run.stop + 1:
                    rest = following
                is_purpose_or_means = words[verb - 1].word_class in ("to", "instrumental")
                if self._lexicon.is_verb(words[verb].lower) or is_purpose_or_means:
                    for last in self._iter_end_indices(rest[:3]):
                        yield Phrase(PhraseKind.VERB, verb, last)

    def _iter_end_indices(self, positions: range) -> Iterator[int]:
        """Yield each index at which a noun phrase that starts at `positions[0]` can end."""
        if positions and self._can_start[positions[0]]:
            for i in positions:
                if self._can_end[i]:
                    yield i
                if i != positions[0] and not self._can_continue[i]:
                    break


@lru_cache(maxsize=100_000)
def _get_roles(lower: str, word_class: str, lexicon: Lexicon) -> tuple[bool, bool, bool]:
    """Return whether the word can start, continue and end a noun phrase."""
    is_verb = lexicon.is_verb(lower) or word_class in word_classes.VERBS
    is_finite = is_verb and not lower.endswith(("ed", "ing"))
    names_action = word_class in word_classes.VERBS or lower in word_classes.ACTION_NOUNS
    is_verb_form = is_finite or (is_verb and names_action and lower.endswith("ing"))
    can_start = word_class not in _NEVER_FIRST and len(lower) > 1 and lower != "based" and not is_verb_form
    can_be_noun = not is_finite or lexicon.get_usage(lower)[PRECEDING_OFFSET] > 0.04
    is_adjective = lower.endswith(("ly", "ed")) or lexicon.is_adjective(lower)
    can_end = (
        (word_class not in _NEVER_LAST or lower in _AMBIGUOUS_METHOD_NOUNS)
        and can_be_noun
        and (not is_adjective or lower.endswith("-based"))
    )
    can_continue = not is_finite and word_class not in word_classes.VERBS and word_class != "method"
    return can_start, can_continue, can_end


def _build_heading_phrase(words: list[Word], runs: list[range]) -> Phrase | None:
    """Return the phrase of a heading, without generic words such as "Related work on"."""
    positions = [i for run in runs for i in run]
    if not positions:
        return None
    if colons := [i for i in range(positions[0], positions[-1]) if words[i].word_class == "colon"]:
        after_colon = [i for i in positions if i > colons[0]]
        before_colon = positions[: -len(after_colon)]
        is_generic = all(words[i].word_class in word_classes.UNINFORMATIVE for i in before_colon)
        positions = after_colon if is_generic else before_colon
    while positions and words[positions[0]].word_class in ("work", "structural", "temporal"):
        if words[positions[0]].lower == "early":
            break
        del positions[0]
    while positions and words[positions[-1]].word_class in ("work", "structural", "temporal"):
        if len(positions) == 2 and words[positions[-1]].lower in _AMBIGUOUS_METHOD_NOUNS:
            break
        del positions[-1]
    if not positions or positions[-1] - positions[0] >= MAX_HEADING_WORDS:
        return None
    return Phrase(PhraseKind.HEADING, positions[0], positions[-1])
