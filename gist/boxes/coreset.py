"""Novelty-aware coreset selection (§3.3.2)."""

import math
from dataclasses import dataclass

import numpy as np

from gist.numerics.arrays import Floats, Rows, Vectors

_MAX_BATCH_SIZE = 256  # per epoch, for new and for old examples separately


@dataclass(frozen=True, eq=False)
class ReplaySampler:
    """Samples the networks' training rows: the new examples, and a coreset of the old ones."""

    new_rows: Rows
    old_rows: Rows
    probabilities: Floats  # the sampling probability of each of `old_rows`
    coreset_fraction: float

    @property
    def coreset_size(self) -> int:
        return min(math.ceil(self.coreset_fraction * len(self.old_rows)), _MAX_BATCH_SIZE)

    def draw(self, rng: np.random.Generator) -> tuple[Rows, Floats]:
        """Return the rows and weights for one epoch. A fixed coreset would cause catastrophic forgetting."""
        new_rows = (
            self.new_rows
            if len(self.new_rows) <= _MAX_BATCH_SIZE
            else rng.choice(self.new_rows, _MAX_BATCH_SIZE, replace=False)
        )
        weights = np.full(len(new_rows), len(self.new_rows) / max(len(new_rows), 1))
        if not self.coreset_size:
            return new_rows, weights
        edges, coreset_weights = draw_coreset(self.probabilities, self.coreset_size, rng)
        return np.append(new_rows, self.old_rows[edges]), np.append(
            weights, coreset_weights * len(self.old_rows)
        )


def compute_novelty(embeddings: Vectors, old_edges: Rows, new_edges: Rows) -> Floats:
    """Return one minus each old edge's maximum cosine similarity to a new edge, shape (len(old_edges),).

    Edges are (m, 2) row indexes into the unit vectors `embeddings`. An edge's vector is the concatenation of
    the embeddings of its endpoints.
    """
    if not len(new_edges):
        return np.ones(len(old_edges))
    old_vectors, new_vectors = (
        embeddings[edges].reshape(len(edges), 2 * embeddings.shape[1]) for edges in (old_edges, new_edges)
    )
    return 1 - (old_vectors @ new_vectors.T).max(axis=1).astype(np.float64) / 2


def compute_sampling_distribution(losses: Floats, novelties: Floats, lambda_nov: float) -> Floats:
    """Return the distribution of Proposition 1, with Π_ERM proportional to `losses`."""
    tilted = losses * np.exp(lambda_nov * (novelties - novelties.max()))
    return tilted / tilted.sum()


def draw_coreset(probabilities: Floats, size: int, rng: np.random.Generator) -> tuple[Rows, Floats]:
    """Return at most `size` distinct edge indexes and their weights, which sum to one (Proposition 2).

    Training minimises the unweighted mean loss, so each draw has importance weight 1 / Π. Systematic sampling
    produces fewer duplicates than independent draws.
    """
    quantiles = (rng.random() + np.arange(size)) / size
    draws = np.searchsorted(np.cumsum(probabilities), quantiles).clip(max=len(probabilities) - 1)
    edges, counts = np.unique(draws, return_counts=True)
    weights = counts / probabilities[edges]
    return edges, weights / weights.sum()
