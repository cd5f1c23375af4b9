"""The stored paper assignments of each step. They are derived, so a missing row is recomputed."""

from contextlib import suppress

from storage import steps
from storage.database import Database
from storage.errors import StoreError
from storage.rows import find_row


def load_assignments(database: Database, step_id: str, input_digest: str) -> bytes | None:
    with database.read() as cursor:
        row = find_row(cursor, "step_assignments", step=step_id, input_digest=input_digest)
    return row["probabilities"] if row else None


def save_assignments(database: Database, step_id: str, input_digest: str, data: bytes) -> None:
    """Ignore a `StoreError`, such as that of a read-only database or a full disk."""
    with suppress(StoreError), database.write() as cursor:
        steps.save_assignments(cursor, step_id, input_digest, data)
