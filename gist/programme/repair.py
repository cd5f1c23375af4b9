"""Restore session size limits with the minimum number of paper moves."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from gist.errors import GistError
from gist.programme.authors import group_sessions_by_author, resolve_authors
from gist.programme.model import Programme, Session

if TYPE_CHECKING:
    from gist.programme.similarity import PaperSimilarity

_MOVE_COST = 0.25  # in units of fit: the gain that justifies a second move
_CONFLICT_PENALTY = 1.0


def relocate_paper(programme: Programme, paper: str, target: Session) -> Programme:
    """Move `paper` to the end of `target`. Remove an emptied session."""
    changed = []
    if source := programme.session_by_paper.get(paper):
        changed.append(replace(source, papers=tuple(other for other in source.papers if other != paper)))
    changed.append(replace(target, papers=(*(other for other in target.papers if other != paper), paper)))
    return programme.with_sessions(changed)


def repair_sessions(
    programme: Programme, similarity: PaperSimilarity, session_ids: Iterable[str]
) -> Programme:
    """Reduce the size violations of `session_ids`; any other session that changes stays within limits."""
    for id in dict.fromkeys(session_ids):
        while (session := programme.find_session(id)) and programme.get_size_excess(session):
            if not (moves := _find_cheapest_chain(programme, similarity, session)):
                break
            for paper, target in moves:
                programme = relocate_paper(programme, paper, programme.get_session(target))
    return programme


def insert_paper(programme: Programme, similarity: PaperSimilarity, paper: str) -> Programme:
    """Insert `paper` into its best-fitting session; a full one evicts a paper if that is a net gain."""
    sessions = programme.sessions
    gains = _compute_gains(programme, similarity)[similarity.get_rows([paper])[0]]
    has_capacity = _get_capacity_mask(programme)
    if not has_capacity.any():
        raise GistError(
            f"Every unpinned session is at the maximum size of {programme.max_size} papers; cannot add "
            f"“{programme.papers[paper].title}”. Raise the maximum to {programme.max_size + 1}."
        )
    gains[[session.pinned for session in sessions]] = -np.inf
    gains[[len(session.papers) > programme.max_size for session in sessions]] = -np.inf
    costs, _ = _find_cheapest_transfers(programme, similarity)
    gains -= np.where(has_capacity, 0, costs[:, has_capacity].min(axis=1))
    target = sessions[int(gains.argmax())]
    return repair_sessions(
        relocate_paper(programme, paper, target), similarity, [target.id] * (not has_capacity[gains.argmax()])
    )


def dissolve_session(programme: Programme, similarity: PaperSimilarity, session: Session) -> Programme:
    """Redistribute the papers of `session`, if nothing in it is pinned and the others have capacity."""
    others = [other for other in programme.sessions if other.id != session.id and not other.pinned]
    spare_capacity = sum(max(programme.max_size - len(other.papers), 0) for other in others)
    has_pin = session.pinned or not programme.pinned_papers.isdisjoint(session.papers)
    if has_pin or spare_capacity < len(session.papers):
        return programme
    programme = programme.with_sessions([replace(session, papers=())])
    for paper in session.papers:
        programme = insert_paper(programme, similarity, paper)
    return programme


def _compute_gains(programme: Programme, similarity: PaperSimilarity) -> np.ndarray:
    """Return (papers, sessions) fits, penalised where an author of the paper is in a parallel session."""
    gains = similarity.compute_fits([session.papers for session in programme.sessions])
    if not programme.slots:
        return gains
    slots = np.array([session.slot or "" for session in programme.sessions])
    ids = np.array([session.id for session in programme.sessions])
    authors = resolve_authors(similarity.papers)
    attended = group_sessions_by_author(programme, authors)
    for row, paper in enumerate(similarity.papers):
        source = programme.session_by_paper.get(paper.id)
        remaining_authors = {
            key for id in (source.papers if source else ()) if id != paper.id for key in authors[id]
        }
        for author in authors[paper.id]:
            for other in attended.get(author, ()):
                if other.slot and (other is not source or author in remaining_authors):
                    gains[row] -= _CONFLICT_PENALTY * ((slots == other.slot) & (ids != other.id))
    return gains


def _get_capacity_mask(programme: Programme) -> np.ndarray:
    return np.array([not s.pinned and len(s.papers) < programme.max_size for s in programme.sessions])


def _find_cheapest_transfers(
    programme: Programme, similarity: PaperSimilarity
) -> tuple[np.ndarray, np.ndarray]:
    """Return two (source, target) session matrices: the cost of the cheapest transfer, and its paper id."""
    gains, count = _compute_gains(programme, similarity), len(programme.sessions)
    costs, papers = np.full((count, count), np.inf), np.empty((count, count), object)
    for index, session in enumerate(programme.sessions):
        movable = [paper for paper in session.papers if paper not in programme.pinned_papers]
        if movable and not session.pinned:
            rows = gains[similarity.get_rows(movable)]
            losses = rows[:, [index]] - rows
            costs[index] = _MOVE_COST + losses.min(axis=0).clip(0)
            papers[index] = np.array(movable, object)[losses.argmin(axis=0)]
    np.fill_diagonal(costs, np.inf)
    return costs, papers


def _find_cheapest_chain(
    programme: Programme, similarity: PaperSimilarity, session: Session
) -> list[tuple[str, str]]:
    """Return one or two (paper id, target id) moves that reduce the violation of `session` by one paper."""
    sessions = programme.sessions
    start = sessions.index(session)
    costs, papers = _find_cheapest_transfers(programme, similarity)
    # A pinned session receives a paper only if it is the undersized session under repair.
    costs[:, [other.pinned and other is not session for other in sessions]] = np.inf
    is_oversized = programme.get_size_excess(session) > 0
    if is_oversized:
        is_valid_end = _get_capacity_mask(programme)
    else:
        costs = costs.T
        is_valid_end = np.array([len(other.papers) > programme.min_size for other in sessions])
    totals = costs[start][:, None] + costs  # (via, end)
    totals[start] = costs[start]
    totals[:, ~is_valid_end] = np.inf
    via, end = np.unravel_index(totals.argmin(), totals.shape)
    if np.isinf(totals[via, end]):
        return []
    path = list(dict.fromkeys([start, int(via), int(end)]))
    return [
        (papers[source, target], sessions[target].id)
        for source, target in pairwise(path if is_oversized else path[::-1])
    ]
