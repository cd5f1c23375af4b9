"""Operations on rows of vectors."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def normalize_rows(vectors: NDArray) -> NDArray:
    """Return `vectors` with unit-length rows. A zero row stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def normalize_sparse_rows(matrix: csr_array) -> csr_array:
    """Return a copy of the floating-point `matrix` with unit-length rows. A zero row stays zero."""
    normalized = matrix.copy()
    norms = np.maximum(np.sqrt(normalized.power(2).sum(axis=1)), 1e-6)
    normalized.data /= np.repeat(norms, np.diff(normalized.indptr))
    return normalized
