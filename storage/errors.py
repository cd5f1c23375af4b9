"""Storage errors, and their translation from DuckDB's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

NOT_A_DATABASE = "not a valid DuckDB"
_CORRUPTION_FRAGMENTS = ("Corrupt database", "Could not read enough bytes", "Failure while replaying WAL")
_FILE_ERRORS = (
    duckdb.IOException,
    duckdb.TransactionException,
    duckdb.FatalException,
    duckdb.SerializationException,
)


class StoreError(Exception):
    """The file cannot be used; the message names the cause and what to do."""


class UnreadableStoreError(StoreError):
    """The file is corrupt, or is not a DuckDB file."""


@contextmanager
def translate_errors(path: Path, source: Path | None = None, catch_os_errors: bool = True) -> Iterator[None]:
    """Raise an I/O error as a `StoreError` naming `path`, and an interrupted query as `KeyboardInterrupt`.

    While `source` is copied to `path`, corruption is attributed to `source`.
    """
    try:
        yield
    except (duckdb.Error, OSError, RuntimeError) as error:
        cause = str(error)
        if isinstance(error, RuntimeError | duckdb.InterruptException) and "interrupted" in cause.lower():
            raise KeyboardInterrupt from error
        if isinstance(error, duckdb.Error) and any(fragment in cause for fragment in _CORRUPTION_FRAGMENTS):
            raise UnreadableStoreError(
                f"{source or path} is damaged. Replace it from a backup with `gist restore`. {cause}"
            ) from error
        if isinstance(error, _FILE_ERRORS) or (catch_os_errors and isinstance(error, OSError)):
            raise _to_store_error(cause, path) from error
        raise


def _to_store_error(cause: str, path: Path) -> StoreError:
    if NOT_A_DATABASE in cause:
        return UnreadableStoreError(
            f"{path} is not a GIST database. Name another file; this one was not changed."
        )
    if "No space left" in cause or "File too large" in cause or "quota" in cause:
        return StoreError(f"The disk that holds {path} is full. Free some space; saved work is intact.")
    if "Permission denied" in cause or "Read-only file system" in cause:
        return StoreError(f"{path} or its directory is read-only. Allow writing, or use another directory.")
    if not path.parent.is_dir():
        return StoreError(f"The directory {path.parent} does not exist. Create it, or name another file.")
    return StoreError(f"Cannot use {path}: {cause}")
