"""Search the full library, or a topic's papers through its taxonomy."""

import datetime
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import get_args

from cachetools import LRUCache, cachedmethod

from gist.assignment.result import PaperAssignments
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.errors import GistError
from gist.pipeline.values import Step
from gist.progress import Progress, ignore_progress
from gist.project.library import Library
from gist.project.repositories.library_index import LibraryIndex
from gist.project.snapshot import Snapshot
from gist.project.step_indexes import StepIndexes
from gist.project.store import Store
from gist.project.topic import Topic
from gist.search.retrieval import Filters, LibrarySearch, select_topic_hits
from gist.search.routing import TopicSearch
from gist.search.topic_index import TopicIndex
from gist.search.values import Method, Results
from gist.text.tokens import tokenize_search_text

MAX_QUERY_LENGTH = 5000


class Search:
    """`topic` is a `Topic` or its name, and `concept` is an id or a name."""

    def __init__(
        self,
        store: Store,
        library: Library,
        encoder: Encoder,
        step_indexes: StepIndexes,
        get_topic: Callable[[str], Topic],
    ) -> None:
        self._store, self._library, self._encoder = store, library, encoder
        self._step_indexes, self._get_topic = step_indexes, get_topic
        self._caching_encoder = CachingEncoder(encoder)
        self._library_indexes: LRUCache[int, LibraryIndex] = LRUCache(1)
        self._condition = threading.Condition()

    def find(
        self,
        query: str,
        topic: Topic | str | None = None,
        step: int | Step | None = None,
        *,
        method: Method = "hybrid",
        routed: bool = True,
        concept: str | None = None,
        since: datetime.date | None = None,
        until: datetime.date | None = None,
        limit: int = 10,
        progress: Progress = ignore_progress,
    ) -> Results:
        """Return the best matches for `query` in the library, or among the papers of `topic` at `step`."""
        query = query.encode(errors="replace").decode()  # undecodable terminal input arrives as surrogates
        _validate_query(query, method)
        filters = _build_filters(since, until, limit)
        if topic is None:
            if concept is not None or step is not None:
                raise GistError("`concept` and `step` require `topic`. Name the topic too.")
            return self._open_library_search(progress).find_papers(query, method, filters)

        snapshot = self._get_snapshot(topic, step)
        if not snapshot.papers:
            raise GistError("The topic has no papers at this step. Run a step, or search the whole library.")
        corpus, index = self._step_indexes.get_corpus(snapshot), self._step_indexes.get_assignments(snapshot)
        if corpus.topic_index is None:
            vectors = self._library.vectors(corpus.papers, progress)
            corpus.topic_index = TopicIndex(corpus.papers, vectors, corpus.collection.bm25)
        search = TopicSearch(index, corpus.topic_index, self._caching_encoder)
        scores, routes = (
            search.score_routed(query, method) if routed else (search.score_flat(query, method), ())
        )
        return replace(select_topic_hits(corpus.collection, index, scores, concept, filters), routes=routes)

    def browse_concept(
        self,
        topic: Topic | str,
        concept: str,
        step: int | Step | None = None,
        *,
        since: datetime.date | None = None,
        until: datetime.date | None = None,
        limit: int = 10,
    ) -> Results:
        """Return the papers with the highest score for `concept` or its descendants."""
        filters = _build_filters(since, until, limit)
        snapshot = self._get_snapshot(topic, step)
        corpus, index = self._step_indexes.get_corpus(snapshot), self._step_indexes.get_assignments(snapshot)
        scores = index.get_scores(snapshot.taxonomy.find_concept_id(concept))
        return select_topic_hits(corpus.collection, index, scores, concept, filters)

    def index(self, topic: Topic | str, step: int | Step | None = None) -> PaperAssignments:
        """Return the assignment of papers to the concepts of `topic.snapshot(step)`."""
        return self._step_indexes.get_assignments(self._get_snapshot(topic, step))

    def prepare_library(self, progress: Progress = ignore_progress) -> int:
        """Index and encode the full library, and return the number of papers encoded. Safe to interrupt."""
        self._store.require_writable()
        self._load_library_index(progress)
        return self._library.vectors.encode_missing(progress)

    def _open_library_search(self, progress: Progress) -> LibrarySearch:
        index = self._load_library_index(progress)
        return LibrarySearch(
            index.collection,
            self._encoder,
            lambda: index.load_vectors(self._store.database.get_revisions().get("vectors", 0)),
            self._library.get_summaries,
            self._library.vectors,
        )

    # With `condition`, concurrent callers wait for one build instead of each holding a large index.
    @cachedmethod(
        lambda self: self._library_indexes,
        key=lambda self, progress: self._library.revision,
        condition=lambda self: self._condition,
    )
    def _load_library_index(self, progress: Progress) -> LibraryIndex:
        return LibraryIndex(self._store.database, self._encoder, self._store.read_only, progress)

    def _get_snapshot(self, topic: Topic | str, step: int | Step | None) -> Snapshot:
        return (self._get_topic(topic) if isinstance(topic, str) else topic).snapshot(step)


def _validate_query(query: str, method: str) -> None:
    if len(query) > MAX_QUERY_LENGTH:
        raise GistError(
            f"The query has {len(query):,} characters; it can have at most {MAX_QUERY_LENGTH:,}. Shorten it."
        )
    if not tokenize_search_text(query):
        raise GistError("The query has no words. Type what the papers should be about.")
    if method not in get_args(Method):
        raise GistError(f"There is no search method “{method}”. Use {', '.join(get_args(Method))}.")


def _build_filters(since: datetime.date | None, until: datetime.date | None, limit: int) -> Filters:
    if since and until and since > until:
        raise GistError(f"`since` ({since}) is after `until` ({until}). Swap them.")
    if limit < 1:
        raise GistError(f"`limit` must be at least 1, but is {limit}.")
    return Filters(since, until, limit)
