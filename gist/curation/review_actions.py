"""The edits that accept, reject or defer proposals."""

from collections.abc import Sequence
from dataclasses import replace

from gist.curation.decisions import Edit
from gist.curation.editor import Editor
from gist.curation.values import ConceptOverride, EdgeOverride, Override, Proposal
from gist.errors import GistError
from gist.taxonomy.model import Concept, Edge, Taxonomy
from gist.text.keys import make_name_key


def accept_proposals(editor: Editor, proposals: Sequence[Proposal]) -> Edit:
    overrides: list[Override] = []
    merge_targets: dict[str, Concept] = {}
    for proposal in proposals:
        if proposal.merge_target:
            merge_target = merge_targets.get(proposal.merge_target) or editor.find_concept(
                proposal.merge_target
            )
            existing_keys = set(map(make_name_key, merge_target.names))
            names = tuple(name for name in proposal.concept.names if make_name_key(name) not in existing_keys)
            merge_targets[merge_target.id] = replace(merge_target, synonyms=merge_target.synonyms + names)
            overrides.append(ConceptOverride(proposal.concept, "merged", merge_target.id))
        elif proposal.is_removal:
            overrides.append(ConceptOverride(proposal.concept, "retired"))
        else:
            overrides += editor.accept_edge(proposal.edge)
    overrides += (ConceptOverride(merge_target, "kept") for merge_target in merge_targets.values())
    return Edit("accept", f"Accepted {_summarize_proposals(proposals)}", tuple(overrides))


def reject_proposal(editor: Editor, proposal: Proposal) -> Edit:
    """Move the concept to its other or previous parents; if it has none, remove it and ban its names."""
    summary = f"Rejected {proposal.summary}"
    if proposal.is_removal:
        return Edit("reject", summary, _restore_concept(editor, proposal))
    edge, concept = proposal.edge, proposal.concept
    descendants = editor.taxonomy.get_descendants(concept.id)
    fallback_edges = [other for other in editor.get_parent_edges(concept.id) if other.link != edge.link] or [
        Edge(parent, concept.id, "curated", evidence=edge.evidence)
        for parent in proposal.previous_parents
        if parent not in descendants and not _is_edge_rejected(editor, parent, concept.id)
    ]
    if not fallback_edges:
        return Edit("reject", summary, editor.remove_concept(ConceptOverride(concept, "rejected")))
    overrides = (
        override for fallback_edge in fallback_edges for override in editor.accept_edge(fallback_edge)
    )
    summary += f"; it stays under “{editor.taxonomy.label(fallback_edges[0].parent)}”"
    return Edit("reject", summary, (EdgeOverride(edge, "rejected"), *overrides))


def defer_proposals(editor: Editor, proposals: Sequence[Proposal]) -> Edit:
    """Remove the edges of `proposals` from the queue until another paper supports them."""
    if any(proposal.is_removal for proposal in proposals):
        raise GistError(
            "A merge or a retirement gets no new evidence and cannot be deferred. Accept or reject it."
        )
    overrides = (
        EdgeOverride(
            replace(p.edge, status="deferred"),
            "kept" if editor.active_overrides.is_pinned(p.edge) else "deferred",
        )
        for p in proposals
    )
    return Edit("defer", f"Deferred {_summarize_proposals(proposals)}", tuple(overrides))


def adopt_taxonomy(taxonomy: Taxonomy) -> Edit:
    """Return an edit that accepts every concept and edge of an imported `taxonomy`."""
    concepts = (
        ConceptOverride(concept, "kept") for id, concept in taxonomy.concepts.items() if id != taxonomy.root
    )
    edges = (EdgeOverride(replace(edge, status="accepted"), "kept") for edge in taxonomy.edges)
    return Edit("import", f"Imported {len(taxonomy.concepts) - 1:,} concepts", (*concepts, *edges))


def _restore_concept(editor: Editor, proposal: Proposal) -> tuple[Override, ...]:
    concept, parent = proposal.concept, proposal.previous_parents[0]
    edge = proposal.edge if parent == proposal.edge.parent else Edge(parent, concept.id, "curated")
    overrides = editor.pin_edge(replace(edge, status="accepted"), concept)
    if proposal.merge_target:
        merge_target = editor.find_concept(proposal.merge_target)
        names = set(map(make_name_key, concept.names))
        remaining_synonyms = tuple(name for name in merge_target.synonyms if make_name_key(name) not in names)
        overrides += (ConceptOverride(replace(merge_target, synonyms=remaining_synonyms), "kept"),)
    return overrides


def _is_edge_rejected(editor: Editor, parent: str, child: str) -> bool:
    override = editor.active_overrides.edges.get((parent, child))
    return override is not None and override.status == "rejected"


def _summarize_proposals(proposals: Sequence[Proposal]) -> str:
    if not proposals:
        raise GistError("No proposal was chosen.")
    return proposals[0].summary if len(proposals) == 1 else f"{len(proposals):,} proposals"
