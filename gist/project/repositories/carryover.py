"""Charges that persist after a deletion or a restore, so that neither resets `max_dollars`.

The ledger rows of a topic that does not exist are stored under a digest of its name, and move to the next
topic of that name. A row's time, tokens and dollars never change, so they identify it in any copy of a store.
"""

import hashlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

from gist.pipeline.values import PRECOMPUTED_EXTRACTOR
from gist.text.keys import make_name_key
from storage import carryover, topics
from storage.database import Cursor, Database
from storage.errors import UnreadableStoreError, translate_errors
from storage.rows import (
    Row,
    insert_rows,
)

DELETED_SUBJECT = "(deleted topic)"
RESTORED_SUBJECT = "(spent after the restored backup)"


def hash_topic_name(name: str) -> str:
    return f"name:{hashlib.sha256(make_name_key(name).encode(errors='replace')).hexdigest()}"


def carry_spending(cursor: Cursor, store_path: Path, staged: Database) -> float | None:
    """Copy the charges and paid results that `staged` lacks from the store at `store_path`.

    Return the dollars added to the ledger, or None if the store's ledger is corrupt.
    """
    charges = paid_results = None
    with suppress(UnreadableStoreError), translate_errors(store_path):
        charges = _load_charges(cursor)
        paid_results = carryover.load_paid_results(cursor, PRECOMPUTED_EXTRACTOR)
    with staged.write() as staged_cursor:
        if paid_results:
            carryover.merge_paid_results(staged_cursor, paid_results)
        return None if charges is None else _merge_charges(staged_cursor, charges)


def _load_charges(cursor: Cursor) -> list[Row]:
    """Return all ledger rows, with the digest of the topic's name in `topic`."""
    digests = {id: hash_topic_name(name) for id, name in topics.list_topics(cursor).items()}
    return [
        row | {"topic": digests.get(row["topic"], row["topic"])} for row in carryover.list_charges(cursor)
    ]


def _merge_charges(cursor: Cursor, charges: list[Row]) -> float:
    """Add those of `charges` that the ledger lacks, and return their dollars."""
    unmatched_counts = Counter(map(_get_charge_key, carryover.list_charges(cursor)))
    new_charges: list[Row] = []
    for row in charges:
        unmatched_counts[key := _get_charge_key(row)] -= 1
        if unmatched_counts[key] < 0:
            subject = DELETED_SUBJECT if row["subject"] == DELETED_SUBJECT else RESTORED_SUBJECT
            new_charges.append(row | {"step": None, "subject": subject})
    insert_rows(cursor, "ledger", new_charges)
    for topic_id, name in topics.list_topics(cursor).items():
        carryover.attach_charges(cursor, hash_topic_name(name), topic_id)
    return sum((row["dollars"] for row in new_charges), 0.0)


def _get_charge_key(row: Row) -> tuple[object, ...]:
    return row["time"], row["tokens"], row["dollars"]
