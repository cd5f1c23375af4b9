"""The relevance classifier for a named topic: finds its papers in a library where most are on others.

Keyword matches select a shortlist, its clearly on-topic papers become seeds, and term similarity to the seeds
selects the papers to encode. Results do not depend on which embeddings are cached.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gist.corpus.paper import Paper
from gist.numerics.arrays import Flags, Floats, Rows, Vectors
from gist.numerics.vectors import normalize_rows
from gist.relevance.patterns import TopicPatterns
from gist.relevance.rivals import Rivals, count_matches, find_rivals
from gist.relevance.shortlist import MAX_SEED_SIMILARITY, Shortlist, select_top_indexes
from gist.text.tfidf import compute_idf

_MIN_SHORTLIST_SIZE = 5000
_SHORTLIST_PER_MATCH = 3  # per paper that has all the topic's words, so a large topic is not truncated
_MAX_SEED_CANDIDATES = 120
_MAX_SEED_COUNT = 80
_MIN_SEED_SCORE = 0.75  # cosine similarity to the topic's name, plus 0.3 times the mention score
_SEED_SCORE_RANGE = 0.3
_REFERENCE_SEED_RANK = 5  # the range is measured from this seed's score, for robustness to outliers
_MIN_SEED_COUNT = 20  # filled, where possible, with papers that contain the topic's name as a phrase
_NEGATIVE_WEIGHT = 1.3
_PROVISIONAL_LOGIT = 1.0  # at the maximum seed similarity; a paper above it is likely to pass
# The fraction of papers with all the topic's words in a general and in a topic-specific library.
_FOCUS_RANGE = (0.1, 0.3)

FEATURES = ("words", "title", "phrase", "term_similarity", "focus", "seed_similarity")
# Logistic regression weights from `python -m benchmarks.relevance_filter`. The focus feature is zero in its
# data, so that weight is set manually.
WEIGHTS = np.array([2.6, 2.7, 2.0, 5.6, 1.5, 4.4])
BIAS = -7.5


def compute_word_weights(occurrences: Flags) -> Floats:
    """Return each topic word's normalised IDF, shape (words,), from (papers, words) `occurrences`."""
    idf = 0.25 + compute_idf(len(occurrences), occurrences.sum(axis=0), frequency_smoothing=1)
    return idf / idf.sum()


def select_shortlist(in_title: Flags, in_summary: Flags, weights: Floats) -> Rows:
    """Return the rows of the papers that match the topic's words best. Ties keep their order."""
    size = _compute_shortlist_size(in_summary.all(axis=1))
    return select_top_indexes(((in_summary + 0.5 * in_title) @ weights).round(9), size)


def compute_focus(in_summary: Flags) -> float:
    """Return how specific the library is to the topic, in [0, 1]. A high value favours borderline papers."""
    return float(np.interp(in_summary.all(axis=1).sum() / (len(in_summary) + 1), _FOCUS_RANGE, (0, 1)))


