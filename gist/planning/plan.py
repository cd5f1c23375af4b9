"""Select the unread papers that a step extracts (§5)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gist.embeddings.encoder import Encoder
from gist.emergence.values import Forecast
from gist.integration.values import Integration
from gist.numerics.arrays import Rows, Vectors
from gist.planning.queries import Queries, build_concept_queries, build_paper_queries, build_void_queries
from gist.planning.selection import compute_kernel, fill_budget, solve_facility_location
from gist.planning.settings import PlanningSettings
from gist.planning.values import Plan, Target

_PAPERS_PER_QUERY = 20


def create_plan(
    integration: Integration,
    forecast: Forecast | None,
    ids: Sequence[str],
    vectors: Vectors,
    costs: ArrayLike,
    relevance: ArrayLike,
    budget: int,
    encoder: Encoder,
    settings: PlanningSettings | None = None,
    seed: int = 0,
) -> Plan:
    """Return a maximal plan within `budget`: no unselected paper fits the remaining tokens.

    `vectors`, `costs` (tokens) and `relevance` (the probability of being on the topic) are aligned with
    `ids`.
    """
    if not len(ids):
        return Plan()
    settings, rng = settings or PlanningSettings(), np.random.default_rng(seed)
    costs, relevance = np.asarray(costs, dtype=np.intp), np.asarray(relevance, dtype=np.float64)
    taxonomy = integration.taxonomy
    topic = Target(taxonomy.label(taxonomy.root), "topic", taxonomy.root, (), 0)
    target_indexes = np.zeros(len(ids), dtype=np.intp)
    if settings.strategy == "random":
        targets, order = [Target("At random", "random", None, (), 0)], rng.permutation(len(ids)).tolist()
    elif settings.strategy == "keywords":
        targets = [topic]
        order = np.argsort(-vectors @ encoder.encode([topic.label])[0], kind="stable").tolist()
    else:
        by_relevance = np.argsort(-relevance, kind="stable")
        ranked_vectors, ranked_costs = vectors[by_relevance], costs[by_relevance]
        queries = (
            build_concept_queries(taxonomy, encoder)
            if taxonomy.edges
            else build_paper_queries(topic, vectors, rng)
        )
        if settings.strategy == "hypotheses" and forecast and taxonomy.edges:
            void_queries = build_void_queries(
                integration, forecast, ranked_vectors, ranked_costs, budget, encoder, settings
            )
            # Each set has a total weight of 1, so voids and concepts count equally.
            queries = void_queries.concatenate(queries) if void_queries else queries
        selected = _select_covering_papers(queries, ranked_vectors, ranked_costs, budget, settings.use_cost)
        targets, order = list(queries.targets), [*by_relevance[selected].tolist(), *by_relevance.tolist()]
        target_indexes = (vectors @ queries.vectors.T).argmax(axis=1)
    return _group_by_target(fill_budget(order, costs, budget), target_indexes, targets, ids, costs)


def _select_covering_papers(
    queries: Queries, papers: Vectors, costs: Rows, budget: int, by_cost: bool
) -> Rows:
    """Return the rows of `papers` that best cover `queries` within `budget` (Eq. 9)."""
    affinity = compute_kernel(queries.vectors, papers) * queries.weights
    retrieved = np.unique(np.argsort(-affinity, axis=0, kind="stable")[:_PAPERS_PER_QUERY])
    return retrieved[solve_facility_location(affinity[retrieved], costs[retrieved], budget, by_cost)]


def _group_by_target(
    selected: Sequence[int], target_indexes: Rows, targets: Sequence[Target], ids: Sequence[str], costs: Rows
) -> Plan:
    groups: dict[Target, list[int]] = {}
    for paper in selected:
        groups.setdefault(targets[target_indexes[paper]], []).append(paper)
    used_targets = [
        replace(target, papers=tuple(ids[paper] for paper in group), tokens=int(costs[group].sum()))
        for target, group in groups.items()
    ]
    return Plan(
        tuple(ids[paper] for paper in selected),
        tuple(sorted(used_targets, key=lambda target: -target.tokens)),
    )
