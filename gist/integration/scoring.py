"""What the networks make of the candidates: how good each is, and how each pair is related."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gist.integration.concept_features import compute_concept_features
from gist.integration.facets import FACET_HEADINGS
from gist.integration.graph import ROOT_ROW, CandidateGraph, Pair
from gist.integration.membership import Membership, estimate_membership
from gist.integration.name_parsing import is_evaluative
from gist.integration.name_relations import NameRelations, compute_name_relations
from gist.integration.networks import (
    PAIR_OUTPUTS,
    Features,
    classify_candidates,
    load_networks,
    predict,
    stack_features,
)
from gist.integration.pair_features import PairFeatures
from gist.integration.reliability import select_reliable_edges
from gist.integration.settings import IntegrationSettings
from gist.integration.trusted_trees import find_trusted_edges
from gist.numerics.arrays import Flags, Floats, Rows

ParentProbabilities = Sequence[Mapping[int, float]]  # per row: parent -> probability, in descending order

_MAJOR_WEIGHT, _EXPERT_WEIGHT = 0.26, 2.6
# Importance is multiplied by (value / typical value) ** exponent for each (typical value, exponent).
_PAPER_SCALING, _MENTION_SCALING, _LIFT_SCALING = (0.25, 0.3), (3, 0.5), (3, 0.6)
_GENERICITY_SCALING = (0.12, -0.3)  # of a name that would suit the tree of any topic
_BARE_NOUN_FACTOR = 0.8
_CANDIDATES_PER_CONCEPT = 2  # times `settings.size`: the number of candidates whose pairs are scored
_MAX_TRUSTED_PROBABILITY, _TRUSTED_HALF_SATURATION = 0.8, 0.12
_HIGH_FAN_OUT = np.log1p(3.5)
_MIN_PROBABILITY, _MIN_LEXICAL_PROBABILITY = 0.05, 0.55


@dataclass(frozen=True)
class CandidateEvidence:
    relations: NameRelations
    membership: Membership
    features: dict[str, Floats]

    @classmethod
    def from_graph(cls, graph: CandidateGraph) -> CandidateEvidence:
        relations, membership = compute_name_relations(graph), estimate_membership(graph)
        return cls(relations, membership, compute_concept_features(graph, relations, membership))


@dataclass(frozen=True)
class CandidateScores:
    evidence: CandidateEvidence
    outputs: Features  # of `classify_candidates`
    importance_scores: Floats  # (n,) high for a real category that an expert would choose
    is_trusted: Flags  # the endpoints of trusted edges
    eligible_rows: Rows  # the candidates that may be proposed
    parent_probabilities: ParentProbabilities
    synonym_probabilities: sparse.csr_array  # (n, n)

    @property
    def facet_probabilities(self) -> Floats:
        """(n, facets), in the order of `FACET_HEADINGS`."""
        return np.column_stack([self.outputs[facet] for facet in FACET_HEADINGS])


def score_candidates(graph: CandidateGraph, settings: IntegrationSettings) -> CandidateScores:
    evidence = CandidateEvidence.from_graph(graph)
    outputs = classify_candidates(evidence.features, graph.embeddings, load_networks())
    outputs["category"] *= [not is_evaluative(entity.concept.label) for entity in graph.entities]
    trusted_edges = find_trusted_edges(graph, settings.max_children)
    is_trusted = _build_endpoint_mask(len(graph), trusted_edges)
    importance = _compute_importance(graph, evidence.features | outputs) + 2 * is_trusted
    importance[ROOT_ROW] = 0

    priority = importance + graph.get_status_mask("present")
    reliable_edges = _select_edges(graph, priority, settings)
    reliable_edges |= {pair: graph.support[pair] for pair in trusted_edges}
    is_implied = (evidence.features["lexical_children"] > 0) & (len(trusted_edges) < len(graph.support))
    is_eligible = _build_endpoint_mask(len(graph), reliable_edges) | (graph.mention_weights == 0) & is_implied
    is_eligible |= evidence.features["phrase_frequency"] > 0
    is_eligible |= graph.get_status_mask("present") & (graph.occurrences.topic_frequency > 0)
    is_eligible &= graph.get_status_mask("present", "new")
    ranks = np.argsort(-priority, kind="stable")
    eligible_rows = ranks[is_eligible[ranks]][: max(_CANDIDATES_PER_CONCEPT * settings.size, 100)]

    extractor = PairFeatures(
        graph, evidence.relations, reliable_edges, evidence.features | outputs, evidence.membership
    )
    decided_rows = np.flatnonzero(graph.get_status_mask("kept", "banned"))
    parents, children = extractor.find_candidate_pairs(np.union1d(eligible_rows, decided_rows))
    ancestry = synonymy = np.empty(0)
    if len(parents):
        ancestry, synonymy = _score_pairs(graph, evidence, extractor(parents, children), parents, children)
    parent_probabilities = (
        _select_most_supported_parents(graph, reliable_edges)
        if settings.structure == "votes"
        else _group_by_child(len(graph), parents, children, ancestry)
    )
    for parent, child in reversed(trusted_edges):
        parent_probabilities[child] = {parent: 1.0} if parent != ROOT_ROW else {}
    synonyms = sparse.csr_array((synonymy, (parents, children)), shape=(len(graph), len(graph)))
    synonyms = (synonyms + synonyms.T) / 2
    return CandidateScores(
        evidence, outputs, importance, is_trusted, eligible_rows, parent_probabilities, synonyms.tocsr()
    )


def _compute_importance(graph: CandidateGraph, features: Features) -> Floats:
    def scale(values: Floats, scaling: tuple[float, float]) -> Floats:
        return (values / scaling[0]) ** scaling[1]

    importance = features["category"] * (
        _MAJOR_WEIGHT * features["major"] + _EXPERT_WEIGHT * features["expert"]
    )
    importance *= np.where(features["is_single_word"] > features["is_nominalization"], _BARE_NOUN_FACTOR, 1)
    importance *= scale(features["expert_prior"] + 0.02, _GENERICITY_SCALING)
    importance *= scale(np.exp(features["lift"].clip(-1, 2)), _LIFT_SCALING) ** features["has_background"]
    if graph.usage.on_topic:
        importance *= scale(features["member_fraction"] + 0.05, _PAPER_SCALING)
    # The fewer sections there are, the less it means that none of them mentions a name.
    section_weight = min(len(graph.edges_by_paper) / (0.3 * len(graph.usage.on_topic) + 1), 1)
    return (importance * scale(graph.mention_weights + 1, _MENTION_SCALING) ** section_weight).round(4)


def _score_pairs(
    graph: CandidateGraph, evidence: CandidateEvidence, features: Features, parents: Rows, children: Rows
) -> tuple[Floats, Floats]:
    """Return the probabilities that the first of each pair is an ancestor of the second, and a synonym."""
    outputs = predict(load_networks().pair, stack_features(features), PAIR_OUTPUTS)
    # The network's training data has no trusted relations, so their support is added by noisy-OR.
    support = _compute_trusted_support(graph, evidence.relations, evidence.features, parents, children)
    trusted_probability = _MAX_TRUSTED_PROBABILITY * support / (support + _TRUSTED_HALF_SATURATION)
    # "Rye flour" is a kind of "Flour" in any field, including those that the network has not seen.
    ancestry = np.maximum(outputs["ancestor"], _MIN_LEXICAL_PROBABILITY * (features["subsumption"] == 1))
    synonymy = outputs["synonym"] * (1 - features["co_mention_fraction"] ** 2)
    # Nested names are more probably parent and child, above all if the broader one has many kinds.
    is_nested = np.maximum(features["subsumption"], features["reverse_subsumption"]) >= 0.8
    synonymy *= np.where(features["lexical_fan_out"] > _HIGH_FAN_OUT, 0.3, np.where(is_nested, 0.65, 1))
    return (
        (1 - (1 - ancestry) * (1 - trusted_probability)).round(3),
        np.where(features["same_non_topic_stems"], 1, synonymy),
    )


def _build_endpoint_mask(row_count: int, pairs: Collection[Pair]) -> Flags:
    return np.isin(np.arange(row_count), list(pairs))


def _select_edges(
    graph: CandidateGraph, importance: Floats, settings: IntegrationSettings
) -> dict[Pair, float]:
    """Return the support of the reliable edges. The budget is at least twice `settings.size`."""
    pairs = list(graph.support)
    budget = max(int(settings.retention * len(pairs)), 2 * settings.size)
    if settings.selection == "none" or budget >= len(pairs):
        return dict(graph.support)
    coverage_weight = float(settings.selection != "reliability")
    weight_by_selection = {"both": settings.lambda_rel, "coverage": 0.0, "reliability": 1.0}
    reliability_weight = weight_by_selection[settings.selection]
    support = np.array(list(graph.support.values()))
    rows = select_reliable_edges(
        np.array(pairs), support, importance, budget, coverage_weight, reliability_weight
    )
    return {pairs[row]: graph.support[pairs[row]] for row in sorted(rows)}


def _compute_trusted_support(
    graph: CandidateGraph, relations: NameRelations, features: Features, parents: Rows, children: Rows
) -> Floats:
    """Return the trusted support of each (parent, child) pair, relative to the child's mention weight.

    Support for a broader parent counts against the narrower one. Support from a single paper is discounted if
    the child is mentioned more often than the parent.
    """
    support = relations.trusted_ancestor_support
    broader_support = ((relations.subsumption >= 0.8).T @ support).tocsr()[parents, children]
    net_support = (support[parents, children] - support[children, parents]).clip(min=0)
    subtree_support = features["lexical_subtree_support"]
    breadth = np.exp(subtree_support[parents] - subtree_support[children]).clip(max=1)
    fraction = (
        net_support**1.5
        / np.maximum(graph.mention_weights[children], 1)
        / np.maximum(broader_support / np.maximum(net_support, 1), 1) ** 2
    )
    return fraction * np.where(net_support > 1, 1, breadth)


def _group_by_child(
    row_count: int, parents: Rows, children: Rows, probabilities: Floats
) -> list[dict[int, float]]:
    parent_probabilities: list[dict[int, float]] = [{} for _ in range(row_count)]
    order = np.lexsort((parents, -probabilities))
    order = order[probabilities[order] >= _MIN_PROBABILITY]
    for parent, child, probability in zip(
        *(a[order].tolist() for a in (parents, children, probabilities)), strict=True
    ):
        parent_probabilities[child][parent] = probability
    return parent_probabilities


def _select_most_supported_parents(
    graph: CandidateGraph, reliable_edges: Mapping[Pair, float]
) -> list[dict[int, float]]:
    best_parents: dict[int, int] = {}
    for parent, child in sorted(reliable_edges, key=lambda pair: -reliable_edges[pair]):
        best_parents.setdefault(child, parent)
    return [{best_parents[row]: 1.0} if best_parents.get(row) else {} for row in range(len(graph))]
