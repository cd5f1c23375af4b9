"""The embedding cache: memory first, then an optional persistent store, then the encoder."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np
from cachetools import LRUCache

from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Vectors

SAVE_BATCH_SIZE = 1024  # the most vectors that an interruption can lose
_PROGRESS_BATCH_SIZE = 64
_MAX_CACHED_VECTORS = 500_000


class EmbeddingStore(Protocol):
    """Persistent vectors of one encoder, by text."""

    def load_vectors(self, texts: Sequence[str]) -> Mapping[str, Vectors]:
        """Return the vectors of those `texts` that are stored."""

    def save_vectors(self, vectors: Mapping[str, Vectors]) -> None: ...


class CachingEncoder:
    """A thread-safe `Encoder` that passes to `encoder` only the texts that are neither cached nor stored."""

    def __init__(self, encoder: Encoder, store: EmbeddingStore | None = None) -> None:
        self._encoder = encoder
        self._store = store
        self._cache: LRUCache[str, Vectors] = LRUCache(_MAX_CACHED_VECTORS)
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        return self._encoder.name

    def encode(
        self,
        texts: Sequence[str],
        store: EmbeddingStore | None = None,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> Vectors:
        """Return (len(texts), width) unit rows.

        `store` replaces the default store for this call. `on_progress` receives the number of texts
        encoded so far and the number of cache misses.
        """
        if not texts:
            return self._encoder.encode([])
        store = store or self._store
        with self._lock:
            vectors = {text: self._cache[text] for text in texts if text in self._cache}
        misses = [text for text in dict.fromkeys(texts) if text not in vectors]
        if store and misses:
            vectors |= self._add_to_cache(store.load_vectors(misses))
            misses = [text for text in misses if text not in vectors]
        for start in range(0, len(misses), SAVE_BATCH_SIZE):
            batch = misses[start : start + SAVE_BATCH_SIZE]
            rows = encode_with_progress(self._encoder, batch, on_progress, start, len(misses))
            encoded = self._add_to_cache(dict(zip(batch, rows, strict=True)))
            vectors |= encoded
            if store:
                store.save_vectors(encoded)
        return np.array([vectors[text] for text in texts])

    def _add_to_cache(self, vectors: Mapping[str, Vectors]) -> Mapping[str, Vectors]:
        with self._lock:
            self._cache.update(vectors)
        return vectors


def encode_with_progress(
    encoder: Encoder,
    texts: Sequence[str],
    on_progress: Callable[[int, int], None] | None,
    done_count: int,
    total_count: int,
) -> Vectors:
    """Encode `texts`, which follow the first `done_count` of a job's `total_count` texts."""
    batch_size = _PROGRESS_BATCH_SIZE if on_progress else len(texts)
    batches = []
    for start in range(0, len(texts), batch_size):
        if on_progress:
            on_progress(min(done_count + start, total_count), total_count)
        batches.append(encoder.encode(texts[start : start + batch_size]))
    return np.concatenate(batches, dtype=np.float32)
