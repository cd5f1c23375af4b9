"""The token ledger."""

from storage.database import Cursor
from storage.rows import Row, select_rows


def list_entries(cursor: Cursor, topic_id: str) -> list[Row]:
    """Return the sum of the reservations and settlements for each step, purpose and subject."""
    query = """
        SELECT min(time) AS time, any_value(number) AS step, purpose, subject,
            sum(tokens) AS tokens, round(sum(dollars), 12) AS dollars, bool_and(price_known) AS price_known
        FROM ledger LEFT JOIN steps ON steps.id = ledger.step
        WHERE ledger.topic = ? GROUP BY ledger.step, purpose, subject ORDER BY time, subject
    """
    return select_rows(cursor, query, topic_id)
