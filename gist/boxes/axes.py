"""The linear part of the word-to-box network: the novelty axis and the semantic axes."""

from typing import NamedTuple

import numpy as np

from gist.boxes.hierarchy import Hierarchy
from gist.numerics.arrays import Scores, Vectors
from gist.numerics.vectors import normalize_rows

SEMANTIC_SCALE = 6.0  # the length of a unit vector that lies in the span of the semantic axes
OWN_WEIGHT = 0.75  # of a concept's own prototype in its centre; each child's centre has weight 1

_NAME_WEIGHT = 1.5  # in a prototype; the direction of the concept's papers has weight 1
_PAPER_VARIANCE_WEIGHT = 0.1  # of the papers' covariance in the choice of axes; the prototypes' has weight 1
_PRIOR_COUNT = 2  # pseudo-observations at the origin, so that centring does not erase a lone vector
_RIDGE_PENALTY = 3.0
_MIN_NOVELTY_STD = 0.02


class Axes(NamedTuple):
    """Names and papers are centred separately, because the encoder sets the two kinds of text apart."""

    paper_mean: Vectors  # (width,)
    name_mean: Vectors  # (width,)
    directions: Vectors  # (width, k) orthonormal columns, or zero where k exceeds the width
    novelty_weights: Vectors  # (width,)

    def center_papers(self, embeddings: Vectors) -> Vectors:
        return normalize_rows(embeddings - self.paper_mean)

    def center_names(self, embeddings: Vectors) -> Vectors:
        return normalize_rows(embeddings - self.name_mean)

    def project(self, centered: Vectors) -> Vectors:
        """Map (n, width) `centered` vectors to (n, 1 + k): the novelty, then the semantic coordinates."""
        return np.column_stack([centered @ self.novelty_weights, SEMANTIC_SCALE * centered @ self.directions])


def compute_prototypes(centered_names: Vectors, paper_sums: Vectors) -> Vectors:
    """Combine each concept's name with the weighted sum of its centred papers, which may be zero."""
    norms = np.linalg.norm(paper_sums, axis=-1, keepdims=True)
    return normalize_rows(_NAME_WEIGHT * centered_names + paper_sums / np.maximum(norms, 1))


def fit_axes(
    hierarchy: Hierarchy,
    names: Vectors,
    papers: Vectors,
    scores: Scores,
    axis_count: int,
    previous: Axes | None,
) -> tuple[Axes, Vectors]:
    """Return the axes, and the (concepts, width) centred vectors that project to the boxes' centres.

    `scores` is (papers, concepts). The `axis_count` semantic axes span the leading principal directions of
    the concepts' prototypes, rotated to match `previous` (orthogonal Procrustes).
    """
    name_mean = names.sum(axis=0) / (len(names) + _PRIOR_COUNT)
    paper_mean = (papers.sum(axis=0) + _PRIOR_COUNT * name_mean) / (len(papers) + _PRIOR_COUNT)
    papers = normalize_rows(papers - paper_mean)
    centers = compute_prototypes(normalize_rows(names - name_mean), scores.T @ papers)
    scatter, identity = papers.T @ papers, np.eye(names.shape[1], dtype=np.float32)
    covariance = centers.T @ centers / len(centers) + _PAPER_VARIANCE_WEIGHT * scatter / max(len(papers), 1)
    directions = np.linalg.eigh(covariance)[1][:, ::-1][:, :axis_count]
    directions = np.pad(directions, ((0, 0), (0, axis_count - directions.shape[1])))
    if previous:
        left, _, right = np.linalg.svd(directions.T @ (covariance + 1e-4 * identity) @ previous.directions)
        directions = directions @ left @ right
    for row in reversed(hierarchy.order):
        if children := list(hierarchy.children[row]):
            centers[row] = (OWN_WEIGHT * centers[row] + centers[children].sum(axis=0)) / (
                OWN_WEIGHT + len(children)
            )

    novelty_weights = np.zeros_like(name_mean)
    if len(papers):
        is_leaf = np.array([not children for children in hierarchy.children])
        novelties = 1 - scores[:, is_leaf].max(axis=1) ** 3
        novelty_weights = np.linalg.solve(
            scatter + _RIDGE_PENALTY * identity, (novelties - novelties.mean()) @ papers
        )
        novelty_weights /= max(float((papers @ novelty_weights).std()), _MIN_NOVELTY_STD)
    return Axes(paper_mean, name_mean, directions, novelty_weights), centers
