import datetime
import gzip
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist.corpus import limits
from gist.corpus.arxiv import client, listing
from gist.corpus.arxiv.client import Client, ServiceConfig, UnavailableError
from gist.errors import Cancelled, GistError
from gist.project.project import Project
from storage import fetches
from tests.corpus.arxiv_server import MockArxivServer, build_feed, build_html_page
from tests.corpus.sample_files import build_paper_pdf

THROTTLED_RESPONSE = (429, b"Rate exceeded.", {})
ERROR_FEED = build_feed([("api/errors#internal", "2024-01-01", "Error", "Try later")], 1)
FAILED_CONVERSION = (
    b'<article class="ltx_document"><span class="ltx_ERROR">A fatal error stopped this.</span></article>'
)


@pytest.fixture(autouse=True)
def arxiv(monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 4)
    with MockArxivServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def library(tmp_path):
    return Project(tmp_path / "gist.duckdb").library


def get_sections(library):
    return {paper.id: paper.related_work for paper in library.papers()}


def test_fetch_retries_transient_errors_and_skips_completed_ranges(arxiv, library):
    ids = arxiv.publish_papers(9)
    arxiv.faults = {
        1: build_feed([], 0),
        2: THROTTLED_RESPONSE,
        4: build_feed([], 9),
        5: (503, b"", {}),
        6: build_feed([], 0),
        7: "drop",
    }
    arxiv.faults |= {
        9: b"<html>Oops",
        10: "truncate",
        11: (500, ERROR_FEED, {}),
        13: THROTTLED_RESPONSE,
        15: "truncate",
    }
    report = library.fetch("lichens", until=datetime.date(2024, 12, 31), read_all=True)
    assert (report.added, report.texts) == (9, 9)
    assert get_sections(library) == {id: f"What came before {id}." for id in ids}
    request_count = len(arxiv.requests)
    library.fetch("Lichens", datetime.date(2024, 1, 2), datetime.date(2024, 6, 1), read_all=True)
    assert len(arxiv.requests) == request_count


def test_results_beyond_server_cap_are_listed(arxiv, library, monkeypatch):
    monkeypatch.setattr(listing, "RESULT_CAP", 7)
    arxiv.result_cap = 7
    ids = arxiv.publish_papers(19)
    library.fetch("lichens", texts=0)
    assert sorted(get_sections(library)) == ids


@pytest.mark.parametrize("failing_request", [2, 3, 5])
def test_interrupted_fetch_resumes_to_same_library(arxiv, library, failing_request):
    ids = arxiv.publish_papers(10)
    arxiv.faults = {failing_request: (429, b"", {"Retry-After": 7200})}
    with pytest.raises(GistError, match=r"busy \(HTTP 429\).*resumes from this point"):
        library.fetch("lichens", read_all=True, texts=3)
    library.fetch("lichens", read_all=True, texts=3)
    assert sorted(get_sections(library)) == ids
    texts = [
        path for number, path in enumerate(arxiv.requests, 1) if "/html" in path and number != failing_request
    ]
    assert len(texts) == len(set(texts)) == sum(map(bool, get_sections(library).values()))


@pytest.mark.parametrize("status", [406, 429, 503])
def test_throttled_full_texts_stop_the_fetch_and_are_read_later(arxiv, library, status):
    ids = arxiv.publish_papers(3)
    files, arxiv.files = arxiv.files, dict.fromkeys(arxiv.files, (status, b"", {}))
    with pytest.raises(GistError, match=rf"busy \(HTTP {status}\)"):
        library.fetch("ti:lichens")
    assert arxiv.requests[1:] == [f"/html/{ids[-1]}"] * client.MAX_ATTEMPTS
    arxiv.files = files
    assert library.fetch("ti:lichens").with_related_work == 3


@pytest.mark.parametrize(
    "response", [(400, b"", {}), (408, b"", {}), (502, b"", {}), b"<html>The PDF is being generated."]
)
def test_transient_error_is_not_recorded_as_missing_full_text(arxiv, library, response):
    [id] = arxiv.publish_papers(1)
    arxiv.files = {f"/pdf/{id}": response}
    assert library.fetch("ti:lichens").texts == 0
    arxiv.files = {f"/pdf/{id}": build_paper_pdf()}
    assert library.fetch("ti:lichens").with_related_work == 1


