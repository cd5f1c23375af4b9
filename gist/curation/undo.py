"""Undoing a decision by appending its reversal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gist.curation.decisions import ActiveOverrides, Edit
from gist.curation.overlay import apply_overrides
from gist.curation.values import ConceptOverride, Decision, EdgeOverride, Override, PaperOverride
from gist.errors import GistError
from gist.taxonomy.model import Taxonomy


def list_active_decisions(log: Sequence[Decision]) -> list[Decision]:
    """Return the reversible decisions that have not been undone, oldest first."""
    undone = {decision.undoes for decision in log}
    return [decision for decision in log if decision.reversal and decision.number not in undone]


def undo_decision(
    log: Sequence[Decision],
    taxonomy: Taxonomy,
    number: int | None,
    get_taxonomy_before: Callable[[Decision], Taxonomy],
) -> Edit:
    """Reverse decision `number`, or the latest if None. Raise GistError if a later decision depends on it.

    `get_taxonomy_before` returns the working taxonomy to which a decision was applied.
    """
    decisions = list_active_decisions(log)
    if not decisions:
        raise GistError("There is no decision to undo.")
    target = next((d for d in decisions if d.number == number), None) if number else decisions[-1]
    if target is None:
        raise GistError(f"Decision {number} does not exist, is not reversible, or is already undone.")
    later_decisions = [decision for decision in decisions if decision.number > target.number]
    for decision in reversed(later_decisions):
        if _depends_on(decision, target):
            raise GistError(f"A later decision depends on this one. Undo it first: {decision.summary}.")
    # Skip the overrides that later decisions repeat, such as the parent of two accepted siblings.
    repeated_keys = {override.key for decision in later_decisions for override in decision.overrides}
    reversal = tuple(override for override in target.reversal if override.key not in repeated_keys)
    trial_overrides = ActiveOverrides(
        [*log, replace(target, number=len(log) + 1, overrides=reversal)], since=len(log)
    )
    result = apply_overrides(taxonomy, trial_overrides)
    if later_decisions and not trial_overrides.build_constraints().pinned <= result.links.keys():
        raise GistError(
            f"The undo conflicts with later decisions. Undo them first, from: {later_decisions[-1].summary}."
        )
    reversal += tuple(_remove_surplus_edges(get_taxonomy_before(target), taxonomy, result, trial_overrides))
    return Edit("undo", f"Undid: {target.summary}", reversal, target.number)


def _remove_surplus_edges(
    original: Taxonomy, current: Taxonomy, result: Taxonomy, active_overrides: ActiveOverrides
) -> Iterator[EdgeOverride]:
    """Remove the parents that later steps gave a concept in place of those that the undo restores.

    The concept ends with no more parents than in `original`, unless the curator has pinned more.
    """
    for child, parents in result.parents.items():
        restored_count = sum((parent, child) not in current.links for parent in parents)
        surplus_count = min(restored_count, len(parents) - max(len(original.parents.get(child, ())), 1))
        if surplus_count > 0:
            edges = (current.links.get((parent, child)) for parent in parents)
            step_edges = [
                e for e in edges if e and e.link not in original.links and not active_overrides.is_pinned(e)
            ]
            yield from (EdgeOverride(edge, "absent") for edge in step_edges[:surplus_count])


def _depends_on(later: Decision, previous: Decision) -> bool:
    override_by_key = {override.key: override for override in previous.overrides}
    moved_children = {
        override.edge.child for override in previous.overrides if isinstance(override, EdgeOverride)
    }
    reversal_by_key = {override.key: override for override in previous.reversal}
    is_filing = any(isinstance(override, PaperOverride) for override in previous.overrides)
    for override in later.overrides:
        if isinstance(override, EdgeOverride) and override.edge.child in moved_children:
            return True
        if override.key in override_by_key and not (
            # A filing only retains its concepts, so a later edit of one does not build on it.
            (is_filing or _is_repetition(override, override_by_key[override.key]))
            and _is_unchanged_retention(override_by_key[override.key], reversal_by_key[override.key])
        ):
            return True
    return False


def _is_repetition(later: Override, previous: Override) -> bool:
    """Return whether the overrides are equal, apart from a definition that an LLM wrote in between."""
    later, previous = (
        replace(item, concept=item.concept.remove_generated_definition())
        if isinstance(item, ConceptOverride)
        else item
        for item in (later, previous)
    )
    return later == previous


def _is_unchanged_retention(override: Override, reversal: Override) -> bool:
    """Return whether `override` only retains an existing concept, with the same names and definition."""
    return (
        isinstance(override, ConceptOverride)
        and isinstance(reversal, ConceptOverride)
        and override.status == "kept"
        and reversal.status in ("kept", "open")
        and override.concept.label == reversal.concept.label
        and override.concept.remove_generated_definition().definition
        == reversal.concept.remove_generated_definition().definition
        and set(override.concept.synonyms) == set(reversal.concept.synonyms)
    )
