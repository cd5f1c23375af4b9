"""Rival fields: those whose name shares one word of a compound in the topic's name.

A library with few papers on question generation has many on question answering, which also use both words.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gist.corpus.paper import Paper
from gist.numerics.arrays import Flags, Floats, Rows
from gist.relevance.patterns import TopicPatterns
from gist.text.stop_words import FILLER_NOUNS, GENERIC_NOUNS, PHRASE_BOUNDARY_WORDS, TRAILING_FILLER_NOUNS
from gist.text.word_patterns import build_inflection_pattern

_MIN_PAPER_COUNT = 3
_MIN_DOMINANCE = 0.6  # papers with the rival's compound, per paper with the topic's
_MAX_ASSOCIATION = 0.5  # 0 if a rival's papers use the replaced word at the base rate, 1 if all do
_MAX_RIVAL_COUNT = 8  # per word of a compound
_WORD_PAIR = re.compile(r"\b(?=([A-Za-z]{3,})[ -]([A-Za-z]{3,}))")


@dataclass(frozen=True)
class Rivals:
    members: Flags  # shape (rivals, papers): the paper uses the rival's compound instead of the topic's
    has_compound: Flags  # per paper: it uses every compound of the topic that has a rival


def count_matches(texts: pa.Array, pattern: str) -> Floats:
    return pc.count_substring_regex(texts, pattern).to_numpy().astype(float)


def find_rivals(patterns: TopicPatterns, papers: Sequence[Paper], accepted_rows: Rows) -> Rivals:
    """Return the rivals that are about as frequent as the topic itself among `accepted_rows` of `papers`.

    A subfield is no rival: papers on "vehicle detection" also use the replaced word, "object".
    """
    texts = pa.array([paper.summary for paper in papers], pa.string())
    members, has_compound = [], np.ones(len(papers), bool)
    pair_counts = Counter(
        pair
        for row in accepted_rows
        for pair in dict.fromkeys(_WORD_PAIR.findall(papers[row].summary.lower()))
    )
    for index, compound in patterns.compounds:
        compound_counts, words = count_matches(texts, compound), patterns.words[index : index + 2]
        min_count = max(_MIN_PAPER_COUNT, _MIN_DOMINANCE * np.count_nonzero(compound_counts[accepted_rows]))
        frequent_pairs = [pair for pair, count in pair_counts.most_common() if count >= min_count]
        for replaced, rival_word in _list_substitutions(patterns, words, frequent_pairs):
            parts = [rival_word if position == replaced else f"(?:{words[position]})" for position in (0, 1)]
            rival_counts = count_matches(texts, r"\w*[\s-]".join(parts))
            word_counts = count_matches(texts, words[replaced])
            base_rate, rate = np.mean(word_counts > 0), np.mean(word_counts[rival_counts > 0] > 0)
            is_member = (rival_counts > compound_counts) & (count_matches(texts, rival_word) > word_counts)
            if rate - base_rate < _MAX_ASSOCIATION * (1 - base_rate) and is_member.sum() >= _MIN_PAPER_COUNT:
                members.append(is_member)
                has_compound &= compound_counts > 0
    return Rivals(np.array(members, bool).reshape(len(members), len(papers)), has_compound)


def _list_substitutions(
    patterns: TopicPatterns, words: Sequence[str], pairs: Sequence[tuple[str, str]]
) -> Iterator[tuple[int, str]]:
    """Yield the position in the compound `words` that one of `pairs` replaces, and the new word's pattern."""
    topic_word = re.compile("|".join(patterns.words))
    # Papers on dialogue systems say "dialogue generation" as well, so a filler head has no rival.
    has_filler_head = any(re.match(words[1], noun) for noun in FILLER_NOUNS | TRAILING_FILLER_NOUNS)
    for replaced, retained in [(0, 1)] if has_filler_head else [(0, 1), (1, 0)]:
        rival_words = dict.fromkeys(
            build_inflection_pattern(pair[replaced])
            for pair in pairs
            if re.match(words[retained], pair[retained])
            and pair[replaced] not in PHRASE_BOUNDARY_WORDS
            and (replaced or pair[replaced] not in GENERIC_NOUNS)
            and not topic_word.match(pair[replaced])
        )
        yield from ((replaced, word) for word in list(rival_words)[:_MAX_RIVAL_COUNT])
