"""Measure search time and memory by library size, and compare BM25 with rank-bm25.

    python -m benchmarks.search_speed [--papers 18000 27000 270000] [--directory DIR] [--no-peer] [--cpu]

The libraries are derived from the corpus (`large_library`). Their vectors are synthetic: those of 200 papers
plus noise, because query time does not depend on the values. Requires POSIX.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
from rank_bm25 import BM25Okapi

from benchmarks.data import DATA
from benchmarks.first_taxonomy import measure_command
from benchmarks.large_library import DEFAULT_PAPER_COUNT, write_library
from gist import Project
from gist.text.search_terms import extract_terms
from storage.database import bump_revision

_REAL_VECTOR_COUNT = 200
_QUERY_COUNT = 20
_BATCH_SIZE = 30_000


def prepare_library(corpus: Path, path: Path, paper_count: int) -> Project:
    """Create or open the library at `path`, and delete its term index and vectors."""
    project = Project(path)
    if not project.library.count_papers():
        with tempfile.TemporaryDirectory() as directory:
            write_library(corpus, Path(directory), paper_count)
            project.library.add(directory)
    with project.database.write() as cursor:
        cursor.execute("DELETE FROM term_segments; DELETE FROM vectors")
    return project


def insert_synthetic_vectors(project: Project, ids: Sequence[str], real_vectors: np.ndarray) -> None:
    rng = np.random.default_rng(0)
    for start in range(0, len(ids), _BATCH_SIZE):
        batch = ids[start : start + _BATCH_SIZE]
        vectors = rng.choice(real_vectors, len(batch))
        vectors += 0.01 * rng.standard_normal(vectors.shape, np.float32)
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), real_vectors.shape[1])
        with project.database.write() as cursor:
            cursor.register("synthetic", pa.table({"paper": batch, "vector": column}))
            cursor.execute(
                "INSERT INTO vectors SELECT ?, * FROM synthetic ANTI JOIN vectors USING (paper)",
                [project.encoder.name],
            )
            bump_revision(cursor, "vectors")


def make_baseline_search(project: Project) -> Callable[[str], object]:
    with project.database.read() as cursor:
        texts = cursor.sql("SELECT title || '. ' || abstract FROM papers").fetchall()
    baseline = BM25Okapi(extract_terms(text) for (text,) in texts)
    return lambda query: np.argpartition(baseline.get_scores(extract_terms(query)), -10)[-10:]


def measure_search(
    project: Project, clock: Callable[[], float], include_baseline: bool
) -> Iterator[tuple[str, float]]:
    def measure_median_ms(search: Callable[[str], object], queries: Sequence[str]) -> float:
        search("warm up")
        durations = []
        for query in queries:
            start_time = clock()
            search(query)
            durations.append(1000 * (clock() - start_time))
        return median(durations)

    def measure_cli(name: str, *options: str) -> Iterator[tuple[str, float]]:
        arguments = "gist", "search", "speech synthesis", "--db", project.database.path, *options
        with get_context("spawn").Pool(1) as pool:  # a child process inherits its parent's peak memory
            metrics = pool.apply(measure_command, arguments)
        return zip((f"{name}, s", f"{name}, peak GB"), metrics, strict=True)

    with project.database.read() as cursor:
        ids = [id for (id,) in cursor.sql("SELECT id FROM papers ORDER BY id").fetchall()]
    rng = random.Random(0)
    sample = project.library.get_summaries(rng.sample(ids, _REAL_VECTOR_COUNT))
    titles = (" ".join(paper.title.split()[-rng.randint(2, 8) :]) for paper in sample)
    queries = rng.sample([title for title in titles if extract_terms(title)], 2 * _QUERY_COUNT + 3)
    bm25_queries = queries[:_QUERY_COUNT]
    hybrid_queries = queries[_QUERY_COUNT:-3]
    partial_index_queries = queries[-3:]

    yield from measure_cli("First `gist search`, which indexes the words", "--method", "bm25")
    bm25_ms = measure_median_ms(partial(project.search.find, method="bm25"), bm25_queries)
    yield "BM25 query, ms", bm25_ms
    if include_baseline:
        baseline_ms = measure_median_ms(make_baseline_search(project), bm25_queries)
        yield from (("rank-bm25, ms", baseline_ms), ("Times faster than rank-bm25", baseline_ms / bm25_ms))
    real_vectors = project.vectors(sample)
    insert_synthetic_vectors(project, ids[::2], real_vectors)
    yield (
        "Hybrid query with half the vectors made, ms",
        measure_median_ms(project.search.find, partial_index_queries),
    )
    insert_synthetic_vectors(project, ids[1::2], real_vectors)
    yield "Hybrid query, ms", measure_median_ms(project.search.find, hybrid_queries)
    yield from measure_cli("Cold `gist search --method bm25`", "--method", "bm25")
    yield from measure_cli("Cold `gist search`")
    yield "File, GB", project.database.path.stat().st_size / 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--papers", type=int, nargs="+", default=[18_000, DEFAULT_PAPER_COUNT // 10, DEFAULT_PAPER_COUNT]
    )
    parser.add_argument("--directory", type=Path, help="cache directory for the libraries, as PAPERS.duckdb")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, for a loaded machine")
    options = parser.parse_args()
    clock, columns = time.process_time if options.cpu else time.perf_counter, []
    with tempfile.TemporaryDirectory() as directory:
        for paper_count in options.papers:
            path = Path(options.directory or directory) / f"{paper_count}.duckdb"
            project = prepare_library(DATA / "corpus", path, paper_count)
            columns.append(dict(measure_search(project, clock, not options.no_peer)))
    print("| Papers | " + " | ".join(f"{paper_count:,}" for paper_count in options.papers) + " |")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} | " + " | ".join(f"{column[name]:.2f}" for column in columns) + " |")


if __name__ == "__main__":
    main()
