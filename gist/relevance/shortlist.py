"""The papers that a classifier scores, with their term counts."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gist.corpus.paper import Paper, PaperVectors
from gist.numerics.arrays import Flags, Floats, Rows, Vectors
from gist.numerics.vectors import normalize_sparse_rows
from gist.relevance.near_duplicates import find_distinct_rows
from gist.text.search_terms import count_terms
from gist.text.tfidf import compute_idf, compute_tfidf

MAX_SEED_SIMILARITY = 1.1


@dataclass(frozen=True)
class Shortlist:
    papers: Sequence[Paper]
    embed_papers: PaperVectors

    @cached_property
    def term_counts(self) -> csr_array:
        return count_terms([paper.summary for paper in self.papers])[0]

    @cached_property
    def is_distinct(self) -> Flags:
        """Only these papers become seeds or contribute to a statistic; the others are near-duplicates."""
        return find_distinct_rows(self.term_counts)

    @cached_property
    def term_vectors(self) -> csr_array:
        """Unit-length TF-IDF rows."""
        counts = self.term_counts
        frequencies = np.bincount(counts[self.is_distinct].indices, minlength=counts.shape[1])
        idf = compute_idf(int(self.is_distinct.sum()), frequencies)
        return normalize_sparse_rows(compute_tfidf(counts, idf, np.sqrt))

    def find_rows(self, ids: Container[str]) -> Rows:
        return np.flatnonzero([paper.id in ids for paper in self.papers])

    def embed_rows(self, rows: Rows) -> Vectors:
        return self.embed_papers([self.papers[row] for row in rows.tolist()])

    def compute_term_similarity(self, seeds: Rows, is_negative: Flags, negative_weight: float) -> Floats:
        """Return the TF-IDF cosine to `seeds` minus that to the negatives (Rocchio), over the seeds' median.

        The negative term distinguishes related topics, such as speech synthesis and speech recognition.
        """
        vectors = self.term_vectors
        seed_similarity = vectors @ vectors[seeds].mean(axis=0)
        negatives = np.setdiff1d(np.flatnonzero(is_negative & self.is_distinct), seeds)
        negative_similarity = vectors @ vectors[negatives].sum(axis=0) / (len(negatives) + 1)
        margin = seed_similarity - negative_weight * negative_similarity
        median_margin = max(np.median(margin[seeds]), 0.1 * np.median(seed_similarity[seeds]), 1e-9)
        return np.clip(margin / median_margin, -0.5, 1.2)

    def compute_seed_similarity(self, rows: Rows, seeds: Rows) -> Floats:
        """Return each row's mean cosine to `seeds`, excluding itself, divided by the seeds' median.

        `rows` is sorted and contains `seeds`.
        """
        vectors, seeds = self.embed_rows(rows), rows.searchsorted(seeds)
        total = vectors @ vectors[seeds].sum(axis=0, dtype=float)
        mean = total / len(seeds)
        if len(seeds) > 1:
            mean[seeds] = (total[seeds] - 1) / (len(seeds) - 1)
        return np.clip(mean / max(np.median(mean[seeds]), 1e-9), 0, MAX_SEED_SIMILARITY)


def select_top_indexes(scores: Floats, count: int) -> Rows:
    return np.argsort(-scores, kind="stable")[:count]
