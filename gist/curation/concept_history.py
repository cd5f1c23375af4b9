"""Concepts that steps or the curator have merged, removed or moved."""

from collections.abc import Collection, Iterable, Mapping

from gist.curation.decisions import ActiveOverrides
from gist.taxonomy.diff import Change, resolve_merge_target
from gist.taxonomy.model import Concept, Taxonomy


def find_merge_targets(
    taxonomy: Taxonomy, changes: Iterable[Change], overrides: ActiveOverrides
) -> dict[str, str]:
    """Map each merged concept id that is absent from `taxonomy` to the id of its merge target."""
    targets = {change.concept: change.merge_target for change in changes if change.merge_target}
    return {
        id: target
        for id, target in (targets | overrides.merge_targets).items()
        if id not in taxonomy.concepts
    }


def find_retired_concepts(
    taxonomy: Taxonomy,
    previous_taxonomies: Iterable[Taxonomy],
    overrides: ActiveOverrides,
    merge_targets: Mapping[str, str],
) -> dict[Concept, str | None]:
    """Map each previous concept that is absent from `taxonomy` to its replacement's id, or to None."""
    concepts = {id: c for previous in previous_taxonomies for id, c in previous.concepts.items()}
    concepts |= {
        concept.id: concept for concept in overrides.get_concepts_with_status("rejected", "retired", "merged")
    }
    replacements = {
        id: resolve_merge_target(id, merge_targets) for id in concepts if id not in taxonomy.concepts
    }
    return {
        concepts[id]: target if target in taxonomy.concepts else None for id, target in replacements.items()
    }


def find_unfitted_concepts(taxonomy: Taxonomy, fitted: Taxonomy, box_ids: Collection[str]) -> frozenset[str]:
    """Return the ids of the concepts whose parents differ in `fitted` and `taxonomy`, or that lack a box."""
    moved_ids = {child for _, child in fitted.links.keys() ^ taxonomy.links.keys()}
    return frozenset(moved_ids | (taxonomy.concepts.keys() - box_ids))
