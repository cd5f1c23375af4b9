"""A topic's decision log, and each decision's overrides."""

from collections.abc import Sequence
from typing import Literal, get_args

from storage.database import Cursor, bump_revision
from storage.rows import Row, insert_rows, select_rows

OverrideTable = Literal[
    "concept_overrides", "edge_overrides", "relation_overrides", "paper_overrides", "suggestion_overrides"
]
OVERRIDE_TABLES: tuple[OverrideTable, ...] = get_args(OverrideTable)


def insert_decision(cursor: Cursor, decision: Row, overrides: Sequence[tuple[OverrideTable, Row]]) -> None:
    """Insert `decision`. The index in `overrides` is the position, across the override tables."""
    insert_rows(cursor, "decisions", [decision])
    owner = {"topic": decision["topic"], "decision": decision["number"]}
    for table in OVERRIDE_TABLES:
        rows = [owner | {"position": i} | row for i, (name, row) in enumerate(overrides) if name == table]
        insert_rows(cursor, table, rows)
    bump_revision(cursor, decision["topic"])


def list_decisions(cursor: Cursor, topic_id: str, after_number: int) -> list[Row]:
    return select_rows(
        cursor, "FROM decisions WHERE topic = ? AND number > ? ORDER BY number", topic_id, after_number
    )


def list_overrides(cursor: Cursor, topic_id: str, after_number: int) -> list[Row]:
    """Return the overrides of the decisions after `after_number`, in order, with their table in `source`."""
    union = " UNION ALL BY NAME ".join(
        f"SELECT '{table}' AS source, * FROM {table}" for table in OVERRIDE_TABLES
    )
    query = f"FROM ({union}) WHERE topic = ? AND decision > ? ORDER BY decision, position"
    return select_rows(cursor, query, topic_id, after_number)
