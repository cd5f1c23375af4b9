"""Static embeddings of word stems: a much faster substitute for a sentence encoder."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from gist.numerics.arrays import Vectors
from gist.numerics.vectors import normalize_rows
from gist.text.lexicon import hash_word

EMBEDDINGS_PATH = Path(__file__).with_name("stem_embeddings.safetensors")
DIMENSION = 160
DISTILLED_DIMENSION = 96  # these first axes come from the encoder, the rest from co-occurrence in paragraphs
COSINE_SCALE = 3  # brings the variance of cosines near that of the other features


@lru_cache(maxsize=100_000)
def embed_stems(stems: tuple[str, ...]) -> Vectors:
    """Return the (DIMENSION,) sum of the vectors of `stems`. Frequent stems have smaller norms."""
    rows, directions, weights = _load_table()
    total = np.zeros(DIMENSION, dtype=np.float32)
    for key in map(hash_word, stems):
        if key in rows:
            total += directions[rows[key]] * weights[rows[key]]
        else:  # a random vector is nearly orthogonal to those of all other stems
            total += normalize_rows(np.random.default_rng(key).standard_normal(DIMENSION))
    return total


@cache
def _load_table() -> tuple[dict[int, int], Vectors, NDArray]:
    tensors = load_file(EMBEDDINGS_PATH)
    rows = {key: row for row, key in enumerate(tensors["hashes"].tolist())}
    return rows, normalize_rows(tensors["directions"].astype(np.float32)), tensors["weights"]
