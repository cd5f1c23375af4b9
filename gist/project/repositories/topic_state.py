"""A topic's saved state, reloaded only when the topic's revision changes."""

import datetime
import threading
from dataclasses import dataclass

from gist.curation.values import Decision
from gist.errors import GistError
from gist.project.repositories.decisions import load_log
from gist.project.repositories.settings_rows import deserialize_settings
from gist.project.repositories.steps import SavedStep, load_steps
from gist.settings import Settings
from storage import steps
from storage.database import Database
from storage.rows import (
    find_row,
    find_rows,
)


@dataclass(frozen=True)
class TopicState:
    revision: int | None
    settings: Settings
    ends: tuple[datetime.date, ...]
    library_revision: int  # when the ends were planned
    head_id: str
    log: tuple[Decision, ...]
    saved_steps: dict[str, SavedStep]  # every step of every branch, oldest first


class TopicStateCache:
    def __init__(self, database: Database, topic_id: str, name: str) -> None:
        self._database, self._topic_id, self._name = database, topic_id, name
        self._state: TopicState | None = None
        self._lock = threading.Lock()

    def get_state(self) -> TopicState:
        with self._lock, self._database.open_revisions() as revisions:
            revision = revisions.get(self._topic_id)
            if self._state is None or self._state.revision != revision:
                self._state = self._load_state(revision, self._state)
            return self._state

    def _load_state(self, revision: int | None, cached: TopicState | None) -> TopicState:
        """Read only the new steps and decisions. Drop cached ones that a restored or replaced file lacks."""
        with self._database.read() as cursor:
            row = find_row(cursor, "topics", id=self._topic_id)
            if row is None:
                raise GistError(f"The topic “{self._name}” has been deleted.")
            step_ids = steps.list_step_ids(cursor, self._topic_id)
            saved = {id: step for id, step in cached.saved_steps.items() if id in step_ids} if cached else {}
            if new_ids := step_ids - saved.keys():
                new_steps = load_steps(cursor, self._topic_id, list(new_ids))
                saved |= {step.id: SavedStep(self._database, step) for step in new_steps}
            log = load_log(cursor, self._topic_id, cached.log if cached else ())
            settings = deserialize_settings(find_rows(cursor, "topic_settings", topic=self._topic_id))
        return TopicState(
            revision, settings, tuple(row["ends"]), row["library_revision"], row["head"], log, saved
        )
