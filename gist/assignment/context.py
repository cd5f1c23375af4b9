"""Features of (paper, concept) pairs from the user's examples and the other papers' first guesses."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, issparse

from gist.assignment.collection import PaperCollection
from gist.assignment.features import Feature, PairFeatures
from gist.numerics.arrays import Scores, Vectors

_NEIGHBOUR_SHARPNESS = 14
_RIDGE_PENALTY = 0.4
_MAX_EXAMPLES = 1500  # for the kernel regression, which takes cubic time; more are thinned evenly
_MIN_BELIEF = 0.01  # smaller ones are dropped, so that the products are sparse


class ExampleModel:
    """Kernel ridge regression from the examples to all papers. `examples` is 1 where a user filed a paper."""

    def __init__(self, collection: PaperCollection, examples: Scores) -> None:
        self.examples = examples
        rows = np.flatnonzero(examples.any(axis=1))
        self._rows = rows[:: 1 + len(rows) // _MAX_EXAMPLES]
        similarities = collection.compute_similarities(self._rows)
        gram_matrix = similarities[self._rows] + _RIDGE_PENALTY * np.eye(len(self._rows), dtype=np.float32)
        self._weights = np.linalg.solve(gram_matrix, similarities.T).T
        self._votes = np.exp(_NEIGHBOUR_SHARPNESS * similarities.clip(max=0.5) - 2)

    def predict(self, targets: Scores) -> Scores:
        """Return (papers, concepts) estimates of `targets`, of which only the examples' rows are read."""
        return self._weights @ targets[self._rows]

    def count_votes(self) -> Scores:
        return self._votes @ self.examples[self._rows]


def generate_context(pairs: PairFeatures, guesses: Scores, model: ExampleModel) -> Iterator[Feature]:
    """Yield features, given the first stage's `guesses`. No paper votes for itself."""
    own, parents, examples = pairs.own_columns, pairs.parent_columns, model.examples
    beliefs = np.where(examples.any(axis=1, keepdims=True), examples, guesses * (guesses > _MIN_BELIEF))
    yield np.log(guesses + 1e-3), own
    yield np.log(guesses @ pairs.subtrees + 1e-3), parents
    for weights in (beliefs, examples):
        yield np.log1p((weights.sum(axis=0) - weights).clip(0, 50)), own
        for vectors in (pairs.collection.centred_vectors, pairs.collection.tfidf_vectors):
            yield _compute_centroid_cosines(vectors, weights), own
    kernel = pairs.collection.neighbour_similarities.copy()
    kernel.data = np.exp(_NEIGHBOUR_SHARPNESS * kernel.data.clip(max=0.5) - 2)
    for votes in (kernel @ beliefs, model.count_votes()):
        fractions = votes / (votes.sum(axis=1, keepdims=True) + 1e-6)
        yield np.log1p(votes), own
        yield np.sqrt(fractions), own
        yield fractions @ pairs.subtrees, parents
    predictions = model.predict(examples)
    yield predictions, own
    yield predictions @ pairs.subtrees, parents
    yield predictions - model.predict(guesses), own  # the first stage's expected error


def _compute_centroid_cosines(vectors: Vectors | csr_array, weights: Scores) -> Scores:
    """Return each paper's cosine to each concept's `weights`-weighted centroid of the other papers."""
    if not weights.any():
        return weights
    sums = csr_array(weights).T @ vectors
    sums = sums.toarray() if issparse(sums) else sums
    products = vectors @ sums.T
    square_norms = (sums * sums).sum(axis=1) - 2 * weights * products + weights**2
    return (products - weights) / np.sqrt(square_norms.clip(min=0) + 0.25)
