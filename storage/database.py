"""One DuckDB file, shared by threads and processes.

While a process has the file open no other can read it, so it is open only inside `read` and
`write` blocks, and another process waits for the file lock. Keep those blocks short.
"""

import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import duckdb
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from storage.connection import RETRY_DELAY_SECONDS, Mode, SharedConnection, connect
from storage.errors import StoreError, translate_errors
from storage.files import copy_database, expand_home, get_wal_path, write_backup
from storage.migrate import apply_migrations, get_format_version, needs_migration

Cursor = duckdb.DuckDBPyConnection

CHECKPOINT_TIMEOUT_SECONDS = 5.0


class Database:
    """The first use creates a missing file; afterwards a missing file is an error."""

    def __init__(self, path: Path) -> None:
        self.path = expand_home(path).resolve()
        self.connection = SharedConnection.get_instance(self.path)
        self._mode: Mode = "create"
        self._cached_revisions: tuple[object, Mapping[str, int]] | None = None

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        """Yield a cursor on a consistent snapshot."""
        with self.open_cursor() as cursor:
            cursor.begin()
            yield cursor

    @contextmanager
    def write(self) -> Iterator[Cursor]:
        """Yield a cursor in a transaction that excludes all other writers. Not re-entrant."""
        with self.connection.write_lock, self.open_cursor() as cursor:
            cursor.begin()
            yield cursor
            cursor.execute("SELECT 1")  # raises in an aborted transaction, which commit() would not
            self.connection.require_same_file()
            cursor.commit()
            _checkpoint(cursor)

    def get_revisions(self) -> Mapping[str, int]:
        """Return the values that `bump_revision` sets, which are keys for caches."""
        with self.open_revisions() as revisions:
            return revisions

    @contextmanager
    def open_revisions(self) -> Iterator[Mapping[str, int]]:
        """Yield the revisions. An unchanged file is not opened; a changed one stays open for the block."""
        signature = self._get_stable_signature()
        if signature and (cached := self._cached_revisions) and cached[0] == signature:
            yield cached[1]
            return
        with self.open_cursor() as cursor:
            revisions = dict(cursor.execute("SELECT name, value FROM revisions").fetchall())
            self._cached_revisions = (signature, revisions)
            yield revisions

    def create_backup(self, target: Path) -> None:
        with self.connection.write_lock, self.open_cursor() as cursor:
            write_backup(cursor, self.path, target)

    @contextmanager
    def open_cursor(self) -> Iterator[Cursor]:
        """Yield a cursor with no transaction."""
        with self.connection.open_cursor(self._mode) as cursor:
            self._mode = "read-write"
            yield cursor

    def _get_stable_signature(self) -> tuple[int, ...] | None:
        """Return the file's signature, or None if a later change could leave the signature the same."""
        if get_wal_path(self.path).exists() or not (signature := _get_signature(self.path)):
            return None
        change_time_ns = max(signature[-2:])
        timestamp_resolution = 0.02 if change_time_ns % 10**9 else 2.0  # some file systems keep whole seconds
        return signature if time.time() - change_time_ns / 10**9 > timestamp_resolution else None


class ReadOnlyDatabase(Database):
    """Never changes the file. A file of an older format is read through a migrated temporary copy."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._copy: _MigratedCopy | None = None
        self._copy_lock = threading.Lock()

    def write(self) -> NoReturn:
        raise StoreError(f"{self.path} was opened read-only, so nothing can be changed.")

    @contextmanager
    def open_cursor(self) -> Iterator[Cursor]:
        with self.connection.open_cursor("read-only") as cursor:
            if not needs_migration(cursor, self.path):
                yield cursor
                return
            copy = self._refresh_copy(cursor)
        with copy.connection.open_cursor("read-only") as cursor:
            yield cursor

    def _refresh_copy(self, cursor: Cursor) -> _MigratedCopy:
        if not get_format_version(cursor, self.path):
            raise StoreError(f"{self.path} is an empty DuckDB file, not a GIST database. Name another file.")
        with self._copy_lock:
            signature = _get_signature(self.path), _get_signature(get_wal_path(self.path))
            if self._copy is None or self._copy.source_signature != signature:
                self._copy = _MigratedCopy(cursor, self.path, signature)
            return self._copy


class _MigratedCopy:
    """Its directory is removed when it is garbage-collected, or when the process exits."""

    def __init__(self, cursor: Cursor, source: Path, source_signature: object) -> None:
        self.source_signature = source_signature
        directory = Path(tempfile.mkdtemp(prefix="gist-"))
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        path = directory / "migrated.duckdb"
        with translate_errors(path, source):
            copy_database(cursor, path)
            with connect(path) as connection:
                apply_migrations(connection, source)
        self.connection = SharedConnection.get_instance(path)


def bump_revision(cursor: Cursor, name: str) -> int:
    """Increase the revision `name` inside the write that it marks, and return the new value.

    The value is a timestamp in microseconds and not a count, so that a file restored from a backup never
    reuses a revision for other content.
    """
    previous = cursor.execute("DELETE FROM revisions WHERE name = ? RETURNING value", [name]).fetchall()
    revision = max(time.time_ns() // 1000, previous[0][0] + 1 if previous else 1)
    cursor.execute("INSERT INTO revisions VALUES (?, ?)", [name, revision])
    return revision


def _checkpoint(cursor: Cursor) -> None:
    """Move committed changes from the WAL into the file, so that a copy of the file alone has them.

    A failure is not an error: the commit is durable in the WAL, and closing the file checkpoints again.
    """
    retrying = Retrying(
        # An open read still needs the rows as they were before an UPDATE.
        retry=retry_if_exception_type(duckdb.TransactionException),
        stop=stop_after_delay(CHECKPOINT_TIMEOUT_SECONDS),
        wait=wait_fixed(RETRY_DELAY_SECONDS),
        reraise=True,
    )
    with suppress(duckdb.TransactionException, duckdb.IOException, duckdb.FatalException):
        retrying(cursor.execute, "CHECKPOINT")


def _get_signature(path: Path) -> tuple[int, ...] | None:
    """Return the inode, size, mtime and ctime of `path`, or None if it does not exist."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
