"""Score generated sessions against real conference programmes, and time each operation of the workflow.

python -m benchmarks.sessions                   agreement with IEEE VIS 2024 and ACL 2020
python -m benchmarks.sessions --speed           ACL 2020 through the command line and Python
python -m benchmarks.sessions --names           every name, with its papers' titles
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import mean, stdev

from sklearn.metrics import adjusted_rand_score

from benchmarks.data import DATA
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.factory import get_default_encoder
from gist.programme.building import build
from gist.programme.model import Programme, Shape, Submission
from gist.project.project import Project

SEEDS = range(5)
MIN_ARI, MAX_SECONDS = 0.15, 30


@dataclass(frozen=True)
class Conference:
    file: str
    label_field: str  # the field with the chairs' reference grouping
    shape: Shape

    def get_path(self, data_directory: Path) -> Path:
        return data_directory / "conference" / self.file

    def load_blinded(
        self, data_directory: Path, seed: int, titles_only: bool
    ) -> tuple[list[Submission], list[str]]:
        """Return the papers, shuffled by `seed` and with new ids, and the reference label of each."""
        rows = [json.loads(line) for line in self.get_path(data_directory).read_bytes().splitlines()]
        random.Random(seed).shuffle(rows)
        papers = [
            Submission(
                str(index), row["title"], *(() if titles_only else (row["abstract"], (*row["authors"],)))
            )
            for index, row in enumerate(rows)
        ]
        return papers, [row[self.label_field] for row in rows]


VIS = Conference("ieee-vis-2024.jsonl", "session", Shape(43, 5, 8))
ACL = Conference("acl-2020.jsonl", "track", Shape(130, 5, 7))


def score_programme(programme: Programme, reference_labels: list[str]) -> dict[str, float]:
    sessions = [programme.session_by_paper[str(index)] for index in range(len(reference_labels))]
    pairs = [pair for session in programme.sessions for pair in combinations(map(int, session.papers), 2)]
    return {
        "sessions' ARI": adjusted_rand_score(reference_labels, [assigned.id for assigned in sessions]),
        "tracks' ARI": adjusted_rand_score(reference_labels, [assigned.track for assigned in sessions]),
        "pairs kept together": mean(
            reference_labels[first] == reference_labels[second] for first, second in pairs
        ),
    }


def measure_agreement(data_directory: Path) -> bool:
    encoder, means = CachingEncoder(get_default_encoder()), {}
    for conference, tracks in ((VIS, None), (ACL, 25)):
        for titles_only in (False, True):
            runs = []
            for seed in SEEDS:
                papers, reference_labels = conference.load_blinded(data_directory, seed, titles_only)
                shape = replace(conference.shape, tracks=tracks, seed=seed)
                runs.append(score_programme(build(papers, shape, encoder=encoder), reference_labels))
            print(conference.file, "(titles only)" * titles_only)
            for name in runs[0]:
                values = [run[name] for run in runs]
                means[conference, titles_only, name] = mean(values)
                print(f"  {name:20} {mean(values):.3f} ± {stdev(values):.3f}", flush=True)
    return means[VIS, False, "sessions' ARI"] >= MIN_ARI


def print_names(data_directory: Path) -> bool:
    for conference in (VIS, ACL):
        programme = build(conference.load_blinded(data_directory, 0, False)[0], conference.shape)
        for track, sessions in programme.tracks.items():
            print(track)
            for session in sessions:
                print(f"  {session.name}")
                print("\n".join(f"      {programme.papers[paper].title}" for paper in session.papers))
    return True


@contextmanager
def record_time(name: str, times: dict[str, float]) -> Iterator[None]:
    start_time = time.perf_counter()
    yield
    times[name] = time.perf_counter() - start_time
    print(f"{name:32} {times[name]:6.2f} s", flush=True)


def measure_speed(data_directory: Path) -> bool:
    times: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as directory:
        store_path = Path(directory) / "gist.duckdb"

        def run_command(*arguments: object) -> None:
            command = [sys.executable, "-m", "gist", *map(str, arguments), "--db", str(store_path)]
            subprocess.run(command, check=True, capture_output=True)

        with record_time("gist sessions", times):
            run_command(
                "sessions",
                ACL.get_path(data_directory),
                "--count=130",
                "--min-size=5",
                "--max-size=7",
                "--save=ACL",
            )
        with record_time("gist programme weakest", times):
            run_command("programme", "weakest", "ACL")
        saved = Project(store_path).programmes.get_programme("ACL")
        [first, second, *_] = saved.weakest()
        actions: dict[str, Callable[[], object]] = {
            "Schedule, 10 rooms by 13 slots": lambda: saved.schedule(10, 13),
            "Move": lambda: saved.move(first.paper.id, first.alternatives[0].session.id),
            "Withdraw": lambda: saved.withdraw_papers(second.paper.id),
            "Late paper": lambda: saved.add([second.paper]),
            "Undo": saved.undo,
            "Export and import a workbook": lambda: saved.import_sheet(("a.xlsx", saved.export("xlsx"))),
        }
        for name, action in actions.items():
            with record_time(name, times):
                action()
        print(f"Problems left: {len(saved.problems())}")
    return times["gist sessions"] < MAX_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--speed", dest="run", action="store_const", const=measure_speed, default=measure_agreement
    )
    parser.add_argument("--names", dest="run", action="store_const", const=print_names)
    arguments = parser.parse_args()
    if not arguments.run(DATA):
        sys.exit("The result violates MIN_ARI or MAX_SECONDS.")


if __name__ == "__main__":
    main()
