"""Manual edits. Each returns a new programme, within the size limits unless `force` is set."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gist.errors import GistError
from gist.programme.model import (
    MAX_PAPERS,
    Programme,
    Session,
    Shape,
    Submission,
    format_count,
    validate_name,
)
from gist.programme.repair import dissolve_session, insert_paper, relocate_paper, repair_sessions
from gist.text.cleaning import normalize_name

if TYPE_CHECKING:
    from gist.programme.similarity import PaperSimilarity

type SimilarityProvider = Callable[[Programme], PaperSimilarity]


def move_paper(
    programme: Programme, get_similarity: SimilarityProvider, paper: str, reference: str, force: bool = False
) -> Programme:
    """Move and pin `paper` to the session `reference`; move other papers to restore the size limits."""
    source, target = programme.get_paper_session(paper), programme.get_session(reference)
    if source == target:
        raise GistError(f"Paper {paper} is already in “{target.name}”.")
    require_unpinned(source, target)
    moved = pin_papers(relocate_paper(programme, paper, target), [paper])
    worsened = [s.id for s in find_worsened_sessions(programme, moved)]
    if force or not worsened:
        return moved
    repaired = repair_sessions(moved, get_similarity(programme), worsened)
    for session in find_worsened_sessions(programme, repaired):
        raise GistError(
            f"Moving {paper} would leave “{session.name}” with "
            f"{format_count(len(session.papers), 'paper')}, and no unpinned paper can restore the size "
            "limits. Swap two papers, unpin some, or force the move."
        )
    return repaired


def swap_papers(programme: Programme, first_id: str, second_id: str) -> Programme:
    sessions = [programme.get_paper_session(paper) for paper in (first_id, second_id)]
    if sessions[0] == sessions[1]:
        raise GistError(
            f"Papers {first_id} and {second_id} are both in “{sessions[0].name}”. Choose different sessions."
        )
    require_unpinned(*sessions)
    exchange = {first_id: second_id, second_id: first_id}
    changed = (
        replace(session, papers=tuple(exchange.get(p, p) for p in session.papers)) for session in sessions
    )
    return pin_papers(programme.with_sessions(changed), [first_id, second_id])


def rename_session(programme: Programme, reference: str, name: str) -> Programme:
    session, name = programme.get_session(reference), validate_name(name)
    for other in programme.sessions:
        if other != session and normalize_name(name) in map(normalize_name, (other.name, other.id)):
            raise GistError(f"The name “{name}” already identifies session {other.id}. Choose another name.")
    return programme.with_sessions([replace(session, name=name)])


def set_track(programme: Programme, references: Sequence[str], track: str) -> Programme:
    """Assign the sessions `references` to `track`, creating the track if it does not exist."""
    matches = (name for name in programme.tracks if normalize_name(name) == normalize_name(track))
    name = next(matches, validate_name(track))
    return programme.with_sessions(
        replace(programme.get_session(reference), track=name) for reference in references
    )


def rename_track(programme: Programme, track: str, name: str) -> Programme:
    """Rename `track`; if `name` is an existing track, merge the two."""
    members = [s for s in programme.sessions if normalize_name(s.track) == normalize_name(track)]
    if not members:
        raise GistError(f"Unknown track “{track}”.")
    if normalize_name(name) == normalize_name(track):
        return programme.with_sessions(replace(session, track=validate_name(name)) for session in members)
    return set_track(programme, [session.id for session in members], name)


def pin_session(programme: Programme, reference: str, pinned: bool = True) -> Programme:
    return programme.with_sessions([replace(programme.get_session(reference), pinned=pinned)])


def pin_papers(programme: Programme, papers: Sequence[str], pinned: bool = True) -> Programme:
    ids = {programme.get_paper(paper).id for paper in papers}
    return replace(
        programme, pinned_papers=programme.pinned_papers | ids if pinned else programme.pinned_papers - ids
    )


def withdraw_papers(
    programme: Programme, get_similarity: SimilarityProvider, papers: Sequence[str]
) -> Programme:
    """Remove `papers`. Refill each undersized session if possible, or else try to dissolve it."""
    removed_ids = {programme.get_paper(paper).id for paper in papers}
    if removed_ids == programme.papers.keys():
        raise GistError("Cannot withdraw all papers. Delete the programme instead.")
    after = replace(
        programme,
        papers={id: paper for id, paper in programme.papers.items() if id not in removed_ids},
        pinned_papers=programme.pinned_papers - removed_ids,
    ).with_sessions(
        replace(s, papers=tuple(p for p in s.papers if p not in removed_ids)) for s in programme.sessions
    )
    for undersized in find_worsened_sessions(programme, after):
        after = repair_sessions(after, get_similarity(after), [undersized.id])
        if after.get_size_excess(session := after.get_session(undersized.id)) < 0:
            after = dissolve_session(after, get_similarity(after), session)
    return after


def add_papers(
    programme: Programme, get_similarity: SimilarityProvider, papers: Sequence[Submission]
) -> Programme:
    """Insert `papers`, whose ids must be new, into their best-fitting sessions."""
    if len(programme.papers) + len(papers) > MAX_PAPERS:
        raise GistError(f"Cannot add {len(papers):,} papers: a programme holds at most {MAX_PAPERS:,}.")
    after = replace(programme, papers={**programme.papers, **{paper.id: paper for paper in papers}})
    similarity = get_similarity(after)
    for paper in papers:
        after = insert_paper(after, similarity, paper.id)
    return after


def set_limits(
    programme: Programme, get_similarity: SimilarityProvider, min_size: int, max_size: int
) -> Programme:
    """Set the size limits, and repair only the sessions that violate them."""
    Shape(len(programme.sessions), min_size, max_size).validate(len(programme.papers))
    after = replace(programme, min_size=min_size, max_size=max_size)
    if violating_ids := [session.id for session in after.sessions if after.get_size_excess(session)]:
        after = repair_sessions(after, get_similarity(after), violating_ids)
    for violation in after.list_size_violations():
        raise GistError(f"{violation}, and pins prevent a repair. Unpin sessions or papers first.")
    return after


def find_worsened_sessions(before: Programme, after: Programme) -> list[Session]:
    """Return the sessions that are further outside the size limits in `after` than in `before`."""
    excess = {session.id: abs(before.get_size_excess(session)) for session in before.sessions}
    return [s for s in after.sessions if abs(after.get_size_excess(s)) > excess.get(s.id, 0)]


def require_unpinned(*sessions: Session) -> None:
    for session in sessions:
        if session.pinned:
            raise GistError(f"Session “{session.name}” is pinned. Unpin it first.")
