"""Checks to run before a taxonomy is released."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from gist.curation.values import Finding
from gist.taxonomy.model import Taxonomy
from gist.text.keys import make_name_key

MAX_DEPTH = 5


def check_integrity(taxonomy: Taxonomy, max_children: int) -> list[Finding]:
    return [
        *_check_rooted_dag(taxonomy),
        *_check_redundant_edges(taxonomy),
        *_check_name_collisions(taxonomy),
        *_check_shape(taxonomy, max_children),
    ]


def find_cycle(taxonomy: Taxonomy) -> list[str]:
    """Return the concept ids of one cycle, or an empty list for a DAG."""
    try:
        TopologicalSorter(taxonomy.parents).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def _check_rooted_dag(taxonomy: Taxonomy) -> Iterator[Finding]:
    if cycle_ids := find_cycle(taxonomy):
        yield Finding("cycle", cycle_ids[0], " → ".join(map(taxonomy.label, cycle_ids)))
    for concept in taxonomy.concepts:
        if concept not in taxonomy.depths:
            yield Finding("orphan", concept, f"“{taxonomy.label(concept)}” is not under the topic.")


def _check_redundant_edges(taxonomy: Taxonomy) -> Iterator[Finding]:
    for concept, parents in taxonomy.parents.items():
        implied = set().union(*map(taxonomy.get_ancestors, parents)) if len(parents) > 1 else set()
        for parent in sorted(implied.intersection(parents)):
            message = f"“{taxonomy.label(concept)}” is under “{taxonomy.label(parent)}” by another path too."
            yield Finding("redundant edge", concept, message)


def _check_name_collisions(taxonomy: Taxonomy) -> Iterator[Finding]:
    names_by_key: dict[str, dict[str, str]] = defaultdict(dict)
    for concept in taxonomy.concepts.values():
        for name in concept.names:
            names_by_key[make_name_key(name)].setdefault(concept.id, name)
    for names in names_by_key.values():
        if len(names) > 1:
            first_id, name = next(iter(names.items()))
            yield Finding("shared name", first_id, f"{len(names)} concepts are called “{name}”.")


def _check_shape(taxonomy: Taxonomy, max_children: int) -> Iterator[Finding]:
    for concept, depth in taxonomy.depths.items():
        label, children = taxonomy.label(concept), taxonomy.children[concept]
        if len(children) > max_children:
            yield Finding("crowded parent", concept, f"“{label}” has {len(children)} children. Group some.")
        if len(children) == 1:
            yield Finding("only child", concept, f"“{label}” has just “{taxonomy.label(children[0])}”.")
        if depth == MAX_DEPTH + 1:
            yield Finding("deep branch", concept, f"“{label}” lies more than {MAX_DEPTH} levels down.")
