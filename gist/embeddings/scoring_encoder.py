"""The encoder that scores labels. It differs from the engine's, so that scores are independent of it."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from gist.embeddings.cache import CachingEncoder
from gist.embeddings.model_files import SCORING_ENCODER
from gist.embeddings.transformer_encoder import TransformerEncoder
from gist.numerics.arrays import Vectors


class ScoringEncoder(CachingEncoder):
    """all-mpnet-base-v2, loaded at the first cache miss. Vectors persist in `cache_directory`, if given."""

    def __init__(self, cache_directory: Path | None = None) -> None:
        store = _DirectoryStore(cache_directory) if cache_directory else None
        super().__init__(TransformerEncoder(SCORING_ENCODER), store)


class _DirectoryStore:
    """An `EmbeddingStore` with one file per text, which several processes can share."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def load_vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        return {text: np.load(path) for text in texts if (path := self._get_path(text)).exists()}

    def save_vectors(self, vectors: Mapping[str, Vectors]) -> None:
        self._directory.mkdir(parents=True, exist_ok=True)
        staged_path = self._directory / f"{os.getpid()}.npy"
        for text, vector in vectors.items():
            np.save(staged_path, vector)
            staged_path.replace(self._get_path(text))

    def _get_path(self, text: str) -> Path:
        return self._directory / f"{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:32]}.npy"
