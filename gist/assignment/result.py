"""The answer to "what is this paper about?", for every paper of a collection."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gist.errors import GistError
from gist.numerics.arrays import Flags, Scores
from gist.taxonomy.model import Taxonomy
from gist.text.tfidf import build_count_matrix

_MAX_CONCEPTS_PER_PAPER = 3
_MAX_UNASSIGNED_PROBABILITY = 0.5
MIN_CONFIDENT_PROBABILITY = 0.5
_MIN_FURTHER_PROBABILITY = 0.2  # for a concept after the best one


def build_subtree_matrix(taxonomy: Taxonomy) -> csr_array:
    """Return (concepts, concepts): 1 where the row's concept is the column's or a descendant of it."""
    columns = {concept: column for column, concept in enumerate(taxonomy.depths)}
    lineages = ([concept, *taxonomy.get_ancestors(concept)] for concept in taxonomy.depths)
    return build_count_matrix(lineages, columns)[:, :-1]


@dataclass(frozen=True, eq=False)
class PaperAssignments:
    """Columns follow `taxonomy.depths`. Column 0 is the root, which stands for "fits no concept"."""

    taxonomy: Taxonomy
    paper_ids: tuple[str, ...]
    probabilities: Scores  # (papers, concepts); an example has 1 for each of its concepts, else 0
    is_example: Flags  # (papers,)

    @classmethod
    def create_empty(cls, taxonomy: Taxonomy) -> PaperAssignments:
        return cls(taxonomy, (), np.zeros((0, len(taxonomy.depths)), np.float32), np.zeros(0, bool))

    @cached_property
    def concept_ids(self) -> tuple[str, ...]:
        return tuple(self.taxonomy.depths)

    @cached_property
    def rows(self) -> Mapping[str, int]:
        return {paper: row for row, paper in enumerate(self.paper_ids)}

    @cached_property
    def columns(self) -> Mapping[str, int]:
        return {concept: column for column, concept in enumerate(self.concept_ids)}

    @cached_property
    def is_assigned(self) -> Flags:
        """(papers, concepts): whether the paper is filed directly under the concept. Never the root.

        A further concept is neither an ancestor nor a descendant of a better one.
        """
        relatives = (self._subtrees + self._subtrees.T).tocsr()
        scores = self.probabilities.copy()
        scores[scores[:, 0] > _MAX_UNASSIGNED_PROBABILITY] = scores[:, 0] = 0
        flags, rows = scores == 1, np.arange(len(scores))
        for rank in range(_MAX_CONCEPTS_PER_PAPER):
            best = scores.argmax(axis=1)
            flags[rows, best] |= scores[rows, best] > (_MIN_FURTHER_PROBABILITY if rank else 0)
            scores[relatives[best].nonzero()] = 0
        return flags

    @cached_property
    def is_uncertain(self) -> Flags:
        """(papers,): whether the model filed the paper under no concept with confidence."""
        scores = (self.probabilities * self.is_assigned).max(axis=1)
        return (scores < MIN_CONFIDENT_PROBABILITY) & ~self.is_example

    @cached_property
    def is_in_subtree(self) -> Flags:
        """(papers, concepts): whether the paper is under the concept or a descendant. The root has all."""
        flags = (csr_array(self.is_assigned) @ self._subtrees).toarray() > 0
        flags[:, 0] = True
        return flags

    @cached_property
    def subtree_probabilities(self) -> Scores:
        """(papers, concepts) probabilities, summed over each concept and its descendants."""
        return (csr_array(self.probabilities) @ self._subtrees).toarray().clip(max=1)

    @cached_property
    def paper_counts(self) -> Mapping[str, int]:
        return dict(zip(self.concept_ids, self.is_in_subtree.sum(axis=0).tolist(), strict=True))

    def concepts(self, paper: str) -> list[str]:
        """Return the concepts under which `paper` is filed directly, best first."""
        if (row := self.rows.get(paper)) is None:
            return []
        columns = _sort_flagged(self.is_assigned[row], self.probabilities[row])
        return [self.concept_ids[column] for column in columns]

    def is_curated(self, paper: str) -> bool:
        """Return whether a user, and not the model, chose the concepts of `paper`."""
        return bool(self.is_example[self.rows[paper]])

    def list_papers(self, concept: str) -> list[str]:
        """Return the ids of the papers under `concept` or a descendant, best first."""
        flags = self.is_in_subtree[:, self._get_column(concept)]
        return [self.paper_ids[row] for row in _sort_flagged(flags, self.get_scores(concept))]

    def list_direct_papers(self, concept: str) -> list[str]:
        """Return the ids of the papers filed directly under `concept`, best first; for the root, the rest."""
        column = self._get_column(concept)
        flags = self.is_assigned[:, column] if column else ~self.is_assigned.any(axis=1)
        return [self.paper_ids[row] for row in _sort_flagged(flags, self.probabilities[:, column])]

    def group_by_deepest_concept(self, taxonomy: Taxonomy) -> dict[str, list[str]]:
        """Return each concept's papers without its children's. `taxonomy` may omit some of the concepts."""
        subtree_papers = {concept: self.list_papers(concept) for concept in taxonomy.concepts}
        groups = {}
        for concept, children in taxonomy.children.items():
            child_papers = {paper for child in children for paper in subtree_papers[child]}
            groups[concept] = [paper for paper in subtree_papers[concept] if paper not in child_papers]
        return groups

    def get_scores(self, concept: str) -> Scores:
        """Return each paper's probability of belonging under `concept` or a descendant."""
        return self.subtree_probabilities[:, self._get_column(concept)]

    @cached_property
    def _subtrees(self) -> csr_array:
        return build_subtree_matrix(self.taxonomy)

    def _get_column(self, concept: str) -> int:
        if concept not in self.columns:
            raise GistError(f"The taxonomy has no concept with the id “{concept}” at this step.")
        return self.columns[concept]


def _sort_flagged(flags: Flags, scores: Scores) -> list[int]:
    indexes = np.flatnonzero(flags)
    return indexes[np.argsort(-scores[indexes], kind="stable")].tolist()
