"""Value types of a conference programme."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from gist.errors import GistError
from gist.text.cleaning import normalize_name, to_single_line

MAX_PAPERS = 6_000
MAX_NAME_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Submission:
    """An accepted paper. It is stored with its programme, not in the library."""

    id: str
    title: str
    abstract: str = ""
    authors: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()  # used only by exports

    @property
    def summary(self) -> str:
        return f"{self.title}. {self.abstract}" if self.abstract else self.title


@dataclass(frozen=True, slots=True)
class Shape:
    """The session count, session size limits, track count and seed of a programme."""

    count: int
    min_size: int
    max_size: int
    tracks: int | None = None  # None: the square root of count, rounded
    seed: int = 0

    def validate(self, paper_count: int, pinned_count: int = 0) -> None:
        """Raise GistError, with feasible values, unless `paper_count` papers fit this shape.

        `self.count` includes the `pinned_count` pinned sessions; `paper_count` excludes their papers.
        """
        count, min_size, max_size = self.count - pinned_count, self.min_size, self.max_size
        validate_size_limits(min_size, max_size)
        if count < 1 or self.seed < 0:
            raise GistError(
                f"Invalid count={self.count} or seed={self.seed}: count must be at least 1, seed at least 0."
            )
        if self.tracks is not None and not 1 <= self.tracks <= self.count:
            raise GistError(f"Invalid tracks={self.tracks}: expected 1 to {self.count} tracks.")
        min_count = pinned_count - (-paper_count // max_size)
        max_count = pinned_count + paper_count // min_size
        count_range = f"{min_count:,}" if min_count == max_count else f"{min_count:,} to {max_count:,}"
        count_remedies = [f"request {count_range} sessions"] if min_count <= max_count else []
        if count * max_size < paper_count:
            cause = (
                f"{format_count(count, 'session')} of at most {max_size} can hold only {count * max_size:,}"
            )
            remedies = [*count_remedies, f"raise the maximum size to {-(-paper_count // count)}"]
        elif count * min_size > paper_count:
            cause = f"{format_count(count, 'session')} of at least {min_size} would need {count * min_size:,}"
            size_remedy = f"lower the minimum size to {paper_count // count}"
            remedies = count_remedies + [size_remedy] * (count <= paper_count)
        else:
            return
        advice = ", or ".join(
            remedies or [f"request fewer sessions, with a minimum size of at most {paper_count}"]
        )
        qualifier = f" outside the {format_count(pinned_count, 'pinned session')}" if pinned_count else ""
        raise GistError(
            f"You have {format_count(paper_count, 'paper')}{qualifier}, but {cause}. {advice.capitalize()}."
        )


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    name: str
    track: str
    papers: tuple[str, ...]
    pinned: bool = False  # excluded from repair, regrouping and scheduling
    slot: str | None = None
    room: str | None = None


@dataclass(frozen=True, slots=True)
class Move:
    paper: str
    title: str
    source: str | None  # session name; None for an added paper
    target: str | None  # session name; None for a withdrawn paper

    def __str__(self) -> str:
        if self.target is None:
            return f"{self.paper} ({self.title}) leaves “{self.source}”"
        action = f"moves from “{self.source}” to" if self.source else "joins"
        return f"{self.paper} ({self.title}) {action} “{self.target}”"


@dataclass(frozen=True)
class Programme:
    """A partition of `papers` into `sessions`: every paper is in exactly one session."""

    papers: Mapping[str, Submission]
    sessions: tuple[Session, ...]
    min_size: int
    max_size: int
    pinned_papers: frozenset[str] = frozenset()  # assigned manually; repair does not move them
    slots: tuple[str, ...] = ()
    rooms: tuple[str, ...] = ()

    @cached_property
    def session_by_paper(self) -> Mapping[str, Session]:
        return {paper: session for session in self.sessions for paper in session.papers}

    @cached_property
    def tracks(self) -> Mapping[str, list[Session]]:
        tracks: dict[str, list[Session]] = {}
        for session in self.sessions:
            tracks.setdefault(session.track, []).append(session)
        return tracks

    def get_session(self, reference: str) -> Session:
        """Return the session whose id or name is `reference`, ignoring case."""
        sessions = {normalize_name(s.name): s for s in self.sessions}
        sessions |= {normalize_name(s.id): s for s in self.sessions}
        if session := sessions.get(normalize_name(reference)):
            return session
        close_matches = get_close_matches(normalize_name(reference), sessions, n=1)
        hint = f" Did you mean “{sessions[close_matches[0]].name}”?" if close_matches else ""
        raise GistError(f"Unknown session “{reference}”.{hint}")

    def find_session(self, id: str) -> Session | None:
        return next((session for session in self.sessions if session.id == id), None)

    def get_paper_session(self, id: str) -> Session:
        return self.session_by_paper[self.get_paper(id).id]

    def get_paper(self, id: str) -> Submission:
        if id not in self.papers:
            raise GistError(f"Unknown paper id {id} in this programme.")
        return self.papers[id]

    def with_sessions(self, changed: Iterable[Session]) -> Programme:
        """Return a copy with `changed` sessions replaced by id or appended, and empty sessions removed."""
        sessions = {session.id: session for session in (*self.sessions, *changed)}
        return replace(self, sessions=tuple(session for session in sessions.values() if session.papers))

    def get_next_session_number(self) -> int:
        return 1 + max((int(session.id[1:]) for session in self.sessions), default=0)

    def get_size_excess(self, session: Session) -> int:
        """Return the number of papers over `max_size`, or the negated number under `min_size`."""
        size = len(session.papers)
        return size - min(max(size, self.min_size), self.max_size)

    def list_size_violations(self) -> list[str]:
        """Describe each session outside the size limits, as a forced edit or a withdrawal can leave it."""
        return [
            f"“{session.name}” has {format_count(len(session.papers), 'paper')}; "
            f"the limits are {self.min_size} to {self.max_size}"
            for session in self.sessions
            if self.get_size_excess(session)
        ]


def find_moves(before: Programme, after: Programme) -> tuple[Move, ...]:
    moves = []
    for id, paper in {**before.papers, **after.papers}.items():
        source, target = before.session_by_paper.get(id), after.session_by_paper.get(id)
        if (source and source.id) != (target and target.id):
            moves.append(
                Move(id, paper.title, source.name if source else None, target.name if target else None)
            )
    return tuple(moves)


def validate_size_limits(min_size: int, max_size: int) -> None:
    if not 1 <= min_size <= max_size:
        raise GistError(
            f"Invalid session size limits {min_size} to {max_size}. "
            "min_size must be at least 1 and at most max_size."
        )


def validate_name(name: str) -> str:
    """Return `name` with normalised whitespace; raise GistError if it is empty or too long."""
    if not 0 < len(name := to_single_line(name)) <= MAX_NAME_LENGTH:
        raise GistError(f"Invalid name length {len(name)}: expected 1 to {MAX_NAME_LENGTH} characters.")
    return name


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
