"""The conference programmes of a store."""

import uuid
from collections.abc import Sequence
from pathlib import Path

from gist.embeddings.encoder import Encoder
from gist.errors import GistError
from gist.programme.model import Shape, Submission, validate_name
from gist.programme.submissions import load_submissions
from gist.programme.values import Upload, Version
from gist.programme.versions import describe_build
from gist.progress import Progress, ignore_progress
from gist.project.programme import Guide, SavedProgramme, load_guide_taxonomy
from gist.project.repositories.programme_versions import ProgrammeEncoder, insert_programme
from gist.project.repositories.steps import get_utc_now
from gist.project.store import Store
from gist.text.cleaning import normalize_name
from storage import programmes


class Programmes:
    """Programme papers are not added to the library, and are never sent to an LLM or another service."""

    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store, self._encoder = store, encoder
        self._cache: tuple[int | None, dict[str, SavedProgramme]] = (None, {})

    def list_programmes(self) -> list[SavedProgramme]:
        """Return all programmes, oldest first."""
        revision, programmes_by_id = self._cache
        current_revision = self._store.database.get_revisions().get(programmes.PROGRAMMES_REVISION)
        if current_revision != revision:
            with self._store.database.read() as cursor:
                names = programmes.list_programmes(cursor)
            programmes_by_id = {
                id: programmes_by_id.get(id) or SavedProgramme(self._store, self._encoder, id, name)
                for id, name in names.items()
            }
            self._cache = (current_revision, programmes_by_id)
        return list(programmes_by_id.values())

    def find_programme(self, name: str) -> SavedProgramme | None:
        return next(
            (saved for saved in self.list_programmes() if normalize_name(saved.name) == normalize_name(name)),
            None,
        )

    def get_programme(self, name: str) -> SavedProgramme:
        if saved := self.find_programme(name):
            return saved
        names = ", ".join(f"“{saved.name}”" for saved in self.list_programmes())
        hint = f"The programmes are {names}." if names else "Build one with `gist sessions FILE --save NAME`."
        raise GistError(f"There is no programme “{name}”. {hint}")

    def create(
        self,
        name: str,
        papers: Path | str | Upload | Sequence[Submission],
        shape: Shape,
        guide: Guide = None,
        progress: Progress = ignore_progress,
    ) -> SavedProgramme:
        """Build sessions and save them. `guide` is a taxonomy, its file, or a topic."""
        from gist.programme.building import build

        name = validate_name(name)
        self._store.require_writable()
        self._require_unique_name(name)
        id, taxonomy = uuid.uuid4().hex, load_guide_taxonomy(guide)
        encoder = ProgrammeEncoder(self._encoder, self._store.database, id)
        programme = build(load_submissions(papers), shape, taxonomy, encoder, progress)
        version = Version(1, None, get_utc_now(), describe_build("Built", shape, taxonomy), programme)
        with self._store.begin_write() as cursor:
            self._require_unique_name(name)
            insert_programme(cursor, id, name, version)
            encoder.save_vectors(cursor, programme)
        return self.get_programme(name)

    def _require_unique_name(self, name: str) -> None:
        if saved := self.find_programme(name):
            raise GistError(
                f"The programme “{saved.name}” already exists. Regroup it, or choose another name."
            )
