"""The working taxonomy: a step's taxonomy with the curator's overrides applied."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from gist.curation.decisions import ActiveOverrides
from gist.curation.values import EdgeOverride
from gist.taxonomy.diff import resolve_merge_target
from gist.taxonomy.model import Concept, Edge, Link, Taxonomy, find_reachable
from gist.text.keys import make_name_key


def apply_overrides(taxonomy: Taxonomy, active_overrides: ActiveOverrides) -> Taxonomy:
    """Apply `active_overrides`, dropping model edges that conflict. The result is always a rooted DAG."""
    if not active_overrides.overrides:
        return taxonomy
    concepts = _resolve_concepts(taxonomy, active_overrides)
    forbidden = active_overrides.build_constraints().forbidden
    edges: dict[Link, Edge] = {}
    parents: dict[str, list[str]] = defaultdict(list)

    def add_edge_if_valid(edge: Edge) -> None:
        parent, child = edge.link
        if edge.link in edges or edge.link in forbidden or parent not in concepts or child not in concepts:
            return
        if child not in (parent, taxonomy.root) and child not in find_reachable(parents, parent):
            edges[edge.link] = edge
            parents[child].append(parent)

    for edge in _iter_edges_by_precedence(taxonomy, active_overrides):
        add_edge_if_valid(edge)
    for concept in concepts:
        if concept != taxonomy.root and not parents[concept]:
            for parent in _iter_fallback_parents(taxonomy, concept, concepts):
                add_edge_if_valid(Edge(parent, concept, "inferred"))
                if parents[concept]:
                    break
            else:
                edges[taxonomy.root, concept] = Edge(taxonomy.root, concept, "inferred")
    ordered = (_remove_discarded_evidence(edges[link], active_overrides) for link in sorted(edges))
    return Taxonomy(taxonomy.root, concepts, tuple(ordered))


def _resolve_concepts(taxonomy: Taxonomy, active_overrides: ActiveOverrides) -> dict[str, Concept]:
    banned_keys = {
        make_name_key(name)
        for removed in active_overrides.get_concepts_with_status("rejected", "retired")
        for name in removed.names
    }
    reserved_keys = {
        make_name_key(name)
        for retained in active_overrides.get_concepts_with_status("kept")
        for name in retained.names
    }
    concepts = {
        id: concept
        for id, concept in taxonomy.concepts.items()
        if id == taxonomy.root
        or id in active_overrides.concepts
        or make_name_key(concept.label) not in banned_keys
    }
    for id, override in active_overrides.concepts.items():
        if override.status == "kept":
            model_synonyms = concepts[id].synonyms if id in concepts else ()
            new_synonyms = tuple(name for name in model_synonyms if make_name_key(name) not in reserved_keys)
            retained = _add_generated_definition(override.concept, concepts.get(id))
            concepts[id] = (
                replace(retained, synonyms=retained.synonyms + new_synonyms) if new_synonyms else retained
            )
        elif override.status == "open":
            concepts[id] = _add_generated_definition(override.concept, concepts.get(id))
        else:
            concepts.pop(id, None)
    return concepts


def _add_generated_definition(curated: Concept, saved: Concept | None) -> Concept:
    """Return `curated` with the definition that an LLM wrote after the decision, unless it has its own."""
    if curated.definition or saved is None or "definition" not in saved.generated_fields:
        return curated
    return replace(curated, definition=saved.definition).mark_generated("definition")


def _iter_edges_by_precedence(taxonomy: Taxonomy, active_overrides: ActiveOverrides) -> Iterator[Edge]:
    for status in ("kept", "open"):
        for link, override in reversed(active_overrides.edges.items()):
            if override.status == status:
                yield _apply_edge_override(taxonomy.links.get(link), override)
    for edge in taxonomy.edges:
        edge_override = active_overrides.edges.get(edge.link)
        if edge_override is None:
            parent = resolve_merge_target(edge.parent, active_overrides.merge_targets)
            yield edge if parent == edge.parent else replace(edge, parent=parent, status="proposed")
        elif edge_override.status == "deferred":
            yield _apply_edge_override(edge, edge_override)


def _apply_edge_override(model_edge: Edge | None, override: EdgeOverride) -> Edge:
    """Combine the status in `override` with the latest evidence in `model_edge`."""
    curated_edge = override.edge
    if model_edge is None or model_edge == curated_edge:
        return curated_edge
    has_new_papers = not {e.paper for e in model_edge.evidence} <= {e.paper for e in curated_edge.evidence}
    status = "proposed" if curated_edge.status == "deferred" and has_new_papers else curated_edge.status
    if model_edge.origin == "attested" and curated_edge.origin in ("attested", "inferred"):
        return replace(model_edge, status=status)
    evidence = (
        curated_edge.evidence
        if curated_edge.origin == "attested"
        else model_edge.evidence or curated_edge.evidence
    )
    return replace(
        curated_edge, status=status, evidence=evidence, score=model_edge.score or curated_edge.score
    )


def _iter_fallback_parents(taxonomy: Taxonomy, orphan: str, concepts: Mapping[str, Concept]) -> Iterator[str]:
    """Yield the previous ancestors of `orphan`, nearest first, then all concepts in breadth-first order."""
    if orphan in taxonomy.concepts:
        yield from reversed(taxonomy.get_root_path(orphan)[:-1])
    yield from (concept for concept in taxonomy.depths if concept in concepts)


def _remove_discarded_evidence(edge: Edge, active_overrides: ActiveOverrides) -> Edge:
    discarded = {
        (override.paper, override.quote)
        for override in active_overrides.discarded
        if override.supports == edge.child
    }
    if not discarded:
        return edge
    evidence = tuple(e for e in edge.evidence if (e.paper, e.quote) not in discarded)
    origin = "inferred" if edge.origin == "attested" and not evidence else edge.origin
    return replace(edge, evidence=evidence, origin=origin)
