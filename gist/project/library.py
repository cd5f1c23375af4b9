"""The papers that all topics share."""

import datetime
import os
import threading
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache, cachedmethod

from gist.corpus.files import OpenFile, read_paths
from gist.corpus.paper import Paper
from gist.corpus.values import TEXTS_PER_FETCH, DateBasis, FetchReport, ImportReport, Record
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_reference_encoder
from gist.errors import GistError
from gist.progress import Progress, ignore_progress
from gist.project.importing import import_records
from gist.project.repositories.vectors import StoredVectors
from gist.project.store import Store
from gist.relevance.scope import DEFAULT_SCOPE, TopicScope
from gist.text.cleaning import to_single_line
from storage import fetches, search
from storage import papers as stored

if TYPE_CHECKING:
    import pyarrow as pa

    from gist.relevance.filter import RelevanceFilter, TopicPapers

_PAGE_SIZE = 20_000  # papers per query
_MAX_BROWSE_WORDS = 20
_FILTER_CACHE_SIZE = 4


class SavedFetch(NamedTuple):
    query: str
    topic: str | None  # of the relevance filter that selects the full texts; None selects all
    since: datetime.date
    fetched_on: datetime.date


class Library:
    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store, self._database, self._encoder = store, store.database, encoder
        self.vectors = StoredVectors(store.database, encoder, store.read_only)
        self._filters: LRUCache[Hashable, RelevanceFilter] = LRUCache(_FILTER_CACHE_SIZE)
        self._lock = threading.Lock()

    @property
    def revision(self) -> int:
        """A cache key that changes whenever the papers do."""
        return self._database.get_revisions().get("library", 0)

    def add(
        self,
        paths: str | os.PathLike | Iterable[str | os.PathLike | OpenFile],
        progress: Progress = ignore_progress,
        date: datetime.date | None = None,
    ) -> ImportReport:
        """Import files, directories, archives, or (name, stream) pairs. Idempotent.

        `date` is the default for papers without one.
        """
        self._store.require_writable()
        items = [paths] if isinstance(paths, str | os.PathLike) else paths
        inputs = [item if isinstance(item, tuple) else Path(item) for item in items]
        return import_records(self._database, read_paths(inputs, progress), date)

    def fetch(
        self,
        query: str,
        since: datetime.date | None = None,
        until: datetime.date | None = None,
        limit: int | None = None,
        texts: int = TEXTS_PER_FETCH,
        read_all: bool = False,
        progress: Progress = ignore_progress,
    ) -> FetchReport:
        """Add the arXiv papers that match `query`, then the full text of the `texts` most relevant ones.

        A `query` in arXiv's syntax is sent unchanged and implies `read_all`, which disables the relevance
        filter. A repeated fetch resumes, without repeating completed requests.
        """
        from gist.corpus.arxiv.fetch import FetchRequest, fetch_papers
        from gist.corpus.arxiv.listing import is_arxiv_syntax
        from gist.project.fetching import DatabaseFetchStore

        self._store.require_writable()
        query = " ".join(query.split())
        topic_name = None if read_all or is_arxiv_syntax(query) else query
        request = FetchRequest(query, since, until, topic_name, limit, texts)
        fetch_store = DatabaseFetchStore(self._database, request)
        return fetch_papers(request, fetch_store, self._score_relevance, progress)

    def fetch_new_papers(
        self, query: str | None = None, texts: int = TEXTS_PER_FETCH, progress: Progress = ignore_progress
    ) -> FetchReport:
        """Extend the previous fetch of `query`, by default every previous fetch, to today."""
        from gist.corpus.arxiv.listing import make_search_key

        search_key = query and make_search_key(" ".join(query.split()))
        matches = [s for s in self.list_fetches() if not search_key or make_search_key(s.query) == search_key]
        if not matches:
            raise GistError(
                f"Nothing has been fetched {f'for “{query}” ' if query else ''}yet. Fetch a topic first."
            )
        report = FetchReport()
        for saved in matches:
            read_all = saved.topic is None
            report.add_report(self.fetch(saved.query, saved.since, None, None, texts, read_all, progress))
        return report

    def list_fetches(self) -> list[SavedFetch]:
        with self._database.read() as cursor:
            return [SavedFetch(*row) for row in fetches.list_queries(cursor)]

    def get_papers(self, ids: Iterable[str]) -> list[Paper]:
        """Return full papers in the order of `ids`. Unknown ids are omitted."""
        return [record.to_paper() for record in self._load_records(list(ids))]

    def get_summaries(self, ids: Sequence[str]) -> list[Paper]:
        """Return the papers of `ids`, sorted by id, without their sections and authors."""
        with self._database.read() as cursor:
            rows = search.list_paper_summaries(cursor, ids)
        return [
            Paper(id, title, date, abstract, url=url, is_dated=date_basis != DateBasis.IMPORT)
            for id, title, date, abstract, url, date_basis in rows
        ]

    def papers(self) -> list[Paper]:
        """Return all papers, oldest first."""
        return [record.to_paper() for record in self.iterate_records()]

    def iterate_records(self) -> Iterator[Record]:
        """Yield all papers with their DOIs and date bases, oldest first, loading `_PAGE_SIZE` at a time."""
        with self._database.read() as cursor:
            ids = stored.list_paper_ids(cursor)
        for start in range(0, len(ids), _PAGE_SIZE):
            yield from self._load_records(ids[start : start + _PAGE_SIZE])

    def count_papers(self) -> int:
        with self._database.read() as cursor:
            return stored.count_papers(cursor)

    def count_by_year(self) -> list[tuple[int, int, int]]:
        """Return (year, paper count, count of papers with a Related Work section) for each year."""
        with self._database.read() as cursor:
            return stored.count_papers_by_year(cursor)

    def browse_records(self, words: str = "", limit: int = 100, offset: int = 0) -> tuple[int, list[Record]]:
        """Return the count of papers with `words` in their title, authors or id, and a page, newest first."""
        terms = to_single_line(words).lower().split()[:_MAX_BROWSE_WORDS]
        with self._database.read() as cursor:
            total_count, ids = stored.find_papers_by_words(cursor, terms, limit, offset)
        return total_count, self._load_records(ids)

    def has_papers_between(self, after: datetime.date, until: datetime.date) -> bool:
        with self._database.read() as cursor:
            return stored.has_date_between(cursor, after, until)

    def list_ids_changed_since(self, revision: int) -> set[str]:
        with self._database.read() as cursor:
            return stored.list_ids_changed_since(cursor, revision)

    def find_mentions(self, patterns: Sequence[str]) -> pa.Table:
        """Match `patterns` against every title and abstract, as `PaperSource` specifies."""
        with self._database.read() as cursor:
            return stored.find_mentions(cursor, patterns)

    def find_topic_papers(
        self,
        topic_name: str,
        end: datetime.date | None = None,
        progress: Progress = ignore_progress,
        scope: TopicScope = DEFAULT_SCOPE,
    ) -> TopicPapers:
        """Return the papers up to `end` that are on the topic that `topic_name` and `scope` define."""
        from gist.relevance.filter import select_all_papers

        if scope.all_papers:
            return select_all_papers(self.papers(), end, scope)
        return self.get_relevance_filter(topic_name, progress).select_papers(end, progress, scope)

    def correct_topic_name(self, topic_name: str) -> str | None:
        """Return another spelling of `topic_name` that matches papers, or None."""
        from gist.relevance.suggestions import SAMPLE_SIZE, correct_spelling

        name = correct_spelling(topic_name, self.get_relevance_filter(topic_name).sample_papers(SAMPLE_SIZE))
        with suppress(GistError):  # the correction may leave no content word
            return name if name != topic_name and self.find_topic_papers(name).papers else None
        return None

    def suggest_topic_names(self, topic_name: str) -> tuple[str, ...]:
        """Return the corrected spelling of `topic_name`, or else the nearest names that papers use."""
        from gist.relevance.suggestions import SAMPLE_SIZE, find_nearest_phrases

        if correction := self.correct_topic_name(topic_name):
            return (correction,)
        papers = self.get_relevance_filter(topic_name).sample_papers(SAMPLE_SIZE)
        return tuple(find_nearest_phrases(topic_name, papers, get_reference_encoder(self._encoder)))

    def require_papers(self, ids: Iterable[str]) -> None:
        ids = sorted(ids)
        if unknown_ids := sorted(set(ids) - {paper.id for paper in self.get_summaries(ids)}):
            raise GistError(
                f"The library has no paper with the id “{unknown_ids[0]}”. `gist papers` lists the ids."
            )

    @cachedmethod(
        lambda self: self._filters,
        key=lambda self, topic_name, progress=ignore_progress: (topic_name, self.revision),
        lock=lambda self: self._lock,
    )
    def get_relevance_filter(self, topic_name: str, progress: Progress = ignore_progress) -> RelevanceFilter:
        from gist.relevance.filter import RelevanceFilter

        progress("Finding the topic's papers", 0, 0)
        encoder = get_reference_encoder(self._encoder)
        return RelevanceFilter(topic_name, self, encoder, self.reference_vectors)

    @cached_property
    def reference_vectors(self) -> StoredVectors:
        """Paper embeddings from the encoder to which the bundled weights were fitted."""
        encoder = get_reference_encoder(self._encoder)
        if encoder is self._encoder:
            return self.vectors
        return StoredVectors(self._database, encoder, self._store.read_only)

    def _score_relevance(self, topic_name: str, progress: Progress) -> dict[str, float]:
        selection = self.find_topic_papers(topic_name, None, progress)
        return {p.id: float(score) for p, score in zip(selection.papers, selection.relevance, strict=True)}

    def _load_records(self, ids: list[str]) -> list[Record]:
        with self._database.read() as cursor:
            rows = {row[0]: row for row in stored.list_papers(cursor, ids)}
        return [Record.from_row(rows[paper_id]) for paper_id in ids if paper_id in rows]
