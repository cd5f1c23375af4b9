"""Access control of the dashboard. No test listens on a non-loopback address."""

import socket
from unittest.mock import patch

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from gist.cli import app as app_commands
from gist.cli.main import app
from gist.errors import GistError
from gist.locations import DASHBOARD
from gist.project.demo import SAMPLE_TOPIC
from gist.project.project import Project
from gist.server.config import ServerConfig
from gist.server.logins import LoginManager
from pages.widgets.file_access import FileAccessMiddleware

PAGES = [path for path in sorted((DASHBOARD / "pages").glob("*.py")) if path.stem != "__init__"]
PASSWORD = "a long passphrase"


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    for name in ("GIST_PASSWORD", "GIST_DEMO", "GIST_READ_ONLY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIST_DB", str(tmp_path / "gist.duckdb"))
    monkeypatch.setattr("gist.server.logins.FAILED_LOGIN_DELAY_SECONDS", 0)


def run_page(page, address="127.0.0.1"):
    with patch("streamlit.get_option", {"server.address": address}.get):
        return AppTest.from_file(str(page), default_timeout=60).run()


@pytest.mark.parametrize(
    "address", [None, "", "0.0.0.0", "::", "192.0.2.7", "gist.example", "127.0.0.1.example"]
)
def test_non_loopback_host_requires_long_password(address, tmp_path):
    for password in ("", "short"):
        with pytest.raises(GistError, match="GIST_PASSWORD"):
            ServerConfig(tmp_path, password=password).require_safe_host(address)
    ServerConfig(tmp_path, password=PASSWORD).require_safe_host(address)


@pytest.mark.parametrize("command", ["app", "demo"])
def test_commands_reject_unsafe_host_before_listening(command, monkeypatch, tmp_path):
    serve_calls = []
    monkeypatch.setattr(app_commands, "_start_server", lambda *arguments: serve_calls.append(arguments))
    result = CliRunner().invoke(app, [command, "--host", "0.0.0.0"])
    assert "GIST_PASSWORD" in str(result.exception)
    assert not serve_calls
    assert not list(tmp_path.iterdir())


def test_error_names_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = CliRunner().invoke(app, ["app", "--port", str(port)])
    assert isinstance(result.exception, GistError)
    assert f"port {port}" in str(result.exception)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page_run_directly_shows_nothing_without_login(page, monkeypatch, tmp_path):
    exposed = run_page(page, address="0.0.0.0")
    assert "needs a login" in exposed.error[0].value
    assert not exposed.title

    monkeypatch.setenv("GIST_PASSWORD", PASSWORD)
    locked = run_page(page)
    assert [field.label for field in locked.text_input] == ["Password"]
    assert not locked.title
    assert not locked.sidebar.children
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page_opens_on_empty_store(page):
    result = run_page(page)
    assert result.title
    assert not result.exception
    assert not result.error


def test_read_only_pages_render_without_modifying_store(demo, monkeypatch):
    monkeypatch.setenv("GIST_DB", str(demo.path))
    monkeypatch.setenv("GIST_READ_ONLY", "1")
    original_bytes = demo.path.read_bytes()
    for page in PAGES:
        result = run_page(page)
        assert result.title and not result.exception and not result.error, page.stem
        labels = {button.label for button in result.button}
        assert not labels & {"New topic", "Accept", "Undo", "Discard", "Import"}, page.stem
    assert demo.path.read_bytes() == original_bytes


def test_callback_is_ignored_after_login_ends(demo, monkeypatch):
    def click_button(label):
        next(button for button in page.button if button.label == label).click().run()

    monkeypatch.setenv("GIST_DB", str(demo.path))
    monkeypatch.setenv("GIST_PASSWORD", PASSWORD)
    review = Project(demo.path).topic(SAMPLE_TOPIC).review
    page = run_page(DASHBOARD / "pages" / "review.py")
    page.text_input[0].set_value(PASSWORD)
    click_button("Log in")
    click_button("Accept")
    assert len(review.log()) == 1
    monkeypatch.setenv("GIST_PASSWORD", "another passphrase")
    click_button("Accept")
    assert len(review.log()) == 1
    assert not page.title


def test_deferred_download_is_not_rendered_after_logout(demo, monkeypatch):
    monkeypatch.setenv("GIST_DB", str(demo.path))
    monkeypatch.setenv("GIST_PASSWORD", PASSWORD)
    page = run_page(DASHBOARD / "pages" / "export.py")
    page.text_input[0].set_value(PASSWORD)
    with patch("streamlit.download_button") as download_button:
        page.button[0].click().run()
    renderers = [call.args[1] for call in download_button.call_args_list]
    assert SAMPLE_TOPIC.encode() in renderers[0]()
    next(button for button in page.button if button.label == "Log out").click().run()
    for render in renderers:
        with pytest.raises(GistError, match="the login has ended"):
            render()


def test_every_download_button_goes_through_the_login_check():
    sources = {path.name: path.read_text(encoding="utf-8") for path in (DASHBOARD / "pages").rglob("*.py")}
    assert [name for name, source in sources.items() if ".download_button(" in source] == ["downloads.py"]


@pytest.mark.parametrize("base_path", ["", "/team/gist"])
@pytest.mark.parametrize(
    ("address", "password", "expected_status"),
    [("127.0.0.1", "", 200), ("127.0.0.1", PASSWORD, 403), ("0.0.0.0", "", 403)],
)
def test_file_endpoints_follow_the_login_rules(base_path, address, password, expected_status, monkeypatch):
    monkeypatch.setenv("GIST_PASSWORD", password)
    client = TestClient(FileAccessMiddleware(PlainTextResponse("served")))
    with patch("streamlit.get_option", {"server.address": address, "server.baseUrlPath": base_path}.get):
        assert client.put(f"{base_path}/_stcore/upload_file/a/b").status_code == expected_status
        assert client.get(f"{base_path}/media/a.csv").status_code == expected_status
        assert client.get(f"{base_path}/static/media/font.woff2").status_code == 200


def test_invalid_store_file_shows_error(tmp_path):
    (tmp_path / "gist.duckdb").write_text("title,date\n" * 2000)
    result = run_page(DASHBOARD / "pages" / "timeline.py")
    assert "not a GIST database" in result.error[0].value
    assert not result.exception


def test_token_is_invalid_after_logout_or_expiry(monkeypatch):
    logins = LoginManager(PASSWORD)
    with pytest.raises(GistError):
        logins.log_in("pässword")
    token, other_token = logins.log_in(PASSWORD), logins.log_in(PASSWORD)
    assert logins.is_valid_token(token)
    assert not logins.is_valid_token("")
    assert not logins.is_valid_token(PASSWORD)
    logins.log_out(token)
    assert not logins.is_valid_token(token)
    assert logins.is_valid_token(other_token)
    monkeypatch.setattr("gist.server.logins.TOKEN_TTL_SECONDS", -1)
    assert not logins.is_valid_token(logins.log_in(PASSWORD))
