"""Inputs and targets of the integration networks. A target of NaN is unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks.training.integration.labels import Label, match_labels
from gist.embeddings.encoder import Encoder
from gist.evaluation.soft_f1 import compute_label_similarity
from gist.integration.facets import FACET_HEADINGS
from gist.integration.graph import CandidateGraph
from gist.integration.networks import (
    CONCEPT_OUTPUTS,
    NAME_OUTPUTS,
    PRIOR_OUTPUTS,
    Networks,
    classify_candidates,
    predict,
    stack_features,
)
from gist.integration.pair_features import PairFeatures
from gist.integration.scoring import CandidateEvidence
from gist.numerics.arrays import Scores
from gist.numerics.mlp import Network
from gist.taxonomy.model import Taxonomy, find_reachable

_SYNONYM_CATEGORY_TARGET = 0.3  # for a category under a name that is not its best


@dataclass
class TrainingTopic:
    encoder: Encoder
    graph: CandidateGraph
    labels: Mapping[str, Label]
    expert_tree: Taxonomy | None

    @cached_property
    def evidence(self) -> CandidateEvidence:
        return CandidateEvidence.from_graph(self.graph)

    @cached_property
    def _labels_by_row(self) -> dict[int, tuple[str, Label]]:
        return match_labels(self.graph, self.labels)

    def build_facet_examples(self) -> tuple[Scores, Scores]:
        facets = {row: label.facet for row, (_, label) in self._labels_by_row.items() if label.grade}
        targets = [[np.nan, *(facet == name for name in FACET_HEADINGS)] for facet in facets.values()]
        return self.graph.embeddings[list(facets)], np.array(targets, np.float32)

    def build_concept_examples(self, name_network: Network) -> tuple[Scores, Scores]:
        features = self.evidence.features | predict(name_network, self.graph.embeddings, NAME_OUTPUTS)
        return stack_features(features)[1:], self._concept_targets[1:]

    def build_prior_examples(self) -> tuple[Scores, Scores]:
        columns = [CONCEPT_OUTPUTS.index(name.removesuffix("_prior")) for name in PRIOR_OUTPUTS]
        return self.graph.embeddings[1:], self._concept_targets[1:, columns]

    @cached_property
    def _concept_targets(self) -> Scores:
        targets = np.full((len(self.graph), len(CONCEPT_OUTPUTS)), np.nan, np.float32)
        for row, (id, label) in self._labels_by_row.items():
            weight = 1 if id == label.canonical_id else _SYNONYM_CATEGORY_TARGET
            targets[row, :2] = weight * (label.grade > 0), weight * (label.grade > 1)
        if tree := self.expert_tree:
            names = [entity.concept.label for entity in self.graph.entities]
            labels = list(map(tree.label, tree.depths))
            similarities = compute_label_similarity(names, labels[1:], labels[0], self.encoder)
            targets[:, CONCEPT_OUTPUTS.index("expert")] = similarities.max(axis=1) ** 2
        return targets

    def build_pair_examples(self, networks: Networks) -> tuple[Scores, Scores]:
        graph, evidence = self.graph, self.evidence
        features = evidence.features | classify_candidates(evidence.features, graph.embeddings, networks)
        extractor = PairFeatures(graph, evidence.relations, graph.support, features, evidence.membership)
        ids = {row: label.canonical_id for row, (_, label) in self._labels_by_row.items() if label.grade}
        parents, children = extractor.find_candidate_pairs(np.array(list(ids)))
        tree = {label.canonical_id: [label.parent] for label in self.labels.values() if label.parent}
        targets = [
            (np.nan, 1) if ids[p] == ids[c] else (ids[p] in find_reachable(tree, ids[c]), 0)
            for p, c in zip(parents, children, strict=True)
        ]
        return stack_features(extractor(parents, children)), np.array(targets, np.float32)
