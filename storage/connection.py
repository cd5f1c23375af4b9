"""A process's single DuckDB connection to a file, open only while a cursor uses it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import ClassVar, Literal
from weakref import WeakValueDictionary

import duckdb
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from storage.errors import NOT_A_DATABASE, StoreError, translate_errors
from storage.files import copy_bytes, copy_permissions, get_file_id, get_wal_path
from storage.migrate import migrate

Cursor = duckdb.DuckDBPyConnection
Mode = Literal["read-only", "read-write", "create"]

LOCK_TIMEOUT_SECONDS = 60.0
RETRY_DELAY_SECONDS = 0.01
_CONFIG: dict = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_LOCK_ERROR_FRAGMENTS = ("Conflicting lock", "Could not set lock", "used by another process", "already open")


def connect(path: Path, read_only: bool = False) -> Cursor:
    # The prefix stops DuckDB from opening a CSV or SQLite file as if it were a database.
    return duckdb.connect(f"duckdb:{path}", read_only, _CONFIG)


class SharedConnection:
    _by_path: ClassVar[WeakValueDictionary[Path, SharedConnection]] = WeakValueDictionary()
    _registry_lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, path: Path) -> None:
        self.path = path
        self.write_lock = threading.Lock()
        self._connection: Cursor | None = None
        self._file_id: tuple[int, int] | None = None
        self._read_only = False
        self._cursor_count = 0
        self._condition = threading.Condition()

    @classmethod
    def get_instance(cls, path: Path) -> SharedConnection:
        """Return the process's one instance for the resolved `path`."""
        with cls._registry_lock:
            return cls._by_path.setdefault(path, cls(path))

    @classmethod
    def list_paths(cls) -> list[Path]:
        with cls._registry_lock:
            return list(cls._by_path)

    @contextmanager
    def open_cursor(self, mode: Mode) -> Iterator[Cursor]:
        """Open the file unless it is open. Every mode but "read-only" migrates it."""
        with translate_errors(self.path):
            connection = self._acquire(mode)
        with translate_errors(self.path, catch_os_errors=False):
            try:
                with connection.cursor() as cursor:
                    yield cursor
            finally:
                self._release()

    @contextmanager
    def exclude_threads(self) -> Iterator[None]:
        """Wait until no cursor is open, then block `open_cursor` in all other threads."""
        with self._condition:
            self._wait_until_closed()
            yield

    def require_same_file(self) -> None:
        """Raise `StoreError` if `path` no longer names the file that is open."""
        if get_file_id(self.path) != self._file_id:
            raise StoreError(
                f"{self.path} was moved, deleted or replaced while it was open. Check the file, and retry."
            )

    def replace_file(self, staged_path: Path, preserved_path: Path | None = None) -> None:
        """Rename `staged_path` to `path` atomically, after copying the old file to `preserved_path`.

        Call it inside `exclude_threads`. If the old file is readable, also call it inside `open_cursor` and
        after a checkpoint. That cursor holds the file lock, and must not be used afterwards.
        """
        with translate_errors(self.path), ExitStack() as handles:
            if sys.platform != "win32":  # other processes must not open the new file before the old is closed
                handles.enter_context(connect(staged_path))
            else:  # an open file can be neither copied nor renamed there
                self._close()
            if self.path.exists():
                copy_permissions(self.path, staged_path)
            if preserved_path:
                for source, target in zip(_list_files(self.path), _list_files(preserved_path), strict=True):
                    if source.exists():  # closing this handle drops the file lock, so it stays open
                        copy_bytes(handles.enter_context(source.open("rb")), target)
            if sys.platform == "win32":
                handles.close()
            get_wal_path(self.path).unlink(missing_ok=True)
            staged_path.replace(self.path)
            self._close()

    def _acquire(self, mode: Mode) -> Cursor:
        with self._condition:
            if self._read_only and mode != "read-only":
                self._wait_until_closed()
            if self._connection:
                self.require_same_file()
            else:
                self._connection, self._read_only = self._open(mode), mode == "read-only"
            self._cursor_count += 1
            return self._connection

    def _release(self) -> None:
        with self._condition:
            self._cursor_count -= 1
            if not self._cursor_count:
                self._condition.notify_all()
                self._close()

    def _close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _wait_until_closed(self) -> None:
        if not self._condition.wait_for(lambda: not self._cursor_count, LOCK_TIMEOUT_SECONDS):
            raise StoreError(
                f"Timed out after {LOCK_TIMEOUT_SECONDS:.0f} seconds waiting for other threads to release "
                f"{self.path}. Retry when they have finished."
            )

    def _open(self, mode: Mode) -> Cursor:
        retrying = Retrying(
            retry=retry_if_result(lambda connection: connection is None),
            stop=stop_after_delay(LOCK_TIMEOUT_SECONDS),
            wait=wait_fixed(RETRY_DELAY_SECONDS),
            retry_error_callback=lambda _: None,
        )
        if not (connection := retrying(self._try_connect, mode)):
            raise StoreError(
                f"Timed out after {LOCK_TIMEOUT_SECONDS:.0f} seconds waiting for the file lock on "
                f"{self.path}. Another process has the database open. Close that process, or retry "
                "when it has finished."
            )
        try:
            if mode != "read-only":
                migrate(connection, self.path)
        except BaseException:
            connection.close()
            raise
        return connection

    def _try_connect(self, mode: Mode) -> Cursor | None:
        """Return None if the attempt should be repeated."""
        self._file_id = get_file_id(self.path)
        if self._file_id is None and mode != "create":
            raise StoreError(
                f"{self.path} no longer exists: it was moved or deleted. Move it back, or open it at its "
                "new path."
            )
        try:
            connection = connect(self.path, read_only=mode == "read-only")
        except duckdb.IOException as error:
            is_empty = NOT_A_DATABASE in str(error) and self.path.is_file() and not self.path.stat().st_size
            if is_empty and mode == "create":
                self.path.unlink()  # from `touch`, or from a process killed before its first write
            elif not any(fragment in str(error) for fragment in _LOCK_ERROR_FRAGMENTS):
                raise
            return None
        self._file_id = self._file_id or get_file_id(self.path)
        if get_file_id(self.path) != self._file_id:  # another process replaced it before the lock was granted
            connection.close()
            return None
        return connection


def _list_files(path: Path) -> tuple[Path, Path]:
    return path, get_wal_path(path)
