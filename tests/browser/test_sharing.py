"""Concurrent sessions, untrusted text, logins and read-only servers."""

import json
import signal
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.browsing import StreamlitServer
from benchmarks.dashboard import edit_while_stepping
from gist.interchange import reading
from gist.locations import DASHBOARD
from gist.project.demo import SAMPLE_TOPIC
from pages.widgets.navigation import PAGE_GROUPS

# The hosts are reserved names, and the test browser resolves no name.
MARKUP_TEXT = (
    "![a](http://x.invalid/a) <img src=//x.invalid onerror=alert(1)> www.x.invalid :red[$x$] :smile:"
)
MARKUP_TOPIC = "![a](//x.invalid) <img onerror=a()>"


def test_concurrent_sessions_and_cli_lose_no_decision(open_tab, server, project, gist):
    review = project.topic(SAMPLE_TOPIC).review
    first_proposal = review.queue()[0]
    first_tab, second_tab = open_tab(server).open("review"), open_tab(server).open("review")

    first_tab.click("Accept")
    expect(second_tab.click("Reject").main.get_by_role("alert")).to_contain_text("no longer in the queue")
    second_tab.navigate_to("Taxonomy").select_tab("Edit").fill("Name of the new concept", "From a tab").click(
        "Add it"
    )
    first_tab.click("Undo")  # undoes this session's decision, although the other session's is later
    assert first_proposal.key in {proposal.key for proposal in review.queue()}

    # This process and the server alternate in holding the file lock.
    db_option = ("--db", project.path)
    assert "From a tab" in gist("export", SAMPLE_TOPIC, "--format", "json", *db_option).stdout
    review.add("From outside", SAMPLE_TOPIC)
    tree = first_tab.navigate_to("Taxonomy").page.locator(".tree")
    expect(tree).to_contain_text("From outside")
    expect(tree).to_contain_text("From a tab")


def test_sessions_edit_and_search_while_steps_run(open_tab, server, project):
    topic = project.topic(SAMPLE_TOPIC)
    topic.rewind(4)
    result = edit_while_stepping([open_tab(server) for _ in range(3)], topic, "birdsong", rounds=1)
    assert (result.edit_count, result.lost_count, result.search_count) == (3, 0, 3)
    assert topic.snapshot().step.number == 7


def test_markup_in_user_data_is_escaped_on_every_page(tab, empty_project, tmp_path):
    papers_path, extractions_path = tmp_path / "papers.jsonl", tmp_path / "ready.jsonl"
    paper = {
        "id": "p",
        "title": MARKUP_TEXT,
        "abstract": MARKUP_TEXT,
        "authors": [MARKUP_TEXT],
        "date": "2024-01-01",
    }
    papers_path.write_text(json.dumps(paper | {"related_work": f"### {MARKUP_TEXT}"}))
    extractions_path.write_text(
        json.dumps({"paper": "p", "edges": [{"parent": None, "child": "Nets", "quote": MARKUP_TEXT}]})
    )
    empty_project.library.add(papers_path)
    topic = empty_project.create_topic(MARKUP_TOPIC, extractions=extractions_path)
    topic.run()
    concept = topic.snapshot().taxonomy.find_concept_id("Nets")
    topic.review.rename(concept, MARKUP_TEXT)
    dialogs = []
    tab.page.on("dialog", lambda dialog: dialogs.append(dialog) or dialog.dismiss())

    expected = dict.fromkeys(["Review", "Taxonomy", "Evidence", "Log", "History"], MARKUP_TEXT)
    expected["Timeline"] = MARKUP_TOPIC

    def assert_escaped(title):
        markup = tab.page.locator("[onerror], .katex, [href*='//x.invalid'], [href*='//www.x']")
        assert not markup.count(), title
        assert expected.get(title, title) in tab.main.inner_text().replace("\u2060", ""), title

    tab.open(concept=concept)
    for title in [title for pages in PAGE_GROUPS.values() for title in pages][::-1]:
        tab.navigate_to(title)
        assert_escaped(title)
    tab.navigate_to("Taxonomy")
    for title in ("History", "Edit", "Graph", "Checks", "Log"):
        tab.select_tab(title)
        assert_escaped(title)
    assert not dialogs


