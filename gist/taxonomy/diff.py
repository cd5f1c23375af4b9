"""The changes between two taxonomies: the paper's three refinements (§2.1) and four other kinds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from gist.taxonomy.model import Taxonomy

ChangeKind = Literal["abstraction", "expansion", "specialization", "move", "merge", "retirement", "rename"]
CHANGE_KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)


@dataclass(frozen=True, slots=True)
class Change:
    kind: ChangeKind
    concept: str
    label: str
    summary: str  # a sentence for display, with the labels at the time of the change
    parents: tuple[str, ...] = ()
    previous_parents: tuple[str, ...] = ()
    members: tuple[str, ...] = ()  # abstraction only: the existing concepts that it groups
    merge_target: str | None = None  # merge only


def diff_taxonomies(
    before: Taxonomy, after: Taxonomy, merge_targets: Mapping[str, str] | None = None
) -> tuple[Change, ...]:
    """Return the changes, sorted by kind and depth. `merge_targets` maps a merged id to its target."""
    merge_targets = merge_targets or {}
    changes: list[Change] = []
    for concept in after.depths:
        if concept in before.concepts:
            changes += _iter_modifications(before, after, concept, merge_targets)
        else:
            changes.append(_describe_addition(before, after, concept))
    changes += (
        _describe_removal(before, after, removed, merge_targets)
        for removed in before.depths
        if removed not in after.concepts
    )
    return tuple(sorted(changes, key=lambda change: CHANGE_KINDS.index(change.kind)))


def resolve_merge_target(concept: str, merge_targets: Mapping[str, str]) -> str:
    """Follow `merge_targets` from `concept`, and return the last id of the chain."""
    seen = {concept}
    while concept in merge_targets and merge_targets[concept] not in seen:
        seen.add(concept := merge_targets[concept])
    return concept


def _describe_addition(before: Taxonomy, after: Taxonomy, concept: str) -> Change:
    label, parents = after.label(concept), tuple(after.parents[concept])
    parent_labels = _format_labels(after, parents)
    if members := tuple(child for child in after.children[concept] if child in before.concepts):
        summary = f"“{label}” groups {_format_labels(after, members)} under {parent_labels}"
        return Change("abstraction", concept, label, summary, parents, members=members)
    if any(parent == after.root or before.children.get(parent) for parent in parents):
        return Change("expansion", concept, label, f"“{label}” is new under {parent_labels}", parents)
    return Change("specialization", concept, label, f"“{label}” refines {parent_labels}", parents)


def _iter_modifications(
    before: Taxonomy, after: Taxonomy, concept: str, merge_targets: Mapping[str, str]
) -> Iterator[Change]:
    label, parents, previous_parents = after.label(concept), after.parents[concept], before.parents[concept]
    if label != before.label(concept):
        yield Change("rename", concept, label, f"“{before.label(concept)}” is now called “{label}”")
    # An inserted, merged or retired parent is a separate change, not a move of its children.
    if _find_shared_ancestors(before, after, concept, merge_targets) != _find_shared_ancestors(
        after, before, concept, {}
    ):
        source, target = _format_labels(before, previous_parents), _format_labels(after, parents)
        summary = f"“{label}” moves from {source} to {target}"
        yield Change("move", concept, label, summary, tuple(parents), tuple(previous_parents))


def _find_shared_ancestors(
    taxonomy: Taxonomy, other: Taxonomy, concept: str, merge_targets: Mapping[str, str]
) -> set[str]:
    """Return the nearest ancestors of `concept` in `taxonomy` that are also in `other`."""
    ancestors, seen, frontier = set(), set(), list(taxonomy.parents[concept])
    while frontier:
        if (parent := frontier.pop()) in seen:
            continue
        seen.add(parent)
        merge_target = parent if parent in other.concepts else resolve_merge_target(parent, merge_targets)
        if merge_target != concept and merge_target in other.concepts and merge_target in taxonomy.concepts:
            ancestors.add(merge_target)
        else:
            frontier += taxonomy.parents[parent]
    return ancestors


def _describe_removal(
    before: Taxonomy, after: Taxonomy, concept: str, merge_targets: Mapping[str, str]
) -> Change:
    label, previous_parents = before.label(concept), tuple(before.parents[concept])
    if (merge_target := resolve_merge_target(concept, merge_targets)) in after.concepts:
        summary = f"“{label}” merges into “{after.label(merge_target)}”"
        return Change(
            "merge", concept, label, summary, previous_parents=previous_parents, merge_target=merge_target
        )
    summary = f"“{label}” leaves {_format_labels(before, previous_parents)}"
    return Change("retirement", concept, label, summary, previous_parents=previous_parents)


def _format_labels(taxonomy: Taxonomy, concepts: Iterable[str]) -> str:
    return ", ".join(f"“{taxonomy.label(concept)}”" for concept in concepts)
