"""Flat scores for BM25, dense and hybrid search, and top-k selection."""

import numpy as np

from gist.numerics.arrays import Rows, Scores

_LEXICAL_WEIGHT = 0.2  # the highest BM25 score is scaled to this cosine
_MIN_COSINE = 0.1  # a lower cosine is not a match


def combine_scores(lexical: Scores | None, cosines: Scores | None) -> Scores:
    """Return (papers,) scores on the cosine scale, or `lexical` if `cosines` is None. No match is 0."""
    if cosines is None:
        assert lexical is not None
        return lexical
    scores = cosines * (cosines > _MIN_COSINE)
    if lexical is not None and (max_lexical := lexical.max(initial=0)):
        scores += lexical * (_LEXICAL_WEIGHT / max_lexical)
    return scores


def select_top_rows(scores: Scores, count: int) -> Rows:
    """Return the rows of the `count` highest positive `scores`, descending. Ties keep row order."""
    sample = scores[::16]  # its top scores give a cheap lower bound for the overall top scores
    lower_bound = np.partition(sample, -count)[-count] if 0 < count < len(sample) else 0
    rows = np.flatnonzero(scores >= lower_bound if lower_bound > 0 else scores > 0)
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]
