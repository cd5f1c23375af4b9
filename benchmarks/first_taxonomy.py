"""Time a cold run from files to a seven-step taxonomy, against sentence-transformers with BERTopic.

    python -m benchmarks.first_taxonomy [--topic NAME ...] [--peer-sample N]

Each system runs in a new process with only its models cached. Requires POSIX.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.bertopic_baseline import build_bertopic_taxonomy
from benchmarks.data import DATA
from gist import Project


def measure_command(*arguments: object) -> tuple[float, float]:
    """Run `python -m *arguments`; return its wall-clock seconds and peak memory in gigabytes."""
    start_time = time.perf_counter()
    command = [sys.executable, "-m", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed with wait status {status}")
    return time.perf_counter() - start_time, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def run_baseline(corpus: Path, topic: str, stride: int, report_path: Path) -> None:
    """Run BERTopic on one paper in `stride`; write the extrapolated seconds of the rest to `report_path`."""
    from sentence_transformers import SentenceTransformer

    files = (gzip.decompress(file.read_bytes()) for file in sorted(corpus.iterdir()))
    rows = (json.loads(line) for file in files for line in file.splitlines())
    texts = [f"{row['title']}. {row['abstract']}" for row in rows][::stride]
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    start_time = time.perf_counter()
    vectors = model.encode([topic, *texts])
    report_path.write_text(str((stride - 1) * (time.perf_counter() - start_time)))
    build_bertopic_taxonomy(topic, texts, vectors[1:], vectors[0], seed=0)


def run_gist(corpus: Path, name: str) -> float:
    with tempfile.TemporaryDirectory() as directory:
        db = Path(directory) / "gist.duckdb"
        import_cost = measure_command("gist", "import", corpus, "--db", db)
        run_cost = measure_command("gist", "run", name, "--db", db)
        warm_steps = Project(db).topic(name).list_steps()[2:]
        stages = ("gate", "plan", "read", "integrate", "forecast")
        warm_seconds = median(
            sum(step.metrics[f"{stage}_seconds"] for stage in stages) for step in warm_steps
        )
    total, peak = import_cost[0] + run_cost[0], max(import_cost[1], run_cost[1])
    print(
        f"| {name} | {import_cost[0]:.1f} | {run_cost[0]:.1f} | {warm_seconds:.1f} | {peak:.1f} |", flush=True
    )
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topic", nargs="+", help="default: the surveys' topics and Object Detection")
    parser.add_argument("--peer-sample", type=int, default=1, help="encode one paper in N, and extrapolate")
    parser.add_argument("--run-baseline", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    corpus, surveys = DATA / "corpus", sorted((DATA / "surveys").iterdir())
    topics = options.topic or [
        *(json.loads(path.read_bytes())["topic"] for path in surveys),
        "Object Detection",
    ]
    if options.run_baseline:
        run_baseline(corpus, topics[0], options.peer_sample, options.run_baseline)
        return
    print(f"gist --help: {median(measure_command('gist', '--help')[0] for _ in range(5)):.2f} s\n")
    print("| Topic | Import, s | Seven steps, s | A later step, s | Peak, GB |\n|---|---|---|---|---|")
    gist_seconds = [run_gist(corpus, topic) for topic in topics]
    with tempfile.TemporaryDirectory() as directory:
        report_path = Path(directory) / "extrapolated_seconds"
        seconds, peak = measure_command(
            "benchmarks.first_taxonomy", *sys.argv[1:], "--run-baseline", report_path
        )
        total = seconds + float(report_path.read_text())
    ratios = f"{total / max(gist_seconds):.1f} to {total / min(gist_seconds):.1f} times as long"
    print(f"\nPeer: {total:.0f} s ({seconds:.0f} s measured) and {peak:.1f} GB; {ratios}")


if __name__ == "__main__":
    main()
