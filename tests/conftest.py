import shutil
import sys
from pathlib import Path
from subprocess import CompletedProcess

import pytest
from hypothesis import settings

from benchmarks.data import DATA
from gist.cli.main import main
from gist.embeddings.factory import get_default_encoder
from gist.locations import ASSETS
from gist.project.project import Project

SAMPLE_TOPIC = "Wildlife Monitoring"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not DATA.is_dir():
        pytest.skip("the development data is not in ../shared/data, or where GIST_DATA says")
    return DATA


@pytest.fixture(scope="session")
def encoder():
    return get_default_encoder()


@pytest.fixture(scope="session")
def sample_library(tmp_path_factory):
    """A store with the sample's papers and their vectors, and no topic. Copy it before changing it."""
    project = Project(tmp_path_factory.mktemp("library") / "gist.duckdb")
    project.library.add(ASSETS / "sample" / "papers.jsonl")
    project.vectors.encode_missing()
    return project.database.path


@pytest.fixture(scope="session")
def sample_store(sample_library, tmp_path_factory):
    """The same with every step of the sample's topic run. Copy it before changing it."""
    path = shutil.copy(sample_library, tmp_path_factory.mktemp("store"))
    Project(path).create_topic(SAMPLE_TOPIC).run()
    return Path(path)


@pytest.fixture
def project(sample_store, tmp_path):
    return Project(shutil.copy(sample_store, tmp_path))


@pytest.fixture
def topic(project):
    return project.topic(SAMPLE_TOPIC)


@pytest.fixture
def fresh_project(sample_library, tmp_path):
    return Project(shutil.copy(sample_library, tmp_path / "fresh.duckdb"))


@pytest.fixture
def gist(monkeypatch, capsys):
    """Runs the command line in this process: `gist("tree", name, "--db", path).stdout`."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gist", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return CompletedProcess(sys.argv, end.value.code, *capsys.readouterr())

    return run
