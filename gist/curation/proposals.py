"""The review queue: the model's changes that have no decision yet."""

from collections.abc import Iterator, Sequence

from gist.curation.decisions import ActiveOverrides
from gist.curation.values import Proposal
from gist.taxonomy.diff import Change, ChangeKind
from gist.taxonomy.model import Link, Taxonomy

_STRUCTURAL_KINDS = ("move", "merge", "retirement", "abstraction")


def list_proposals(
    taxonomy: Taxonomy,
    previous: Taxonomy,
    history: Sequence[Sequence[Change]],
    active_overrides: ActiveOverrides,
) -> list[Proposal]:
    """Return the queue, highest impact first.

    `history[n]` is the changes of step n, and `previous` is the taxonomy before the last step.
    """
    change_by_edge = _map_edges_to_changes(history)
    queue = list(_iter_removals(taxonomy, previous, history, active_overrides))
    for edge in taxonomy.edges:
        if edge.status != "accepted":
            kind, step, previous_parents = change_by_edge.get(edge.link, ("expansion", None, ()))
            concept = taxonomy.concepts[edge.child]
            summary = f"“{concept.label}” under “{taxonomy.label(edge.parent)}”"
            path = tuple(map(taxonomy.label, taxonomy.get_root_path(edge.parent)))
            previous_parents = tuple(
                parent for parent in previous_parents if parent in taxonomy.concepts and parent != edge.parent
            )
            affected_count = 1 + len(taxonomy.get_descendants(edge.child))
            queue.append(Proposal(kind, concept, edge, summary, path, step, affected_count, previous_parents))
    return sorted(
        queue,
        key=lambda p: (-p.affected_count * (1 + (p.kind in _STRUCTURAL_KINDS)), -p.edge.support, p.summary),
    )


def _map_edges_to_changes(
    history: Sequence[Sequence[Change]],
) -> dict[Link, tuple[ChangeKind, int | None, tuple[str, ...]]]:
    """Map each edge to (kind, step, the child's previous parents) of the latest change that added it."""
    change_by_edge: dict[Link, tuple[ChangeKind, int | None, tuple[str, ...]]] = {}
    for step, changes in enumerate(history):
        for change in changes:
            for member in change.members:
                change_by_edge[change.concept, member] = ("abstraction", step, change.parents)
            for parent in change.parents:
                change_by_edge[parent, change.concept] = (change.kind, step, change.previous_parents)
    return change_by_edge


def _iter_removals(
    taxonomy: Taxonomy,
    previous: Taxonomy,
    history: Sequence[Sequence[Change]],
    active_overrides: ActiveOverrides,
) -> Iterator[Proposal]:
    for change in history[-1]:
        override = active_overrides.concepts.get(change.concept)
        if change.kind not in ("merge", "retirement") or change.concept in taxonomy.concepts:
            continue
        if (override and override.status != "absent") or change.concept not in previous.concepts:
            continue
        if change.merge_target and change.merge_target not in taxonomy.concepts:
            continue
        *ancestors, concept = previous.get_root_path(change.concept)
        yield Proposal(
            change.kind,
            previous.concepts[concept],
            previous.links[ancestors[-1], concept],
            change.summary,
            tuple(map(previous.label, ancestors)),
            len(history) - 1,
            1 + len(previous.children[concept]),
            tuple(parent for parent in reversed(ancestors) if parent in taxonomy.concepts),
            change.merge_target,
        )