def accepts_websocket(server, host_name):
    """Return whether `server` accepts a WebSocket upgrade whose Host header is `host_name`."""
    port = urlsplit(server.url).port
    headers = {"Host": f"{host_name}:{port}", "Connection": "Upgrade", "Upgrade": "websocket"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"}
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status == HTTPStatus.SWITCHING_PROTOCOLS


def test_websocket_accepts_only_local_host_headers(server, shared_server):
    for running_server in (server, shared_server):
        assert accepts_websocket(running_server, "localhost")
        assert not accepts_websocket(running_server, "x.invalid")


def test_interrupt_stops_the_server_without_an_error(start_server, tmp_path, capfd):
    server = start_server("app", "--db", tmp_path / "gist.duckdb")
    assert accepts_websocket(server, "localhost")
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(timeout=60) == 0
    assert capfd.readouterr().err.endswith("Stop it with Ctrl+C.\n")


@pytest.fixture
def shared_server(project, tmp_path, monkeypatch):
    """Started with `streamlit run` outside the checkout, with the port as its only option."""
    monkeypatch.chdir(tmp_path)
    settings = {"GIST_DB": str(project.path), "GIST_READ_ONLY": "1"}
    with StreamlitServer(
        "run", DASHBOARD / "app.py", GIST_PASSWORD="a long passphrase", **settings
    ) as server:
        yield server


def test_read_only_server_requires_login_and_hides_edit_controls(open_tab, shared_server):
    assert shared_server.url.startswith("http://127.0.0.1:")
    tab = open_tab(shared_server).open("review")
    expect(tab.page.locator("body")).not_to_contain_text(SAMPLE_TOPIC)
    password = tab.page.get_by_label("Password", exact=True)
    password.fill("a wrong passphrase")
    expect(tab.click("Log in").main).to_contain_text("Incorrect password")
    password.fill("a long passphrase")
    tab.get_button("Log in").click()
    expect(tab.main).to_contain_text("Place in the tree")
    expect(tab.sidebar).to_contain_text("Read-only")
    expect(tab.get_button("Accept")).to_have_count(0)

    tab.wait_until_idle().open("taxonomy")  # a new session: the cookie logs it in
    expect(tab.page.locator(".tree")).to_contain_text(SAMPLE_TOPIC)
    expect(tab.page.get_by_role("tab", name="Edit")).to_have_count(0)
    tab.click("Log out").open("taxonomy")
    expect(password).to_be_visible()


def log_in(tab):
    tab.page.get_by_label("Password", exact=True).fill("a long passphrase")
    tab.get_button("Log in").click()
    expect(tab.main.get_by_role("heading", level=1)).to_be_visible()
    return tab.wait_until_idle()


def upload_file(tab):
    """Upload through the page's first file input, and return the request that the server accepted."""
    file = {"name": "tree.md", "mimeType": "text/markdown", "buffer": b"# Birds"}
    with tab.page.expect_response(lambda response: response.request.method == "PUT") as response:
        tab.page.locator("input[type=file]").first.set_input_files(file)
    assert response.value.status == HTTPStatus.NO_CONTENT
    return response.value.request


def get_status(method, url, headers):
    """Send the headers and no body: a refusal must not wait for the body."""
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request(method, urlsplit(url).path, headers=headers)
        return connection.getresponse().status


def test_uploads_and_downloads_need_a_current_login(open_tab, start_server, project):
    server = start_server("app", "--db", project.path, GIST_PASSWORD="a long passphrase")
    library = open_tab(server)
    library.page.set_viewport_size({"width": 500, "height": 800})  # collapses the sidebar
    upload = upload_file(log_in(library.open("library", show="Add files")))
    upload_headers = upload.all_headers() | {"content-length": "1000"}
    export = open_tab(server).open("export")
    with export.page.expect_download() as download:
        export.get_button("JSON").click()
    assert SAMPLE_TOPIC in download.value.path().read_text(encoding="utf-8")
    cookies = {"cookie": upload_headers["cookie"]}
    assert get_status("GET", download.value.url, cookies) == HTTPStatus.OK

    assert get_status("GET", download.value.url, {}) == HTTPStatus.FORBIDDEN
    without_login = upload_headers | {"cookie": cookies["cookie"].replace("gist_login", "unrelated")}
    assert get_status("PUT", upload.url, without_login) == HTTPStatus.FORBIDDEN

    export.click("Log out")
    assert get_status("GET", download.value.url, cookies) == HTTPStatus.FORBIDDEN
    assert get_status("PUT", upload.url, upload_headers) == HTTPStatus.FORBIDDEN
    expect(library.page.get_by_label("Password", exact=True)).to_be_visible()


def test_read_only_server_accepts_only_uploads_that_the_page_can_use(open_tab, shared_server):
    tab = log_in(open_tab(shared_server).open("place"))
    tab.run_and_wait(tab.main.get_by_text("A taxonomy file").click)
    upload = upload_file(tab)
    headers = upload.all_headers() | {"content-length": str(2 * reading.MAX_BYTES)}
    assert get_status("PUT", upload.url, headers) == HTTPStatus.CONTENT_TOO_LARGE
    del headers["content-length"]
    chunked = headers | {"transfer-encoding": "chunked"}
    assert get_status("PUT", upload.url, chunked) == HTTPStatus.LENGTH_REQUIRED
    tab.wait_until_idle().navigate_to("Library")
    assert get_status("PUT", upload.url, headers | {"content-length": "1000"}) == HTTPStatus.FORBIDDEN
