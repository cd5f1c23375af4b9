"""Load and save the progress of a fetch from arXiv."""

import datetime
from collections.abc import Iterable, Mapping, Sequence

from gist.corpus.arxiv.fetch import FetchRequest
from gist.corpus.arxiv.listing import DateRange
from gist.corpus.values import ImportIssue, ImportReport, Record
from gist.project.importing import import_records
from storage import fetches
from storage.database import Database, bump_revision


class DatabaseFetchStore:
    """The `FetchStore` of `request`."""

    def __init__(self, database: Database, request: FetchRequest) -> None:
        self._database, self._request, self._search_key = database, request, request.search_key

    def load_spans(self) -> Sequence[tuple[datetime.date, datetime.date, datetime.date]]:
        with self._database.read() as cursor:
            return fetches.list_spans(cursor, self._search_key)

    def load_listed_dates(self) -> Mapping[str, datetime.date | None]:
        with self._database.read() as cursor:
            return fetches.get_result_dates(cursor, self._search_key)

    def list_missing_texts(self, days: DateRange, retry_before: datetime.date) -> dict[str, str]:
        with self._database.read() as cursor:
            return dict(fetches.list_pending_texts(cursor, self._search_key, days, retry_before))

    def save_records(self, items: Iterable[Record | ImportIssue]) -> ImportReport:
        return import_records(self._database, items)

    def save_listing(
        self, arxiv_ids: Sequence[str], spans: Iterable[DateRange], today: datetime.date
    ) -> None:
        request = self._request
        with self._database.write() as cursor:
            fetches.add_results(cursor, self._search_key, arxiv_ids)
            for span in spans:
                fetches.add_span(cursor, self._search_key, request.query, request.topic, span, today)
            bump_revision(cursor, "fetches")

    def save_attempt(self, arxiv_id: str, has_text: bool, today: datetime.date) -> None:
        with self._database.write() as cursor:
            fetches.add_attempt(cursor, arxiv_id, has_text, today)
