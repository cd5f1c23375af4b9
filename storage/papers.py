"""The library's papers."""

import datetime
from collections.abc import Collection, Sequence

import pyarrow as pa

from storage.database import Cursor
from storage.rows import (
    select_column,
)

PAPER_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "title": pa.string(),
        "date": pa.date32(),
        "abstract": pa.large_string(),
        "authors": pa.list_(pa.string()),
        "related_work": pa.large_string(),
        "url": pa.string(),
        "arxiv": pa.string(),
        "doi": pa.string(),
        "title_hash": pa.int64(),
        "version": pa.int32(),
        "date_basis": pa.int8(),
        "origin": pa.int8(),
        "section_origin": pa.int8(),
    }
)
_COLUMNS = ", ".join(PAPER_SCHEMA.names)


def count_papers(cursor: Cursor) -> int:
    return cursor.execute("SELECT count(*) FROM papers").fetchall()[0][0]


def list_paper_ids(cursor: Cursor) -> list[str]:
    """Return the ids of all papers, oldest first."""
    return select_column(cursor, "SELECT id FROM papers ORDER BY date, id")


def list_ids_changed_since(cursor: Cursor, library_revision: int) -> set[str]:
    return set(select_column(cursor, "SELECT id FROM papers WHERE revision > ?", library_revision))


def list_papers(cursor: Cursor, paper_ids: Collection[str]) -> list[tuple]:
    """Return the rows of `paper_ids`, unordered, with the columns of `PAPER_SCHEMA`."""
    # DuckDB uses the index for a short list, and never for a join.
    return cursor.execute(f"SELECT {_COLUMNS} FROM papers WHERE id IN ?", [list(paper_ids)]).fetchall()


def prepare_import(cursor: Cursor, is_last: bool) -> None:
    """Configure DuckDB for one import batch. The settings last until the file is closed.

    A checkpoint merges small row groups by rewriting them. By default it does so after every batch,
    and keeps all their text in memory.
    """
    cursor.execute("SET memory_limit = '1500MB'")
    cursor.execute("RESET max_vacuum_tasks" if is_last else "SET max_vacuum_tasks = 0")


def find_duplicate_candidates(
    cursor: Cursor, identifiers: Collection[str], title_hashes: Collection[int]
) -> list[tuple]:
    """Return the rows, sorted by id, that match `identifiers` (id, arXiv id or DOI) or `title_hashes`."""
    cursor.register("identifiers", _to_arrow_table(identifiers, pa.string()))
    cursor.register("hashes", _to_arrow_table(title_hashes, pa.int64()))
    matches = cursor.execute(
        """SELECT id FROM papers WHERE id IN (FROM identifiers) OR arxiv IN (FROM identifiers)
           OR doi IN (FROM identifiers) OR title_hash IN (FROM hashes)"""
    ).fetchall()
    return sorted(list_papers(cursor, [row[0] for row in matches]), key=lambda row: row[0])


def save_papers(cursor: Cursor, rows: Sequence[tuple], replaced_ids: Collection[str], revision: int) -> None:
    """Insert `rows`. Overwrite those of `replaced_ids`, and delete their vectors if their text changes."""
    cursor.register("incoming", pa.table(list(zip(*rows, strict=True)), schema=PAPER_SCHEMA))
    if replaced_ids:
        cursor.register("replaced", _to_arrow_table(replaced_ids, pa.string()))
        cursor.execute(
            """DELETE FROM vectors WHERE paper IN (
                   SELECT id FROM papers p JOIN incoming i USING (id)
                   WHERE p.title <> i.title OR p.abstract <> i.abstract)"""
        )
        cursor.execute("DELETE FROM papers WHERE id IN (FROM replaced)")
    cursor.execute(f"INSERT INTO papers ({_COLUMNS}, revision) SELECT *, ? FROM incoming", [revision])


def has_date_between(cursor: Cursor, after: datetime.date, until: datetime.date) -> bool:
    """Return whether any paper's date lies in the interval (`after`, `until`]."""
    statement = "SELECT 1 FROM papers WHERE date > ? AND date <= ? LIMIT 1"
    return cursor.execute(statement, [after, until]).fetchone() is not None


def count_papers_by_year(cursor: Cursor) -> list[tuple[int, int, int]]:
    """Return (year, paper count, count of papers with a Related Work section) for each year."""
    return cursor.execute(
        "SELECT year(date), count(*), count_if(section_origin >= 0) FROM papers GROUP BY 1 ORDER BY 1"
    ).fetchall()


def find_papers_by_words(
    cursor: Cursor, words: Sequence[str], limit: int, offset: int
) -> tuple[int, list[str]]:
    """Return the count, and a page of ids, of papers whose id, title or authors contain all `words`.

    `words` must be lower-case. The ids are ordered newest first.
    """
    text_expression = "lower(concat_ws(' ', id, title, array_to_string(authors, ' ')))"
    condition = " AND ".join([f"contains({text_expression}, ?)"] * len(words)) or "true"
    rows = cursor.execute(
        f"SELECT id, count(*) OVER () FROM papers WHERE {condition} ORDER BY date DESC, id LIMIT ? OFFSET ?",
        [*words, limit, offset],
    ).fetchall()
    return rows[0][1] if rows else 0, [row[0] for row in rows]


def find_mentions(cursor: Cursor, patterns: Sequence[str]) -> pa.Table:
    """Return every paper's id and date, and a flag for each of `patterns` in `title` and in `abstract`.

    Rows are ordered by a hash of the id, so any slice is an unbiased, reproducible sample.
    """

    def build_flags_column(column: str) -> str:
        matches = (f"regexp_matches({column}, ${number})" for number in range(1, len(patterns) + 1))
        return f"[{', '.join(matches)}]::BOOLEAN[] AS {column}"

    query = f"""SELECT id, date, {build_flags_column("title")}, {build_flags_column("abstract")}
                FROM papers ORDER BY md5(id), id"""
    return cursor.sql(query, params=list(patterns)).to_arrow_table()


def _to_arrow_table(values: Collection, data_type: pa.DataType) -> pa.Table:
    return pa.table({"value": pa.array(list(values), data_type)})
