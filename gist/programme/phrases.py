"""Extract noun phrases from a conference's papers without a parser.

The candidates are the runs of words between function words, common verbs or punctuation, and their suffixes:
"sparse graph drawing" also gives "graph drawing" and "drawing". Occurrence statistics over all titles and
abstracts then separate terms from fragments and verbs.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gist.programme.model import Submission
from gist.programme.morphology import NON_NOUN_SUFFIX, pluralize_count_noun, to_title_case
from gist.text.acronyms import join_initials
from gist.text.keys import make_name_key
from gist.text.lexicon import load_lexicon
from gist.text.phrases import Words, iter_ngrams, split_word_runs
from gist.text.search_terms import extract_terms
from gist.text.stop_words import CORE_PREPOSITIONS, GENERIC_HEAD_NOUNS, GENERIC_NOUNS
from gist.text.tokens import tokenize_prose

_MAX_WORDS = 4
_MAX_CHARACTERS = 42
_OBJECT_MARKERS = frozenset(("a", "an", "the", "their", "its", "our", "these", "this", "them"))


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str  # in title case
    stems: frozenset[str]  # with acronyms expanded
    paper_count: int
    title_count: int
    standalone_fraction: float = 1.0  # of its occurrences, those that are a complete run

    @property
    def head(self) -> str:
        return _get_head(self.text)


@dataclass
class _Occurrences:
    papers: set[int] = field(default_factory=set)
    titles: set[int] = field(default_factory=set)
    preceding_words: Counter[str] = field(default_factory=Counter)  # "" at the start of a run
    final_forms: Counter[Words] = field(default_factory=Counter)  # surface forms at the end of a run
    standalone_count: int = 0
    verb_count: int = 0  # occurrences followed by an object

    @property
    def total_count(self) -> int:
        return self.preceding_words.total()


def extract_phrases(papers: Sequence[Submission]) -> list[list[Phrase]]:
    """Return the noun phrases of each of `papers`."""
    stats_by_key = _count_occurrences(papers)
    lowercase_words = {word for paper in papers for word in tokenize_prose(paper.summary) if word.islower()}
    surface_forms = {
        key: words
        for key, stats in stats_by_key.items()
        if stats.final_forms and _is_term(key, words := _choose_surface_form(stats.final_forms), stats_by_key)
    }
    long_forms = {
        join_initials(key.split()): key
        for key in sorted(surface_forms, key=lambda key: len(stats_by_key[key].papers))
        if " " in key and len(stats_by_key[key].papers) > 1
    }
    phrases: list[list[Phrase]] = [[] for _ in papers]
    for key, (*start, last) in surface_forms.items():
        words = (*start, pluralize_count_noun(last))
        # A title may capitalise a whole word that other papers write in lower case.
        text = to_title_case(
            " ".join(w.lower() if len(w) > 5 and w.lower() in lowercase_words else w for w in words)
        )
        expanded = re.sub(
            r"\b([A-Z]{2,})s?\b", lambda match: long_forms.get(match[1].lower(), match[0]), text
        )
        stats, stems = stats_by_key[key], frozenset(extract_terms(expanded))
        standalone_fraction = stats.standalone_count / stats.total_count
        phrase = Phrase(text, stems, len(stats.papers), len(stats.titles), standalone_fraction)
        for paper in stats.papers if phrase.stems else ():
            phrases[paper].append(phrase)
    return phrases


def iter_preposition_links(paper: Submission) -> Iterator[tuple[str, str, str]]:
    """Yield (head, preposition, head) for each construction like "bias in word embeddings" in `paper`."""
    for text in (paper.title, paper.abstract):
        for (words, separators), (following, _) in pairwise(split_word_runs(text)):
            if len(separators) == 1 and separators[0] in CORE_PREPOSITIONS:
                yield _get_head(words[-1]), separators[0], _get_head(following[-1])


def _get_head(text: str) -> str:
    return make_name_key(text).rpartition(" ")[2]


def _count_occurrences(papers: Sequence[Submission]) -> dict[str, _Occurrences]:
    """Collect statistics for every n-gram of a title, and for multi-word runs in two or more abstracts."""
    titles = [split_word_runs(paper.title) for paper in papers]
    abstracts = [split_word_runs(paper.abstract) for paper in papers]
    abstract_counts = Counter(
        key
        for runs in abstracts
        for key in dict.fromkeys(" ".join(map(make_name_key, run[0])) for run in runs)
    )
    stats_by_key = {key: _Occurrences() for key, count in abstract_counts.items() if count > 1 and " " in key}
    for texts in (titles, abstracts):
        for paper, (words, separators) in ((index, run) for index, runs in enumerate(texts) for run in runs):
            keys = list(map(make_name_key, words))
            for start, end, key in iter_ngrams(keys, _MAX_WORDS):
                if keys[end - 1] in GENERIC_HEAD_NOUNS:
                    continue
                if texts is titles:
                    stats_by_key.setdefault(key, _Occurrences()).titles.add(paper)
                if stats := stats_by_key.get(key):
                    stats.papers.add(paper)
                    stats.preceding_words[keys[start - 1] if start else ""] += 1
                    if end == len(words):
                        stats.final_forms[words[start:]] += 1
                    stats.standalone_count += end - start == len(words)
                    stats.verb_count += separators[0] in _OBJECT_MARKERS if end == len(words) else not start
    return stats_by_key


def _choose_surface_form(forms: Counter[Words]) -> Words:
    """Return the most frequent of `forms`, weighted towards plurals: "Graphs" rather than "Graph"."""
    weights = {form: 0.9 if form[-1].endswith("ions") else 1 + 3 * form[-1].endswith("s") for form in forms}
    return max(forms, key=lambda form: forms[form] * weights[form])


def _is_term(key: str, words: Words, stats_by_key: dict[str, _Occurrences]) -> bool:
    stats, text, lexicon = stats_by_key[key], " ".join(words), load_lexicon()
    first, last = words[0].lower(), words[-1].lower()
    if not 2 <= len(text) <= _MAX_CHARACTERS or NON_NOUN_SUFFIX.search(last) or lexicon.is_adjective(last):
        return False
    if stats.final_forms.total() < 0.25 * stats.total_count:
        return False  # mostly a modifier of another word
    [(preceding_word, preceding_count)] = stats.preceding_words.most_common(1)
    if preceding_word and preceding_count > max(0.8 * stats.total_count, 2) and len(words) < _MAX_WORDS:
        return False  # the suffix of a longer term
    if first.endswith("ed") and len(stats.papers) < 2:
        return False
    if len(stats.titles) <= 2 or len(words) == 1:
        first_stats = stats_by_key.get(make_name_key(first))
        takes_objects = bool(
            first_stats and first.endswith("ing") and first_stats.verb_count > 0.35 * first_stats.total_count
        )
        if takes_objects or (lexicon.is_verb(first) and (len(stats.papers) < 3 or len(words) == 1)):
            return False
    if len(words) == 1:
        is_proper_name = len(stats.titles) < 3 and not text[1:].islower()  # the name of a system
        is_gerund = first.endswith("ing") and len(stats.titles) < 4
        return not (key in GENERIC_NOUNS or is_proper_name or is_gerund)
    return len(stats.titles) > 2 or not set(key.split()) <= GENERIC_NOUNS