def test_throttled_listing_is_not_retried_at_two_levels(arxiv, library):
    arxiv.files = {"/api": THROTTLED_RESPONSE}
    with pytest.raises(GistError, match="busy"):
        library.fetch("lichens")
    assert len(arxiv.requests) == client.MAX_ATTEMPTS


@pytest.mark.parametrize(
    ("topic", "expected_phrase"),
    [
        ("Alzheimer's disease", "alzheimer's disease"),
        ("Alzheimer’s disease", "alzheimer's disease"),
        ("GPT-3.5", "gpt-3.5"),
        ("Node.js security", "node.js security"),
        ("C++", "c++"),
        ("हिन्दी parsing", "हिन्दी parsing"),
        ('moss") OR ("lichen*\\', "moss or lichen"),
    ],
)
def test_topic_is_sent_as_one_phrase_with_its_punctuation(arxiv, library, topic, expected_phrase):
    library.fetch(topic, texts=0)
    [query] = parse_qs(urlsplit(arxiv.requests[0]).query)["search_query"]
    assert query.startswith(f'(ti:"{expected_phrase}" OR abs:"{expected_phrase}") AND ')


@pytest.mark.parametrize(
    ("query", "stored_phrase", "expected_count"),
    [("Alzheimer's disease", "alzheimer s disease", 2), ("Few-shot learning", "few shot learning", 0)],
)
def test_format_1_search_is_listed_again_only_if_its_phrase_was_wrong(
    arxiv, tmp_path, query, stored_phrase, expected_count
):
    arxiv.publish_papers(2)
    project = Project(tmp_path / "gist.duckdb")
    days = (datetime.date(2023, 1, 1), datetime.date(2024, 6, 1))
    with project.database.write() as cursor:
        search_key = f'ti:"{stored_phrase}" OR abs:"{stored_phrase}"'
        fetches.add_span(cursor, search_key, query, query, days, days[1])
    assert project.library.fetch_new_papers(texts=0).added == expected_count
    assert [(saved.query, saved.since) for saved in project.library.list_fetches()] == [(query, days[0])]


@pytest.mark.parametrize(("age_days", "limit"), [(11, 5), (400, 1), (400, 2), (18, 3)])
def test_repeated_limit_adds_the_next_papers(arxiv, library, age_days, limit):
    ids = arxiv.publish_papers(12, datetime.date.today() - datetime.timedelta(days=age_days))
    for total in range(limit, 12 + 1, limit):
        report = library.fetch("lichens", limit=limit, texts=0)
        assert (report.added, sorted(get_sections(library))) == (limit, ids[-total:])
        assert bool(report.unlisted) == (total < 12) and report.unlisted <= 12 - total
    report = library.fetch("lichens", limit=limit, texts=0)
    assert (report.added, report.unlisted) == (12 % limit, 0)


