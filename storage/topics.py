"""Topics and their settings."""

import datetime
from collections.abc import Iterable

from storage.database import Cursor, bump_revision
from storage.decisions import OVERRIDE_TABLES
from storage.rows import (
    Row,
    delete_rows,
    find_row,
    insert_rows,
)
from storage.steps import STEP_TABLES

TOPICS_REVISION = "topics"  # of the list of topics; a topic's own revision is named by its id
_TOPIC_TABLES = (
    *("topic_settings", "steps", "extractions", "decisions", *OVERRIDE_TABLES),
    *("concept_texts", "placement_responses", "placement_choices"),
)


def list_topics(cursor: Cursor) -> dict[str, str]:
    """Return the topics' names by id, oldest first."""
    return dict(cursor.execute("SELECT id, name FROM topics ORDER BY created, name").fetchall())


def replace_settings(cursor: Cursor, topic_id: str, settings: Iterable[Row]) -> None:
    """Do nothing if the topic does not exist, so that a concurrent deletion leaves no rows."""
    if find_row(cursor, "topics", id=topic_id):
        delete_rows(cursor, "topic_settings", topic=topic_id)
        insert_rows(cursor, "topic_settings", [{"topic": topic_id} | row for row in settings])
        bump_revision(cursor, topic_id)


def set_timeline(cursor: Cursor, topic_id: str, ends: list[datetime.date], library_revision: int) -> None:
    cursor.execute(
        "UPDATE topics SET ends = ?, library_revision = ? WHERE id = ?", [ends, library_revision, topic_id]
    )
    bump_revision(cursor, topic_id)


def set_head(cursor: Cursor, topic_id: str, step_id: str) -> None:
    cursor.execute("UPDATE topics SET head = ? WHERE id = ?", [step_id, topic_id])
    bump_revision(cursor, topic_id)


def delete_topic(cursor: Cursor, topic_id: str) -> None:
    for table in STEP_TABLES:
        cursor.execute(
            f"DELETE FROM {table} WHERE step IN (SELECT id FROM steps WHERE topic = ?)", [topic_id]
        )
    for table in _TOPIC_TABLES:
        delete_rows(cursor, table, topic=topic_id)
    delete_rows(cursor, "topics", id=topic_id)
    delete_rows(cursor, "revisions", name=topic_id)
    bump_revision(cursor, TOPICS_REVISION)
