"""The entry point to one store: a library of papers and any number of topics."""

import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.errors import GistError
from gist.progress import Progress, ignore_progress
from gist.project.library import Library
from gist.project.saving import require_safe_output
from gist.project.store import Store
from gist.taxonomy.model import Taxonomy
from gist.text.keys import make_name_key
from storage.database import Database, ReadOnlyDatabase
from storage.errors import StoreError
from storage.files import expand_home, get_wal_path
from storage.rewriting import purge_deleted_rows
from storage.topics import TOPICS_REVISION, list_topics

if TYPE_CHECKING:
    from gist.pipeline.values import LedgerEntry, TopicPreview
    from gist.project.programmes import Programmes
    from gist.project.restoring import RestoreReport
    from gist.project.search import Search
    from gist.project.step_indexes import StepIndexes
    from gist.project.topic import Topic
    from gist.settings import Settings

USER_ERRORS = (GistError, StoreError)
"""The exceptions that pages and commands display as a message, without a traceback."""

MAX_NAME_LENGTH = 200


class Project:
    """Thread-safe. It holds no lock between calls, so it does not need to be closed."""

    def __init__(
        self,
        path: Path | str = "gist.duckdb",
        create: bool = True,
        read_only: bool = False,
        encoder: Encoder | None = None,
    ) -> None:
        self.database = (ReadOnlyDatabase if read_only else Database)(Path(path))
        if (read_only or not create) and not self.database.path.exists():
            raise GistError(
                f"There is no database at {path}. Create one with `gist import`, or specify --db."
            )
        self.path = self.database.path
        self.read_only = read_only
        self.store = Store(self.database, read_only)
        self.encoder = encoder or get_default_encoder()
        self.library = Library(self.store, self.encoder)
        self.vectors = self.library.vectors
        self._topic_cache: tuple[int | None, dict[str, Topic]] = (None, {})
        self.database.get_revisions()  # raises now if the file is unusable
        if not read_only:
            with suppress(StoreError):  # `begin_deletion` reported the failure, and the next open retries
                purge_deleted_rows(self.database)

    @cached_property
    def search(self) -> Search:
        from gist.project.search import Search

        return Search(self.store, self.library, self.encoder, self._step_indexes, self.topic)

    @cached_property
    def programmes(self) -> Programmes:
        from gist.project.programmes import Programmes

        return Programmes(self.store, self.encoder)

    def list_topics(self) -> list[Topic]:
        """Return all topics, oldest first."""
        revision, topics_by_id = self._topic_cache
        if (current_revision := self.database.get_revisions().get(TOPICS_REVISION)) != revision:
            from gist.project.topic import Topic

            with self.database.read() as cursor:
                names = list_topics(cursor)
            topics_by_id = {
                id: topics_by_id.get(id)
                or Topic(self.store, self.library, self.encoder, self._step_indexes, id, name)
                for id, name in names.items()
            }
            self._topic_cache = (current_revision, topics_by_id)
        return list(topics_by_id.values())

    def find_topic(self, name: str) -> Topic | None:
        """Return the topic named `name`, ignoring case, punctuation and plurals, or None."""
        key = make_name_key(name)
        return next((topic for topic in self.list_topics() if make_name_key(topic.name) == key), None)

    def topic(self, name: str) -> Topic:
        if topic := self.find_topic(name):
            return topic
        names = ", ".join(f"“{topic.name}”" for topic in self.list_topics())
        hint = f"The topics are {names}." if names else "Create one with `gist run`."
        raise GistError(f"There is no topic “{name}”. {hint}")

    def create_topic(
        self,
        name: str,
        settings: Settings | Mapping[str, Any] | None = None,
        extractions: Path | str | None = None,
        start_from: Taxonomy | Path | str | None = None,
        progress: Progress = ignore_progress,
        warn: Callable[[str], None] = warnings.warn,
    ) -> Topic:
        """Create a topic and plan its timeline from the dates of its papers. No step is run.

        `extractions` is a file of precomputed extractions, which becomes the only evidence. `start_from` is
        an initial taxonomy or its file. `warn` is called for skipped lines, outlier dates and too few papers.
        """
        from gist.project import creation
        from gist.settings import Settings

        name = _normalize_topic_name(name)
        self.store.require_writable()
        self._require_unique_name(name)
        settings = settings if isinstance(settings, Settings) else Settings().apply_changes(settings or {})
        inputs = creation.load_initial_inputs(name, settings, self.library, extractions, warn)
        for message in creation.create_topic(
            self.store, inputs, start_from, self.encoder.name, self._require_unique_name, progress
        ):
            warn(message)
        topic = self.topic(name)
        if dollars := sum(entry.dollars for entry in topic.ledger()):
            warn(f"An earlier topic named “{name}” spent ${dollars:.4f}, which counts against max_dollars.")
        return topic

    def preview_topic(
        self, name: str, settings: Mapping[str, Any] | None = None, progress: Progress = ignore_progress
    ) -> TopicPreview:
        """Return the papers that a new or existing topic would match with `settings`. Nothing is saved."""
        from gist.pipeline.preview import build_preview
        from gist.project.creation import load_initial_inputs
        from gist.settings import Settings

        if topic := self.find_topic(name):
            return topic.preview(progress, settings)
        inputs = load_initial_inputs(
            _normalize_topic_name(name),
            Settings().apply_changes(settings or {}),
            self.library,
            None,
            warnings.warn,
        )
        return build_preview(inputs, (), progress)

    def get_ledger(self, topic_name: str) -> list[LedgerEntry]:
        """Return the ledger of the topic named `topic_name`, also after it has been deleted."""
        from gist.project.repositories.carryover import hash_topic_name
        from gist.project.repositories.ledger import LedgerRepository

        entries = LedgerRepository(self.database, hash_topic_name(topic_name)).list_entries()
        return [replace(entry, step=0) for entry in entries] or self.topic(topic_name).ledger()

    def backup(self, target: Path | str) -> Path:
        """Write a consistent copy to `target`, which must not exist. Other processes may use the store."""
        target = expand_home(target)
        for path in (target, get_wal_path(target)):  # DuckDB would replay a stale WAL into the backup
            if os.path.lexists(path):
                raise GistError(f"{path} already exists. Specify a path that does not exist.")
        require_safe_output(target)
        if not target.parent.is_dir():
            raise GistError(
                f"The directory {target.parent} does not exist. Create it, or specify another path."
            )
        self.database.create_backup(target)
        return target

    def restore(self, backup_path: Path | str, warn: Callable[[str], None] = warnings.warn) -> RestoreReport:
        """Replace the store with a validated backup. Retain a copy of the replaced file, and the ledger.

        Raise `GistError` while a step runs. `warn` is called if the replaced file's ledger is unreadable.
        """
        from gist.project.restoring import restore_store

        self.store.require_writable()
        return restore_store(self.database.path, backup_path, warn)

    @cached_property
    def _step_indexes(self) -> StepIndexes:
        from gist.project.step_indexes import StepIndexes

        return StepIndexes(self.database, self.library, self.encoder)

    def _require_unique_name(self, name: str) -> None:
        if topic := self.find_topic(name):
            raise GistError(f"The topic “{topic.name}” already exists. Open it, or choose another name.")


def _normalize_topic_name(name: str) -> str:
    name = " ".join(name.split())
    if not (name.isprintable() and any(map(str.isalnum, name)) and len(name) <= MAX_NAME_LENGTH):
        raise GistError(
            f"A topic needs a name of at most {MAX_NAME_LENGTH} printable characters, with at least one "
            f"letter or digit. Got name={name[:MAX_NAME_LENGTH]!r}."
        )
    return name