def test_response_size_and_duration_are_limited(arxiv, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PDF_BYTES", 2000)
    monkeypatch.setattr(client, "_RESPONSE_TIMEOUT_SECONDS", 0.2)
    arxiv.faults = {1: (200, gzip.compress(bytes(2001)), {"Content-Encoding": "gzip"}), 2: "slow"}
    service = ServiceConfig.from_environment()
    assert Client(service, lambda *_: None).get(service.urls["pdf"]) == (413, b"", "")
    with pytest.raises(UnavailableError, match="ReadTimeout"):
        Client(service, lambda *_: None).get(service.urls["pdf"], max_attempts=1)


@pytest.mark.parametrize(
    ("header", "expected_delays"),
    [("", [3, 9, 27, 81]), ("20", [20, 20, 27, 81]), ("301", []), ("Fri, 31 Dec 2999 23:59:59 GMT", [])],
)
def test_backoff_grows_and_honours_retry_after(arxiv, monkeypatch, header, expected_delays):
    monkeypatch.setenv("GIST_ARXIV_PAUSE", "3")
    sleeps = []
    monkeypatch.setattr(Client, "_sleep", lambda _, seconds, activity: sleeps.append((seconds, activity)))
    arxiv.files = {"/html": (429, b"", {"Retry-After": header})}
    service = ServiceConfig.from_environment()
    with pytest.raises(UnavailableError, match="busy"):
        Client(service, lambda *_: None).get(service.urls["html"])
    assert [seconds for seconds, activity in sleeps if "busy" in activity] == expected_delays


def test_http_403_is_not_retried(arxiv, library):
    arxiv.faults = {1: (403, b"", {})}
    with pytest.raises(GistError, match="403"):
        library.fetch("lichens")
    assert len(arxiv.requests) == 1


def test_full_text_comes_from_first_available_source(arxiv, library):
    ar5iv_only, failed, redirected, withdrawn, without_section = arxiv.publish_papers(5)
    arxiv.files = {
        f"/ar5iv/{ar5iv_only}": build_html_page("From ar5iv."),
        f"/html/{failed}": FAILED_CONVERSION,
        f"/ar5iv/{failed}": FAILED_CONVERSION,
        f"/pdf/{failed}": (302, b"", {"Location": f"/pdf/{failed}v1"}),
        f"/pdf/{failed}v1": build_paper_pdf(),
        f"/ar5iv/{redirected}": (307, b"", {"Location": f"/abs/{redirected}"}),
        f"/pdf/{redirected}": build_paper_pdf(),
        f"/html/{without_section}": build_html_page("Nothing.").replace(b"Related Work", b"Walls"),
    }
    report = library.fetch("lichens", read_all=True)
    section_by_id = get_sections(library)
    assert section_by_id[ar5iv_only] == "From ar5iv."
    assert section_by_id[failed] == section_by_id[redirected] and section_by_id[failed].startswith(
        "### Field surveys"
    )
    assert section_by_id[withdrawn] is section_by_id[without_section] is None
    assert [note.file for note in report.notes] == [f"arXiv:{withdrawn}"]
    assert not [
        path for path in arxiv.requests if path.startswith("/abs") or path == f"/pdf/{without_section}"
    ]
    assert library.get_papers([failed])[0].title == "Counting lichens, part 2"
    arxiv.requests.clear()
    library.fetch("lichens", read_all=True)
    assert all(path.startswith("/api") for path in arxiv.requests)


def test_ar5iv_outage_falls_back_to_pdf(arxiv, library):
    ids = arxiv.publish_papers(2)
    arxiv.files = {f"/ar5iv/{id}": (503, b"", {}) for id in ids} | {
        f"/pdf/{id}": build_paper_pdf() for id in ids
    }
    assert library.fetch("lichens", read_all=True).with_related_work == 2


def test_only_relevant_full_texts_are_downloaded(arxiv, library):
    expected_ids = arxiv.publish_papers(
        4, title="Speech recognition in noise", abstract="Speech recognition is improved."
    )
    arxiv.publish_papers(
        2, title="Tides of the North Sea", abstract="We measure how water rises along the coast."
    )
    report = library.fetch("Speech Recognition")
    assert sorted(id for id, section in get_sections(library).items() if section) == expected_ids
    assert report.off_topic == 2


def test_fetch_new_includes_papers_announced_late(arxiv, library):
    arxiv.publish_papers(6)
    assert library.fetch("lichens", limit=3, texts=0).unlisted == 3
    assert library.count_papers() == 3
    library.fetch("lichens", texts=0, read_all=True)
    [late_id] = arxiv.publish_papers(1, datetime.date.today() - datetime.timedelta(days=5))
    arxiv.requests.clear()
    report = library.fetch_new_papers(texts=1)
    assert (report.added, report.unchanged, report.unread, len(arxiv.requests)) == (1, 0, 6, 2)
    assert get_sections(library)[late_id]
    with pytest.raises(GistError, match="Nothing has been fetched for “moss”"):
        library.fetch_new_papers("moss")


def test_fetch_new_continues_interrupted_and_empty_fetches(arxiv, library):
    assert library.fetch("ti:moss", datetime.date(2025, 1, 1)).added == 0
    arxiv.publish_papers(10)
    arxiv.faults = {len(arxiv.requests) + 2: (403, b"", {})}
    with pytest.raises(GistError, match="Papers saved: 4"):
        library.fetch("ti:lichens")
    assert library.fetch_new_papers("ti:lichens", texts=0).added == 6
    arxiv.publish_papers(1, datetime.date(2025, 2, 1))
    assert library.fetch_new_papers("ti:moss").added == 1


def test_redirect_to_other_host_is_not_followed(arxiv, library):
    [id] = arxiv.publish_papers(1)
    with MockArxivServer() as other_server:
        arxiv.files = {f"/html/{id}": (302, b"", {"Location": other_server.environment["GIST_ARXIV_HTML"]})}
        assert len(library.fetch("ti:lichens").notes) == 1
        assert not other_server.requests


def test_fetch_command_accepts_date_range_and_new_option(arxiv, gist, tmp_path):
    arxiv.publish_papers(2, datetime.date(2023, 12, 31))
    arxiv.publish_papers(1, datetime.date(2024, 1, 31))
    arxiv.publish_papers(2, datetime.date(2024, 2, 1))
    db_option = ("--db", tmp_path / "gist.duckdb")
    process = gist("fetch", "ti:lichens", "--since", "2024", "--until", "2024-01", *db_option)
    assert process.stdout.startswith("Added 1 paper from arXiv") and "Read 1 paper in full" in process.stdout
    assert gist("fetch", "--new", *db_option).stdout.startswith("Added 2 papers from arXiv")
    for arguments, cause in (
        ([], "Name a topic"),
        (["--new", "--limit", "3"], "takes no"),
        (["moss", "--since", "2024", "--until", "2023"], "is after `until`"),
    ):
        process = gist("fetch", *arguments, *db_option)
        assert process.returncode == 1 and cause in process.stderr


def test_request_delay_applies_across_clients_and_backoff_is_cancellable(arxiv, monkeypatch):
    monkeypatch.setenv("GIST_ARXIV_PAUSE", "0.1")
    service = ServiceConfig.from_environment()
    for _ in range(3):
        Client(service, lambda *_: None).get(service.urls["html"])
    assert min(current - previous for previous, current in pairwise(arxiv.request_times)) >= 0.08

    def cancel_backoff(activity, *_):
        if "busy" in activity:
            raise Cancelled

    arxiv.faults = {4: (503, b"", {"Retry-After": 200})}
    with pytest.raises(Cancelled):
        Client(service, cancel_backoff).get(service.urls["html"])


def test_delay_cannot_be_reduced_for_arxiv_hosts(monkeypatch):
    monkeypatch.delenv("GIST_ARXIV_PDF")
    assert ServiceConfig.from_environment().delay_seconds == 3


def test_fetch_parses_recorded_responses(arxiv, library, shared_data):
    formats = shared_data / "formats"
    arxiv.faults = {1: (400, (formats / "atom/id_abc_s0_m100.xml").read_bytes(), {})}
    with pytest.raises(GistError, match="rejects the query: incorrect id"):
        library.fetch("all:abc")
    arxiv.faults = {2: (formats / "atom/q_testing_s0_m10.xml").read_bytes()}
    arxiv.faults[3] = (formats / "atom/id_0000.0000_s0_m100.xml").read_bytes()
    arxiv.faults[4] = (formats / "atom/q_testing_s10_m10.xml").read_bytes()
    arxiv.faults[5] = (formats / "html/arxiv-2404.19705v2.html").read_bytes()
    arxiv.faults[7] = (formats / "html/ar5iv-2306.08568.html").read_bytes()
    arxiv.faults[10] = (formats / "pdf/arxiv-2310.08754v4.pdf").read_bytes()
    report = library.fetch("all:testing", limit=20, texts=3)
    assert (report.added, report.with_related_work) == (20, 3)


date_ranges = st.tuples(*[st.dates(datetime.date(2024, 1, 1), datetime.date(2024, 1, 20))] * 2)


@given(date_ranges, st.lists(date_ranges, max_size=4))
def test_gaps_equal_requested_minus_covered_dates(requested, covered):
    def list_ordinals(ranges):
        return [day for first, last in ranges for day in range(first.toordinal(), last.toordinal() + 1)]

    assert sorted(list_ordinals(listing.find_gaps(requested, covered))) == sorted(
        set(list_ordinals([requested])) - set(list_ordinals(covered))
    )
