"""A library's vectors, quantised to int8, because memory bandwidth bounds the query time."""

import numpy as np
import simsimd
from numpy.typing import NDArray

from gist.numerics.arrays import Rows, Scores, Vectors


class PackedVectors:
    """Quantisation changes a cosine by about 0.001."""

    def __init__(self, size: int, width: int) -> None:
        self._codes = np.zeros((size, width), np.int8)
        self._scales = np.zeros(size, np.float32)

    @property
    def missing_mask(self) -> NDArray[np.bool_]:
        return self._scales == 0

    def set_rows(self, rows: Rows, vectors: Vectors) -> None:
        self._codes[rows], self._scales[rows] = _quantize_rows(vectors)

    def compute_cosines(self, query: Vectors) -> Scores:
        """Return the (size,) cosines with `query`, zero for a missing vector."""
        if not len(self._codes):
            return self._scales.copy()
        codes, scale = _quantize_rows(query[None])
        products = simsimd.cdist(codes, self._codes, "dot", out_dtype="float32")
        return np.asarray(products)[0] * self._scales * scale


def _quantize_rows(vectors: Vectors) -> tuple[NDArray[np.int8], Scores]:
    scales = np.abs(vectors).max(axis=1) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales
