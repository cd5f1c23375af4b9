"""A tree that a curator imported or accepted keeps its shape, so a new concept must clearly fit into it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from gist.assignment.result import PaperAssignments
from gist.integration.constrained_dag import ConstrainedDag
from gist.integration.curated_tree_features import CuratedTreeFeatures
from gist.integration.curated_tree_model import choose_parents, load_weights
from gist.integration.graph import ROOT_ROW, CandidateGraph
from gist.integration.scoring import CandidateScores
from gist.integration.selection import SYNONYM_THRESHOLD
from gist.integration.tree_builder import MIN_PARENT_PROBABILITY
from gist.numerics.arrays import Flags
from gist.numerics.vectors import normalize_rows

MIN_CURATED_SIZE = 6  # pinned edges; with fewer, these rules do not apply
MIN_CATEGORY_PROBABILITY = 0.7
MAX_NAME_SIMILARITY = 0.7  # to a curated concept of which it is no kind
MAX_NARROWER_SIMILARITY = 0.97  # to a curated concept of which it is a kind
MIN_EDGE_PROBABILITY = 0.5  # that a curator would keep the concept under the chosen parent
MIN_CHILD_IMPORTANCE = 0.55  # for a concept that the selection omitted
MAX_PARENT_SYNONYMY = 0.5  # from this probability it is suggested as a synonym instead
MIN_BRANCH_GAIN = 0.8  # for a new child of the root
MIN_FACET_AGREEMENT = 0.55  # the cosine between the facet probabilities of a new branch and of the others


@dataclass(frozen=True)
class CuratedTree:
    graph: CandidateGraph
    scores: CandidateScores
    dag: ConstrainedDag  # has only the pinned edges
    assignments: PaperAssignments  # under the previous taxonomy

    @cached_property
    def is_selectable(self) -> Flags:
        """Whether each row is exempt, or is a category that neither rewords nor widens a curated concept."""
        relations, curated = self.scores.evidence.relations, sorted(self.dag.rules.curated_rows)
        is_broader = relations.subsumption[:, curated].toarray() >= 0.8
        is_narrower = relations.subsumption[curated].toarray().T >= 0.8
        limits = np.where(is_narrower, MAX_NARROWER_SIMILARITY, MAX_NAME_SIMILARITY)
        is_similar = relations.similarity[:, curated].toarray() >= limits
        is_category = self.scores.outputs["category"] >= MIN_CATEGORY_PROBABILITY
        return self._is_exempt | (is_category & ~np.any(is_broader | is_similar, axis=1))

    def fit_concepts(
        self, gains: Mapping[int, float], probabilities: list[dict[int, float]], headings: Mapping[int, int]
    ) -> dict[int, float]:
        """Return the `gains` of the concepts that fit, and put their curated parents in `probabilities`.

        A concept fits under the parent that the model chooses, under its facet's heading, under another
        proposal that its name suggests or, if it is of the first importance, under the root.
        """
        curated, parents = self.dag.rules.curated_rows, self._predict_parents()
        fitting: dict[int, float] = {}
        for row, gain in gains.items():
            if not self._is_exempt[row]:
                probabilities[row] = {r: p for r, p in probabilities[row].items() if r not in curated}
                probabilities[row] |= parents.get(row, {})
            has_parent = row in parents or headings.get(row) in curated
            has_parent |= any(
                r in fitting and p >= MIN_PARENT_PROBABILITY for r, p in probabilities[row].items()
            )
            if (
                has_parent
                or self._is_exempt[row]
                or (gain >= MIN_BRANCH_GAIN and self._matches_branches(row))
            ):
                fitting[row] = gain
        # Selection penalises a concept for sharing its papers and its subject with its own parent.
        importance = self.scores.importance_scores
        for row in sorted(parents.keys() - fitting.keys(), key=lambda row: (-importance[row], row)):
            is_important = self.is_selectable[row] and importance[row] >= MIN_CHILD_IMPORTANCE
            if is_important and not self._is_repeat(row, parents[row], fitting):
                fitting[row], probabilities[row] = float(importance[row]) / 2, parents[row]
        # A proposal's papers are now filed under it, so they no longer attest the parent that they chose.
        for parent, child in self.graph.to_row_pairs(self.assignments.taxonomy.links):
            if parent in curated and child in fitting and not self.scores.is_trusted[child]:
                probabilities[child][parent] = max(
                    probabilities[child].get(parent, 0), MIN_PARENT_PROBABILITY
                )
        return fitting

    @cached_property
    def _is_exempt(self) -> Flags:
        return self.scores.is_trusted | self.graph.get_status_mask("present")

    def _predict_parents(self) -> dict[int, dict[int, float]]:
        """Return {parent: probability} for each row that probably belongs under a curated concept."""
        rows, rules = self.scores.eligible_rows.tolist(), self.dag.rules
        if not rows:
            return {}
        features, weights = CuratedTreeFeatures(self.graph, self.scores, self.assignments), load_weights()
        concepts, curated = features.concept_rows.tolist(), {ROOT_ROW, *rules.curated_rows}
        is_allowed = np.array(
            [[p in curated and (p, c) not in rules.forbidden for p in concepts] for c in rows]
        )
        columns, inputs = choose_parents(features, weights["parent"], is_allowed)
        probabilities = expit(inputs @ weights["edge"]).round(3).tolist()
        return {
            row: {concepts[column]: max(probability, MIN_PARENT_PROBABILITY)}
            for row, column, probability in zip(rows, columns, probabilities, strict=True)
            if column and probability >= MIN_EDGE_PROBABILITY and row not in self.graph.facet_rows
        }

    def _is_repeat(self, row: int, parents: Collection[int], fitting: Collection[int]) -> bool:
        """Return whether `row` is probably another name of a decided concept or of one in `fitting`."""
        synonymy = self.scores.synonym_probabilities[[row]].toarray()[0]
        others = {*np.flatnonzero(self.graph.get_status_mask("kept", "banned")).tolist(), *fitting}
        return any(
            synonymy[r] >= (MAX_PARENT_SYNONYMY if r in parents else SYNONYM_THRESHOLD) for r in others
        )

    def _matches_branches(self, row: int) -> bool:
        """Return whether `row` has the facet by which the curated children of the root divide the topic."""
        facets, branches = self.scores.facet_probabilities, self.dag.children[ROOT_ROW]
        agreement = normalize_rows(facets[branches].sum(axis=0)) @ normalize_rows(facets[row])
        return not branches or bool(agreement >= MIN_FACET_AGREEMENT)
