"""Features that say whether a kept tree lacks a candidate, and under which concept it belongs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gist.assignment.collection import centre_rows
from gist.assignment.result import PaperAssignments
from gist.boxes.axes import OWN_WEIGHT, compute_prototypes
from gist.integration.graph import CandidateGraph
from gist.integration.networks import Features
from gist.integration.scoring import CandidateScores
from gist.numerics.arrays import Flags, Floats, Rows, Scores, Vectors
from gist.numerics.vectors import normalize_rows


@dataclass(frozen=True)
class CuratedTreeFeatures:
    """The candidates are `scores.eligible_rows`. The parents are the concepts of `assignments`."""

    graph: CandidateGraph
    scores: CandidateScores
    assignments: PaperAssignments  # of the papers of `graph.usage`

    @cached_property
    def concept_rows(self) -> Rows:
        return np.array([self.graph.rows[id] for id in self.assignments.concept_ids])

    @cached_property
    def parent_features(self) -> Features:
        """The (candidates, concepts) features of each concept as the parent of each candidate."""
        rows, concepts, assignments = self.scores.eligible_rows, self.concept_rows, self.assignments
        is_child, facets = self._is_child, normalize_rows(self.scores.facet_probabilities)
        child_counts = is_child.sum(axis=1)

        def average_children(values: Floats) -> Floats:
            return values @ is_child.T / np.maximum(child_counts, 1)

        heads = np.array([parsed.head for parsed in self.graph.parsed_names])
        fractions = self._paper_weights @ assignments.subtree_probabilities
        features = {
            "center_cosine": self._prototypes[0] @ self._centers.T,
            "name_cosine": self._name_cosines,
            "mean_sibling_cosine": average_children(self._name_cosines),
            "max_sibling_cosine": np.column_stack(
                [self._name_cosines[:, children].max(axis=1, initial=0) for children in is_child]
            ),
            "facet_agreement": average_children(facets[rows] @ facets[concepts].T),
            "same_head_fraction": average_children(heads[rows, None] == heads[concepts]),
            "paper_excess": fractions - assignments.subtree_probabilities.mean(axis=0),
            "direct_paper_fraction": np.sqrt(self._paper_weights @ assignments.probabilities),
            "ancestor": self._ancestor_probabilities,
            "is_root": np.arange(len(concepts)) == 0,
            "is_leaf": child_counts == 0,
            "child_count": np.log1p(child_counts),
            "leaf_child_fraction": average_children(np.asarray(child_counts == 0, float)),
        }
        return {name: np.broadcast_to(values, fractions.shape) for name, values in features.items()}

    def compute_candidate_features(self) -> Features:
        """Return (candidates,) features: how good each is, and how far the tree already covers it."""
        rows, outputs, features = (
            self.scores.eligible_rows,
            self.scores.outputs,
            self.scores.evidence.features,
        )
        probabilities, is_leaf = self.assignments.probabilities, ~self._is_child.any(axis=1)
        is_other = rows[:, None] != self.concept_rows
        membership = normalize_rows(self.scores.evidence.membership.probabilities[rows])
        overlaps = membership @ normalize_rows(self.assignments.subtree_probabilities.T).T
        return {
            "category": outputs["category"][rows],
            "expert": np.log(outputs["expert"][rows] + 0.01),
            "major": outputs["major"][rows],
            "heading": outputs["heading"][rows],
            "member_count": features["member_count"][rows],
            "title_fraction": features["title_fraction"][rows],
            "name_to_centroid": features["name_to_centroid"][rows],
            "topic_similarity": features["topic_similarity"][rows],
            "leaf_probability": self._paper_weights @ (probabilities * is_leaf).max(axis=1),
            "max_paper_overlap": (overlaps * is_other)[:, 1:].max(axis=1),
            "max_name_cosine": (self._name_cosines * is_other).max(axis=1).clip(min=0.4),
            "max_prototype_cosine": (self._prototypes[0] @ self._prototypes[1].T * is_other).max(axis=1),
            "max_ancestor": self._ancestor_probabilities.max(axis=1),
        }

    @cached_property
    def _is_child(self) -> Flags:
        """(concepts, concepts): whether the column's concept is a child of the row's."""
        columns = self.assignments.columns
        flags = np.zeros((len(columns), len(columns)), bool)
        for parent, child in self.assignments.taxonomy.links:
            flags[columns[parent], columns[child]] = True
        return flags

    @cached_property
    def _paper_weights(self) -> Scores:
        """(candidates, papers) weights. A row sums to nearly 1 if the candidate has papers."""
        weights = self.scores.evidence.membership.probabilities[self.scores.eligible_rows]
        return weights / (weights.sum(axis=1, keepdims=True) + 0.2)

    @cached_property
    def _name_cosines(self) -> Floats:
        names = self.graph.residual_embeddings
        return names[self.scores.eligible_rows] @ names[self.concept_rows].T * (self.concept_rows != 0)

    @cached_property
    def _ancestor_probabilities(self) -> Floats:
        parents = (self.scores.parent_probabilities[row] for row in self.scores.eligible_rows)
        concepts = self.concept_rows.tolist()
        return np.array([[probabilities.get(row, 0) for row in concepts] for probabilities in parents], float)

    @cached_property
    def _prototypes(self) -> tuple[Vectors, Vectors]:
        """The name and papers of each candidate and of each concept, combined as for a box's centre."""
        rows, embeddings = self.scores.eligible_rows, self.graph.embeddings
        names = normalize_rows(embeddings - embeddings[self.concept_rows].mean(axis=0))
        papers = centre_rows(self.graph.usage.vectors)
        return (
            compute_prototypes(names[rows], self.scores.evidence.membership.probabilities[rows] @ papers),
            compute_prototypes(names[self.concept_rows], self.assignments.probabilities.T @ papers),
        )

    @cached_property
    def _centers(self) -> Floats:
        centers = self._prototypes[1].copy()
        for column in reversed(range(len(centers))):  # `concept_ids` are in breadth-first order
            children = centers[self._is_child[column]]
            centers[column] = (OWN_WEIGHT * centers[column] + children.sum(axis=0)) / (
                OWN_WEIGHT + len(children)
            )
        return normalize_rows(centers)
