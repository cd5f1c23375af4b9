"""One integration step (§3.3.1, §3.4): partial taxonomies to one rooted DAG."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gist.assignment.assign import assign_papers
from gist.assignment.result import PaperAssignments
from gist.boxes.settings import TrainingSettings
from gist.boxes.training import FitResult, fit
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_reference_encoder
from gist.integration.constrained_dag import ConstrainedDag
from gist.integration.containment import derive_containment_edges, find_better_parents, score_edges
from gist.integration.curated_tree import MIN_CURATED_SIZE
from gist.integration.graph import ROOT_ROW, CandidateGraph, build_candidate_graph
from gist.integration.pending import list_pending_candidates
from gist.integration.proposed_tree import ProposedTree, propose_tree
from gist.integration.provenance import Provenance
from gist.integration.settings import IntegrationSettings
from gist.integration.training_papers import select_training_papers
from gist.integration.values import EmbeddedPapers, Integration, UsageCorpus
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.model import Link, Taxonomy
from gist.taxonomy.partial import Candidate, PartialTaxonomy

_FALLBACK_EDGE_WEIGHT = 0.01  # lower than the support of any extracted edge
_MIN_PRIOR_PROBABILITY = 0.4  # of a parent to which the boxes may move a concept


class FittedTree(NamedTuple):
    taxonomy: Taxonomy
    assignments: PaperAssignments | None
    result: FitResult
    pending_candidates: tuple[Candidate, ...]
    provenance: Provenance


def integrate(
    previous: Integration,
    partials: Sequence[PartialTaxonomy],
    constraints: Constraints,
    usage: UsageCorpus,
    encoder: Encoder,
    settings: IntegrationSettings,
    training: TrainingSettings,
    seed: int,
    papers: EmbeddedPapers | None = None,
) -> Integration:
    """Integrate `partials`, all extractions so far, oldest first. The topic is the previous root's label."""
    reference_encoder = get_reference_encoder(encoder)
    graph = build_candidate_graph(previous.taxonomy, partials, constraints, usage, reference_encoder)

    def assign(taxonomy: Taxonomy) -> PaperAssignments | None:
        return (
            assign_papers(taxonomy, papers.collection, reference_encoder, constraints.examples)
            if papers
            else None
        )

    previous_assignments = assign(previous.taxonomy) if len(constraints.pinned) >= MIN_CURATED_SIZE else None
    proposal = propose_tree(graph, previous.taxonomy, constraints, settings, previous_assignments)

    def fit_proposal(edges: Mapping[Link, float] | None = None) -> FittedTree:
        while True:
            provenance = Provenance(graph, proposal.dag)
            taxonomy = provenance.build_taxonomy(previous.taxonomy)
            assignments = assign(taxonomy)
            if not (unsupported := _find_unsupported_leaves(graph, proposal.dag, assignments)):
                break
            proposal.dag.detach_all(unsupported)
        names = encoder.encode([graph.entities[graph.rows[id]].qualified_name for id in taxonomy.depths])
        paper_ids = papers.collection.ids if papers else ()
        candidates = list_pending_candidates(graph, proposal, provenance, paper_ids)
        training_papers = (
            select_training_papers(assignments, papers.vectors, candidates)
            if papers and assignments
            else None
        )
        edges = edges or dict.fromkeys(taxonomy.links, 1.0)
        result = fit(
            names, list(taxonomy.depths), edges, (), previous.weights, training, seed, training_papers
        )
        return FittedTree(taxonomy, assignments, result, candidates, provenance)

    threshold = settings.containment_threshold
    if settings.structure == "stated":
        explicit_edges = _collect_explicit_edges(graph, proposal)
        box_edges = derive_containment_edges(
            fit_proposal(explicit_edges).result.boxes, threshold, explicit_edges
        )
        _move_concepts(graph, proposal.dag, box_edges, respect_capacity=False)
    tree, moved_count = fit_proposal(), 0
    if settings.structure == "boxes":
        priors = _collect_priors(graph, proposal, previous.taxonomy)
        moves = find_better_parents(tree.taxonomy, tree.result.boxes, tree.result.points, priors, threshold)
        if moved_count := _move_concepts(graph, proposal.dag, moves, respect_capacity=True):
            tree = fit_proposal()

    taxonomy, assignments, result, pending_candidates, provenance = tree
    merged = {
        merged_id: graph.merged.get(merge_target, merge_target)
        for merged_id, merge_target in previous.merged.items()
    } | dict(graph.merged)
    contained_edges = derive_containment_edges(result.boxes, threshold, taxonomy.links)
    return Integration(
        score_edges(taxonomy, result.boxes, result.points, assignments),
        pending_candidates,
        tuple(provenance.iterate_relation_outcomes(pending_candidates)),
        {
            merged_id: merge_target
            for merged_id, merge_target in merged.items()
            if merged_id not in taxonomy.concepts
        },
        result.boxes,
        result.weights,
        {
            **result.metrics,
            "candidates": len(graph) - 1,
            "moved_by_boxes": moved_count,
            "edges_not_from_boxes": len(taxonomy.links.keys() - contained_edges),
        },
        result.points if papers else None,
        assignments,
    )


