"""Okapi BM25 over a segmented inverted index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from gist.numerics.arrays import Rows, Scores
from gist.text.keys import hash_texts
from gist.text.search_terms import count_terms, extract_terms

K1, B = 1.5, 0.75
SEGMENT_SIZE = 20_000  # text indices are 16-bit
_TENSOR_KEYS = ("keys", "starts", "texts", "counts", "lengths")  # stored; in field order


@dataclass(frozen=True)
class Segment:
    """Raw term counts, independent of other segments."""

    keys: NDArray[np.int64]  # (terms,) ascending
    offsets: NDArray[np.int64]  # (terms + 1,) into `text_indices` and `counts`
    text_indices: NDArray[np.uint16]
    counts: NDArray[np.uint8]
    lengths: NDArray[np.int32]  # (texts,) in terms

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> Segment:
        counts, vocabulary = count_terms(texts)
        keys = hash_texts(vocabulary)
        order = np.argsort(keys)
        by_term = counts.tocsc()[:, order]
        return cls(
            keys[order],
            by_term.indptr.astype(np.int64),
            by_term.indices.astype(np.uint16),
            np.minimum(by_term.data, 255).astype(np.uint8),
            counts.sum(axis=1).astype(np.int32),
        )

    @classmethod
    def from_bytes(cls, body: bytes) -> Segment:
        tensors = safetensors.numpy.load(body)
        return cls(*(tensors[key] for key in _TENSOR_KEYS))

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(dict(zip(_TENSOR_KEYS, vars(self).values(), strict=True)))

    def find_postings(self, key: np.int64) -> slice:
        index = self.keys.searchsorted(key)
        is_present = index < len(self.keys) and self.keys[index] == key
        return slice(self.offsets[index], self.offsets[index + 1]) if is_present else slice(0)


class Bm25:
    """Lucene's variant, whose scores are never negative, however small the collection."""

    def __init__(self, segments: Sequence[tuple[Segment, Rows]], size: int) -> None:
        """Each of `segments` is paired with the row of each of its texts, or -1 for an obsolete text."""
        self._segments = segments
        self._text_count = size
        lengths = np.zeros(size, np.float32)
        for segment, rows in segments:
            lengths[rows[rows >= 0]] = segment.lengths[rows >= 0]
        self._length_norms = K1 * (1 - B + B * lengths * size / max(float(lengths.sum(dtype=float)), 1))
        self._get_term_scores = lru_cache(maxsize=256)(self._compute_term_scores)

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> Bm25:
        batches = [
            range(len(texts))[start : start + SEGMENT_SIZE] for start in range(0, len(texts), SEGMENT_SIZE)
        ]
        return cls(
            [(Segment.from_texts(texts[rows.start : rows.stop]), np.array(rows)) for rows in batches],
            len(texts),
        )

    def score_query(self, query: str) -> Scores:
        """Return (size,) scores, zero for a text with none of the terms of `query`."""
        scores = np.zeros(self._text_count, np.float32)
        for term in extract_terms(query) if self._text_count else ():
            np.add.at(scores, *self._get_term_scores(term))
        return scores

    def _compute_term_scores(self, term: str) -> tuple[Rows, Scores]:
        (key,) = hash_texts([term])
        spans = [(segment, rows, segment.find_postings(key)) for segment, rows in self._segments]
        rows = np.concatenate([rows.take(segment.text_indices[span]) for segment, rows, span in spans])
        counts = np.concatenate([segment.counts[span] for segment, _, span in spans]).astype(np.float32)
        rows, counts = rows[rows >= 0], counts[rows >= 0]
        idf = np.float32(np.log1p((self._text_count - len(rows) + 0.5) / (len(rows) + 0.5)))
        return rows, idf * counts / (counts + self._length_norms[rows])
