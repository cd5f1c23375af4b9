"""Score taxonomy quality against four surveys (§7.1, §7.3-7.5), and print Markdown tables.

python -m benchmarks.quality [--part NAME ...] [--seeds 3]
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from benchmarks.bertopic_baseline import build_bertopic_taxonomy
from benchmarks.data import DATA
from benchmarks.depth import measure_stability
from benchmarks.quality_runs import Metrics, SurveyRuns, Variant
from gist import Project, Settings

SCORES = ("first node", "first edge", "node", "edge")
STRATEGIES = ("hypotheses", "keywords", "concepts")
SENSITIVITY = {
    "integration.lambda_rel": (0.1, 0.3, 0.9),
    "training.lambda_nov": (0.0, 0.2, 1.0),
    "training.dimensions": (3, 12, 24),
}


def make_variant(settings: Mapping[str, Any] | None = None, **flags: bool) -> Variant:
    """Create a `Variant` without the settings that equal their defaults, so that equal runs are cached."""
    changed = (
        pair for pair in (settings or {}).items() if Settings().apply_changes(dict([pair])) != Settings()
    )
    return Variant(tuple(sorted(changed)), **flags)


# For each table: its columns, whether it uses every seed, and its rows.
TABLES: dict[str, tuple[Sequence[str], bool, dict[str, Variant]]] = {
    "default": (
        (*SCORES, "concepts", "% same parent"),
        True,
        {"local extractor": make_variant(), "ready extractions": make_variant(precomputed=True)},
    ),
    "grid": (
        (*SCORES, "thousand tokens", "training s", "update s", "run s"),
        True,
        {
            f"{mode}, {strategy}": make_variant({"training.mode": mode, "planning.strategy": strategy})
            for mode in ("incremental", "scratch")
            for strategy in STRATEGIES
        },
    ),
    "ablations": (
        ("node", "edge", "% same parent", "training s"),
        False,
        {
            "default": make_variant(),
            "coverage only": make_variant({"integration.selection": "coverage"}),
            "reliability only": make_variant({"integration.selection": "reliability"}),
            "no selection": make_variant({"integration.selection": "none"}),
            "no coreset": make_variant({"training.coreset_fraction": 0.0}),
            "all history": make_variant({"training.coreset_fraction": 1.0}),
            "votes, not boxes": make_variant({"integration.structure": "votes"}),
            "boxes on stated edges alone": make_variant({"integration.structure": "stated"}),
        },
    ),
    "sensitivity": (
        ("node", "edge"),
        False,
        {
            f"{name} = {value}": make_variant({name: value})
            for name, values in SENSITIVITY.items()
            for value in values
        },
    ),
}
PARTS = (*TABLES, "bertopic", "depth")

Results = dict[tuple[str, str], list[Metrics]]  # by (table, row); one entry per seed


def measure_survey(survey: str, library: Path, options: argparse.Namespace) -> Results:
    runs = SurveyRuns(library, DATA, survey, options.cache)
    metrics_by_variant: dict[Variant, Metrics] = {}
    results: Results = {}
    runs.run_variant(Variant())  # warm-up: filters, encodes and extracts the papers before the timed runs
    for table in (part for part in options.part if part in TABLES):
        _, uses_all_seeds, rows = TABLES[table]
        for row, base in rows.items():
            for seed in range(options.seeds if uses_all_seeds else 1):
                if (seeded := replace(base, seed=seed)) not in metrics_by_variant:
                    metrics_by_variant[seeded] = runs.run_variant(seeded)
                    print(
                        survey,
                        row,
                        seed,
                        {k: round(v, 1) for k, v in metrics_by_variant[seeded].items()},
                        file=sys.stderr,
                    )
                results.setdefault((table, row), []).append(metrics_by_variant[seeded])
    if "bertopic" in options.part:
        results["bertopic", "BERTopic"] = [_score_bertopic(runs, seed) for seed in range(options.seeds)]
    return results


def _score_bertopic(runs: SurveyRuns, seed: int) -> Metrics:
    topic = runs.get_topic()
    papers = topic.library.find_topic_papers(runs.name).papers
    (topic_vector,) = topic.encoder.encode([runs.name])
    return runs.score_taxonomy(
        build_bertopic_taxonomy(
            runs.name, [p.summary for p in papers], topic.library.vectors(papers), topic_vector, seed
        )
    )


def format_tables(by_survey: Mapping[str, Results]) -> Iterator[str]:
    """Yield Markdown rows of means over the surveys; ± is the standard deviation of that mean over seeds."""
    cells = list(next(iter(by_survey.values())))
    for table in dict.fromkeys(table for table, _ in cells):
        rows = [row for name, row in cells if name == table]
        first = next(iter(by_survey.values()))[table, rows[0]][0]
        columns = TABLES[table][0] if table in TABLES else list(first)
        yield f"\n| {table} | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|"
        for row in rows:
            yield _format_row(row, columns, [results[table, row] for results in by_survey.values()])
            if table == "default":
                yield from (
                    _format_row(f"– {s}", columns, [results[table, row]]) for s, results in by_survey.items()
                )


def _format_row(row: str, columns: Sequence[str], surveys: Sequence[Sequence[Metrics]]) -> str:
    cells = []
    for column in columns:
        by_seed = [mean(metrics[column] for metrics in seed) for seed in zip(*surveys, strict=True)]
        deviation = f" ± {stdev(by_seed):.1f}" if len(by_seed) > 1 and column in ("node", "edge") else ""
        cells.append(f"{mean(by_seed):.{2 if column.endswith(' s') else 1}f}{deviation}")
    return f"| {row} | " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--library", type=Path, help="a store that contains the corpus and no topic")
    parser.add_argument("--cache", type=Path, help="cache directory for the scorer's vectors")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    surveys = sorted(path.stem for path in (DATA / "surveys").glob("*.json"))
    os.environ["OMP_NUM_THREADS"] = "1"  # one core per worker process
    with tempfile.TemporaryDirectory() as directory:
        if (library := options.library) is None:
            Project(library := Path(directory) / "library.duckdb").library.add(DATA / "corpus")
        with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
            results = pool.map(partial(measure_survey, library=library, options=options), surveys)
            print(*format_tables(dict(zip(surveys, results, strict=True))), sep="\n")
    if "depth" in options.part:
        depths = {("depth", row): [metrics] for row, metrics in measure_stability(DATA).items()}
        print(*format_tables({"all": depths}), sep="\n")


if __name__ == "__main__":
    main()
