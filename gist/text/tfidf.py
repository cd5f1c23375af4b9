"""Term counts, inverse document frequencies and TF-IDF weights."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gist.numerics.vectors import normalize_sparse_rows


def build_count_matrix[Term](documents: Iterable[Iterable[Term]], columns: dict[Term, int]) -> csr_array:
    """Return (documents, terms + 1) counts, adding new terms to `columns`. The last column is empty."""
    rows = [[columns.setdefault(term, len(columns)) for term in document] for document in documents]
    indices = np.array([column for row in rows for column in row], np.intp)
    offsets = np.cumsum([0, *map(len, rows)])
    counts = csr_array((np.ones(len(indices), np.float32), indices, offsets), (len(rows), len(columns) + 1))
    counts.sum_duplicates()
    return counts


def compute_idf(
    document_count: int, frequencies: NDArray, *, count_smoothing: float = 1, frequency_smoothing: float = 0.5
) -> NDArray:
    """Return the (terms,) inverse of the document `frequencies`, on a log scale."""
    return np.log((document_count + count_smoothing) / (frequencies + frequency_smoothing))


def compute_tfidf(
    counts: csr_array, idf: NDArray, scale_counts: Callable[[NDArray], NDArray] = lambda tf: 1 + np.log(tf)
) -> csr_array:
    """Return (documents, terms) weights: the scaled non-zero `counts` times `idf`, without normalisation."""
    weights = scale_counts(counts.data) * idf[counts.indices]
    return csr_array((weights, counts.indices.copy(), counts.indptr.copy()), counts.shape)


class TfidfVectorizer:
    """TF-IDF over the vocabulary of `texts`, as `tokenize` splits them."""

    def __init__(self, texts: Sequence[str], tokenize: Callable[[str], Iterable[str]]) -> None:
        self._tokenize = tokenize
        frequency_by_term = Counter(term for text in texts for term in dict.fromkeys(tokenize(text)))
        self._columns = {term: column for column, term in enumerate(frequency_by_term)}
        frequencies = np.array([*frequency_by_term.values()], np.float32)
        self._idf = 1 + compute_idf(len(texts), frequencies, frequency_smoothing=1)

    def transform(self, texts: Sequence[str]) -> csr_array:
        """Return (texts, terms) rows of unit length. Terms outside the vocabulary are ignored."""
        documents = ([term for term in self._tokenize(text) if term in self._columns] for text in texts)
        counts = build_count_matrix(documents, self._columns)[:, :-1]
        return normalize_sparse_rows(compute_tfidf(counts.astype(np.float64), self._idf)).astype(np.float32)
