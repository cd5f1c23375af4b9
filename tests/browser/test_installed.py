"""GIST installed in a fresh environment outside the checkout. Run with `make test-install`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gist import Project
from pages.widgets.navigation import PAGE_GROUPS
from tests.llm.scripted_server import KEY, ScriptedServer
from tests.manual import PYTHON_PAGES, read_python_examples, write_example_files

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).resolve().parents[2]
UV = os.environ.get("UV", "uv")
TOPIC_NAME = "Wildlife Monitoring"


def run_command(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.fixture(params=["wheel", "git"])
def scripts_directory(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    source = f"git+{CHECKOUT.as_uri()}"
    if request.param == "wheel":
        run_command(UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, CHECKOUT)
        (source,) = tmp_path.glob("*.whl")
    run_command(UV, "venv", "--quiet", "--python", sys.executable, "environment")
    run_command(UV, "pip", "install", "--quiet", "--python", "environment", source)
    scripts = tmp_path / "environment" / ("Scripts" if os.name == "nt" else "bin")
    monkeypatch.setattr(sys, "executable", str(scripts / "python"))  # used by `start_server`
    return scripts


def test_installed_package_runs_topic_and_serves_every_page(scripts_directory, start_server, open_tab):
    assets = Path(
        run_command(
            scripts_directory / "python", "-c", "from gist.locations import ASSETS; print(ASSETS)"
        ).strip()
    )
    assert assets.is_relative_to(scripts_directory.parent.resolve())
    run_command(scripts_directory / "gist", "import", assets / "sample" / "papers.jsonl")
    assert len(run_command(scripts_directory / "gist", "run", TOPIC_NAME, "--steps", "2").splitlines()) > 10
    for format in ("skos", "html"):
        assert TOPIC_NAME in run_command(scripts_directory / "gist", "export", TOPIC_NAME, "--format", format)

    tab = open_tab(start_server("app")).open()
    failed_urls = []
    tab.page.on("response", lambda response: response.status >= 400 and failed_urls.append(response.url))
    for title in [title for pages in PAGE_GROUPS.values() for title in pages][::-1]:
        assert tab.navigate_to(title).main.get_by_role("heading").first.inner_text()
    assert not failed_urls


@pytest.mark.parametrize("scripts_directory", ["wheel"], indirect=True)
def test_manual_examples_run_from_the_wheel(scripts_directory, sample_library, tmp_path, monkeypatch):
    monkeypatch.setenv("GIST_API_KEY", KEY)
    Project(store := shutil.copy(sample_library, tmp_path)).create_topic(TOPIC_NAME, {"steps": 2}).advance()
    with ScriptedServer() as server:
        monkeypatch.setenv("GIST_API_BASE_URL", server.address)
        for page in PYTHON_PAGES:
            write_example_files(directory := tmp_path / page.stem)
            monkeypatch.chdir(directory)
            program = read_python_examples(page, server)
            shutil.copy(sample_library if "create_topic" in program else store, "gist.duckdb")
            assert run_command(scripts_directory / "python", "-c", program).strip(), page.name
