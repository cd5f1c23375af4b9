"""How included and excluded papers change the scores of the papers that resemble them."""

import numpy as np

from gist.numerics.arrays import Floats, Rows, Vectors
from gist.numerics.vectors import normalize_rows

_CENTERING = 0.7  # the fraction of the topic's mean that is subtracted, since all its papers share that
_TARGET_LOGIT = 5.0
_RIDGE_PENALTY = 0.2


def adjust_logits(logits: Floats, vectors: Vectors, included_rows: Rows, excluded_rows: Rows) -> Floats:
    """Return `logits` plus a kernel ridge regression of their errors on the included and excluded rows."""
    accepted = vectors[logits > 0]
    centered = normalize_rows(vectors - _CENTERING * accepted.sum(axis=0) / (len(accepted) + 1))
    rows = np.concatenate([included_rows, excluded_rows])
    errors = np.concatenate(
        [
            np.maximum(_TARGET_LOGIT - logits[included_rows], 0),
            np.minimum(-_TARGET_LOGIT - logits[excluded_rows], 0),
        ]
    )
    kernel = np.maximum(centered @ centered[rows].T, 0) ** 2
    return logits + kernel @ np.linalg.solve(kernel[rows] + _RIDGE_PENALTY * np.eye(len(rows)), errors)
