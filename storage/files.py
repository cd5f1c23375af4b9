"""File-level operations on stores: paths, staging directories, permissions and copies."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import duckdb
from filelock import FileLock

from storage.errors import StoreError, translate_errors

_STAGING_PREFIX = ".gist-staging-"


def expand_home(path: Path | str) -> Path:
    """Unlike `Path.expanduser`, leave a name such as `~notes` as it is if no such user exists."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def get_wal_path(path: Path) -> Path:
    return Path(f"{path}.wal")


def get_file_id(path: Path) -> tuple[int, int] | None:
    """Return the device and inode of `path`, or None if it does not exist."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def find_unused_path(path: Path) -> Path:
    """Return `path`, or the first of `STEM-2.SUFFIX`, `STEM-3.SUFFIX`, ... that does not exist."""
    candidates = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return next(c for c in candidates if not (os.path.lexists(c) or get_wal_path(c).exists()))


def copy_permissions(source: Path, target: Path) -> None:
    """Copy the mode, and the owner and group as far as the process may set them."""
    if sys.platform != "win32":
        status = source.stat()
        with suppress(PermissionError):
            os.chown(target, -1, status.st_gid)
            os.chown(target, status.st_uid, -1)
    shutil.copymode(source, target)


@contextmanager
def stage_file(target: Path) -> Iterator[Path]:
    """Yield an unused path on the file system of `target`, in a private directory that is removed on exit.

    Also remove the staging directories that killed processes left next to `target`.
    """
    for lock_path in target.parent.glob(f"{_STAGING_PREFIX}*/lock"):
        with suppress(OSError), FileLock(lock_path, timeout=0):  # filelock.Timeout is an OSError
            shutil.rmtree(lock_path.parent)
    directory = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=target.parent))
    try:
        with FileLock(directory / "lock"):
            yield directory / "staged"
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def copy_bytes(source: BinaryIO, target: Path) -> None:
    """Copy the open file `source` to `target` atomically, with its permissions."""
    with stage_file(target) as staged_path:
        with staged_path.open("wb") as file:
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
        copy_permissions(Path(source.name), staged_path)
        staged_path.replace(target)


def copy_database(connection: duckdb.DuckDBPyConnection, target: Path) -> None:
    """Write the live rows of the open database to the new file `target`. No write may be in progress."""
    source = connection.execute("SELECT current_database()").fetchall()[0][0].replace('"', '""')
    literal = str(target).replace("'", "''")
    alias = f"copy_{os.urandom(8).hex()}"
    # Copied by DuckDB: closing a second handle on the file would drop this process's lock on it.
    connection.execute(f"ATTACH '{literal}' AS {alias} (TYPE duckdb, READ_WRITE)")
    try:
        connection.execute(f'COPY FROM DATABASE "{source}" TO {alias}')
        connection.execute(f"CHECKPOINT {alias}")  # DETACH alone can leave rows in the WAL on a full disk
    except BaseException:
        with suppress(duckdb.Error):
            connection.execute(f"DETACH {alias}")
        raise
    connection.execute(f"DETACH {alias}")


def write_backup(connection: duckdb.DuckDBPyConnection, source: Path, target: Path) -> None:
    """Copy the open database to the new file `target` atomically, with the permissions of `source`."""
    with translate_errors(target, source=source), stage_file(target) as staged_path:
        copy_database(connection, staged_path)
        shutil.copymode(source, staged_path)
        if os.path.lexists(target):
            raise StoreError(f"{target} already exists. Name a new file.")
        staged_path.replace(target)
