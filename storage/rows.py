"""Rows as dictionaries from column name to value. Table and column names are never user input."""

from collections.abc import Iterable, Sequence
from typing import Any

from storage.database import Cursor

Row = dict[str, Any]


def select_rows(cursor: Cursor, query: str, *parameters: Any) -> list[Row]:
    names = [column[0] for column in cursor.execute(query, parameters).description]
    return [dict(zip(names, values, strict=True)) for values in cursor.fetchall()]


def select_column(cursor: Cursor, query: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in cursor.execute(query, parameters).fetchall()]


def find_rows(cursor: Cursor, table: str, *, order_by: str = "", **key: Any) -> list[Row]:
    """Return the rows whose columns have the values in `key`."""
    order = f"ORDER BY {order_by}" if order_by else ""
    return select_rows(cursor, f"FROM {table} WHERE {_build_condition(key)} {order}", *key.values())


def find_row(cursor: Cursor, table: str, **key: Any) -> Row | None:
    return next(iter(find_rows(cursor, table, **key)), None)


def delete_rows(cursor: Cursor, table: str, **key: Any) -> None:
    cursor.execute(f"DELETE FROM {table} WHERE {_build_condition(key)}", list(key.values()))


def insert_rows(cursor: Cursor, table: str, rows: Sequence[Row]) -> None:
    """Insert `rows` through Arrow, which is much faster than `executemany`."""
    import pyarrow

    if rows:
        schema = cursor.table(table).limit(0).to_arrow_table().schema
        if columns := rows[0].keys() ^ set(schema.names):  # Arrow would drop a key, or write NULL
            raise ValueError(f"A row for table {table} has missing or unknown columns: {sorted(columns)}.")
        cursor.from_arrow(pyarrow.Table.from_pylist(rows, schema)).insert_into(table)


def insert_ordered_rows(cursor: Cursor, table: str, owner: Row, rows: Iterable[Row]) -> None:
    """Insert `rows` with the columns of `owner`, and with each row's index as `position`."""
    insert_rows(cursor, table, [owner | {"position": index} | row for index, row in enumerate(rows)])


def _build_condition(key: Row) -> str:
    return " AND ".join(f"{column} = ?" for column in key)
