"""The manual's examples run, and its references are complete."""

import re
import shlex
import shutil

import pytest
from typer.main import get_command

from gist import Project, Settings
from gist.cli.main import app
from tests.conftest import SAMPLE_TOPIC
from tests.llm.scripted_server import KEY, ScriptedServer
from tests.manual import PAGES, PYTHON_PAGES, ROOT, read_examples, read_python_examples, write_example_files

CLI_PAGE = ROOT / "docs" / "cli.md"


@pytest.fixture
def example_directory(sample_library, tmp_path, monkeypatch):
    shutil.copy(sample_library, tmp_path / "gist.duckdb")  # avoids encoding the sample again
    write_example_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", PYTHON_PAGES, ids=lambda page: page.stem)
def test_python_examples_run_and_print_results(page, example_directory, monkeypatch, capsys):
    with ScriptedServer() as server:
        monkeypatch.setenv("GIST_API_KEY", KEY)
        monkeypatch.setenv("GIST_API_BASE_URL", server.address)
        program = read_python_examples(page, server)
        if SAMPLE_TOPIC in program and "create_topic" not in program:
            Project().create_topic(SAMPLE_TOPIC, {"steps": 2}).advance()
        exec(program, {})
    assert capsys.readouterr().out.strip()


def test_command_line_examples_exit_with_status_zero(example_directory, gist):
    for line in read_examples(CLI_PAGE, "sh").splitlines():
        assert gist(*shlex.split(line)[1:]).returncode == 0, line
    assert (example_directory / "wildlife.json").exists()


def test_every_command_is_documented():
    documented = set(re.findall(r"`gist (\w+)", CLI_PAGE.read_text(encoding="utf-8")))
    assert set(get_command(app).commands) == documented


def test_every_setting_is_documented():
    names = set()
    for name, value in Settings().model_dump(exclude={"language"}).items():
        names |= {f"{name}.{part}" for part in value} if isinstance(value, dict) else {name}
    page_text = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert names == set(re.findall(r"^\| `([a-z_.]+)` \|", page_text, re.MULTILINE))


def test_links_resolve_and_every_page_is_linked():
    links = [
        (page.parent / target).resolve()
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [link for link in links if not link.exists()] == []
    assert {page.name for page in PAGES if page not in links} <= {"README.md"}
