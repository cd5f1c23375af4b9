"""Near-duplicate detection by MinHash, in time linear in the number of terms."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

_MIN_JACCARD = 0.5  # distinct abstracts on one topic stay below 0.3
_BAND_COUNT, _BAND_SIZE = 16, 3


def find_distinct_rows(counts: csr_array) -> NDArray[np.bool_]:
    """Return a mask of the (texts, terms) `counts` that keeps the first row of each near-duplicate group."""
    rows = np.flatnonzero(np.diff(counts.indptr))
    terms, rng = (counts[rows] > 0).astype(np.int32), np.random.default_rng(0)
    pairs = [np.zeros((2, 0), np.intp)]
    for _ in range(_BAND_COUNT if len(rows) else 0):
        hashes = rng.integers(2**60, size=(_BAND_SIZE, terms.shape[1]))
        keys = sum(np.minimum.reduceat(values[terms.indices], terms.indptr[:-1]) for values in hashes)
        order = np.argsort(keys, kind="stable")
        pairs.append(np.array([order[:-1], order[1:]])[:, np.diff(np.take(keys, order)) == 0])
    first, second = np.unique(np.hstack(pairs), axis=1)
    intersections, sizes = (terms[first] * terms[second]).sum(axis=1), np.diff(terms.indptr)
    is_duplicate = intersections >= _MIN_JACCARD * (sizes[first] + sizes[second] - intersections)
    links = coo_array(
        (is_duplicate[is_duplicate], (rows[first[is_duplicate]], rows[second[is_duplicate]])),
        (counts.shape[0],) * 2,
    )
    _, groups = connected_components(links, directed=False)
    is_distinct = np.zeros(len(groups), bool)
    is_distinct[np.unique(groups, return_index=True)[1]] = True
    return is_distinct
