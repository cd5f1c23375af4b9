"""Real servers and a real Chromium. A test fails if a page requests another host or shows an exception."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.browsing import Server, Tab, find_chromium, launch_chromium
from gist.project.demo import Demo
from gist.project.project import Project

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            pytest.skip(
                "Chromium is missing. Install your system's `chromium` package, "
                "or run `.venv/bin/playwright install chromium`."
            )
        yield launch_chromium(playwright)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    demo = Demo.from_parent_directory(tmp_path_factory.getbasetemp())
    demo.prepare()
    return demo


@pytest.fixture(scope="session")
def server(demo):
    """`gist demo`, shared by all tests."""
    with Server("demo", "--folder", demo.directory.parent) as server:
        yield server


@pytest.fixture
def project(demo):
    """The store of `server`, reset to the sample after all its steps."""
    demo.reset()
    return Project(demo.path)


@pytest.fixture
def empty_project(project, tmp_path):
    """The store of `server`, replaced by an empty one."""
    path = project.path
    shutil.copy(Project(tmp_path / "empty.duckdb").path, path)
    return Project(path)


@pytest.fixture
def start_server():
    """Start a server for one test: `start_server("app", "--db", path, GIST_PASSWORD=...)`."""
    with ExitStack() as servers:
        yield lambda *arguments, **environment: servers.enter_context(Server(*arguments, **environment))


@pytest.fixture(scope="session")
def context(browser):
    """Shared, so that Streamlit's scripts are fetched and compiled once."""
    context = browser.new_context(viewport={"width": 1440, "height": 1000}, reduced_motion="reduce")
    context.set_default_timeout(60_000)
    return context


@pytest.fixture
def open_tab(context):
    tabs = []

    def open_tab(server):
        tabs.append(Tab(context, server.url))
        return tabs[-1]

    yield open_tab
    errors = [error for tab in tabs for error in tab.close()]
    context.clear_cookies()
    assert not errors


@pytest.fixture
def tab(open_tab, server, project):
    return open_tab(server)
