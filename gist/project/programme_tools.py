"""Programme operations that need no store."""

from collections.abc import Sequence
from dataclasses import dataclass

from gist.programme import authors, exports, overview, timetable
from gist.programme.model import Programme, Session, Shape, Submission
from gist.programme.values import Overview
from gist.progress import Progress
from gist.taxonomy.model import Taxonomy


@dataclass(frozen=True)
class UnsavedProgramme:
    """A programme in memory, with the `overview` and `export` methods of `SavedProgramme`."""

    name: str
    programme: Programme

    def build_overview(self) -> Overview:
        return overview.build_programme_overview(self.programme)

    def export(self, format: str) -> bytes:
        return exports.export_programme(self.programme, format, title=self.name)


def build_programme(
    name: str, papers: Sequence[Submission], shape: Shape, guide: Taxonomy | None, progress: Progress
) -> UnsavedProgramme:
    from gist.programme.building import build

    return UnsavedProgramme(name, build(papers, shape, guide, progress=progress))


def resolve_programme_format(name_or_suffix: str) -> str:
    """Return the name of an export format, or raise `GistError`."""
    return exports.resolve_format(name_or_suffix)


def parse_count_or_names(text: str) -> int | list[str]:
    """Parse `rooms` or `slots` for `SavedProgramme.schedule`: a count, or names between commas or lines."""
    return timetable.parse_count_or_names(text)


def get_timetable(programme: Programme) -> dict[str, list[Session | None]]:
    """Return each slot's sessions, in the order of `programme.rooms`."""
    return timetable.build_grid(programme)


def find_conflicting_sessions(programme: Programme) -> set[str]:
    """Return the names of the sessions that share an author with another session in the same slot."""
    return {name for conflict in authors.find_author_conflicts(programme) for name in conflict.sessions}
