"""A mutable rooted DAG with limits on depth and child count."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from gist.integration.graph import ROOT_ROW, Pair
from gist.taxonomy.model import find_reachable


@dataclass(frozen=True)
class DagRules:
    curated_rows: frozenset[int]
    pinned: Collection[Pair]
    forbidden: Collection[Pair]
    max_children: dict[int, int]
    max_depth: int


class ConstrainedDag:
    """Pinned edges do not count towards the depth limit."""

    def __init__(self, rules: DagRules) -> None:
        self.rules = rules
        self.parents: dict[int, list[int]] = defaultdict(list)
        self.children: dict[int, list[int]] = defaultdict(list)
        for parent, child in sorted(rules.pinned):
            if not self.is_in_subtree(parent, child):
                self.add_edge(parent, child)

    def get_pairs(self) -> list[Pair]:
        return [(parent, child) for child, parents in sorted(self.parents.items()) for parent in parents]

    def add_edge(self, parent: int, child: int) -> None:
        self.parents[child].append(parent)
        self.children[parent].append(child)

    def detach(self, child: int) -> None:
        for parent in self.parents.pop(child, ()):
            self.children[parent].remove(child)

    def is_in_subtree(self, concept: int, subtree_root: int) -> bool:
        return concept == subtree_root or subtree_root in find_reachable(self.parents, concept)

    def allows_edge(self, parent: int, child: int) -> bool:
        if (parent, child) in self.rules.forbidden or self.is_in_subtree(parent, child):
            return False
        return (
            child in self.rules.curated_rows
            or self._get_depth(parent) + 1 + self._get_height(child) <= self.rules.max_depth
        )

    def get_proposed_children(self, parent: int) -> list[int]:
        return [child for child in self.children[parent] if child not in self.rules.curated_rows]

    def get_free_capacity(self, parent: int) -> int:
        return self.rules.max_children[parent] - len(self.children[parent])

    def get_subtree(self, concept: int) -> list[int]:
        return [concept, *sorted(find_reachable(self.children, concept))]

    def detach_all(self, concepts: Iterable[int]) -> None:
        for concept in concepts:
            self.detach(concept)

    def _get_depth(self, concept: int) -> int:
        """Return the depth of `concept`; a concept without a parent counts as a child of the root."""
        depth = 0
        while concept != ROOT_ROW and concept not in self.rules.curated_rows:
            depth += 1
            concept = (self.parents[concept] or [ROOT_ROW])[0]
        return depth

    def _get_height(self, concept: int) -> int:
        return max((1 + self._get_height(child) for child in self.get_proposed_children(concept)), default=0)
