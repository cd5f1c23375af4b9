"""Select the library's papers that are on a topic, as of a date."""

import datetime
import threading
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache, cachedmethod
from numpy.typing import NDArray
from scipy.special import expit

from gist.corpus.paper import Paper
from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Flags, Floats, Rows, Vectors
from gist.progress import Progress, ignore_progress
from gist.relevance import classifier, similarity_classifier
from gist.relevance.feedback import adjust_logits
from gist.relevance.patterns import TopicPatterns, build_topic_patterns
from gist.relevance.scope import TopicScope
from gist.relevance.shortlist import Shortlist
from gist.relevance.topic_names import find_long_form, is_descriptive, split_alternatives
from gist.text.word_patterns import build_inflection_pattern

BACKGROUND_SAMPLE_SIZE = 3000
_BORDERLINE_COUNT = 50
_DEFINITION_SAMPLE_SIZE = 500  # papers in which to look for the long form of an acronym
_UNSCORED_LOGIT = -5.0
_RESULT_CACHE_SIZE = 16
_MENTION_CACHE_SIZE = 12


class PaperSource(Protocol):
    def find_mentions(self, patterns: Sequence[str]) -> pa.Table:
        """Return each paper's `id`, `date`, and one flag per pattern in `title` and in `abstract`.

        The rows are shuffled by id, so any prefix is a repeatable random sample.
        """

    def get_summaries(self, ids: Sequence[str]) -> list[Paper]:
        """Return the papers without their sections and authors."""

    def get_papers(self, ids: Sequence[str]) -> list[Paper]: ...


@dataclass(frozen=True)
class TopicPapers:
    papers: tuple[Paper, ...]  # sorted by date, then id
    relevance: Floats  # per paper, the probability that it is on the topic
    background: tuple[Paper, ...]  # a fixed sample of the other papers, without their sections
    borderline: tuple[Paper, ...] = ()  # the highest-scoring papers that neither pass nor are excluded


def select_all_papers(library: Sequence[Paper], end: datetime.date | None, scope: TopicScope) -> TopicPapers:
    """Return every paper of the sorted `library` up to `end` that `scope` does not exclude."""
    papers = tuple(p for p in library if p.date <= (end or p.date) and p.id not in scope.excluded_ids)
    return TopicPapers(papers, np.ones(len(papers)), ())


