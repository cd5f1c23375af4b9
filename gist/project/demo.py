"""The bundled sample, and a separate store in which all its steps have been run."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from gist.embeddings.factory import get_default_encoder
from gist.errors import GistError
from gist.locations import ASSETS
from gist.progress import Progress, ignore_progress
from gist.project.project import Project
from gist.project.topic import Topic

SAMPLE_PATH = ASSETS / "sample" / "papers.jsonl"
SAMPLE_TOPIC = "Wildlife Monitoring"
# One step per year, with budgets scaled to sections of about 100 tokens.
SAMPLE_SETTINGS = {"start": "2018-12-31", "end": "2025-12-31", "first_budget": 1_500, "step_budget": 1_200}
_ID_PREFIX = "invented-"


def add_sample(project: Project, progress: Progress = ignore_progress) -> Topic:
    """Import the synthetic papers and create their topic. No step is run."""
    project.store.require_writable()
    project.library.add(SAMPLE_PATH, progress)
    topic = project.find_topic(SAMPLE_TOPIC)
    return topic or project.create_topic(SAMPLE_TOPIC, SAMPLE_SETTINGS, progress=progress)


def is_sample(topic: Topic) -> bool:
    return any(paper.paper.startswith(_ID_PREFIX) for paper in topic.snapshot().papers)


class Demo:
    """A prepared store and a working copy of it.

    A reset makes a copy under a new name, since a page may still have the previous copy open.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @classmethod
    def from_parent_directory(cls, parent_directory: Path) -> Demo:
        """Return the demo under `parent_directory`, with one directory per release, sample and encoder."""
        fingerprint = (
            SAMPLE_PATH.read_bytes() + f"{version('gist-taxonomy')} {get_default_encoder().name}".encode()
        )
        return cls(parent_directory / f"demo-{hashlib.sha256(fingerprint).hexdigest()[:8]}")

    @property
    def path(self) -> Path:
        """The path of the working copy."""
        return self._get_copy_path(max(self._list_copy_numbers(), default=0))

    def prepare(self, progress: Progress = ignore_progress) -> None:
        """Build the prepared store and the working copy if missing. Resumes after an interruption."""
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise GistError(
                f"Cannot create {self.directory}: {error.strerror}. Specify another --folder."
            ) from None
        if not self._list_copy_numbers():
            add_sample(self._open_prepared_project(), progress).run(progress)
            self.reset()

    def reset(self) -> None:
        """Discard every edit, step and import made in the demo."""
        with FileLock(self.directory / "reset.lock"):
            previous_paths = list(self.directory.glob("working-*"))  # with locks and copies left by a restore
            number = max(self._list_copy_numbers(), default=0) + 1
            self._open_prepared_project().backup(self._get_copy_path(number))
            for path in previous_paths:
                with suppress(OSError):  # on Windows it may be open; the next reset deletes it
                    path.unlink()

    def _open_prepared_project(self) -> Project:
        return Project(self.directory / "prepared.duckdb")

    def _get_copy_path(self, number: int) -> Path:
        return self.directory / f"working-{number}.duckdb"

    def _list_copy_numbers(self) -> list[int]:
        numbers = (path.stem.removeprefix("working-") for path in self.directory.glob("working-*.duckdb"))
        return [int(number) for number in numbers if number.isdecimal()]
