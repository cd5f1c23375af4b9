"""Listing the papers that match a query, through the arXiv query API."""

import datetime
import io
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlencode

from gist.corpus.arxiv.client import MAX_ATTEMPTS, Client, TransientError
from gist.corpus.formats.xml_files import Feed, parse_xml, read_feed
from gist.corpus.source import Source
from gist.corpus.values import ImportIssue, Record
from gist.errors import GistError

FIRST_DAY = datetime.date(1986, 1, 1)  # some papers predate arXiv
PAGE_SIZE = 500
RESULT_CAP = 10_000  # the server returns no results beyond this offset
DAY = datetime.timedelta(days=1)
_FIELD = re.compile(r"\b(?:ti|au|abs|co|jr|cat|rn|all):\S")
_QUERY_OPERATORS = re.compile(r'["“”\\()\[\]{}*?:^~$]')
_WORD_SEPARATORS = re.compile(r"[-‐–—/]")
_MAX_QUERY_LENGTH = 1_000

DateRange = tuple[datetime.date, datetime.date]
"""The first and the last date, inclusive."""


class Page(NamedTuple):
    entries: list[Record | ImportIssue]
    remaining_count: int  # results after this page
    completed_range: DateRange | None  # the dates whose papers have all been listed

    @property
    def arxiv_ids(self) -> list[str]:
        return [entry.arxiv for entry in self.entries if isinstance(entry, Record) and entry.arxiv]


def is_arxiv_syntax(query: str) -> bool:
    return bool(_FIELD.search(query))


def build_search_query(query: str) -> str:
    """Return `query` in arXiv syntax. A topic becomes a phrase, or arXiv would match any of its words.

    Punctuation other than query operators is kept: arXiv indexes "alzheimer's" and "3.5" as single tokens.
    """
    if not any(map(str.isalnum, query)) or len(query) > _MAX_QUERY_LENGTH or not query.isprintable():
        raise GistError(
            f"The query must be a topic or an arXiv query of up to {_MAX_QUERY_LENGTH:,} characters."
        )
    if is_arxiv_syntax(query):
        return query
    phrase = _QUERY_OPERATORS.sub(" ", unicodedata.normalize("NFC", query).lower().replace("’", "'"))
    return 'ti:"{0}" OR abs:"{0}"'.format(" ".join(phrase.split()))


def make_search_key(query: str) -> str:
    """Return the key under which the progress of `query` is stored. Hyphens do not change arXiv's results."""
    return build_search_query(query if is_arxiv_syntax(query) else _WORD_SEPARATORS.sub(" ", query))


def truncate_page(page: Page, listed_ids: Container[str], max_new_count: int) -> Page:
    """Return `page` up to the first paper that exceeds `max_new_count` papers outside `listed_ids`."""
    new_papers = [
        (index, entry)
        for index, entry in enumerate(page.entries)
        if isinstance(entry, Record) and entry.arxiv and entry.arxiv not in listed_ids
    ]
    if len(new_papers) <= max_new_count:
        return page
    index, first_omitted = new_papers[max_new_count]
    completed_range = None
    if page.completed_range and first_omitted.date:
        completed_range = first_omitted.date + DAY, page.completed_range[1]
    return Page(page.entries[:index], page.remaining_count + len(page.entries) - index, completed_range)


def find_gaps(requested: DateRange, covered: Iterable[DateRange]) -> list[DateRange]:
    """Return the ranges of `requested` that no range in `covered` includes, newest first."""
    uncovered, (first, last) = [], requested
    for start, end in sorted(span for span in covered if span[0] <= span[1]):
        if first < start:
            uncovered.append((first, min(start - DAY, last)))
        first = max(first, end + DAY)
    return [span for span in reversed([*uncovered, (first, last)]) if span[0] <= span[1]]


def iter_pages(client: Client, query: str, date_range: DateRange, page_size: int) -> Iterator[Page]:
    """Yield pages, newest first. At RESULT_CAP, restart the query with the oldest date seen as its end."""
    first, last = date_range
    start = total = 0
    while feed := _fetch_page(client, query, (first, last), start, min(page_size, RESULT_CAP - start), total):
        start, total = start + len(feed.entries), feed.total
        if start >= total:
            yield Page(feed.entries, 0, date_range)
            return
        oldest_date = min((e.date for e in feed.entries if isinstance(e, Record) and e.date), default=last)
        yield Page(feed.entries, total - start, (oldest_date + DAY, date_range[1]))
        if start >= RESULT_CAP:
            if oldest_date >= last:
                raise GistError(
                    f"Over {RESULT_CAP:,} papers of {last} match, which is arXiv's limit. Narrow the query."
                )
            last, start, total = oldest_date, 0, 0
    yield Page([], 0, None)  # may be spurious, so the range stays incomplete


def _fetch_page(
    client: Client, query: str, date_range: DateRange, start: int, page_size: int, expected_total: int
) -> Feed | None:
    """Return one page, or None if there are no results. An empty result is accepted only if it repeats."""
    first, last = date_range
    parameters = {
        "search_query": f"({query}) AND submittedDate:[{first:%Y%m%d}0000 TO {last:%Y%m%d}2359]",
        "start": start,
        "max_results": page_size,
        "sortBy": "submittedDate",
        "sortOrder": "descending",
    }
    no_results_count = 0

    def request_page() -> Feed | None:
        nonlocal no_results_count
        status, body, _ = client.get(f"{client.service.urls['api']}?{urlencode(parameters)}")
        feed = _parse_feed(body)
        if feed and feed.error and status < 500:
            raise GistError(f"arXiv rejects the query: {feed.error}.")
        if feed and feed.entries and feed.total >= start + len(feed.entries):
            return feed
        if feed and status == 200 and not expected_total and not feed.total:
            no_results_count += 1
            if no_results_count == 2:
                return None
        content = "an empty page" if feed and status == 200 else f"no list of papers (HTTP {status})"
        raise TransientError(f"arXiv returned {content} in {MAX_ATTEMPTS} attempts. Try again later.")

    return client.retry(request_page)


def _parse_feed(body: bytes) -> Feed | None:
    with suppress(GistError):
        if (root := parse_xml(body)).tag.endswith("}feed"):
            return read_feed(root, Source("arXiv", "", io.BytesIO()))
    return None
