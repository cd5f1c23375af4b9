"""The record of arXiv requests, so that none is repeated."""

from collections.abc import Sequence
from datetime import date

from storage.database import Cursor


def list_queries(cursor: Cursor) -> list[tuple[str, str | None, date, date]]:
    """Return (query, topic, first date listed, date of the last fetch) for each query.

    One query can have two search keys, since format 1 removed all punctuation from them.
    """
    return cursor.execute(
        """SELECT query, last(topic ORDER BY position), min(first_day), max(fetched_on)
           FROM (SELECT last(query ORDER BY rowid) AS query, last(topic ORDER BY rowid) AS topic,
                        min(first_day) AS first_day, max(fetched_on) AS fetched_on, max(rowid) AS position
                 FROM fetch_spans GROUP BY search)
           GROUP BY query ORDER BY query"""
    ).fetchall()


def list_spans(cursor: Cursor, search_key: str) -> list[tuple[date, date, date]]:
    """Return (first date, last date, fetch date) of each range listed for `search_key`."""
    statement = "SELECT first_day, last_day, fetched_on FROM fetch_spans WHERE search = ?"
    return cursor.execute(statement, [search_key]).fetchall()


def add_span(
    cursor: Cursor,
    search_key: str,
    query: str,
    topic: str | None,
    date_range: tuple[date, date],
    fetch_date: date,
) -> None:
    cursor.execute(
        "DELETE FROM fetch_spans WHERE search = ? AND first_day >= ? AND last_day <= ?",
        [search_key, *date_range],
    )
    cursor.execute(
        "INSERT INTO fetch_spans VALUES (?, ?, ?, ?, ?, ?)",
        [search_key, query, topic, *date_range, fetch_date],
    )


def get_result_dates(cursor: Cursor, search_key: str) -> dict[str, date | None]:
    """Return the date of each paper that `search_key` has listed, by arXiv id; None if not imported."""
    statement = """SELECT arxiv, min(date) FROM fetch_results LEFT JOIN papers USING (arxiv)
                   WHERE search = ? GROUP BY arxiv"""
    return dict(cursor.execute(statement, [search_key]).fetchall())


def add_results(cursor: Cursor, search_key: str, arxiv_ids: Sequence[str]) -> None:
    cursor.execute(
        """INSERT INTO fetch_results SELECT $1, unnest($2::VARCHAR[])
           EXCEPT FROM fetch_results WHERE search = $1""",
        [search_key, list(arxiv_ids)],
    )


def list_pending_texts(
    cursor: Cursor, search_key: str, date_range: tuple[date, date], retry_before: date
) -> list[tuple[str, str]]:
    """Return (id, arXiv id), newest first, of the results in `date_range` that need a full-text request.

    A failed request is repeated only if it was made before `retry_before`.
    """
    return cursor.execute(
        """SELECT id, arxiv FROM papers
           WHERE related_work IS NULL AND date BETWEEN ? AND ?
             AND arxiv IN (SELECT arxiv FROM fetch_results WHERE search = ?)
             AND arxiv NOT IN (SELECT arxiv FROM fetch_texts WHERE found OR tried_on >= ?)
           ORDER BY date DESC, id""",
        [*date_range, search_key, retry_before],
    ).fetchall()


def add_attempt(cursor: Cursor, arxiv_id: str, has_text: bool, fetch_date: date) -> None:
    cursor.execute("INSERT INTO fetch_texts VALUES (?, ?, ?)", [arxiv_id, has_text, fetch_date])
