"""Replacing a store's file: to purge deleted rows, and to restore a backup."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from storage.connection import connect
from storage.database import Cursor, Database, ReadOnlyDatabase, bump_revision
from storage.errors import StoreError, UnreadableStoreError, translate_errors
from storage.files import copy_database, stage_file
from storage.migrate import require_complete_schema

PURGE_PENDING = "purge_pending"  # a row of `revisions`, from a deletion until the file has been rewritten


def request_purge(cursor: Cursor) -> None:
    bump_revision(cursor, PURGE_PENDING)


def purge_deleted_rows(database: Database) -> None:
    """Rewrite the file if a purge is pending. DuckDB leaves the bytes of deleted rows in place."""
    if PURGE_PENDING not in database.get_revisions():
        return
    with (
        database.connection.exclude_threads(),
        database.open_cursor() as cursor,
        translate_errors(database.path),
        stage_file(database.path) as staged_path,
    ):
        cursor.execute("CHECKPOINT")
        copy_database(cursor, staged_path)
        with connect(staged_path) as staged:
            staged.execute("DELETE FROM revisions WHERE name = ?", [PURGE_PENDING])
            staged.execute("CHECKPOINT")
        database.connection.replace_file(staged_path)


@contextmanager
def stage_backup(backup_path: Path, target: Path) -> Iterator[Database]:
    """Yield a copy of the backup in the newest format, next to `target`. Copying verifies every checksum."""
    with translate_errors(target, backup_path), stage_file(target) as staged_path:
        try:
            with ReadOnlyDatabase(backup_path).open_cursor() as cursor:
                require_complete_schema(cursor, backup_path)
                with translate_errors(target, backup_path):
                    copy_database(cursor, staged_path)
        except UnreadableStoreError as error:
            raise StoreError(
                f"{backup_path} is damaged or is not a GIST database. Nothing was restored."
            ) from error
        except duckdb.Error as error:
            raise StoreError(f"Cannot read {backup_path}: {error}. Nothing was restored.") from error
        staged_path.chmod(backup_path.stat().st_mode & 0o777 | 0o600)
        yield Database(staged_path)


@contextmanager
def lock_for_replacement(database: Database) -> Iterator[Cursor | None]:
    """Exclude other threads and processes. Yield a cursor, or None if the file is missing or unreadable."""
    with database.connection.exclude_threads(), ExitStack() as stack:
        cursor = None
        if database.path.exists():
            with suppress(UnreadableStoreError):
                cursor = stack.enter_context(database.connection.open_cursor("read-write"))
        if cursor:
            cursor.execute("CHECKPOINT")
        yield cursor
