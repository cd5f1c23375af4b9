import shutil

import pytest

from gist import Project
from gist.llm import budgeted_client
from tests.conftest import SAMPLE_TOPIC
from tests.llm.scripted_server import KEY, ScriptedServer


@pytest.fixture(scope="session")
def initial_store(sample_library, tmp_path_factory):
    """The path of a store whose topic is at step 0. Copy it before modifying it."""
    path = shutil.copy(sample_library, tmp_path_factory.mktemp("initial"))
    Project(path).create_topic(SAMPLE_TOPIC, {"steps": 4, "max_dollars": 1})
    return path


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("GIST_API_KEY", KEY)
    monkeypatch.setattr(budgeted_client, "INITIAL_RETRY_DELAY_SECONDS", 0.001)
    with ScriptedServer() as server:
        monkeypatch.setenv("GIST_API_BASE_URL", server.address)
        yield server
