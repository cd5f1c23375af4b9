"""Views of a programme for display, and its upload and export formats."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from gist.programme.model import Move, Programme, Session, Submission
from gist.text.tokens import tokenize_search_text

MAX_UPLOAD_BYTES = 50_000_000

Upload = tuple[str, bytes]  # (file name, content)


class Format(NamedTuple):
    title: str
    purpose: str
    suffix: str
    media_type: str


FORMATS = {
    "xlsx": Format(
        "Excel workbook", "For co-chairs to edit, and to import again.",
        ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ),
    "csv": Format("CSV", "The same sheet of papers as text.", ".csv", "text/csv"),
    "html": Format("Web page", "One searchable file, with timetable and abstracts.", ".html", "text/html"),
    "miniconf": Format("Mini-Conf", "The papers.csv of a Mini-Conf site.", ".csv", "text/csv"),
    "json": Format("JSON", "Sessions and their papers' ids, for scripts.", ".json", "application/json"),
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Alternative:
    session: Session
    fit: float
    has_capacity: bool


@dataclass(frozen=True, slots=True)
class PaperFit:
    """`fit` is the paper's mean affinity to the session's other papers: 0 is random, and 1 is the maximum."""

    paper: Submission
    session: Session
    fit: float
    alternatives: tuple[Alternative, ...]

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.paper.id,
            "title": self.paper.title,
            "session": self.session.name,
            "fit": round(self.fit, 2),
            "alternatives": [{"session": a.session.name, "fit": round(a.fit, 2)} for a in self.alternatives],
        }


@dataclass(frozen=True)
class SessionView:
    """A session for display. `id` is a session id in a programme, or "track/concept" in a taxonomy."""

    id: str
    track: str
    name: str
    papers: tuple[Submission, ...]
    slot: str | None = None
    room: str | None = None
    pinned: bool = False
    concept: str | None = None  # in a taxonomy, the concept whose subtree holds `papers`

    @property
    def location(self) -> str:
        return f"{self.slot}, {self.room}" if self.slot else ""

    def as_json(self) -> dict[str, object]:
        paper_ids = [paper.id for paper in self.papers]
        record = {"id": self.id, "name": self.name, "track": self.track, "papers": paper_ids}
        optional = {"pinned": self.pinned, "slot": self.slot, "room": self.room}
        return {**record, **{field: value for field, value in optional.items() if value}}


@dataclass(frozen=True)
class Overview:
    groups: tuple[SessionView, ...]

    @cached_property
    def tracks(self) -> Mapping[str, list[SessionView]]:
        tracks: dict[str, list[SessionView]] = {}
        for group in self.groups:
            tracks.setdefault(group.track, []).append(group)
        return tracks

    def filter_papers(self, query: str) -> Overview:
        """Keep the papers where each word of `query` is a prefix of a word of the paper or its session."""
        prefixes = [f" {word}" for word in tokenize_search_text(query)]
        if not prefixes:
            return self
        groups = []
        for group in self.groups:
            heading = _make_search_text(group.track, group.name, group.location)
            missing = [prefix for prefix in prefixes if prefix not in heading]
            papers = (
                p for p in group.papers if all(prefix in self._search_texts[p.id] for prefix in missing)
            )
            groups.append(replace(group, papers=tuple(papers)))
        return Overview(tuple(group for group in groups if group.papers))

    @cached_property
    def _search_texts(self) -> Mapping[str, str]:
        papers = {paper.id: paper for group in self.groups for paper in group.papers}
        return {id: _make_search_text(id, paper.summary, *paper.authors) for id, paper in papers.items()}


def count_papers(groups: Iterable[SessionView]) -> int:
    """Count the distinct papers in `groups`; in a taxonomy, a paper can be in several."""
    return len({paper.id for group in groups for paper in group.papers})


def _make_search_text(*texts: str) -> str:
    return " " + " ".join(tokenize_search_text(" ".join(texts)))


@dataclass(frozen=True)
class Version:
    """The programme after an edit, with the edit's summary, moves and notes."""

    number: int
    undoes_to: int | None
    created: datetime.datetime
    summary: str
    programme: Programme
    moves: tuple[Move, ...] = ()
    notes: tuple[str, ...] = ()
