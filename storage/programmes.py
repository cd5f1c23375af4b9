"""Conference programmes, each a list of versions."""

import datetime
from collections.abc import Iterable

from storage.database import Cursor, bump_revision
from storage.rows import (
    Row,
    delete_rows,
    insert_ordered_rows,
    insert_rows,
    select_rows,
)

PROGRAMMES_REVISION = "programmes"  # shared by all programmes
MAX_INTEGER = 2**31 - 1
_VERSION_TABLES = ("programme_versions", "programme_papers", "programme_sessions", "programme_moves")


def list_programmes(cursor: Cursor) -> dict[str, str]:
    """Return the programmes' names by id, oldest first."""
    return dict(cursor.execute("SELECT id, name FROM programmes ORDER BY created, name").fetchall())


def delete_programme(cursor: Cursor, programme_id: str) -> None:
    for table in (*_VERSION_TABLES, "programme_vectors"):
        delete_rows(cursor, table, programme=programme_id)
    delete_rows(cursor, "programmes", id=programme_id)
    bump_revision(cursor, PROGRAMMES_REVISION)


def get_latest_version_number(cursor: Cursor, programme_id: str) -> int | None:
    """Return None if the programme does not exist."""
    query = "SELECT max(number) FROM programme_versions WHERE programme = ?"
    return cursor.execute(query, [programme_id]).fetchall()[0][0]


def list_versions(cursor: Cursor, programme_id: str) -> list[tuple[int, datetime.datetime, str]]:
    query = "SELECT number, created, summary FROM programme_versions WHERE programme = ? ORDER BY number"
    return cursor.execute(query, [programme_id]).fetchall()


def list_papers(cursor: Cursor, programme_id: str, number: int) -> list[Row]:
    """Return the latest row, as of version `number`, of every paper that the programme has had."""
    query = """
        SELECT DISTINCT ON (id) * FROM programme_papers
        WHERE programme = ? AND version <= ? ORDER BY id, version DESC
    """
    return select_rows(cursor, query, programme_id, number)


def insert_version(
    cursor: Cursor, version: Row, sessions: Iterable[Row], moves: Iterable[Row], changed_papers: Iterable[Row]
) -> None:
    insert_rows(cursor, "programme_versions", [version])
    owner = {"programme": version["programme"], "version": version["number"]}
    insert_ordered_rows(cursor, "programme_sessions", owner, sessions)
    insert_ordered_rows(cursor, "programme_moves", owner, moves)
    insert_rows(cursor, "programme_papers", [owner | paper for paper in changed_papers])
    bump_revision(cursor, PROGRAMMES_REVISION)
