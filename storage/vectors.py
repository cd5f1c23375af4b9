"""Papers' vectors, per encoder. A vector is valid only for the summary that it was computed from."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from storage.database import Cursor, bump_revision

Matrix = NDArray[np.float32]

_HAS_SAME_SUMMARY = "papers.id = requested.id AND title || '. ' || abstract = requested.summary"
_IS_UNENCODED = "papers.id NOT IN (SELECT paper FROM vectors WHERE encoder = $encoder)"


def load_vectors(
    cursor: Cursor, encoder_name: str, paper_ids: Sequence[str], summaries: Sequence[str]
) -> tuple[list[int], Matrix]:
    """Return the indexes into `paper_ids` of the papers that have a vector, and those vectors."""
    positions = pa.array(range(len(paper_ids)))
    cursor.register("requested", _build_request(paper_ids, summaries).append_column("position", positions))
    table = cursor.sql(
        f"""SELECT position, vector FROM requested JOIN papers ON {_HAS_SAME_SUMMARY}
            JOIN vectors ON vectors.paper = requested.id AND encoder = ?""",
        params=[encoder_name],
    ).to_arrow_table()
    return table["position"].to_pylist(), _to_matrix(table["vector"].combine_chunks())


def iter_vector_batches(
    cursor: Cursor, encoder_name: str, paper_ids: pa.Array, rows: NDArray[np.intp]
) -> Iterator[tuple[Any, Matrix]]:
    """Yield batches of (rows, vectors) for those `rows` of `paper_ids` that have a vector."""
    cursor.register("requested", pa.table({"paper": paper_ids.take(rows), "position": rows}))
    query = "SELECT position, vector FROM vectors JOIN requested USING (paper) WHERE encoder = ?"
    for batch in cursor.sql(query, params=[encoder_name]).to_arrow_reader(10_000):
        yield batch["position"].to_numpy(), _to_matrix(batch["vector"])


def insert_vectors(
    cursor: Cursor, encoder_name: str, paper_ids: Sequence[str], summaries: Sequence[str], vectors: Matrix
) -> None:
    """Skip a paper that has a vector, is not in the library, or no longer has its entry of `summaries`."""
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    cursor.register("requested", _build_request(paper_ids, summaries).append_column("vector", column))
    cursor.execute(
        f"""INSERT INTO vectors SELECT DISTINCT ON (requested.id) $encoder, requested.id, requested.vector
            FROM requested JOIN papers ON {_HAS_SAME_SUMMARY} WHERE {_IS_UNENCODED}""",
        {"encoder": encoder_name},
    )
    bump_revision(cursor, "vectors")


def list_unencoded_papers(cursor: Cursor, encoder_name: str, limit: int) -> list[tuple[str, str]]:
    """Return (id, summary) of the newest `limit` papers that have no vector."""
    return cursor.execute(
        f"""SELECT id, title || '. ' || abstract FROM papers
            WHERE id IN (SELECT id FROM papers WHERE {_IS_UNENCODED} ORDER BY date DESC, id LIMIT $limit)""",
        {"encoder": encoder_name, "limit": limit},
    ).fetchall()


def get_coverage(cursor: Cursor, encoder_name: str) -> tuple[int, int]:
    """Return the number of papers that have a vector, and the number of all papers."""
    query = f"SELECT count(*) FILTER (NOT {_IS_UNENCODED}), count(*) FROM papers"
    encoded_count, total_count = cursor.execute(query, {"encoder": encoder_name}).fetchall()[0]
    return encoded_count, total_count


def _to_matrix(column: pa.Array) -> Matrix:
    values = column.flatten().to_numpy()
    return values.reshape(len(column), len(values) // max(len(column), 1))


def _build_request(paper_ids: Sequence[str], summaries: Sequence[str]) -> pa.Table:
    return pa.table({"id": pa.array(paper_ids, pa.string()), "summary": pa.array(summaries, pa.string())})
