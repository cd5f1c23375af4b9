"""Write an output file, without ever overwriting a store."""

from collections.abc import Sequence
from pathlib import Path

from gist.errors import GistError
from storage.connection import SharedConnection
from storage.files import copy_permissions, expand_home, get_file_id, get_wal_path, stage_file

_DUCKDB_MAGIC = b"DUCK"
_MAGIC_OFFSET = 8  # after the header's checksum


def save_file(path: Path, data: bytes) -> None:
    """Replace `path` atomically, keeping its permissions. A symbolic link is followed."""
    require_safe_output(path)
    try:
        target = expand_home(path)
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(data)
            return
        target = target.resolve()
        with stage_file(target) as staged_path:
            staged_path.write_bytes(data)
            if target.exists():
                copy_permissions(target, staged_path)
            staged_path.replace(target)
    except OSError as error:
        raise GistError(f"Cannot write {path}: {error.strerror}.") from None


def require_safe_output(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Raise `GistError` if `path` names one of `inputs`, a DuckDB file, or the WAL or a lock file of one."""
    target = expand_home(path).resolve()
    if target in [expand_home(input_path).resolve() for input_path in inputs]:
        raise GistError(f"{path} is an input of this command. Write to another file.")
    try:
        if _is_database_file(target):
            raise GistError(f"{path} is the database, or another DuckDB file. Write to another file.")
        if any(map(_is_database_file, _list_possible_owners(target))):
            raise GistError(f"{path} is reserved for the WAL or a lock of a database. Write to another file.")
    except OSError as error:
        raise GistError(f"Cannot write {path}: {error.strerror}.") from None


def _is_database_file(path: Path) -> bool:
    if not path.is_file():
        return False
    # This process's stores are recognised by inode: closing a handle on one would drop its file lock.
    for store_path in SharedConnection.list_paths():
        if get_file_id(path) in (get_file_id(store_path), get_file_id(get_wal_path(store_path))):
            return True
    with path.open("rb") as file:
        return file.read(_MAGIC_OFFSET + len(_DUCKDB_MAGIC))[_MAGIC_OFFSET:] == _DUCKDB_MAGIC


def _list_possible_owners(path: Path) -> list[Path]:
    """Return each NAME for which `path` is NAME.wal, NAME.wal.*, NAME.*.wal or NAME.*.lock."""
    parts = path.name.split(".")
    return [
        path.parent / ".".join(parts[:length])
        for length in range(1, len(parts))
        if {"wal", "lock"} & {part.casefold() for part in parts[length:]}
    ]
