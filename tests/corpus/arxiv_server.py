"""A mock arXiv and ar5iv server on loopback, with fault injection."""

import datetime
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


def build_feed(papers, total):
    entries = "".join(
        f"<entry><id>http://arxiv.org/abs/{id}v1</id><title>{title}</title><summary>{abstract}</summary>"
        f"<published>{day}T12:00:00Z</published><author><name>Ada Moss</name></author></entry>"
        for id, day, title, abstract in papers
    )
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:o="http://a9.com/-/spec/opensearch/1.1/">'
        f"<o:totalResults>{total}</o:totalResults>{entries}</feed>"
    ).encode()


def build_html_page(section):
    return (
        '<article class="ltx_document"><h1>A title</h1><h2>1 Introduction</h2><p>We begin.</p>'
        f"<h2>2 Related Work</h2><p>{section}</p><h2>3 Method</h2><p>We go on.</p></article>"
    ).encode()


class MockArxivServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.papers = []  # (id, day, title, abstract)
        self.files = {}  # by path: a body, or (status, body, headers)
        self.faults = {}  # by 1-based request number: a response, "drop", "cut" or "trickle"
        self.result_cap = 10_000
        self.requests = []
        self.request_times = []
        base_url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "GIST_ARXIV_API": f"{base_url}/api",
            "GIST_ARXIV_HTML": f"{base_url}/html",
            "GIST_AR5IV": f"{base_url}/ar5iv",
            "GIST_ARXIV_PDF": f"{base_url}/pdf",
            "GIST_ARXIV_PAUSE": "0",
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def publish_papers(
        self,
        paper_count,
        start_date=datetime.date(2024, 1, 1),
        title="Counting lichens",
        abstract="We count them.",
    ):
        """Add `paper_count` papers with full texts, two per day, and return their ids."""
        for index in range(paper_count):
            day = start_date + datetime.timedelta(days=index // 2)
            id = f"{day:%y%m}.{len(self.papers) + 1:05}"
            self.papers.append((id, day, f"{title}, part {len(self.papers) + 1}", abstract))
            self.files[f"/html/{id}"] = build_html_page(f"What came before {id}.")
        return [paper[0] for paper in self.papers[-paper_count:]]

    def build_response(self, request_path):
        url = urlsplit(request_path)
        if url.path in self.files or url.path != "/api":
            return self.files.get(url.path, (404, b"Not found", {}))
        parameters = {name: values[0] for name, values in parse_qs(url.query).items()}
        start_date, end_date = re.search(
            r"\[(\d{8})0000 TO (\d{8})2359\]", parameters["search_query"]
        ).groups()
        matches = [paper for paper in self.papers if start_date <= f"{paper[1]:%Y%m%d}" <= end_date]
        matches.sort(key=lambda paper: (paper[1], paper[0]), reverse=True)
        start, size = int(parameters["start"]), int(parameters["max_results"])
        return (
            (500, b"Too deep", {})
            if start + size > self.result_cap
            else build_feed(matches[start : start + size], len(matches))
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.request_times.append(time.monotonic())
        fault = self.server.faults.get(len(self.server.requests))
        if fault == "drop":
            return
        if fault == "slow":
            self._send_slow_body()
            return
        response = self.server.build_response(self.path) if fault in (None, "truncate") else fault
        status, body, headers = (200, response, {}) if isinstance(response, bytes) else response
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "truncate" else body)

    def _send_slow_body(self):
        self.send_response(200)
        self.end_headers()
        with suppress(ConnectionError):
            for _ in range(1000):
                self.wfile.write(b" ")
                time.sleep(0.01)

    def log_message(self, *_):
        pass
