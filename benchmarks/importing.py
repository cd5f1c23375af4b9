"""Measure the time and memory of `gist import`, at one size and at ten times that size.

python -m benchmarks.importing [--papers 270000] [--again] [--keep FILE]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.data import DATA
from benchmarks.large_library import DEFAULT_PAPER_COUNT, write_library

MAX_SECONDS = 120
MAX_MEMORY_BYTES = 4e9
MAX_GROWTH_FACTOR = 12  # for ten times the papers


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.peak_bytes / 1e9:.2f} GB"


def measure_import(input_directory: Path, store_path: Path) -> Cost:
    """Run `gist import` on `input_directory`, sampling its memory and CPU time at 20 Hz."""
    start_time, cpu, peak = time.perf_counter(), 0.0, 0
    process = psutil.Popen([sys.executable, "-m", "gist", "import", input_directory, "--db", store_path])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - start_time, cpu, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=DEFAULT_PAPER_COUNT)
    parser.add_argument("--again", action="store_true", help="also import the larger library a second time")
    parser.add_argument("--keep", type=Path, help="output path for the larger store")
    options = parser.parse_args()
    costs = []
    with tempfile.TemporaryDirectory() as directory:
        for paper_count in (options.papers // 10, options.papers):
            input_directory = Path(directory, str(paper_count))
            store_path = Path(directory, f"{paper_count}.duckdb")
            write_library(DATA / "corpus", input_directory, paper_count)
            costs.append(measure_import(input_directory, store_path))
            input_bytes = sum(file.stat().st_size for file in input_directory.iterdir())
            stored_bytes = store_path.stat().st_size
            print(f"  {costs[-1]}; {input_bytes / 1e6:,.0f} MB read, {stored_bytes / 1e6:,.0f} MB stored")
        if options.again:
            print(f"  {measure_import(input_directory, store_path)}")
        if options.keep:
            shutil.move(store_path, options.keep)
    small, large = costs
    growth = Cost(*(large_value / small_value for large_value, small_value in zip(large, small, strict=True)))
    print(
        "Ten times the papers: {:.1f} times the time, {:.1f} the CPU time, {:.1f} the memory".format(*growth)
    )
    if large.seconds > MAX_SECONDS or large.peak_bytes > MAX_MEMORY_BYTES or max(growth) > MAX_GROWTH_FACTOR:
        sys.exit("The import exceeded MAX_SECONDS, MAX_MEMORY_BYTES or MAX_GROWTH_FACTOR.")


if __name__ == "__main__":
    main()
