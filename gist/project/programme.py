"""A saved programme, and the edits that create its versions."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gist.embeddings.encoder import Encoder
from gist.errors import GistError
from gist.interchange.reading import read_taxonomy
from gist.programme import edits, exports, review, timetable
from gist.programme.model import Programme, Session, Shape, Submission, format_count
from gist.programme.overview import build_programme_overview
from gist.programme.sheet import apply_sheet, read_sheet
from gist.programme.submissions import assign_missing_ids, load_submissions, load_upload
from gist.programme.values import Overview, PaperFit, Upload, Version
from gist.programme.versions import build_next_version, describe_build, format_version_tag, parse_version_tag
from gist.progress import Progress, ignore_progress
from gist.project.repositories.programme_versions import ProgrammeEncoder, load_version, save_version
from gist.project.repositories.steps import get_utc_now
from gist.project.store import Store
from gist.taxonomy.model import Taxonomy
from storage import programmes

if TYPE_CHECKING:
    from gist.programme.similarity import PaperSimilarity
    from gist.project.topic import Topic

type Guide = "Taxonomy | Topic | Path | str | None"


class SavedProgramme:
    """Thread-safe. Each edit applies to the latest stored version and returns a new version.

    A session argument is an id or a name, and a paper argument is an id.
    """

    def __init__(self, store: Store, encoder: Encoder, id: str, name: str) -> None:
        self._store, self.id, self.name = store, id, name
        self._encoder = ProgrammeEncoder(encoder, store.database, id)
        self._latest: tuple[int | None, Version] | None = None
        self._similarity: tuple[object, PaperSimilarity] | None = None

    def get_current_version(self) -> Version:
        revision = self._store.database.get_revisions().get(programmes.PROGRAMMES_REVISION)
        if (latest := self._latest) is None or latest[0] != revision:
            latest = self._latest = (revision, self.get_version(None))
        return latest[1]

    def get_version(self, number: int | None) -> Version:
        with self._store.database.read() as cursor:
            if (latest := programmes.get_latest_version_number(cursor, self.id)) is None:
                raise GistError(f"The programme “{self.name}” has been deleted.")
            requested_number = latest if number is None else number
            if 1 <= requested_number <= latest and (
                version := load_version(cursor, self.id, requested_number)
            ):
                return version
        raise GistError(f"“{self.name}” has versions 1 to {latest}, and no version {number}.")

    def list_versions(self) -> list[tuple[int, datetime.datetime, str]]:
        """Return (number, time in UTC, summary) of each version, oldest first."""
        with self._store.database.read() as cursor:
            return programmes.list_versions(cursor, self.id)

    def weakest(self, limit: int = 10) -> list[PaperFit]:
        programme = self.get_current_version().programme
        return review.find_weakest_fits(programme, self._get_similarity(programme), limit)

    def rank_sessions(self, paper: str) -> list[Session]:
        """Return all sessions in descending order of their fit to `paper`."""
        programme = self.get_current_version().programme
        return review.rank_sessions(programme, self._get_similarity(programme), paper)

    def build_overview(self) -> Overview:
        return build_programme_overview(self.get_current_version().programme)

    def problems(self) -> list[str]:
        """Return a message per size limit violation, unscheduled session and author conflict."""
        return review.find_problems(self.get_current_version().programme)

    def suggest_names(self, session: str, limit: int = 5) -> list[str]:
        from gist.programme.naming import NameGenerator

        programme = self.get_current_version().programme
        options = NameGenerator(self._get_similarity(programme)).suggest_names(
            programme.get_session(session).papers
        )
        used_names = {other.name.casefold() for other in programme.sessions}
        return [name.text for name in options if name.text.casefold() not in used_names][:limit]

    def export(self, format: str) -> bytes:
        """Serialize the current version. `format` is xlsx, csv, miniconf, html or json."""
        version = self.get_current_version()
        return exports.export_programme(
            version.programme, format, self.name, format_version_tag(self.id, version.number)
        )

    def move(self, paper: str, session: str, force: bool = False) -> Version:
        """Move `paper`, and other papers as the size limits require. `force` ignores the limits instead."""
        summary = f"Moved {paper} to “{self._get_session_name(session)}”"
        return self._commit_edit(
            summary, lambda p: edits.move_paper(p, self._get_similarity, paper, session, force)
        )

    def swap_papers(self, first_paper: str, second_paper: str) -> Version:
        return self._commit_edit(
            f"Swapped {first_paper} and {second_paper}",
            lambda p: edits.swap_papers(p, first_paper, second_paper),
        )

    def rename_session(self, session: str, name: str) -> Version:
        summary = f"Renamed “{self._get_session_name(session)}” to “{name}”"
        return self._commit_edit(summary, lambda p: edits.rename_session(p, session, name))

    def set_track(self, session: str, track: str) -> Version:
        summary = f"Put “{self._get_session_name(session)}” in the track “{track}”"
        return self._commit_edit(summary, lambda p: edits.set_track(p, [session], track))

    def rename_track(self, track: str, name: str) -> Version:
        return self._commit_edit(
            f"Renamed the track “{track}” to “{name}”", lambda p: edits.rename_track(p, track, name)
        )

    def pin_session(self, session: str, pinned: bool = True) -> Version:
        summary = f"{'Pinned' if pinned else 'Unpinned'} “{self._get_session_name(session)}”"
        return self._commit_edit(summary, lambda p: edits.pin_session(p, session, pinned))

    def pin_paper(self, paper: str, pinned: bool = True) -> Version:
        summary = f"{'Pinned' if pinned else 'Unpinned'} the paper {paper}"
        return self._commit_edit(summary, lambda p: edits.pin_papers(p, [paper], pinned))

    def withdraw_papers(self, *papers: str) -> Version:
        return self._commit_edit(
            f"Withdrew {', '.join(papers)}", lambda p: edits.withdraw_papers(p, self._get_similarity, papers)
        )

    def add(self, papers: Path | str | Upload | Sequence[Submission]) -> Version:
        """Add each of `papers` to the session that it fits best."""
        submissions = load_submissions(papers)
        summary = f"Added {format_count(len(submissions), 'late paper')}"
        return self._commit_edit(
            summary,
            lambda p: edits.add_papers(p, self._get_similarity, assign_missing_ids(submissions, p.papers)),
        )

    def set_limits(self, min_size: int, max_size: int) -> Version:
        summary = f"Set the limits to {min_size} to {max_size} papers"
        return self._commit_edit(
            summary, lambda p: edits.set_limits(p, self._get_similarity, min_size, max_size)
        )

    def regroup(self, shape: Shape, guide: Guide = None, progress: Progress = ignore_progress) -> Version:
        """Rebuild all sessions except the pinned ones."""
        from gist.programme.building import regroup_sessions

        taxonomy = load_guide_taxonomy(guide)
        summary = describe_build("Regrouped into", shape, taxonomy)
        return self._commit_edit(
            summary, lambda p: regroup_sessions(p, self._get_similarity(p), shape, taxonomy, progress)
        )

    def schedule(self, rooms: int | Sequence[str], slots: int | Sequence[str]) -> Version:
        """Assign sessions to `rooms` and `slots`, each a count or names. `problems` lists any conflicts."""
        from gist.programme.scheduling import schedule_sessions

        return self._commit_edit(
            "Scheduled the sessions", lambda p: schedule_sessions(p, self._get_similarity(p), rooms, slots)
        )

    def assign_slot(self, session: str, slot: str, room: str) -> Version:
        summary = f"Put “{self._get_session_name(session)}” in {room} at {slot}"
        return self._commit_edit(summary, lambda p: timetable.assign_cell(p, session, slot, room))

    def import_sheet(self, source: Path | str | Upload, force: bool = False) -> Version:
        """Apply the changes in an exported sheet. `force` allows violations of the size limits."""
        sheet = read_sheet(load_upload(source))
        base_number = parse_version_tag(self.id, sheet.version)
        base = None if base_number is None else self.get_version(base_number).programme

        def build_version(latest: Version) -> Version:
            updated, notes = apply_sheet(latest.programme, base or latest.programme, sheet, force)
            return build_next_version(
                latest, updated, f"Imported {sheet.name}", get_utc_now(), latest.number, notes
            )

        return self._commit_version(build_version)

    def undo(self, expected_number: int | None = None) -> Version:
        """Undo the latest edit. Raise `GistError` if `expected_number` is set and is not the latest."""

        def build_version(latest: Version) -> Version:
            if expected_number not in (None, latest.number):
                raise GistError(
                    f"The programme has changed meanwhile ({latest.summary}). Nothing was undone."
                )
            if latest.undoes_to is None:
                raise GistError("There is nothing to undo.")
            previous, undone = self.get_version(latest.undoes_to), self.get_version(latest.undoes_to + 1)
            return build_next_version(
                latest, previous.programme, f"Undid: {undone.summary}", get_utc_now(), previous.undoes_to
            )

        return self._commit_version(build_version)

    def restore_version(self, number: int) -> Version:
        """Make version `number` current again, even if it was undone."""
        programme = self.get_version(number).programme
        return self._commit_edit(f"Restored version {number}", lambda _: programme)

    def delete(self) -> None:
        """Permanently delete the programme with its papers and versions."""
        with self._store.begin_deletion() as cursor:
            programmes.delete_programme(cursor, self.id)

    def _commit_edit(self, summary: str, change: Callable[[Programme], Programme]) -> Version:
        return self._commit_version(
            lambda latest: build_next_version(
                latest, change(latest.programme), summary, get_utc_now(), latest.number
            )
        )

    def _commit_version(self, build_version: Callable[[Version], Version]) -> Version:
        """Build the next version outside the transaction and save it. Retry after a concurrent write."""
        self._store.require_writable()
        while True:
            latest = self.get_current_version()
            version = build_version(latest)
            if version.programme == latest.programme and version.undoes_to == latest.number:
                return replace(latest, summary="Nothing changed", moves=(), notes=version.notes)
            with self._store.begin_write() as cursor:
                if programmes.get_latest_version_number(cursor, self.id) == latest.number:
                    save_version(cursor, self.id, version, latest.programme)
                    self._encoder.save_vectors(cursor, version.programme)
                    return version
            self._latest = None

    def _get_similarity(self, programme: Programme) -> PaperSimilarity:
        from gist.programme.similarity import PaperSimilarity

        if (cached := self._similarity) is None or cached[0] != programme.papers:
            cached = self._similarity = (
                programme.papers,
                PaperSimilarity(programme.papers.values(), self._encoder),
            )
        return cached[1]

    def _get_session_name(self, session: str) -> str:
        return self.get_current_version().programme.get_session(session).name


def load_guide_taxonomy(guide: Guide) -> Taxonomy | None:
    if isinstance(guide, Path | str):
        return read_taxonomy(guide)
    return guide if guide is None or isinstance(guide, Taxonomy) else guide.snapshot().taxonomy
