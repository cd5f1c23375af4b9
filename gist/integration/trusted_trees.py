"""Evidence that already forms a taxonomy and is used unchanged.

A relation is trusted if it comes from a file or an LLM rather than from the local extractor.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from gist.integration.graph import ROOT_ROW, TRUSTED_CONFIDENCE, CandidateGraph, Pair

_MIN_SURVEY_EDGES = 30  # a paper with this many trusted edges is treated as a complete survey tree
_MAX_DEPTH = 20


def get_trusted_trees(graph: CandidateGraph) -> list[list[Pair]]:
    """Return the trusted edges of each paper that has any."""
    trees = (
        [pair for pair, confidence in edges.items() if confidence >= TRUSTED_CONFIDENCE]
        for edges in graph.edges_by_paper.values()
    )
    return [tree for tree in trees if tree]


def compute_child_limits(trees: Iterable[Collection[Pair]], default_limit: int) -> dict[int, int]:
    """Return each parent's child limit: `default_limit`, or its largest child count in one of `trees`."""
    limits: dict[int, int] = defaultdict(lambda: default_limit)
    for tree in trees:
        for parent, count in Counter(parent for parent, _ in tree).items():
            limits[parent] = max(limits[parent], count)
    return limits


def compute_depth(tree: Collection[Pair]) -> int:
    """Return the depth of `tree` below the root, or 0 if it has a cycle."""
    level, depth = {ROOT_ROW}, 0
    while depth < _MAX_DEPTH and (level := {child for parent, child in tree if parent in level}):
        depth += 1
    return depth % _MAX_DEPTH


def find_multi_parent_edges(trees: Iterable[Collection[Pair]]) -> list[Pair]:
    """Return the edges whose child has more than one parent within one of `trees`."""
    edges: dict[Pair, None] = {}
    for tree in trees:
        parent_counts = Counter(child for _, child in tree)
        edges |= {edge: None for edge in tree if parent_counts[edge[1]] > 1}
    return list(edges)


def find_trusted_edges(graph: CandidateGraph, max_children: int) -> list[Pair]:
    """Return all edges if they are trusted and form one consistent tree; otherwise those of survey trees."""
    trees = get_trusted_trees(graph)
    union = list(dict.fromkeys(pair for tree in trees for pair in tree))
    limits = compute_child_limits(trees, max_children)
    is_within_limits = all(
        child_count <= limits[parent] for parent, child_count in compute_child_limits([union], 0).items()
    )
    if (
        is_within_limits
        and len(union) == len(graph.support)
        and set(find_multi_parent_edges([union])) == set(find_multi_parent_edges(trees))
    ):
        return union
    return list(dict.fromkeys(pair for tree in trees if len(tree) >= _MIN_SURVEY_EDGES for pair in tree))
