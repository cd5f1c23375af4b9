"""The relevance classifier for a topic that a description or example papers define.

The examples and the papers nearest to the definition become seeds, and similarity to the seeds decides.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest

import numpy as np

from gist.corpus.paper import Paper
from gist.numerics.arrays import Flags, Floats, Rows, Vectors
from gist.numerics.vectors import normalize_rows
from gist.relevance.shortlist import MAX_SEED_SIMILARITY, Shortlist, select_top_indexes
from gist.relevance.topic_names import is_filler_noun
from gist.text.search_terms import count_terms, extract_terms
from gist.text.stop_words import PHRASE_BOUNDARY_WORDS
from gist.text.tokens import tokenize_topic

_KEYWORD_COUNT = 16
_SEED_CANDIDATE_COUNT = 200
_NEIGHBOUR_COUNT = 20
_MIN_NEIGHBOUR_COSINE = 0.5  # to the definition; papers of other fields stay below it
_MIN_LITERAL_COSINE = 0.35  # if a neighbour has every keyword: a short description is far from any abstract
_NEIGHBOUR_COSINE_RANGE = 0.15  # below the nearest neighbour
_MAX_ENCODED_COUNT = 2500

FEATURES = ("term_similarity", "seed_similarity")
# Logistic regression weights from `python -m benchmarks.topic_scope`.
WEIGHTS = np.array([9.0, 6.1])
BIAS = -7.9


def select_keywords(texts: Sequence[str], sample: Sequence[Paper]) -> list[str]:
    """Return the words of `texts` with the highest TF-IDF, with document frequencies from `sample`."""
    counts, vocabulary = count_terms([paper.summary for paper in sample])
    frequencies = dict(zip(vocabulary, np.bincount(counts.indices, minlength=len(vocabulary)), strict=True))
    scores: defaultdict[str, float] = defaultdict(float)
    words: dict[str, str] = {}
    for text in texts:
        term_counts: Counter[str] = Counter()
        for word in tokenize_topic(text):
            is_stop_word = word.lower() in PHRASE_BOUNDARY_WORDS or is_filler_noun(word)
            if not is_stop_word and len(word) > 1 and not word.isdigit():
                term_counts[term := " ".join(extract_terms(word))] += 1
                words.setdefault(term, word)
        for term, count in term_counts.items():
            # The smoothing limits the weight of a term that only one paper uses, such as a system's name.
            scores[term] += np.sqrt(count) * np.log((len(sample) + 11) / (frequencies.get(term, 0) + 10))
    return [words[term] for term in nlargest(_KEYWORD_COUNT, scores, key=scores.__getitem__)]


def compute_features(
    shortlist: Shortlist,
    description_vectors: Vectors,
    example_rows: Rows,
    excluded_rows: Rows,
    in_summary: Flags,
    focus: float,
    selected_rows: Rows | None = None,
) -> tuple[Rows, Floats]:
    """Return the rows of the seeds and of the papers that could pass, and their (rows, FEATURES) matrix.

    `shortlist` is sorted by keyword score, and `in_summary` holds its (papers, keywords) flags.
    `selected_rows`, if given, replaces the papers that could pass.
    """
    seeds = _select_seeds(shortlist, description_vectors, example_rows, excluded_rows, in_summary.all(axis=1))
    if not len(seeds):
        return seeds, np.zeros((0, len(FEATURES)))
    term_similarity = shortlist.compute_term_similarity(seeds, shortlist.is_distinct, 1 - focus)
    features = np.column_stack([term_similarity, np.full(len(term_similarity), MAX_SEED_SIMILARITY)])
    if selected_rows is None:
        max_logits = features @ WEIGHTS + BIAS
        selected_rows = select_top_indexes(max_logits, min(_MAX_ENCODED_COUNT, int(np.sum(max_logits > 0))))
    rows = np.union1d(selected_rows, seeds)
    features[rows, -1] = shortlist.compute_seed_similarity(rows, seeds)
    return rows, features[rows]


def _select_seeds(
    shortlist: Shortlist,
    description_vectors: Vectors,
    example_rows: Rows,
    excluded_rows: Rows,
    has_all_keywords: Flags,
) -> Rows:
    candidates = np.setdiff1d(np.flatnonzero(shortlist.is_distinct), np.union1d(example_rows, excluded_rows))
    candidates = candidates[:_SEED_CANDIDATE_COUNT]
    if not len(candidates):
        return example_rows
    parts = (description_vectors, shortlist.embed_rows(example_rows))
    part_vectors = [normalize_rows(part.mean(axis=0, keepdims=True)) for part in parts if len(part)]
    cosines = shortlist.embed_rows(candidates) @ normalize_rows(np.sum(part_vectors, axis=0))[0]
    nearest = select_top_indexes(cosines, _NEIGHBOUR_COUNT)
    is_literal = has_all_keywords[candidates[nearest]].any()
    min_cosine = max(
        _MIN_LITERAL_COSINE if is_literal else _MIN_NEIGHBOUR_COSINE, cosines.max() - _NEIGHBOUR_COSINE_RANGE
    )
    return np.union1d(example_rows, candidates[nearest[cosines[nearest] > min_cosine]])
