"""Select proposals from the review queue."""

from collections.abc import Iterable, Sequence

from gist.curation.values import Proposal
from gist.errors import GistError
from gist.taxonomy.diff import ChangeKind
from gist.taxonomy.model import Taxonomy


def filter_proposals(
    proposals: Iterable[Proposal],
    taxonomy: Taxonomy,
    kinds: Iterable[ChangeKind] | None,
    under: str | None,
    min_support: int,
    min_confidence: float,
    deferred: bool,
) -> list[Proposal]:
    """Return the `proposals` that pass every filter. `under` is the id or name of a subtree's root."""
    requested_kinds = None if kinds is None else set(kinds)
    subtree_root = taxonomy.find_concept_id(under) if under else taxonomy.root
    subtree = {subtree_root} | taxonomy.get_descendants(subtree_root) if under else taxonomy.concepts
    return [
        proposal
        for proposal in proposals
        if (proposal.edge.status == "deferred" and not proposal.is_removal) == deferred
        and (requested_kinds is None or proposal.kind in requested_kinds)
        and (under is None or proposal.edge.child == subtree_root or proposal.edge.parent in subtree)
        and proposal.edge.support >= min_support
        and proposal.confidence >= min_confidence
    ]


def refresh_proposals(queue: Iterable[Proposal], selected: Proposal | Sequence[Proposal]) -> list[Proposal]:
    """Return the current version of each of `selected` that is still in `queue`. Raise if none is."""
    by_key = {proposal.key: proposal for proposal in queue}
    batch = [selected] if isinstance(selected, Proposal) else selected
    matches = [by_key[p.key] for p in batch if p.key in by_key and by_key[p.key].is_removal == p.is_removal]
    if batch and not matches:
        raise GistError("That is no longer in the queue: someone reviewed it, or a newer step replaced it.")
    return matches