def _find_unsupported_leaves(
    graph: CandidateGraph, dag: ConstrainedDag, assignments: PaperAssignments | None
) -> list[int]:
    """Return the proposed leaves that no section mentions and under which no paper is filed."""
    return [
        row
        for _, row in dag.get_pairs()
        if not (dag.children[row] or row in dag.rules.curated_rows or graph.mention_weights[row])
        and not (assignments and assignments.paper_counts[graph.ids[row]])
    ]


def _collect_explicit_edges(graph: CandidateGraph, proposal: ProposedTree) -> dict[Link, float]:
    """Return the support of allowed extracted edges between selected concepts, and of fallback edges."""
    rules, selected = proposal.dag.rules, {ROOT_ROW, *(child for _, child in proposal.dag.get_pairs())}
    unpinned = selected - {ROOT_ROW, *(child for _, child in rules.pinned)}
    edges = (
        {(ROOT_ROW, row): _FALLBACK_EDGE_WEIGHT for row in sorted(unpinned)}
        | {(p, c): weight for (p, c), weight in graph.support.items() if p in selected and c in unpinned}
        | dict.fromkeys(sorted(rules.pinned), 1.0)
    )
    return {
        (graph.ids[p], graph.ids[c]): weight
        for (p, c), weight in edges.items()
        if (p, c) not in rules.forbidden
    }


def _collect_priors(
    graph: CandidateGraph, proposal: ProposedTree, previous: Taxonomy
) -> dict[str, dict[str, float]]:
    """Return the likely parents of each concept with a new edge. Moving the others would cost stability."""
    pairs = proposal.dag.get_pairs()
    selected = {child for _, child in pairs}
    return {
        graph.ids[child]: {
            graph.ids[row]: probability
            for row, probability in proposal.scores.parent_probabilities[child].items()
            if row in selected and probability >= _MIN_PRIOR_PROBABILITY
        }
        for parent, child in pairs
        if (graph.ids[parent], graph.ids[child]) not in previous.links
    }


def _move_concepts(
    graph: CandidateGraph, dag: ConstrainedDag, edges: Sequence[Link], respect_capacity: bool
) -> int:
    """Give each child in `edges` those of its parents there that `dag` allows; return how many moved."""
    new_parents: dict[int, list[int]] = defaultdict(list)
    for parent_id, child_id in edges:
        new_parents[graph.rows[child_id]].append(graph.rows[parent_id])
    pinned_children, moved_count = {child for _, child in dag.rules.pinned}, 0
    for child, parents in new_parents.items():
        allowed = [
            p
            for p in parents
            if p in dag.parents[child]
            or ((not respect_capacity or dag.get_free_capacity(p) > 0) and dag.allows_edge(p, child))
        ]
        if allowed and child not in pinned_children and set(allowed) != set(dag.parents[child]):
            dag.detach(child)
            for parent in allowed:
                dag.add_edge(parent, child)
            moved_count += 1
    return moved_count
