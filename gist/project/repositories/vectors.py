"""Papers' vectors, encoded on first use and then stored."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from gist.corpus.paper import Paper
from gist.embeddings.cache import SAVE_BATCH_SIZE, CachingEncoder, encode_with_progress
from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Vectors
from gist.progress import Progress, ignore_progress
from storage import vectors as vector_storage
from storage.database import Database
from storage.errors import StoreError

_ACTIVITY = "Encoding papers"


class StoredVectors:
    """A `PaperVectors`. Encoding happens outside any transaction, so it does not hold the file lock."""

    def __init__(self, database: Database, encoder: Encoder, read_only: bool = False) -> None:
        self._database = database
        self._encoder = encoder
        self._read_only = read_only
        self._cache = CachingEncoder(encoder)

    def __call__(self, papers: Sequence[Paper], progress: Progress = ignore_progress) -> Vectors:
        """Return (len(papers), dimensions) unit rows. Only those of library papers are stored."""
        keys = [(paper.id, paper.summary) for paper in papers]
        store = _PaperVectorStore(self._database, self._encoder, keys, self._read_only)
        return self._cache.encode([summary for _, summary in keys], store, partial(progress, _ACTIVITY))

    def get_coverage(self) -> tuple[int, int]:
        """Return the number of papers that have a vector from this encoder, and the number of all papers."""
        with self._database.read() as cursor:
            return vector_storage.get_coverage(cursor, self._encoder.name)

    def encode_missing(self, progress: Progress = ignore_progress) -> int:
        """Encode the papers that have no vector, newest first, and return their count. Safe to interrupt."""
        initial_count, total_count = self.get_coverage()
        encoded_count = 0
        while True:
            with self._database.read() as cursor:
                batch = vector_storage.list_unencoded_papers(cursor, self._encoder.name, SAVE_BATCH_SIZE)
            if not batch:
                return encoded_count
            ids, summaries = zip(*batch, strict=True)
            on_progress = partial(progress, _ACTIVITY)
            vectors = encode_with_progress(
                self._encoder, summaries, on_progress, initial_count + encoded_count, total_count
            )
            with self._database.write() as cursor:
                vector_storage.insert_vectors(cursor, self._encoder.name, ids, summaries, vectors)
            encoded_count += len(batch)


class _PaperVectorStore:
    """The `EmbeddingStore` of the papers whose (id, summary) pairs are `keys`."""

    def __init__(
        self, database: Database, encoder: Encoder, keys: Sequence[tuple[str, str]], read_only: bool
    ) -> None:
        self._database, self._encoder, self._keys, self._read_only = database, encoder, keys, read_only

    def load_vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        ids, summaries = self._select_keys(set(texts))
        with self._database.read() as cursor:
            positions, vectors = vector_storage.load_vectors(cursor, self._encoder.name, ids, summaries)
        return dict(zip((summaries[position] for position in positions), vectors, strict=True))

    def save_vectors(self, vectors: Mapping[str, Vectors]) -> None:
        if self._read_only:
            return
        ids, summaries = self._select_keys(vectors)
        rows = np.array([vectors[summary] for summary in summaries])
        # A vector can be recomputed, so a full disk need not stop a search.
        with suppress(StoreError), self._database.write() as cursor:
            vector_storage.insert_vectors(cursor, self._encoder.name, ids, summaries, rows)

    def _select_keys(self, summaries: Container[str]) -> tuple[list[str], list[str]]:
        keys = [(paper_id, summary) for paper_id, summary in self._keys if summary in summaries]
        return [paper_id for paper_id, _ in keys], [summary for _, summary in keys]
