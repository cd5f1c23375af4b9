"""Ledger rows and paid results that persist after a topic's deletion or a restore."""

from storage.database import Cursor
from storage.rows import Row, insert_rows, select_column, select_rows

_KEY_COLUMNS = {
    "extractions": ("topic", "extractor", "paper", "section_hash", "variant"),
    "concept_texts": ("topic", "hash", "variant"),
    "placement_responses": ("topic", "hash"),
    "placement_choices": ("topic", "hash"),
}


def detach_charges(cursor: Cursor, topic_id: str, name_digest: str, subject: str) -> None:
    """Move the ledger rows of `topic_id` to `name_digest`, and overwrite their subjects with `subject`."""
    cursor.execute(
        "UPDATE ledger SET topic = ?, step = NULL, subject = ? WHERE topic = ?",
        [name_digest, subject, topic_id],
    )


def attach_charges(cursor: Cursor, name_digest: str, topic_id: str) -> None:
    """Move the ledger rows of `name_digest` to step 0 of `topic_id`: they count against no step's tokens."""
    cursor.execute(
        """UPDATE ledger SET topic = $topic,
               step = (SELECT id FROM steps WHERE topic = $topic AND parent IS NULL)
           WHERE topic = $digest""",
        {"topic": topic_id, "digest": name_digest},
    )


def list_charges(cursor: Cursor) -> list[Row]:
    return select_rows(cursor, "FROM ledger")


def load_paid_results(cursor: Cursor, free_extractor: str) -> dict[str, list[Row]]:
    """Return the rows of each table of paid results, except the extractions of `free_extractor`."""
    return {
        table: [row for row in select_rows(cursor, f"FROM {table}") if row.get("extractor") != free_extractor]
        for table in (*_KEY_COLUMNS, "reply_limit_checks")
    }


def merge_paid_results(cursor: Cursor, rows_by_table: dict[str, list[Row]]) -> None:
    """Insert the missing results of topics that exist in the store, and replace the limit checks."""
    topic_ids = {"", *select_column(cursor, "SELECT id FROM topics")}
    for table, columns in _KEY_COLUMNS.items():
        existing_keys = set(cursor.execute(f"SELECT {', '.join(columns)} FROM {table}").fetchall())
        rows = (row for row in rows_by_table[table] if row["topic"] in topic_ids)
        insert_rows(
            cursor, table, [row for row in rows if tuple(row[c] for c in columns) not in existing_keys]
        )
    cursor.execute("DELETE FROM reply_limit_checks")
    insert_rows(cursor, "reply_limit_checks", rows_by_table["reply_limit_checks"])
