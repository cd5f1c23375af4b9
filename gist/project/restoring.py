"""Replace a store with a backup."""

import datetime
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from gist.errors import GistError
from gist.project.history import TopicHistory
from gist.project.repositories.carryover import carry_spending
from gist.project.topic_locks import acquire_lock, list_lock_paths
from storage.database import Database
from storage.files import expand_home, find_unused_path, get_file_id, get_wal_path
from storage.rewriting import lock_for_replacement, stage_backup
from storage.topics import list_topics


@dataclass(frozen=True)
class RestoreReport:
    replaced_path: Path | None  # the copy of the file that was replaced; None if there was no file
    carried_dollars: float | None  # spent since the backup, and still in the ledger; None if unknown


def restore_store(
    store_path: Path | str, backup_path: Path | str, warn: Callable[[str], None] = warnings.warn
) -> RestoreReport:
    """Replace the store, which may be missing or damaged, with a copy of the backup."""
    database, backup_path = Database(Path(store_path)), expand_home(backup_path)
    path = database.path
    if not backup_path.is_file():
        raise GistError(f"There is no backup file at {backup_path}.")
    if get_file_id(backup_path) == get_file_id(path):
        raise GistError(f"{backup_path} is the store itself. Specify a backup of it.")
    if path.exists() and not path.is_file():
        raise GistError(f"{path} is not a regular file. Specify the store with --db.")
    with stage_backup(backup_path, path) as staged:
        _validate_topics(staged, backup_path)
        with lock_for_replacement(database) as cursor, ExitStack() as topic_locks:
            for lock_path in list_lock_paths(path):
                message = "A step or a placement is running. Wait for it, or cancel it, then restore again."
                topic_locks.enter_context(acquire_lock(lock_path, message))
            carried_dollars = carry_spending(cursor, path, staged) if cursor else None
            replaced_path = None
            if path.exists() or get_wal_path(path).exists():
                stem = f"{path.stem}-replaced-{datetime.datetime.now():%Y%m%d-%H%M%S}"
                replaced_path = find_unused_path(path.with_stem(stem))
            with staged.open_cursor() as staged_cursor:
                staged_cursor.execute("CHECKPOINT")  # unlike the one in `write`, this raises on a full disk
            database.connection.replace_file(staged.path, replaced_path)
    if carried_dollars is None:
        warn(
            f"{path} was missing or unreadable, so the ledger lacks any money spent after the backup. "
            "Lower each topic's max_dollars by what your provider has billed since."
        )
    return RestoreReport(replaced_path, carried_dollars)


def _validate_topics(staged: Database, backup_path: Path) -> None:
    with staged.read() as cursor:
        names = list_topics(cursor)
    for topic_id, name in names.items():
        try:
            _ = TopicHistory(staged, topic_id, name).get_snapshot().taxonomy
        except (GistError, KeyError, ValueError) as error:
            raise GistError(
                f"The topic “{name}” in {backup_path} cannot be loaded. Nothing was restored."
            ) from error
