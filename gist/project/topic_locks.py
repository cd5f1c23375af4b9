"""The lock files that allow one process at a time to spend a topic's budget."""

import glob
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from gist.errors import GistError

_ID_LENGTH = 8


def get_lock_path(store_path: Path, topic_id: str) -> Path:
    return store_path.with_name(f"{store_path.name}.{topic_id[:_ID_LENGTH]}.lock")


def list_lock_paths(store_path: Path) -> list[Path]:
    return sorted(store_path.parent.glob(f"{glob.escape(store_path.name)}.{'[0-9a-f]' * _ID_LENGTH}.lock"))


def acquire_lock(lock_path: Path, busy_message: str) -> AcquireReturnProxy:
    """Raise `GistError(busy_message)` if another thread or process holds the lock."""
    try:
        return FileLock(lock_path).acquire(timeout=0)
    except Timeout:
        raise GistError(busy_message) from None
    except OSError as error:
        raise GistError(f"Cannot write in the directory {lock_path.parent}: {error.strerror}.") from None
