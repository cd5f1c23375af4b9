"""Node and Edge Soft F1 of a taxonomy against a reference (§7.1).

The paper gives no formula, so these scores cannot be compared with its Table 2.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from gist.embeddings.encoder import Encoder
from gist.numerics.neighbours import project_out_directions
from gist.taxonomy.model import Taxonomy

MAX_CONCEPTS = 10_000  # matching allocates a number for each pair of concepts, and for each pair of edges
NO_MATCH_COSINE, FULL_MATCH_COSINE = 0.35, 0.8


@dataclass(frozen=True)
class Score:
    """Percentages."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class SoftF1:
    node: Score
    edge: Score


def compute_soft_f1(predicted: Taxonomy, gold: Taxonomy, encoder: Encoder) -> SoftF1:
    """Score `predicted` against `gold`. Roots are excluded as nodes, and match only each other in edges."""
    predicted_labels, predicted_edges = _index_concepts(predicted)
    gold_labels, gold_edges = _index_concepts(gold)
    node_similarity = compute_label_similarity(predicted_labels, gold_labels, gold.label(gold.root), encoder)
    endpoint_similarity = np.pad(node_similarity, (1, 0))
    endpoint_similarity[0, 0] = 1
    parent_similarity = endpoint_similarity[predicted_edges[:, :1], gold_edges[:, 0]]
    child_similarity = endpoint_similarity[predicted_edges[:, 1:], gold_edges[:, 1]]
    return SoftF1(
        score_best_matching(node_similarity),
        score_best_matching(np.sqrt(parent_similarity * child_similarity)),
    )


def compute_label_similarity(
    predicted: Sequence[str], gold: Sequence[str], topic: str, encoder: Encoder
) -> NDArray:
    """Return (len(predicted), len(gold)) cosines, without `topic`'s direction, scaled to [0, 1]."""
    vectors = encoder.encode([topic, *predicted, *gold])
    residuals = project_out_directions(vectors[1:], vectors[:1])
    cosines = residuals[: len(predicted)] @ residuals[len(predicted) :].T
    return np.clip((cosines - NO_MATCH_COSINE) / (FULL_MATCH_COSINE - NO_MATCH_COSINE), 0, 1)


def compute_matching_weight(similarity: NDArray) -> float:
    """Return the weight of the best one-to-one matching of rows and columns."""
    return float(similarity[linear_sum_assignment(similarity, maximize=True)].sum())


def score_best_matching(similarity: NDArray) -> Score:
    """Score a `similarity` matrix whose rows are predictions and whose columns are the reference."""
    if not similarity.size:
        return Score(0.0, 0.0, 0.0)
    predicted_count, gold_count = similarity.shape
    weight = 100 * compute_matching_weight(similarity)
    return Score(weight / predicted_count, weight / gold_count, 2 * weight / (predicted_count + gold_count))


def _index_concepts(taxonomy: Taxonomy) -> tuple[list[str], NDArray[np.intp]]:
    """Return the non-root labels, and the (parent, child) indices of each edge. The root has index 0."""
    non_roots = [concept for concept in taxonomy.concepts if concept != taxonomy.root]
    indices = {concept: index for index, concept in enumerate([taxonomy.root, *non_roots])}
    edges = np.array(
        [[indices[endpoint] for endpoint in edge.link] for edge in taxonomy.edges], dtype=np.intp
    )
    return [taxonomy.label(concept) for concept in non_roots], edges.reshape(-1, 2)
