"""The containment that the boxes must show, resolved from weighted and possibly conflicting edges."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

from gist.taxonomy.model import Link, find_reachable

_Parents = dict[str, dict[str, float]]  # each child's parents with their weights, highest first


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Concepts are identified by their rows."""

    ids: tuple[str, ...]
    parents: Sequence[Sequence[int]]  # the primary parent first
    order: Sequence[int]  # parents before their children

    @cached_property
    def children(self) -> Sequence[Sequence[int]]:
        children: list[list[int]] = [[] for _ in self.ids]
        for child, parents in enumerate(self.parents):
            for parent in parents:
                children[parent].append(child)
        return children

    @cached_property
    def primary_parents(self) -> Sequence[int]:
        """-1 for a concept without a parent."""
        return [parents[0] if parents else -1 for parents in self.parents]


def build_hierarchy(
    ids: Sequence[str], edges: Mapping[Link, float], forbidden: Collection[Link]
) -> Hierarchy:
    weighted_parents = _remove_cycles(
        {link: weight for link, weight in edges.items() if weight > 0 and link not in forbidden}
    )
    order = list(TopologicalSorter({id: weighted_parents.get(id, {}) for id in ids}).static_order())
    parents: dict[str, list[str]] = {}
    ancestors: dict[str, set[str]] = {}
    for child in order:
        parents[child] = _select_parents(weighted_parents.get(child, {}), ancestors)
        ancestors[child] = set(parents[child]).union(*(ancestors[parent] for parent in parents[child]))
    rows = {concept: row for row, concept in enumerate(ids)}
    return Hierarchy(
        tuple(ids), [[rows[parent] for parent in parents[id]] for id in ids], [rows[id] for id in order]
    )


def _remove_cycles(edges: Mapping[Link, float]) -> _Parents:
    """Return each child's parents, dropping each cycle's lowest-weight edge: containment is acyclic."""
    parents: _Parents = {}
    for (parent, child), weight in sorted(edges.items(), key=lambda edge: (-edge[1], edge[0])):
        if parent != child and child not in find_reachable(parents, parent):
            parents.setdefault(child, {})[parent] = weight
    return parents


def _select_parents(weights: Mapping[str, float], ancestors: Mapping[str, set[str]]) -> list[str]:
    """Return the parents with the highest weight.

    A parent does not conflict with its own ancestor, since containment is transitive. The ancestor's weight
    is added to that parent's, and only the most specific parents compete.
    """
    most_specific = [parent for parent in weights if not any(parent in ancestors[other] for other in weights)]
    common_ancestors = set(weights).intersection(*(ancestors[parent] for parent in most_specific))
    pooled_weights = {
        parent: weights[parent]
        + sum(weight for other, weight in weights.items() if other in ancestors[parent] - common_ancestors)
        for parent in most_specific
    }
    max_pooled, max_weight = max(pooled_weights.values(), default=0), max(weights.values(), default=0)
    return [
        parent
        for parent in sorted(most_specific, key=lambda parent: -pooled_weights[parent])
        if weights[parent] == max_weight or pooled_weights[parent] == max_pooled
    ]
