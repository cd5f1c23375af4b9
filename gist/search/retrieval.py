"""From scores to search results: date and concept filters, on-demand encoding, and the top hits."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gist.assignment.result import PaperAssignments
from gist.corpus.paper import Paper, PaperVectors
from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Flags, Scores
from gist.search.collection import Collection
from gist.search.packed import PackedVectors
from gist.search.ranking import combine_scores, select_top_rows
from gist.search.values import Method, Results

_ON_DEMAND_COUNT = 32  # the best lexical matches, which are encoded if they have no embedding
_MAX_FULLY_ENCODED_COUNT = 4 * _ON_DEMAND_COUNT  # up to this many missing embeddings are all computed


@dataclass(frozen=True)
class Filters:
    since: datetime.date | None
    until: datetime.date | None
    limit: int


@dataclass(frozen=True)
class LibrarySearch:
    collection: Collection
    encoder: Encoder
    load_vectors: Callable[[], PackedVectors]  # in the order of `collection`
    load_papers: Callable[[Sequence[str]], list[Paper]]
    embed_papers: PaperVectors

    def find_papers(self, query: str, method: Method, filters: Filters) -> Results:
        is_allowed = self.collection.filter_by_date(filters.since, filters.until)
        lexical_scores = self.collection.bm25.score_query(query) * is_allowed
        cosines, unencoded_count = None, 0
        if method != "bm25":
            vectors = self.load_vectors()
            unencoded_count = self._encode_best_matches(
                vectors, is_allowed & vectors.missing_mask, lexical_scores
            )
            cosines = vectors.compute_cosines(self.encoder.encode([query])[0]) * is_allowed
        scores = combine_scores(None if method == "dense" else lexical_scores, cosines)
        hits = tuple(
            self.collection.build_hit(row, float(scores[row]))
            for row in select_top_rows(scores, filters.limit)
        )
        return Results(hits, (), int(np.count_nonzero(is_allowed)), unencoded_count)

    def _encode_best_matches(self, vectors: PackedVectors, is_missing: Flags, lexical_scores: Scores) -> int:
        """Add the best lexical matches to `vectors`, and return the number of embeddings still missing."""
        missing_count = int(np.count_nonzero(is_missing))
        if missing_count <= _MAX_FULLY_ENCODED_COUNT:
            rows = np.flatnonzero(is_missing)
        else:
            rows = select_top_rows(lexical_scores, _ON_DEMAND_COUNT)
        if row_by_id := {self.collection.ids[row]: row for row in rows.tolist() if is_missing[row]}:
            papers = self.load_papers(list(row_by_id))
            vectors.set_rows(np.array([row_by_id[paper.id] for paper in papers]), self.embed_papers(papers))
        return missing_count - len(row_by_id)


def select_topic_hits(
    collection: Collection, index: PaperAssignments, scores: Scores, concept: str | None, filters: Filters
) -> Results:
    """Return the top papers by `scores`, restricted to the subtree of `concept` unless it is None."""
    is_allowed = collection.filter_by_date(filters.since, filters.until)
    if concept is not None:
        is_allowed &= index.is_in_subtree[:, index.columns[index.taxonomy.find_concept_id(concept)]]
    hits = tuple(
        collection.build_hit(row, float(scores[row]), index.concepts(collection.ids[row]))
        for row in select_top_rows(scores * is_allowed, filters.limit)
    )
    return Results(hits, searched_count=int(is_allowed.sum()))
