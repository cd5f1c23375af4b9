"""Build the versions of a programme, with their summaries and notes."""

import datetime
from collections.abc import Sequence

from gist.programme import review
from gist.programme.model import Programme, Shape, find_moves, format_count
from gist.programme.values import Version
from gist.taxonomy.model import Taxonomy
from gist.text.cleaning import to_single_line

_MAX_LISTED_CLOSURES = 5  # more indicate a regrouping, in which nearly every paper moves
_ID_PREFIX_LENGTH = 6
_MAX_NUMBER_DIGITS = 9


def build_next_version(
    latest: Version,
    programme: Programme,
    summary: str,
    created: datetime.datetime,
    undoes_to: int | None,
    notes: Sequence[str] = (),
) -> Version:
    """Return `programme` as the version after `latest`, with notes on closed sessions and new problems."""
    previous = latest.programme
    session_ids = {session.id for session in programme.sessions}
    closures = [f"“{s.name}” is closed" for s in previous.sessions if s.id not in session_ids]
    paper_moves = find_moves(previous, programme)
    if len(closures) > _MAX_LISTED_CLOSURES:
        closures, paper_moves = [f"{len(closures)} sessions are replaced"], ()
    previous_problems = set(review.find_problems(previous))
    notes = (*notes, *closures, *(p for p in review.find_problems(programme) if p not in previous_problems))
    return Version(
        latest.number + 1, undoes_to, created, to_single_line(summary), programme, paper_moves, notes
    )


def describe_build(verb: str, shape: Shape, guide: Taxonomy | None) -> str:
    suffix = f", guided by “{guide.label(guide.root)}”" if guide else ""
    sessions = format_count(shape.count, "session")
    return f"{verb} {sessions} of {shape.min_size} to {shape.max_size} papers{suffix}"


def format_version_tag(programme_id: str, number: int) -> str:
    """Return the tag by which an exported sheet identifies its source version."""
    return f"v{number}-{programme_id[:_ID_PREFIX_LENGTH]}"


def parse_version_tag(programme_id: str, tag: str) -> int | None:
    """Return the version number in `tag`, or None if `tag` is malformed or belongs to another programme."""
    digits, _, id_prefix = tag.removeprefix("v").partition("-")
    is_valid = digits.isdecimal() and len(digits) <= _MAX_NUMBER_DIGITS
    return int(digits) if is_valid and id_prefix == programme_id[:_ID_PREFIX_LENGTH] else None
