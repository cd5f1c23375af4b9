"""Propose, from the candidate graph, the tree that the boxes are trained on."""

from dataclasses import dataclass

import numpy as np

from gist.assignment.result import PaperAssignments
from gist.integration import trusted_trees
from gist.integration.constrained_dag import ConstrainedDag, DagRules
from gist.integration.curated_tree import MIN_CURATED_SIZE, CuratedTree
from gist.integration.graph import ROOT_ROW, CandidateGraph, Pair
from gist.integration.scoring import CandidateScores, score_candidates
from gist.integration.selection import select_concepts
from gist.integration.settings import IntegrationSettings
from gist.integration.tree_builder import TreeBuilder
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.model import Taxonomy

_MAX_DEPTH = 5
STABILITY_EXPONENT = 0.2
MIN_FACET_PROBABILITY = 0.6


@dataclass(frozen=True)
class ProposedTree:
    dag: ConstrainedDag
    scores: CandidateScores
    facet_headings: dict[int, int]  # by row, where its facet is clear


def propose_tree(
    graph: CandidateGraph,
    previous: Taxonomy,
    constraints: Constraints,
    settings: IntegrationSettings,
    assignments: PaperAssignments | None = None,
) -> ProposedTree:
    """`assignments` file the papers of `graph.usage` under `previous`. They place concepts in a kept tree."""
    scores, trees = score_candidates(graph, settings), trusted_trees.get_trusted_trees(graph)
    dag = ConstrainedDag(_build_rules(graph, constraints, trees, settings))
    bonus = max(1 - settings.stability, 1e-15) ** -STABILITY_EXPONENT
    is_present = graph.get_status_mask("present")
    is_curated = len(dag.rules.pinned) >= MIN_CURATED_SIZE
    curated_tree = CuratedTree(graph, scores, dag, assignments) if assignments and is_curated else None
    bonuses = np.where(is_present, bonus, 1) * (curated_tree.is_selectable if curated_tree else 1)
    gains = select_concepts(graph, scores, bonuses, settings.size)
    probabilities = [dict(row) for row in scores.parent_probabilities]
    headings = _find_facet_headings(graph, scores)
    if curated_tree:
        gains = curated_tree.fit_concepts(gains, probabilities, headings)
    _favour_previous_edges(graph, previous, bonus, probabilities, headings)
    established = frozenset(row for row in graph.facet_rows if graph.ids[row] in previous.concepts)
    builder = TreeBuilder(dag, gains, probabilities, headings, established)
    return ProposedTree(
        builder.build(settings.size, trusted_trees.find_multi_parent_edges(trees)), scores, headings
    )


def _find_facet_headings(graph: CandidateGraph, scores: CandidateScores) -> dict[int, int]:
    """Return the heading of each row whose facet is clear."""
    if not graph.facet_rows:
        return {}
    probabilities, is_banned = scores.facet_probabilities, graph.get_status_mask("banned")
    headings = np.array(graph.facet_rows)[probabilities.argmax(axis=1)]
    has_heading = (probabilities.max(axis=1) >= MIN_FACET_PROBABILITY) & ~scores.is_trusted
    has_heading &= (headings != ROOT_ROW) & ~is_banned[headings]
    has_heading[graph.facet_rows] = False
    return {row: int(headings[row]) for row in np.flatnonzero(has_heading).tolist()}


def _favour_previous_edges(
    graph: CandidateGraph,
    previous: Taxonomy,
    bonus: float,
    probabilities: list[dict[int, float]],
    headings: dict[int, int],
) -> None:
    """Change `probabilities` and `headings` to give the previous edges `bonus` squared times the odds."""
    for parent, child in sorted(graph.to_row_pairs(previous.links)):
        if parent in (ROOT_ROW, *graph.facet_rows):
            probabilities[child] = {row: _scale_odds(p, bonus**-2) for row, p in probabilities[child].items()}
            if parent != ROOT_ROW:
                headings[child] = parent
        elif parent != child:
            probabilities[child][parent] = _scale_odds(
                max(probabilities[child].get(parent, 0), 0.1), bonus**2
            )


def _scale_odds(probability: float, factor: float) -> float:
    return probability * factor / (1 + probability * (factor - 1))


def _build_rules(
    graph: CandidateGraph, constraints: Constraints, trees: list[list[Pair]], settings: IntegrationSettings
) -> DagRules:
    curated_rows = frozenset(np.flatnonzero(graph.get_status_mask("kept")).tolist())
    pinned = frozenset(
        (p, c)
        for p, c in graph.to_row_pairs(constraints.pinned)
        if c in curated_rows and (p in curated_rows or p == ROOT_ROW)
    )
    return DagRules(
        curated_rows,
        pinned,
        graph.to_row_pairs(constraints.forbidden) - pinned,
        trusted_trees.compute_child_limits(trees, settings.max_children),
        max([_MAX_DEPTH, *map(trusted_trees.compute_depth, trees)]),
    )
