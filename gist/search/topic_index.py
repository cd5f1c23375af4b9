"""What ranking derives from a topic's papers alone. One index serves every taxonomy and query of a step."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from heapq import nlargest

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from gist.assignment.collection import centre_rows
from gist.corpus.paper import Paper
from gist.embeddings.stem_embeddings import embed_stems
from gist.numerics.arrays import Rows, Scores, Vectors
from gist.numerics.vectors import normalize_rows, normalize_sparse_rows
from gist.search.bm25 import Bm25
from gist.text.search_terms import count_terms, extract_terms
from gist.text.tfidf import build_count_matrix, compute_idf, compute_tfidf

KERNEL_SHARPNESS = 4
_TFIDF_WEIGHT = 2  # TF-IDF cosines are smaller than those of the centred vectors
_MAX_SIMILARITY = 1.2  # so that a near-duplicate does not outweigh all other neighbours
_NEIGHBOUR_COUNT = 8
_MAX_NEIGHBOUR_CANDIDATES = 1024  # a larger topic is sampled, so that indexing takes linear time
_MAX_COVERAGE_TERMS = 12
_MAX_IDF, _UNKNOWN_TERM_IDF = 4, 3


class TopicIndex:
    def __init__(self, papers: Sequence[Paper], vectors: Vectors, bm25: Bm25) -> None:
        """`vectors` and `bm25` have `papers` in the same order."""
        self.vectors, self.bm25 = vectors, bm25
        self._centred_vectors, self._mean_direction = (
            centre_rows(vectors),
            normalize_rows(vectors.mean(axis=0)),
        )
        # A summary starts with the title, so a title's terms count twice.
        counts, vocabulary = count_terms([f"{paper.title} {paper.summary}" for paper in papers])
        self._columns = {term: column for column, term in enumerate(vocabulary)}
        self._idf = compute_idf(len(papers) + 2, counts.sign().sum(axis=0)).astype(np.float32)
        self.tfidf_vectors = self._normalize_counts(counts)
        self.title_vectors = self._vectorize_texts([paper.title for paper in papers])

    def compute_centred_cosines(self, query: Vectors) -> Scores:
        """Return the (papers,) cosines with `query` after removing the direction that all papers share."""
        return self._centred_vectors @ normalize_rows(
            query - self._mean_direction * (query @ self._mean_direction)
        )

    def compute_title_cosines(self, query: str) -> Scores:
        return self.title_vectors @ self._vectorize_texts([query]).toarray()[0]

    def compute_coverages(self, term_weights: Mapping[str, float]) -> tuple[Scores, Scores]:
        """Return how well each summary, and each title, covers the terms with its most similar terms."""
        weights = {term: weight * self._get_capped_idf(term) for term, weight in term_weights.items()}
        terms = nlargest(_MAX_COVERAGE_TERMS, weights, key=weights.__getitem__)
        summary_coverage, title_coverage = np.zeros((2, len(self.vectors)), np.float32)
        for term in terms:
            similarities = self._term_vectors @ normalize_rows(embed_stems((term,)))
            fraction = weights[term] / sum(weights[other] for other in terms)
            summary_coverage += fraction * _compute_row_maxima(self.tfidf_vectors, similarities)
            title_coverage += fraction * _compute_row_maxima(self.title_vectors, similarities)
        return summary_coverage, title_coverage

    def compute_similarities(self, rows: Rows) -> Scores:
        """Return the (papers, rows) similarities of vectors and terms, 0 between a paper and itself."""
        similarities = self._centred_vectors @ self._centred_vectors[rows].T
        similarities += _TFIDF_WEIGHT * (self.tfidf_vectors @ self.tfidf_vectors[rows].T).toarray()
        similarities[rows, np.arange(len(rows))] = 0
        return similarities.clip(max=_MAX_SIMILARITY)

    def compute_term_feedback(self, weights: Scores) -> Scores:
        """Return each paper's mean TF-IDF cosine with the others by `weights`, less the plain mean."""
        weights = weights - weights.mean()
        return self.tfidf_vectors @ (weights @ self.tfidf_vectors) - weights

    def average_neighbours(self, scores: Scores) -> Scores:
        rows, similarities = self._neighbours
        return (softmax(KERNEL_SHARPNESS * similarities, axis=1) * scores[rows]).sum(axis=1)

    @cached_property
    def densities(self) -> Scores:
        """Each paper's mean similarity to its neighbours."""
        return self._neighbours[1].mean(axis=1)

    @cached_property
    def _neighbours(self) -> tuple[Rows, Scores]:
        """The (papers, neighbours) rows of each paper's nearest papers, and their similarities."""
        paper_count = len(self.vectors)
        candidates = np.linspace(0, paper_count - 1, min(paper_count, _MAX_NEIGHBOUR_CANDIDATES), dtype=int)
        similarities, count = self.compute_similarities(candidates), min(_NEIGHBOUR_COUNT, paper_count)
        nearest = np.argpartition(-similarities, count - 1, axis=1)[:, :count]
        return candidates[nearest], np.take_along_axis(similarities, nearest, axis=1)

    @cached_property
    def _term_vectors(self) -> Vectors:
        """Static embeddings of the vocabulary, and an extra row, so that the array is never empty."""
        return normalize_rows(np.array([embed_stems((term,)) for term in [*self._columns, ""]]))

    def _get_capped_idf(self, term: str) -> float:
        return min(self._idf[self._columns[term]], _MAX_IDF) if term in self._columns else _UNKNOWN_TERM_IDF

    def _vectorize_texts(self, texts: Sequence[str]) -> csr_array:
        documents = ([term for term in extract_terms(text) if term in self._columns] for text in texts)
        return self._normalize_counts(build_count_matrix(documents, self._columns)[:, :-1])

    def _normalize_counts(self, counts: csr_array) -> csr_array:
        return normalize_sparse_rows(compute_tfidf(counts.astype(np.float32), self._idf))


def _compute_row_maxima(matrix: csr_array, column_values: Scores) -> Scores:
    """Return each row's highest value of `column_values` among its stored columns, or 0 for an empty row."""
    has_columns, maxima = np.diff(matrix.indptr) > 0, np.zeros(matrix.shape[0], np.float32)
    maxima[has_columns] = np.maximum.reduceat(column_values[matrix.indices], matrix.indptr[:-1][has_columns])
    return maxima
