"""A resumable fetch from arXiv. Each listing page and each full text is saved as it arrives."""

import datetime
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

from gist.corpus.arxiv import listing
from gist.corpus.arxiv.client import Client, ServiceConfig, UnavailableError
from gist.corpus.arxiv.full_text import FullTextError, FullTextFetcher
from gist.corpus.values import FetchReport, ImportIssue, ImportReport, Record
from gist.errors import GistError
from gist.progress import Progress

RelevanceScorer = Callable[[str, Progress], Mapping[str, float]]
"""Maps a topic name to the relevance, by paper id, of the library's papers on that topic."""

_MAX_ANNOUNCEMENT_DELAY = datetime.timedelta(days=14)  # due to moderation; recent days are listed again
_FULL_TEXT_RETRY_INTERVAL = datetime.timedelta(days=30)  # arXiv may convert a missing full text later


@dataclass(frozen=True)
class FetchRequest:
    query: str
    since: datetime.date | None
    until: datetime.date | None
    topic: str | None  # None downloads the full text of every listed paper
    max_papers: int | None
    max_texts: int

    @property
    def search_key(self) -> str:
        return listing.make_search_key(self.query)


class FetchStore(Protocol):
    """The library, and the saved progress of one request."""

    def load_spans(self) -> Sequence[tuple[datetime.date, datetime.date, datetime.date]]:
        """Return (first day, last day, fetch date) of each fully listed span."""

    def load_listed_dates(self) -> Mapping[str, datetime.date | None]:
        """Return the date of each listed paper, by arXiv id; None if it was not imported."""

    def list_missing_texts(self, days: listing.DateRange, retry_before: datetime.date) -> dict[str, str]:
        """Return the arXiv ids, by paper id and newest first, of the papers whose full text is pending."""

    def save_records(self, items: Iterable[Record | ImportIssue]) -> ImportReport: ...

    def save_listing(
        self, arxiv_ids: Sequence[str], spans: Iterable[listing.DateRange], today: datetime.date
    ) -> None: ...

    def save_attempt(self, arxiv_id: str, has_text: bool, today: datetime.date) -> None: ...


def fetch_papers(
    request: FetchRequest, store: FetchStore, score_relevance: RelevanceScorer, progress: Progress
) -> FetchReport:
    today = datetime.datetime.now(datetime.UTC).date()
    days = (max(request.since or listing.FIRST_DAY, listing.FIRST_DAY), min(request.until or today, today))
    if days[0] > days[1]:
        raise GistError(f"`since` ({days[0]}) is after `until` ({days[1]}). Specify an earlier `since`.")
    if request.max_texts < 0 or (request.max_papers is not None and request.max_papers < 1):
        raise GistError(
            "`limit` must be at least 1 and `texts` at least 0; "
            f"got limit={request.max_papers}, texts={request.max_texts}."
        )
    with closing(Client(ServiceConfig.from_environment(), progress)) as client:
        fetch = _Fetch(request, store, client, days, today, FetchReport())
        try:
            fetch.list_papers()
            if request.max_texts:
                fetch.download_texts(fetch.select_texts(score_relevance, progress))
        except UnavailableError as error:
            saved = f"Papers saved: {fetch.report.imported_count:,}; full texts: {fetch.report.texts:,}."
            raise UnavailableError(f"{error} {saved} The same fetch resumes from this point.") from None
    return fetch.report


@dataclass
class _Fetch:
    request: FetchRequest
    store: FetchStore
    client: Client
    days: listing.DateRange
    today: datetime.date
    report: FetchReport

    def list_papers(self) -> None:
        """Import the listing. Only papers new to this search count against `request.max_papers`."""
        spans, listed_dates = self.store.load_spans(), self.store.load_listed_dates()
        final_spans = [
            (first, min(last, fetched - _MAX_ANNOUNCEMENT_DELAY)) for first, last, fetched in spans
        ]
        query, limit = listing.build_search_query(self.request.query), self.request.max_papers or sys.maxsize
        listed_ids, new_count = set(listed_dates), 0
        self.client.report_progress("Listing papers", 0, 0)
        for gap in listing.find_gaps(self.days, final_spans):
            repeated_ids = {id for id, date in listed_dates.items() if date and gap[0] <= date <= gap[1]}
            page_size = min(listing.PAGE_SIZE, limit + len(repeated_ids))
            for full_page in listing.iter_pages(self.client, query, gap, page_size):
                page = listing.truncate_page(full_page, listed_ids, limit - new_count)
                self._save_page(page)
                listed_ids.update(page.arxiv_ids)
                repeated_ids.difference_update(page.arxiv_ids)
                new_count = len(listed_ids) - len(listed_dates)
                is_truncated = len(page.entries) < len(full_page.entries)
                remaining_count = max(page.remaining_count - len(repeated_ids), int(is_truncated))
                if new_count == limit and remaining_count:
                    self.report.unlisted = remaining_count
                    return
                self.client.report_progress(
                    "Listing papers", new_count, min(new_count + remaining_count, limit)
                )

    def select_texts(self, score_relevance: RelevanceScorer, progress: Progress) -> list[str]:
        """Return the arXiv ids of the full texts to download, in descending order of relevance."""
        arxiv_ids = self.store.list_missing_texts(self.days, self.today - _FULL_TEXT_RETRY_INTERVAL)
        selected_ids = list(arxiv_ids)
        if arxiv_ids and self.request.topic:
            relevance = score_relevance(self.request.topic, progress)
            selected_ids = sorted(arxiv_ids.keys() & relevance.keys(), key=lambda id: (-relevance[id], id))
        self.report.off_topic = len(arxiv_ids) - len(selected_ids)
        self.report.unread = max(len(selected_ids) - self.request.max_texts, 0)
        return [arxiv_ids[id] for id in selected_ids[: self.request.max_texts]]

    def download_texts(self, arxiv_ids: list[str]) -> None:
        texts = FullTextFetcher(self.client)
        for index, arxiv_id in enumerate(arxiv_ids):
            self.client.report_progress("Reading full texts", index, len(arxiv_ids))
            try:
                record = texts.fetch_record(arxiv_id)
            except FullTextError as error:
                self.report.notes.append(ImportIssue(f"arXiv:{arxiv_id}", None, str(error)))
                if error.is_permanent:
                    self.store.save_attempt(arxiv_id, has_text=False, today=self.today)
                continue
            self.report.texts += 1
            if record.related_work:
                self.store.save_records([record])
                self.report.with_related_work += 1
            else:
                self.store.save_attempt(arxiv_id, has_text=True, today=self.today)

    def _save_page(self, page: listing.Page) -> None:
        # The papers are saved first, so a crash between the two writes only repeats one request.
        self.report.add_report(self.store.save_records(page.entries))
        # An empty span records the first day of the search, even if it has no results or is interrupted.
        start_marker = None if self.request.max_papers else (self.days[0], self.days[0] - listing.DAY)
        spans = filter(None, (start_marker, page.completed_range))
        self.store.save_listing(page.arxiv_ids, spans, self.today)
