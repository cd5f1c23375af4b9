"""Steps, and the tables whose rows belong to a step."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, get_args

from storage.database import Cursor
from storage.rows import (
    Row,
    insert_ordered_rows,
    insert_rows,
    select_column,
    select_rows,
)

OrderedTable = Literal[
    "concepts",
    "edges",
    "boxes",
    "points",
    "step_papers",
    "step_changes",
    "step_metrics",
    "step_candidates",
    "relation_outcomes",
    "concept_merges",
    "plan_papers",
    "plan_targets",
    "forecast_hypotheses",
    "forecast_contexts",
    "forecast_moments",
    "forecast_observations",
    "forecast_controls",
]
RowsByTable = Mapping[OrderedTable, Iterable[Row]]
STEP_TABLES = (*get_args(OrderedTable), "step_settings", "step_models", "step_assignments")
_MAX_ASSIGNMENTS_PER_STEP = 4  # so that an undo usually finds its result


def insert_step(cursor: Cursor, step: Row, settings: Iterable[Row], rows_by_table: RowsByTable) -> None:
    """Insert `step`, and assign to it the topic's ledger rows that have no step."""
    owner = {"step": step["id"]}
    insert_rows(cursor, "steps", [step])
    insert_rows(cursor, "step_settings", [owner | row for row in settings])
    for table, rows in rows_by_table.items():
        insert_ordered_rows(cursor, table, owner, rows)
    cursor.execute("UPDATE ledger SET step = ? WHERE topic = ? AND step IS NULL", [step["id"], step["topic"]])


def list_steps(cursor: Cursor, topic_id: str, step_ids: Sequence[str]) -> list[Row]:
    """Return the rows of `step_ids`, oldest first, with ledger totals in `tokens_paid` and `dollars`."""
    query = """
        SELECT steps.*, coalesce(tokens, 0) AS tokens_paid, coalesce(dollars, 0) AS dollars
        FROM steps LEFT JOIN (
            SELECT step, sum(tokens) AS tokens, sum(dollars) AS dollars
            FROM ledger WHERE topic = $1 GROUP BY step
        ) paid ON paid.step = steps.id AND parent IS NOT NULL -- step 0 only holds charges carried over
        WHERE id IN $2 ORDER BY created
    """
    return select_rows(cursor, query, topic_id, list(step_ids))


def list_step_ids(cursor: Cursor, topic_id: str) -> set[str]:
    return set(select_column(cursor, "SELECT id FROM steps WHERE topic = ?", topic_id))


def list_rows(cursor: Cursor, table: OrderedTable, step_id: str) -> list[Row]:
    query = f"SELECT * EXCLUDE (step, position) FROM {table} WHERE step = ? ORDER BY position"
    return select_rows(cursor, query, step_id)


def list_rows_by_step(
    cursor: Cursor, table: OrderedTable | Literal["step_settings"], step_ids: Sequence[str]
) -> defaultdict[str, list[Row]]:
    rows_by_step = defaultdict(list)
    # Every such table starts with (step, position) or (step, name).
    for row in select_rows(cursor, f"FROM {table} WHERE step IN ? ORDER BY 1, 2", list(step_ids)):
        rows_by_step[row["step"]].append(row)
    return rows_by_step


def save_assignments(cursor: Cursor, step_id: str, input_digest: str, data: bytes) -> None:
    """Add a result of `step_id`, and delete its oldest. Save nothing if the step has been deleted."""
    cursor.execute(
        """DELETE FROM step_assignments WHERE step = $1 AND input_digest NOT IN (
               SELECT input_digest FROM step_assignments WHERE step = $1 AND input_digest <> $2
               ORDER BY created DESC LIMIT $3)""",
        [step_id, input_digest, _MAX_ASSIGNMENTS_PER_STEP - 1],
    )
    cursor.execute(
        "INSERT INTO step_assignments SELECT id, ?, make_timestamp(?), ? FROM steps WHERE id = ?",
        [input_digest, time.time_ns() // 1000, data, step_id],
    )
