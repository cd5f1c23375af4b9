"""What assignment derives from the papers alone. One collection serves any number of taxonomies."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gist.assignment.values import PaperText
from gist.embeddings.stem_embeddings import embed_stems
from gist.numerics.arrays import Rows, Scores, Vectors
from gist.numerics.neighbours import find_nearest_neighbours
from gist.numerics.vectors import normalize_rows, normalize_sparse_rows
from gist.text.stems import stem_content_words
from gist.text.tfidf import build_count_matrix, compute_idf, compute_tfidf

_PRIOR_COUNT = 2  # pseudo-observations at the origin, so that centring does not erase a lone vector
_NEIGHBOUR_COUNT = 12
_NEIGHBOUR_POOL_SIZE = 60  # the nearest by embedding, which are then ranked with their terms too
_TERM_WEIGHT = 2  # of a TF-IDF cosine, which is smaller than an embedding cosine

Stems = tuple[str, ...]


class PaperCollection:
    def __init__(self, papers: Sequence[PaperText], vectors: Vectors) -> None:
        """`vectors` are the reference encoder's embeddings of the papers' summaries."""
        self.papers, self.vectors = papers, vectors
        self.ids = tuple(paper.id for paper in papers)
        self.centred_vectors = centre_rows(vectors)
        self.vocabulary: dict[str, int] = {}
        self.summaries = TextField([paper.summary for paper in papers], self.vocabulary)
        self.titles = TextField([paper.title for paper in papers], self.vocabulary)
        self.idf = compute_idf(len(papers) + _PRIOR_COUNT, self.summaries.counts.sign().sum(axis=0))

    def __len__(self) -> int:
        return len(self.papers)

    @cached_property
    def rows(self) -> Mapping[str, int]:
        return {id: row for row, id in enumerate(self.ids)}

    @cached_property
    def tfidf_vectors(self) -> csr_array:
        """(papers, terms) unit rows. A title's terms count twice."""
        return normalize_sparse_rows(compute_tfidf(self.summaries.counts + self.titles.counts, self.idf))

    @cached_property
    def neighbour_similarities(self) -> csr_array:
        """(papers, papers) `compute_similarities` of each paper's most similar other papers."""
        similarities = find_nearest_neighbours(self.centred_vectors, -0.99, _NEIGHBOUR_POOL_SIZE).tocoo()
        rows, columns = similarities.coords
        term_cosines = (self.tfidf_vectors[rows] * self.tfidf_vectors[columns]).sum(axis=1)
        values = (similarities.data + _TERM_WEIGHT * term_cosines) / (1 + _TERM_WEIGHT)
        order = np.lexsort((-values, rows))
        best = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < _NEIGHBOUR_COUNT]
        return csr_array((values[best], (rows[best], columns[best])), similarities.shape, np.float32)

    def compute_similarities(self, rows: Rows) -> Scores:
        """Return the (papers, len(rows)) weighted means of the embedding cosine and the TF-IDF cosine."""
        term_cosines = (self.tfidf_vectors @ self.tfidf_vectors[rows].T).toarray()
        cosines = self.centred_vectors @ self.centred_vectors[rows].T
        return (cosines + _TERM_WEIGHT * term_cosines) / (1 + _TERM_WEIGHT)

    def find_term_columns(self, stems: Sequence[str]) -> list[int]:
        """Return the column of each stem. An unknown stem gets the last column, which is empty."""
        return [self.vocabulary.get(stem, len(self.vocabulary)) for stem in stems]


class TextField:
    """The titles or the summaries of a collection. Matches are cached, so only new names cost time."""

    def __init__(self, texts: Sequence[str], vocabulary: dict[str, int]) -> None:
        self.stems = stems = [stem_content_words(text) for text in texts]
        self.counts = build_count_matrix(stems, vocabulary)
        self.lengths = np.array([len(row) for row in stems])
        self._vocabulary, self._lines = vocabulary, [join_stems(row) for row in stems]
        self._soft_matches: dict[str, Scores] = {}
        self._phrase_counts: dict[Stems, Scores] = {}

    def match_stems(self, stems: Sequence[str]) -> Scores:
        """Return (papers, stems): the static-embedding cosine of each stem to the text's nearest stem."""
        if new_stems := [stem for stem in stems if stem not in self._soft_matches]:
            cosines = self._term_vectors @ _embed_terms(new_stems).T
            rows = np.split(self.counts.indices, self.counts.indptr[1:-1])
            matches = np.array([cosines[terms].max(axis=0, initial=0) for terms in rows])
            self._soft_matches.update(zip(new_stems, matches.T.copy(), strict=True))
        return np.array([self._soft_matches[stem] for stem in stems]).T

    def count_phrases(self, phrases: Sequence[Stems]) -> Scores:
        """Return (papers, phrases): how often each phrase's stems occur in sequence."""
        for phrase in set(phrases) - self._phrase_counts.keys():
            counts, text = np.zeros(len(self._lines), np.float32), join_stems(phrase)
            rows = min(map(self._find_rows, phrase), key=len, default=[])
            counts[rows] = [self._lines[row].count(text) for row in rows]
            self._phrase_counts[phrase] = counts
        return np.array([self._phrase_counts[phrase] for phrase in phrases]).T

    def _find_rows(self, stem: str) -> list[int]:
        column, postings = self._vocabulary.get(stem, len(self._vocabulary)), self._postings
        return postings.indices[postings.indptr[column] : postings.indptr[column + 1]].tolist()

    @cached_property
    def _postings(self) -> csr_array:
        return self.counts.T.tocsr()

    @cached_property
    def _term_vectors(self) -> Vectors:
        return _embed_terms([*self._vocabulary, ""])


def centre_rows(vectors: Vectors) -> Vectors:
    """Subtract the mean and normalise. Within one topic all rows are alike, and only differences inform."""
    return normalize_rows(vectors - vectors.sum(axis=0) / (len(vectors) + _PRIOR_COUNT))


def join_stems(stems: Sequence[str]) -> str:
    """Pad each stem with its own spaces, so that a phrase matches only whole stems."""
    return f" {'  '.join(stems)} "


def _embed_terms(stems: Sequence[str]) -> Vectors:
    return normalize_rows(np.array([embed_stems((stem,)) for stem in stems]))
