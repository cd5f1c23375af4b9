"""The library in memory, for search: paper metadata, the BM25 index, and the stored vectors."""

import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Rows
from gist.progress import Progress
from gist.search.bm25 import SEGMENT_SIZE, Bm25, Segment
from gist.search.collection import Collection
from gist.search.packed import PackedVectors
from gist.text.search_terms import ANALYZER_VERSION
from storage import search
from storage.database import Database
from storage.errors import StoreError
from storage.vectors import iter_vector_batches

_SEGMENT_FORMAT_VERSION = 1  # increment when the tensors of `Segment` change
_VERSIONS = (ANALYZER_VERSION, _SEGMENT_FORMAT_VERSION)
_MIN_SEGMENT_SIZE = SEGMENT_SIZE // 10  # a segment with fewer valid papers is merged into new ones


class LibraryIndex:
    """One revision of the library. The constructor indexes the papers that no stored segment covers."""

    def __init__(self, database: Database, encoder: Encoder, read_only: bool, progress: Progress) -> None:
        self._database, self._encoder, self._read_only = database, encoder, read_only
        with self._database.read() as cursor:
            papers = search.load_paper_metadata(cursor)
            stored_segments = search.list_segments(cursor, _VERSIONS)
        self._ids = papers["id"].combine_chunks()
        segments = self._update_segments(stored_segments, papers["revision"].to_numpy(), progress)
        ids, titles, urls = (papers[name].to_pylist() for name in ("id", "title", "url"))
        self.collection = Collection(ids, titles, papers["date"].to_numpy(), urls, Bm25(segments, len(ids)))
        self._vectors: PackedVectors | None = None
        self._vectors_revision: int | None = None
        self._lock = threading.Lock()

    def load_vectors(self, revision: int) -> PackedVectors:
        """Return the vectors at `revision`, reading only those stored since the previous call."""
        with self._lock:
            if self._vectors is None:
                self._vectors = PackedVectors(len(self._ids), self._encoder.encode([]).shape[1])
            if revision != self._vectors_revision and len(
                missing := np.flatnonzero(self._vectors.missing_mask)
            ):
                with self._database.read() as cursor:
                    for rows, vectors in iter_vector_batches(cursor, self._encoder.name, self._ids, missing):
                        self._vectors.set_rows(rows, vectors)
            self._vectors_revision = revision
            return self._vectors

    def _update_segments(
        self, stored_segments: pa.Table, revisions: NDArray[np.int64], progress: Progress
    ) -> list[tuple[Segment, Rows]]:
        is_indexed = np.zeros(len(self._ids), bool)
        paper_ids = stored_segments["papers"].combine_chunks()
        segments = {}
        rows_by_segment = np.split(self._find_rows(paper_ids.flatten()), paper_ids.offsets.to_numpy()[1:-1])
        segment_rows = stored_segments.drop_columns("papers").to_pylist()
        for segment_row, rows in zip(segment_rows, rows_by_segment, strict=False):
            existing_rows = rows[rows >= 0]
            is_valid = (revisions[existing_rows] <= segment_row["revision"]) & ~is_indexed[existing_rows]
            rows[rows >= 0] = np.where(is_valid, existing_rows, -1)
            is_indexed[rows[rows >= 0]] = True
            segments[segment_row["id"]] = Segment.from_bytes(segment_row["postings"]), rows
        if is_indexed.all():
            return list(segments.values())

        small_ids = [
            id for id, (_, rows) in segments.items() if np.count_nonzero(rows >= 0) < _MIN_SEGMENT_SIZE
        ]
        for segment_id in small_ids:
            _, rows = segments.pop(segment_id)
            is_indexed[rows[rows >= 0]] = False
        return [*segments.values(), *self._build_segments(np.flatnonzero(~is_indexed), small_ids, progress)]

    def _build_segments(
        self, rows: Rows, replaced_ids: Sequence[str], progress: Progress
    ) -> list[tuple[Segment, Rows]]:
        segments = []
        for start in range(0, len(rows), SEGMENT_SIZE):
            progress("Indexing the library's words", start, len(rows))
            batch = self._ids.take(rows[start : start + SEGMENT_SIZE]).to_pylist()
            with self._database.read() as cursor:
                revision, texts = search.load_summary_texts(cursor, batch)
            ids, segment = texts["id"].combine_chunks(), Segment.from_texts(texts["summary"].combine_chunks())
            if not self._read_only:
                with suppress(StoreError), self._database.write() as cursor:  # it can be rebuilt
                    search.delete_segments(cursor, _VERSIONS, replaced_ids)
                    search.insert_segment(cursor, _VERSIONS, revision, ids, segment.to_bytes())
            segments.append((segment, self._find_rows(ids)))
        return segments

    def _find_rows(self, ids: pa.Array) -> Rows:
        """Return the row of each of `ids`, or -1 for a paper that is not in this revision."""
        return pc.index_in(ids, self._ids).fill_null(-1).to_numpy().astype(np.intp)
