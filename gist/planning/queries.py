"""Build the weighted query vectors of a step (§5.1, and the first half of §5.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gist.boxes.geometry import Points
from gist.boxes.networks import BoxModel
from gist.boxes.voids import find_voids
from gist.embeddings.encoder import Encoder
from gist.emergence.values import Context, Forecast
from gist.integration.values import Integration
from gist.numerics.arrays import Floats, Rows, Vectors
from gist.numerics.vectors import normalize_rows
from gist.planning.allocation import allocate_fractions
from gist.planning.selection import compute_kernel
from gist.planning.settings import PlanningSettings
from gist.planning.values import Target
from gist.taxonomy.model import Taxonomy

_MAX_QUERIES = 1000


@dataclass(frozen=True, eq=False)
class Queries:
    vectors: Vectors  # (m, width) unit rows
    weights: Floats  # (m,)
    targets: Sequence[Target]  # one for each query

    def concatenate(self, other: Queries) -> Queries:
        vectors, weights = np.vstack([self.vectors, other.vectors]), np.append(self.weights, other.weights)
        return Queries(vectors, weights, [*self.targets, *other.targets])


def build_paper_queries(topic: Target, papers: Vectors, rng: np.random.Generator) -> Queries:
    """Use a random sample of `papers` as queries, for a step with no taxonomy yet."""
    sample = papers[rng.permutation(len(papers))[:_MAX_QUERIES]]
    return Queries(sample, np.ones(len(sample)), [topic] * len(sample))


def build_concept_queries(taxonomy: Taxonomy, encoder: Encoder) -> Queries:
    concepts = [concept for concept in taxonomy.concepts if concept != taxonomy.root]
    targets = [Target(taxonomy.label(concept), "concept", concept, (), 0) for concept in concepts]
    weights = np.full(len(targets), 1 / len(targets))
    return Queries(encoder.encode([target.label for target in targets]), weights, targets)


def build_void_queries(
    integration: Integration,
    forecast: Forecast,
    papers: Vectors,
    costs: Rows,
    budget: int,
    encoder: Encoder,
    settings: PlanningSettings,
) -> Queries | None:
    """Return a query for each open hypothesis and each void that the unread `papers` occupy, or None."""
    taxonomy, boxes = integration.taxonomy, integration.boxes
    if not (boxes and integration.weights):
        return None
    hypotheses = forecast.get_hypotheses_under(taxonomy.root, taxonomy)
    coordinates = BoxModel.from_bytes(integration.weights).project_points(papers)
    points = Points(tuple(map(str, range(len(papers)))), coordinates)
    voids = find_voids(taxonomy.children, boxes, points)[:_MAX_QUERIES]
    contexts = [
        *(hypothesis.context for hypothesis in hypotheses),
        *(Context.create_under(void.parent, taxonomy, void.score) for void in voids),
    ]
    if not contexts:
        return None
    labels = [*(h.name for h in hypotheses), *(c.describe(taxonomy) for c in contexts[len(hypotheses) :])]
    targets = [Target(label, c.kind, c.anchor, (), 0) for label, c in zip(labels, contexts, strict=True)]
    centroids = (papers[list(map(int, void.papers))].mean(axis=0) for void in voids)
    vectors = normalize_rows(np.vstack([encoder.encode(labels[: len(hypotheses)]), *centroids]))
    # Without its parent's name, a void of outliers leads to papers at the margin of the topic.
    vectors = normalize_rows(vectors + encoder.encode([taxonomy.label(c.anchor) for c in contexts]))
    prior = np.array([context.prior for context in contexts])
    return Queries(vectors, _allocate_weights(vectors, prior, papers, costs, budget, settings), targets)


def _allocate_weights(
    queries: Vectors, prior: Floats, papers: Vectors, costs: Rows, budget: int, settings: PlanningSettings
) -> Floats:
    """Return each query's fraction of the papers to select (Eq. 7)."""
    kernel = compute_kernel(queries, papers)
    batch_size = int(np.clip(budget // max(costs.mean(), 1), 1, len(papers)))
    return allocate_fractions(
        kernel.mean(axis=0) * settings.use_utility,
        prior if settings.use_prior else np.ones(len(prior)),
        costs.clip(min=1) @ kernel / kernel.sum(axis=0),
        budget / batch_size if settings.use_cost else np.inf,
        settings.lambda_plan,
    )