class RelevanceFilter:
    """The filter for one topic name over one revision of the library. Thread-safe.

    `encoder` and `embed_papers` must use the model to which the classifiers' weights were fitted.
    """

    def __init__(
        self, topic_name: str, source: PaperSource, encoder: Encoder, embed_papers: Callable[..., Vectors]
    ) -> None:
        self._topic_name, self._source = topic_name, source
        self._encoder, self._embed_papers = encoder, embed_papers
        table = source.find_mentions([])
        self._ids: NDArray[np.object_] = table["id"].to_numpy()
        self._dates: NDArray[np.datetime64] = table["date"].to_numpy()
        self._summaries: dict[str, Paper] = {}
        self._mentions: LRUCache[Hashable, tuple[Flags, Flags]] = LRUCache(_MENTION_CACHE_SIZE)
        self._results: LRUCache[Hashable, TopicPapers] = LRUCache(_RESULT_CACHE_SIZE)
        self._lock = threading.Lock()

    # Two values of `end` that admit equally many papers admit the same papers.
    @cachedmethod(
        lambda self: self._results,
        key=lambda self, end, progress, scope: (len(self._find_rows_until(end)), scope),
        lock=lambda self: self._lock,
    )
    def select_papers(self, end: datetime.date | None, progress: Progress, scope: TopicScope) -> TopicPapers:
        """Return the topic's papers up to `end`, regardless of later papers and of cached embeddings.

        The papers that `scope` names have no effect before their dates.
        """
        rows = self._find_rows_until(end)
        logits = self._apply_feedback(self._compute_logits(end, progress, scope), rows, progress, scope)
        ranked_ids = sorted(logits.keys() - scope.excluded_ids, key=lambda id: (-logits[id], id))
        accepted_ids = {id for id in ranked_ids if logits[id] > 0}
        papers = sorted(self._source.get_papers(list(accepted_ids)), key=lambda paper: (paper.date, paper.id))
        return TopicPapers(
            tuple(papers),
            expit(np.array([logits[paper.id] for paper in papers])),
            tuple(p for p in self._load_summaries(rows[:BACKGROUND_SAMPLE_SIZE]) if p.id not in accepted_ids),
            tuple(self._summaries[id] for id in ranked_ids[len(accepted_ids) :][:_BORDERLINE_COUNT]),
        )

    def sample_papers(self, count: int) -> list[Paper]:
        """Return a repeatable random sample of the library."""
        return self._load_summaries(self._find_rows_until(None)[:count])

    def compute_features(
        self,
        end: datetime.date | None,
        progress: Progress = ignore_progress,
        only: Container[str] | None = None,
        excluded_ids: Container[str] = (),
    ) -> tuple[list[str], Floats]:
        """Return the ids of the candidates by name, once per alternative name, and their feature matrix.

        For training, `only` gives the ids of the candidates instead of the classifier's own selection.
        """
        rows = self._find_rows_until(end)
        ids, feature_blocks = [], [np.zeros((0, len(classifier.FEATURES)))]
        for patterns, topic_name in self._list_alternatives(rows):
            all_titles, all_summaries = self._find_mentions(tuple(patterns.search_patterns))
            _, in_title, in_summary = patterns.confirm_acronyms(all_titles[rows], all_summaries[rows])
            shortlist_rows = rows[
                classifier.select_shortlist(in_title, in_summary, classifier.compute_word_weights(in_summary))
            ]
            shortlist = self._load_shortlist(shortlist_rows, progress)
            distinct_rows = np.setdiff1d(rows, shortlist_rows[~shortlist.is_distinct])
            confirmed, _, in_summary = patterns.confirm_acronyms(
                all_titles[distinct_rows], all_summaries[distinct_rows]
            )
            candidate_indexes, features = classifier.compute_features(
                self._encoder.encode([topic_name])[0],
                confirmed,
                classifier.compute_word_weights(in_summary),
                classifier.compute_focus(in_summary),
                shortlist,
                shortlist.find_rows(excluded_ids),
                None if only is None else shortlist.find_rows(only),
            )
            ids += [shortlist.papers[index].id for index in candidate_indexes]
            feature_blocks.append(features)
        return ids, np.vstack(feature_blocks)

    def compute_similarity_features(
        self,
        end: datetime.date | None,
        scope: TopicScope,
        progress: Progress = ignore_progress,
        only: Container[str] | None = None,
    ) -> tuple[list[str], Floats]:
        """Like `compute_features`, for the description and the examples of `scope`."""
        rows = self._find_rows_until(end)
        example_rows = self._select_rows(rows, scope.example_ids)
        descriptions = [scope.description] if scope.description else []
        keywords = similarity_classifier.select_keywords(
            [*descriptions, *(paper.summary for paper in self._load_summaries(example_rows))],
            self._load_summaries(rows[:BACKGROUND_SAMPLE_SIZE]),
        )
        if not keywords or not len(rows):
            return [], np.zeros((0, len(similarity_classifier.FEATURES)))
        all_titles, all_summaries = self._find_mentions(tuple(map(build_inflection_pattern, keywords)))
        in_title, in_summary = all_titles[rows], all_summaries[rows]
        matched_rows = rows[
            classifier.select_shortlist(in_title, in_summary, classifier.compute_word_weights(in_summary))
        ]
        shortlist_rows = np.concatenate([example_rows, matched_rows[~np.isin(matched_rows, example_rows)]])
        shortlist = self._load_shortlist(shortlist_rows, progress)
        candidate_indexes, features = similarity_classifier.compute_features(
            shortlist,
            self._encoder.encode(descriptions),
            shortlist.find_rows(scope.example_ids),
            shortlist.find_rows(scope.excluded_ids),
            all_summaries[shortlist_rows],
            classifier.compute_focus(in_summary[:, :2]),
            None if only is None else shortlist.find_rows(only),
        )
        return [shortlist.papers[index].id for index in candidate_indexes], features

    def _compute_logits(
        self, end: datetime.date | None, progress: Progress, scope: TopicScope
    ) -> dict[str, float]:
        """Return each candidate's highest logit, by paper id."""
        scored: list[tuple[float, str]] = []
        if scope.is_defined_by_name:
            ids, features = self.compute_features(end, progress, excluded_ids=scope.excluded_ids)
            scored += zip(features @ classifier.WEIGHTS + classifier.BIAS, ids, strict=True)
            if is_descriptive(self._topic_name, len({id for logit, id in scored if logit > 0})):
                scope = replace(scope, description=self._topic_name)
        if not scope.is_defined_by_name:
            ids, features = self.compute_similarity_features(end, scope, progress)
            scored += zip(
                features @ similarity_classifier.WEIGHTS + similarity_classifier.BIAS, ids, strict=True
            )
        return {id: logit for logit, id in sorted(scored)}

    def _apply_feedback(
        self, logits: dict[str, float], rows: Rows, progress: Progress, scope: TopicScope
    ) -> dict[str, float]:
        """Return `logits` shifted by the included and excluded papers among `rows`."""
        included, excluded, required = (
            self._load_summaries(self._select_rows(rows, ids))
            for ids in (scope.included_ids, scope.excluded_ids, scope.required_ids)
        )
        if included:
            neighbour_scope = replace(scope, description=None, example_ids=scope.included_ids)
            end = self._dates[rows].max().item()
            neighbour_ids, _ = self.compute_similarity_features(end, neighbour_scope, progress)
            logits = dict.fromkeys(neighbour_ids, _UNSCORED_LOGIT) | logits
        if included or excluded:
            logits = {paper.id: _UNSCORED_LOGIT for paper in (*included, *excluded)} | logits
            candidates = Shortlist(
                [self._summaries[id] for id in logits], partial(self._embed_papers, progress=progress)
            )
            values = adjust_logits(
                np.array([*logits.values()]),
                candidates.embed_papers(candidates.papers),
                candidates.find_rows(scope.included_ids),
                candidates.find_rows(scope.excluded_ids),
            )
            logits = dict(zip(logits, values.tolist(), strict=True))
        return logits | {paper.id: np.inf for paper in required}

    def _list_alternatives(self, rows: Rows) -> list[tuple[TopicPatterns, str]]:
        """Return the patterns of each name that matches a paper by itself, and the text to encode for it."""
        alternatives = []
        for name in split_alternatives(self._topic_name, self._encoder):
            patterns = build_topic_patterns(name, self._topic_name)
            if not len(rows):
                continue
            topic_name = self._topic_name
            if len(patterns.words) == 1:
                _, in_summary = self._find_mentions(patterns.words)
                papers = self._load_summaries(rows[in_summary[rows, 0]][:_DEFINITION_SAMPLE_SIZE])
                if long_form := find_long_form(name, papers):
                    alternatives.append(
                        (build_topic_patterns(long_form), topic_name := f"{long_form} ({name})")
                    )
            alternatives.append((patterns, topic_name))
        return alternatives

    @cachedmethod(lambda self: self._mentions, lock=lambda self: self._lock)
    def _find_mentions(self, patterns: tuple[str, ...]) -> tuple[Flags, Flags]:
        """Return the (papers, patterns) flags for the titles, and for the titles and abstracts."""
        table = self._source.find_mentions(patterns)
        # An import may have added papers since the constructor ran.
        table = table.take(pc.index_in(pa.array(self._ids, pa.string()), table["id"].combine_chunks()))
        in_title, in_abstract = (
            table[name].combine_chunks().flatten().to_numpy(zero_copy_only=False).reshape(-1, len(patterns))
            for name in ("title", "abstract")
        )
        return in_title, in_title | in_abstract

    def _select_rows(self, rows: Rows, ids: frozenset[str]) -> Rows:
        return rows[np.fromiter((id in ids for id in self._ids[rows]), bool)] if ids else rows[:0]

    def _load_shortlist(self, rows: Rows, progress: Progress) -> Shortlist:
        return Shortlist(self._load_summaries(rows), partial(self._embed_papers, progress=progress))

    def _find_rows_until(self, end: datetime.date | None) -> Rows:
        return np.flatnonzero(self._dates <= np.datetime64(end or datetime.date.max))

    def _load_summaries(self, rows: Rows) -> list[Paper]:
        ids = self._ids[rows].tolist()
        if missing_ids := [id for id in ids if id not in self._summaries]:
            self._summaries.update((paper.id, paper) for paper in self._source.get_summaries(missing_ids))
        return [self._summaries[id] for id in ids if id in self._summaries]
