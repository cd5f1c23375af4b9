"""Matching suggestions to a taxonomy that may have changed since they were ranked."""

from collections.abc import Sequence

from gist.placement.values import Suggestion
from gist.taxonomy.model import Taxonomy
from gist.text.keys import make_name_key


def partition_suggestions(
    suggestions: Sequence[Suggestion], taxonomy: Taxonomy
) -> tuple[dict[str, str], list[Suggestion]]:
    """Return the concept id of each term label that `taxonomy` has, and the suggestions to propose.

    The list has the first suggestion with parents for each name that `taxonomy` lacks.
    """
    concept_by_key = {make_name_key(name): c.id for c in taxonomy.concepts.values() for name in c.names}
    keyed = [(make_name_key(suggestion.term.label), suggestion) for suggestion in suggestions]
    existing_ids = {s.term.label: concept_by_key[key] for key, s in keyed if key in concept_by_key}
    new_by_key = {key: s for key, s in reversed(keyed) if s.parents and key not in concept_by_key}
    return existing_ids, list(reversed(new_by_key.values()))
