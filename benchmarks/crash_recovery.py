"""Send SIGKILL to a worker process at random times, and verify the store after each. Requires POSIX.

    python -m benchmarks.crash_recovery [--kills 100]

The worker imports the sample, runs steps, edits and migrates, and is restarted until it completes.
"""

import argparse
import json
import multiprocessing
import random
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import duckdb

from gist import Project
from gist.locations import ASSETS
from storage.migrate import MIGRATIONS, get_format_version, migrate

TOPIC = "Wildlife Monitoring"
SETTINGS = {"steps": 3, "first_budget": 5000, "step_budget": 2500}
PAPERS = (ASSETS / "sample" / "papers.jsonl").read_text(encoding="utf-8").splitlines()
FUTURE_MIGRATION_SQL = (
    "CREATE TABLE later AS FROM papers, range(300); ALTER TABLE edges ADD COLUMN note VARCHAR"
)

Task = tuple[str, Callable[[Path], bool], Callable[[Path], object]]  # (kind, is_done, execute)


def create_tasks() -> list[Task]:
    def has_papers(count: int, db: Path) -> bool:
        return Project(db).library.count_papers() >= count

    def add_papers(count: int, db: Path) -> None:
        db.with_name("papers.jsonl").write_text("\n".join(PAPERS[:count]), encoding="utf-8")
        Project(db).library.add(db.with_name("papers.jsonl"))

    def has_step(number: int, db: Path) -> bool:
        return any(len(topic.list_steps()) > number for topic in Project(db).list_topics())

    def advance_topic(db: Path) -> None:
        project = Project(db)
        (project.find_topic(TOPIC) or project.create_topic(TOPIC, SETTINGS)).advance()

    def has_concept(label: str, db: Path) -> bool:
        return any(label in decision.summary for decision in Project(db).topic(TOPIC).review.log())

    def add_concept(label: str, db: Path) -> None:
        Project(db).topic(TOPIC).review.add(label, TOPIC)

    tasks: list[Task] = [
        ("import", partial(has_papers, n), partial(add_papers, n)) for n in (20, 40, len(PAPERS))
    ]
    for step in (1, 2, 3):
        tasks.append(("step", partial(has_step, step), advance_topic))
        labels = (f"Note {step}{letter}" for letter in "ab")
        tasks += (("edit", partial(has_concept, label), partial(add_concept, label)) for label in labels)
    return [*tasks, ("migration", _is_migrated, _migrate_copy)]


def _migrate_copy(db: Path) -> None:
    """Migrate a copy of `db`, because this release rejects a file with a newer format version."""
    if not (copy := db.with_name("later.duckdb")).exists():
        Project(db).backup(copy)
    directory = shutil.copytree(MIGRATIONS, db.with_name("migrations"), dirs_exist_ok=True)
    (newest := directory / f"{len(list(MIGRATIONS.iterdir())) + 1:04}").mkdir(exist_ok=True)
    (newest / "later.sql").write_text(FUTURE_MIGRATION_SQL)
    with duckdb.connect(copy) as connection:
        migrate(connection, copy, directory)


def _is_migrated(db: Path) -> bool:
    if not (copy := db.with_name("later.duckdb")).exists():
        return False
    with duckdb.connect(copy) as connection:
        done = get_format_version(connection, copy) > len(list(MIGRATIONS.iterdir()))
        changed = [
            ("later",) in connection.sql("SHOW TABLES").fetchall(),
            "note" in connection.table("edges").columns,
        ]
        has_all_papers = connection.sql("SELECT count(*) FROM papers").fetchall() == [(len(PAPERS),)]
    has_backup = any(db.parent.glob("later.duckdb.v*.backup"))
    if changed != [done, done] or not has_all_papers or (done and not has_backup):
        raise AssertionError(f"The migration of {copy} was partially applied")
    return done


def run_worker(db: Path, first: int, pipe: Connection) -> None:
    for number, (_, is_done, execute) in list(enumerate(create_tasks()))[first:]:
        pipe.send(("begin", number))
        if not is_done(db):
            execute(db)
        pipe.send(("done", number))


def serialize_state(db: Path) -> str:
    topic = Project(db).topic(TOPIC)
    steps = [
        (s.taxonomy, s.papers, s.step.tokens_paid, s.boxes and s.boxes.centers.tolist())
        for s in topic.snapshot().lineage
    ]
    return repr([steps, [decision.summary for decision in topic.review.log()], topic.library.papers()])


def run_with_kills(db: Path, kill_fractions: dict[int, float], durations: dict[int, float]) -> Counter[str]:
    """Run all tasks, killing each in `kill_fractions` once, after that fraction of its `durations` entry."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["gist.project.stepping", "gist.project.project", "torch"])
    tasks, acknowledged, kill_counts = create_tasks(), 0, Counter[str]()
    while acknowledged < len(tasks):
        receiver, sender = context.Pipe(duplex=False)
        (worker := context.Process(target=run_worker, args=(db, acknowledged, sender))).start()
        sender.close()
        start_time = time.perf_counter()
        with suppress(EOFError):
            while True:
                event, number = receiver.recv()
                if event == "done":
                    acknowledged = number + 1
                    durations.setdefault(number, time.perf_counter() - start_time)
                    continue
                start_time = time.perf_counter()
                if number in kill_fractions and not receiver.poll(
                    kill_fractions.pop(number) * durations[number]
                ):
                    worker.kill()
                    kill_counts[tasks[number][0]] += 1
        worker.join()
        if worker.exitcode not in (0, -9):
            raise AssertionError(f"The worker exited with status {worker.exitcode}")
        if not all(is_done(db) for _, is_done, _ in tasks[:acknowledged]):
            raise AssertionError(f"One of {acknowledged} acknowledged tasks was lost")
        Project(db).library.count_papers()
    return kill_counts


def verify_crash_recovery(kills: int, seed: int = 0) -> Counter[str]:
    """Raise AssertionError unless every interrupted run reaches the state of the uninterrupted run."""
    rng, kill_counts, durations = random.Random(seed), Counter[str](), dict[int, float]()
    expected = None
    while expected is None or kill_counts.total() < kills:
        task_indexes = rng.sample(sorted(durations), min(len(durations), kills - kill_counts.total()))
        with tempfile.TemporaryDirectory() as directory:
            db = Path(directory) / "gist.duckdb"
            kill_counts += run_with_kills(db, {task: rng.random() for task in task_indexes}, durations)
            if (expected := expected or serialize_state(db)) != serialize_state(db):
                raise AssertionError("A resumed run differs from the uninterrupted one")
    return kill_counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    print("Survived:", json.dumps(verify_crash_recovery(parser.parse_args().kills)))
