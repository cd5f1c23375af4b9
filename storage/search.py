"""Search queries, and the stored segments of the BM25 index."""

from collections.abc import Sequence

import pyarrow as pa

from storage.database import Cursor

Versions = tuple[int, int]  # (analyzer_version, format_version)

_URL_COLUMN = "coalesce(url, 'https://arxiv.org/abs/' || arxiv, 'https://doi.org/' || doi) AS url"


def load_paper_metadata(cursor: Cursor) -> pa.Table:
    return cursor.sql(
        f"SELECT id, title, date, {_URL_COLUMN}, revision FROM papers ORDER BY id"
    ).to_arrow_table()


def list_paper_summaries(cursor: Cursor, paper_ids: Sequence[str]) -> list[tuple]:
    """Return (id, title, date, abstract, url, date_basis) for each of `paper_ids`, sorted by id."""
    cursor.register("requested", pa.table({"id": pa.array(paper_ids, pa.string())}))
    query = f"""SELECT id, title, date, abstract, {_URL_COLUMN}, date_basis
                FROM papers SEMI JOIN requested USING (id) ORDER BY id"""
    return cursor.execute(query).fetchall()


def load_summary_texts(cursor: Cursor, paper_ids: Sequence[str]) -> tuple[int, pa.Table]:
    """Return the library's revision, and the id and summary of each of `paper_ids` at that revision."""
    cursor.register("requested", pa.table({"id": pa.array(paper_ids, pa.string())}))
    query = "SELECT id, title || '. ' || abstract AS summary FROM papers SEMI JOIN requested USING (id)"
    table = cursor.sql(query).to_arrow_table()
    return cursor.execute("SELECT coalesce(max(revision), 0) FROM papers").fetchall()[0][0], table


def list_segments(cursor: Cursor, versions: Versions) -> pa.Table:
    """Return the segments that have `versions`, newest first."""
    query = """SELECT id::VARCHAR AS id, revision, papers, postings FROM term_segments
               WHERE analyzer_version = ? AND format_version = ? ORDER BY revision DESC, id"""
    return cursor.sql(query, params=versions).to_arrow_table()


def insert_segment(
    cursor: Cursor, versions: Versions, revision: int, paper_ids: pa.Array, postings: bytes
) -> None:
    papers = pa.ListArray.from_arrays([0, len(paper_ids)], paper_ids)
    cursor.register("segment", pa.table({"papers": papers, "postings": [postings]}))
    cursor.execute(
        """INSERT INTO term_segments BY NAME
           SELECT ? AS analyzer_version, ? AS format_version, ? AS revision, * FROM segment""",
        [*versions, revision],
    )


def delete_segments(cursor: Cursor, versions: Versions, segment_ids: Sequence[str]) -> None:
    """Delete the segments of `segment_ids`, and all that do not have `versions`."""
    cursor.execute(
        """DELETE FROM term_segments
           WHERE analyzer_version <> ? OR format_version <> ? OR list_contains(?::VARCHAR[], id::VARCHAR)""",
        [*versions, list(segment_ids)],
    )