def compute_features(
    topic_vector: Vectors,
    patterns: TopicPatterns,
    weights: Floats,
    library_focus: float,
    shortlist: Shortlist,
    excluded_rows: Rows,
    selected_rows: Rows | None = None,
) -> tuple[Rows, Floats]:
    """Return the rows of the seeds and of the papers that could pass, and their (rows, FEATURES) matrix.

    `selected_rows`, if given, replaces the papers that could pass. The papers of rival fields are omitted.
    """
    mention_features, missing_fractions = _compute_mention_features(patterns, weights, shortlist.papers)
    mention_scores = mention_features @ [1, 0.5, 0.5] - 1.3 * missing_fractions
    is_candidate = shortlist.is_distinct & (mention_features[:, 0] > 0)
    is_candidate[excluded_rows] = False

    def compute_lexical_features(is_eligible: Flags, is_negative: Flags) -> tuple[Rows, Floats]:
        """Return the seeds, and every paper's features at the maximum seed similarity."""
        eligible = np.flatnonzero(is_eligible)
        candidates = eligible[select_top_indexes(mention_scores[eligible], _MAX_SEED_CANDIDATES)]
        scores = shortlist.embed_rows(candidates) @ topic_vector + 0.3 * mention_scores[candidates]
        seeds = candidates[_select_seeds(scores, mention_features[candidates, 2] > 0)]
        if not len(seeds):
            return seeds, np.zeros((0, len(FEATURES)))
        similarity = shortlist.compute_term_similarity(
            seeds, is_negative, _NEGATIVE_WEIGHT * (1 - library_focus)
        )
        constants = np.broadcast_to([library_focus, MAX_SEED_SIMILARITY], (len(similarity), 2))
        return seeds, np.column_stack([mention_features, similarity, constants])

    seeds, features = compute_lexical_features(is_candidate, missing_fractions > 0)
    if not len(seeds):
        return seeds, features
    is_accepted = (features @ WEIGHTS + BIAS > _PROVISIONAL_LOGIT) & shortlist.is_distinct
    rivals = find_rivals(patterns, shortlist.papers, np.flatnonzero(is_accepted))
    if (is_rival := rivals.members.any(axis=0)).any():
        is_eligible = is_candidate & ~is_rival & (missing_fractions == 0)
        if np.count_nonzero(is_eligible & rivals.has_compound) >= _REFERENCE_SEED_RANK:
            is_eligible &= rivals.has_compound
        seeds, features = compute_lexical_features(is_eligible, (missing_fractions > 0) | is_rival)
        if not len(seeds):
            return seeds, features
    if selected_rows is None:  # encode a paper only if it would pass at the maximum seed similarity
        max_logits = np.where(is_rival, 0, features @ WEIGHTS + BIAS)
        max_count = _compute_shortlist_size(missing_fractions == 0) // 2
        selected_rows = select_top_indexes(max_logits, min(max_count, int(np.count_nonzero(max_logits > 0))))
    rows = np.union1d(_remove_rival_papers(shortlist, rivals, selected_rows, seeds, is_accepted), seeds)
    features[rows, -1] = shortlist.compute_seed_similarity(rows, seeds)
    return rows, features[rows]


def _remove_rival_papers(
    shortlist: Shortlist, rivals: Rivals, rows: Rows, seeds: Rows, is_accepted: Flags
) -> Rows:
    """Remove from `rows` the rivals' members, and papers without the compound that are nearer to them."""
    groups = [np.flatnonzero(members & is_accepted)[:_MAX_SEED_COUNT] for members in rivals.members]
    centroids = np.array(
        [shortlist.embed_rows(group).mean(axis=0) for group in (seeds, *groups) if len(group)]
    )
    rows = rows[~rivals.members.any(axis=0)[rows]]
    nearest = (shortlist.embed_rows(rows) @ normalize_rows(centroids).T).argmax(axis=1)
    return rows[(nearest == 0) | rivals.has_compound[rows]]


def _compute_shortlist_size(has_all_words: Flags) -> int:
    return max(_MIN_SHORTLIST_SIZE, _SHORTLIST_PER_MATCH * int(has_all_words.sum()))


def _select_seeds(scores: Floats, has_phrase: Flags) -> Rows:
    """Return the indexes of the best `scores`. One more paper moves each threshold by one rank at most."""
    ranked = select_top_indexes(scores, _MAX_SEED_COUNT)
    reference = scores[ranked[_REFERENCE_SEED_RANK - 1]] if len(ranked) >= _REFERENCE_SEED_RANK else 0
    is_seed = scores[ranked] > max(_MIN_SEED_SCORE, reference - _SEED_SCORE_RANGE)
    is_seed[:_MIN_SEED_COUNT] |= has_phrase[ranked[:_MIN_SEED_COUNT]]
    return ranked[is_seed]


def _compute_mention_features(
    patterns: TopicPatterns, weights: Floats, papers: Sequence[Paper]
) -> tuple[Floats, Floats]:
    """Return the first three FEATURES, shape (papers, 3), and the topic word weight that each paper lacks."""
    titles = pa.array([paper.title for paper in papers], pa.string())
    summaries = pa.array([paper.summary for paper in papers], pa.string())

    in_title = np.column_stack([count_matches(titles, word) > 0 for word in patterns.words])
    word_counts = np.column_stack([count_matches(summaries, word) for word in patterns.words]) + in_title
    phrase_counts = count_matches(summaries, patterns.phrase) + count_matches(titles, patterns.phrase)
    mention_features = np.column_stack(
        [word_counts / (word_counts + 1) @ weights, in_title @ weights, phrase_counts / (phrase_counts + 1)]
    )
    return mention_features, (word_counts == 0) @ weights
