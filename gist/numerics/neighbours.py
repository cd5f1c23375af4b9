"""Nearest neighbours and projections of vectors."""

import numpy as np
from scipy import sparse

from gist.numerics.arrays import Vectors

_MAX_PAIRS_PER_BLOCK = 4_000_000


def find_nearest_neighbours(vectors: Vectors, min_cosine: float, max_neighbours: int) -> sparse.csr_array:
    """Return (n, n) cosines of at least `min_cosine`, for each row's `max_neighbours` nearest rows."""
    row_count = len(vectors)
    block_size = max(1, _MAX_PAIRS_PER_BLOCK // max(row_count, 1))
    blocks = [sparse.csr_array((0, row_count))]
    for start in range(0, row_count, block_size):
        cosines = vectors[start : start + block_size] @ vectors.T
        np.fill_diagonal(cosines[:, start:], -1)
        cutoff_index = max(row_count - max_neighbours, 0)
        # The tolerance retains cosines that tie after rounding.
        cutoffs = np.partition(cosines, cutoff_index, axis=1)[:, cutoff_index, None] - 2e-4
        rows, columns = np.nonzero((cosines >= min_cosine) & (cosines >= cutoffs))
        # Round, so that the result does not depend on the summation order, which varies with thread count.
        values = cosines[rows, columns].astype(np.float64).round(4)
        order = np.lexsort((-values, rows))
        selected = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < max_neighbours]
        blocks.append(
            sparse.csr_array((values[selected], (rows[selected], columns[selected])), shape=cosines.shape)
        )
    return sparse.vstack(blocks, format="csr")


def get_row_entries(matrix: sparse.csr_array, row: int) -> dict[int, float]:
    """Return the stored values of `row` by column. Indexing the matrix would be much slower."""
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return dict(zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True))


def project_out_directions(vectors: Vectors, directions: Vectors) -> Vectors:
    """Project the span of `directions` (k, width) out of each row, and rescale it.

    A row whose residual has a norm under 0.3 stays shorter than a unit vector.
    """
    basis = np.linalg.qr(directions.T)[0]
    residuals = vectors - vectors @ basis @ basis.T
    return residuals / np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), np.float32(0.3))
