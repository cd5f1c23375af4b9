import shutil

import pytest

from gist.programme.model import Shape
from gist.project.project import Project
from tests.programme.conference import PAPERS


@pytest.fixture(scope="session")
def template_store_path(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("programme") / "gist.duckdb")
    project.programmes.create("Forum", PAPERS, Shape(4, 5, 7))
    return project.database.path


@pytest.fixture
def store_path(template_store_path, tmp_path):
    return shutil.copy(template_store_path, tmp_path)


@pytest.fixture
def saved_programme(store_path):
    return Project(store_path).programmes.get_programme("Forum")
