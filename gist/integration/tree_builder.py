"""Arrange the selected concepts: under their most probable parents, and the rest by facet."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gist.integration.constrained_dag import ConstrainedDag
from gist.integration.graph import ROOT_ROW, Pair
from gist.integration.scoring import ParentProbabilities

MIN_PARENT_PROBABILITY = 0.45
MIN_SPECIALIZATION_RATIO = 0.7  # a parent's descendant replaces it at this ratio of their probabilities
MAX_UNGROUPED_COUNT = 6  # a root with more children has them grouped by facet
MIN_GROUP_SIZE = 3
DESCENDANT_WEIGHT = 0.3  # in a subtree's score; below 1 so many children cannot offset a weak root


@dataclass
class TreeBuilder:
    dag: ConstrainedDag
    gains: Mapping[int, float]  # of the selected concepts, best first
    parent_probabilities: ParentProbabilities
    facet_headings: Mapping[int, int]  # by row, the row of its facet's heading, if it may go under one
    established_headings: frozenset[int]  # those that the previous taxonomy has

    def build(self, size: int, multi_parent_edges: Sequence[Pair]) -> ConstrainedDag:
        rows = [
            row for row in sorted({*self.gains, *self.dag.rules.curated_rows}) if not self.dag.parents[row]
        ]
        self._link_concepts(rows)
        branches = [row for row in rows if not self.dag.parents[row]]
        for parent in sorted(self.dag.children):
            self._enforce_child_limit(parent)
        self._attach_branches(sorted(branches, key=self._score_subtree, reverse=True))
        self._enforce_size_limit(size)
        self._add_secondary_parents(multi_parent_edges)
        return self.dag

    def _link_concepts(self, rows: Sequence[int]) -> None:
        dag, included = self.dag, {*self.gains, *self.dag.rules.curated_rows}
        edges = sorted(
            (-probability, child, parent)
            for child in rows
            for parent, probability in self.parent_probabilities[child].items()
            if parent in included and probability >= MIN_PARENT_PROBABILITY
        )
        best_probabilities: dict[int, float] = {}
        for cost, child, parent in edges:
            if child not in best_probabilities and dag.allows_edge(parent, child):
                dag.add_edge(parent, child)
                best_probabilities[child] = -cost
        # Evidence for a parent is also consistent with each of its descendants.
        for cost, child, parent in edges:
            is_competitive = -cost >= MIN_SPECIALIZATION_RATIO * best_probabilities.get(child, math.inf)
            is_deeper = is_competitive and parent != (current := dag.parents[child][0])
            if is_deeper and dag.is_in_subtree(parent, current) and dag.allows_edge(parent, child):
                dag.detach(child)
                dag.add_edge(parent, child)

    def _attach_branches(self, branches: Sequence[int]) -> None:
        """Put `branches`, which have no parent, under their facet's heading or else the root.

        The facet with the most weight is the one by which the topic divides, so it gets no new heading.
        """
        dag, groups = self.dag, defaultdict(list)
        for row in branches:
            heading = self.facet_headings.get(row)
            if heading is not None and dag.allows_edge(heading, row):
                groups[heading].append(row)
        is_crowded = len(branches) + len(dag.children[ROOT_ROW]) > MAX_UNGROUPED_COUNT
        main_heading = max(
            groups, key=lambda heading: sum(map(self._score_subtree, groups[heading])), default=None
        )
        for heading, members in groups.items():
            is_new_group = is_crowded and len(members) >= MIN_GROUP_SIZE and heading != main_heading
            if is_new_group or heading in self.established_headings or heading in self.gains:
                for row in members:
                    if dag.allows_edge(heading, row):
                        dag.add_edge(heading, row)
        for row in dict.fromkeys([*branches, *(heading for heading in groups if dag.children[heading])]):
            if not dag.parents[row]:
                dag.add_edge(ROOT_ROW, row)
        for parent in (*groups, ROOT_ROW):
            self._enforce_child_limit(parent)

    def _score_subtree(self, concept: int) -> float:
        if not self.dag.rules.curated_rows.isdisjoint(subtree := self.dag.get_subtree(concept)):
            return math.inf
        return sum(self.gains.get(row, 0) * (1 if row == concept else DESCENDANT_WEIGHT) for row in subtree)

    def _enforce_child_limit(self, parent: int) -> None:
        """Retain the best subtrees that `parent` has room for, and any with a curated concept."""
        dag = self.dag
        for child in sorted(dag.children[parent], key=self._score_subtree):
            is_removable = self._score_subtree(child) < math.inf
            if is_removable and (dag.get_free_capacity(parent) < 0 or (parent, child) in dag.rules.forbidden):
                dag.detach_all(dag.get_subtree(child))

    def _enforce_size_limit(self, size: int) -> None:
        dag = self.dag
        proposed = {child for _, child in dag.get_pairs()} - dag.rules.curated_rows
        while leaves := sorted((self.gains.get(row, 0), row) for row in proposed if not dag.children[row]):
            gain, row = leaves[0]
            if gain and len(proposed) <= size:  # a heading that lost its children has no gain
                break
            dag.detach(row)
            proposed.remove(row)

    def _add_secondary_parents(self, edges: Sequence[Pair]) -> None:
        dag, pinned_children = self.dag, {child for _, child in self.dag.rules.pinned}
        for parent, child in edges:
            current = dag.parents[child]
            is_related = any(dag.is_in_subtree(parent, p) or dag.is_in_subtree(p, parent) for p in current)
            has_room = dag.parents[parent] and dag.get_free_capacity(parent) > 0
            is_movable = current and child not in pinned_children
            if is_movable and has_room and not is_related and dag.allows_edge(parent, child):
                dag.add_edge(parent, child)
