"""Find weakly fitting papers and constraint violations in a programme."""

from typing import TYPE_CHECKING

from gist.programme.authors import find_author_conflicts
from gist.programme.model import Programme, Session, format_count
from gist.programme.values import Alternative, PaperFit

if TYPE_CHECKING:
    from gist.programme.similarity import PaperSimilarity

_MAX_ALTERNATIVES = 3


def find_weakest_fits(programme: Programme, similarity: PaperSimilarity, limit: int) -> list[PaperFit]:
    """Return the `limit` lowest fits with their best alternatives, excluding pinned papers and sessions."""
    sessions = [session for session in programme.sessions if not session.pinned]
    fits = similarity.compute_fits([session.papers for session in sessions])
    entries = [
        (float(fits[row, index]), int(row), index)
        for index, session in enumerate(sessions)
        for row in similarity.get_rows(
            paper for paper in session.papers if paper not in programme.pinned_papers
        )
    ]
    weakest = []
    for fit, row, current_index in sorted(entries)[: max(limit, 0)]:
        other_indexes = [index for index in (-fits[row]).argsort(kind="stable") if index != current_index]
        alternatives = tuple(
            Alternative(
                sessions[index], float(fits[row, index]), len(sessions[index].papers) < programme.max_size
            )
            for index in other_indexes[:_MAX_ALTERNATIVES]
        )
        weakest.append(PaperFit(similarity.papers[row], sessions[current_index], fit, alternatives))
    return weakest


def rank_sessions(programme: Programme, similarity: PaperSimilarity, paper: str) -> list[Session]:
    (row,) = similarity.get_rows([programme.get_paper(paper).id])
    fits = similarity.compute_fits([session.papers for session in programme.sessions])[row]
    return [programme.sessions[index] for index in (-fits).argsort(kind="stable")]


def find_problems(programme: Programme) -> list[str]:
    problems = [*programme.list_size_violations(), *map(str, find_author_conflicts(programme))]
    if programme.slots and (unscheduled_count := sum(session.slot is None for session in programme.sessions)):
        problems.append(
            f"{format_count(unscheduled_count, 'session')} without a slot: schedule the programme again"
        )
    return problems
