"""Pairwise similarity of accepted papers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse

from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Vectors
from gist.numerics.vectors import normalize_rows
from gist.programme.authors import resolve_authors
from gist.programme.grouping import Labels, Matrix
from gist.programme.model import Submission
from gist.progress import Progress, ignore_progress
from gist.text.search_terms import extract_terms
from gist.text.tfidf import build_count_matrix, compute_idf, compute_tfidf

_TITLE_WEIGHT = 0.5  # relative to 1 for the summary embedding and 1 for TF-IDF
_TITLE_REPEATS = 3  # weight of the title in the term counts
_PAPERS_PER_COMPONENT = 6
_MAX_COMPONENTS = 200
_SHARED_AUTHOR_BONUS = 3.0  # standard deviations; it also reduces author conflicts
_SATURATION = 4.0  # standard deviations
_BATCH_SIZE = 64


class PaperSimilarity:
    """Embeddings and affinities of `papers`, in title order so that the input order has no effect."""

    def __init__(
        self, papers: Iterable[Submission], encoder: Encoder, progress: Progress = ignore_progress
    ) -> None:
        self.papers = sorted(papers, key=lambda paper: (paper.title, paper.abstract, paper.id))
        self.encoder = encoder
        self._rows = {paper.id: row for row, paper in enumerate(self.papers)}
        texts = [text for paper in self.papers for text in (paper.summary, paper.title)]
        vectors = encode_with_progress(encoder, texts, "Reading the papers", progress)
        self.summary_embeddings = vectors[::2]
        # Centred, because the component common to all papers does not discriminate between sessions.
        self._summary_vectors, self._title_vectors = _center_rows(vectors[::2]), _center_rows(vectors[1::2])

    def get_rows(self, papers: Iterable[str]) -> Labels:
        return np.array([self._rows[paper] for paper in papers], np.intp)

    @cached_property
    def embeddings(self) -> Vectors:
        """(papers, width) unit rows, comparable with phrase embeddings."""
        return normalize_rows(self._summary_vectors + self._title_vectors)

    @cached_property
    def affinity(self) -> Matrix:
        """(papers, papers) in (-1, 1), with a zero diagonal; 0 is the affinity of a random pair."""
        direct = _standardize(self._summary_vectors @ self._summary_vectors.T)
        direct += _standardize(_compute_tfidf_cosines(self.papers))
        direct += _TITLE_WEIGHT * _standardize(self._title_vectors @ self._title_vectors.T)
        authors = build_count_matrix(resolve_authors(self.papers).values(), {})
        direct = _standardize(direct + _SHARED_AUTHOR_BONUS * (authors @ authors.T).sign().toarray())
        return _saturate(direct + _standardize(_compute_spectral_cosines(direct)))

    def compute_guided_affinity(self, concept_weights: Matrix) -> Matrix:
        """Return the affinity combined with the cosines of the (papers, concepts) `concept_weights`."""
        profiles = _center_rows(normalize_rows(concept_weights))
        return _saturate(_standardize(self.affinity) + 0.5 * _standardize(profiles @ profiles.T))

    def compute_fits(self, groups: Sequence[Sequence[str]]) -> Matrix:
        """Return each paper's mean affinity to the other members of each group, as (papers, groups)."""
        members = self._build_membership(groups)
        return (members.T @ self.affinity).T / np.maximum(members.sum(axis=0) - members.toarray(), 1)

    def compute_group_affinity(
        self, groups: Sequence[Sequence[str]], affinity: Matrix | None = None
    ) -> Matrix:
        """Return the (groups, groups) mean affinity between the papers of two groups."""
        members = self._build_membership(groups)
        sizes = np.maximum(members.sum(axis=0), 1)
        affinity = self.affinity if affinity is None else affinity
        return members.T @ (members.T @ affinity).T / np.outer(sizes, sizes)

    def _build_membership(self, groups: Sequence[Sequence[str]]) -> sparse.csc_array:
        rows = self.get_rows(paper for group in groups for paper in group)
        starts = np.cumsum([0, *map(len, groups)])
        return sparse.csc_array(
            (np.ones(len(rows), np.float32), rows, starts), (len(self.papers), len(groups))
        )


def encode_with_progress(
    encoder: Encoder, texts: Sequence[str], activity: str, progress: Progress
) -> Vectors:
    batches = []
    for start in range(0, len(texts), _BATCH_SIZE):
        progress(activity, start, len(texts))
        batches.append(encoder.encode(texts[start : start + _BATCH_SIZE]))
    return np.concatenate(batches or [encoder.encode([])])


def _center_rows(rows: Matrix) -> Matrix:
    return normalize_rows(rows - rows.mean(axis=0))


def _compute_tfidf_cosines(papers: Sequence[Submission]) -> Matrix:
    """Return the centred cosines of TF-IDF vectors over stem unigrams and bigrams."""

    def extract_features(text: str) -> list[str]:
        stems = extract_terms(text)
        return [*stems, *map(" ".join, pairwise(stems))]

    counts = build_count_matrix(
        (extract_features(p.title) * _TITLE_REPEATS + extract_features(p.abstract) for p in papers), {}
    )
    frequencies = np.bincount(counts.indices)
    idf = compute_idf(len(papers), frequencies, count_smoothing=0, frequency_smoothing=0)
    weights = compute_tfidf(counts, idf * (frequencies > 1)).astype(np.float32)
    cosines = _normalize_gram_matrix((weights @ weights.T).toarray())
    means = cosines.mean(axis=0)
    return _normalize_gram_matrix(cosines - means - means[:, None] + means.mean())


def _compute_spectral_cosines(affinity: Matrix) -> Matrix:
    """Return cosines in the leading eigenvectors of `affinity`, high for papers with the same neighbours."""
    size = len(affinity)
    component_count = min(max(size // _PAPERS_PER_COMPONENT, 2), _MAX_COMPONENTS, size)
    filled = affinity + np.diag(affinity.max(axis=1))
    eigenvalues, eigenvectors = linalg.eigh(filled, subset_by_index=(size - component_count, size - 1))
    coordinates = normalize_rows(eigenvectors * np.sqrt(eigenvalues.clip(0)))
    return coordinates @ coordinates.T


def _normalize_gram_matrix(products: Matrix) -> Matrix:
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-6))
    return np.divide(products, np.outer(lengths, lengths), dtype=np.float32)


def _standardize(similarities: Matrix) -> Matrix:
    scaled = (similarities + similarities.T).astype(np.float32)
    np.fill_diagonal(scaled, 0)
    scaled /= np.maximum(scaled.std(), np.float32(1e-3))
    return scaled


def _saturate(similarities: Matrix) -> Matrix:
    """Apply tanh, so that a near-duplicate pair cannot outweigh the rest of a session."""
    return np.tanh(_standardize(similarities) / _SATURATION)
