"""A step's papers and their assignment to concepts, cached in memory and in the store."""

import threading
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from cachetools import LRUCache, cachedmethod

from gist.assignment.assign import assign_papers
from gist.assignment.collection import PaperCollection
from gist.assignment.reasons import describe_assignments
from gist.assignment.result import PaperAssignments
from gist.assignment.serialization import (
    deserialize_assignments,
    hash_inputs,
    hash_papers,
    serialize_assignments,
)
from gist.assignment.values import Assignment
from gist.corpus.paper import Paper, PaperVectors
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_reference_encoder
from gist.project.library import Library
from gist.project.repositories.step_assignments import load_assignments, save_assignments
from gist.project.snapshot import Snapshot
from gist.search.collection import Collection
from gist.search.topic_index import TopicIndex
from storage.database import Database

_CACHE_SIZE = 8
_SERIALIZED_CACHE_SIZE = 64


@dataclass
class StepCorpus:
    """The papers on a topic at one step, without their sections, and the values derived from them so far."""

    papers: list[Paper]
    embed_with_reference: PaperVectors
    topic_index: TopicIndex | None = None

    @cached_property
    def collection(self) -> Collection:
        return Collection.from_papers(self.papers)

    @cached_property
    def assignment_collection(self) -> PaperCollection:
        return PaperCollection(self.papers, self.embed_with_reference(self.papers))

    @cached_property
    def digest(self) -> str:
        return hash_papers(self.papers)


class StepIndexes:
    def __init__(self, database: Database, library: Library, encoder: Encoder) -> None:
        self._database, self._library, self._encoder = database, library, encoder
        self._corpora: LRUCache[Hashable, StepCorpus] = LRUCache(_CACHE_SIZE)
        self._assignments: LRUCache[Hashable, PaperAssignments] = LRUCache(_CACHE_SIZE)
        self._serialized: LRUCache[Hashable, bytes] = LRUCache(_SERIALIZED_CACHE_SIZE)
        self._condition = threading.Condition()  # concurrent callers wait for one computation

    @cachedmethod(
        lambda self: self._corpora,
        key=lambda self, snapshot: (snapshot.step.id, self._library.revision),
        condition=lambda self: self._condition,
    )
    def get_corpus(self, snapshot: Snapshot) -> StepCorpus:
        papers = self._library.get_summaries([entry.paper for entry in snapshot.papers])
        return StepCorpus(papers, lambda papers: self._library.reference_vectors(papers))

    @cachedmethod(
        lambda self: self._assignments,
        key=lambda self, snapshot: (snapshot.key, self._library.revision),
        condition=lambda self: self._condition,
    )
    def get_assignments(self, snapshot: Snapshot) -> PaperAssignments:
        """Return the assignments of `snapshot`, in the order of its corpus. Never call it inside a write."""
        corpus, taxonomy = self.get_corpus(snapshot), snapshot.taxonomy
        paper_ids = tuple(paper.id for paper in corpus.papers)
        if not paper_ids:
            return PaperAssignments.create_empty(taxonomy)
        input_digest = hash_inputs(taxonomy, corpus.digest, snapshot.active_overrides.examples)
        return deserialize_assignments(
            self._get_serialized(snapshot, corpus, input_digest), taxonomy, paper_ids
        )

    def describe_papers(self, snapshot: Snapshot, ids: Iterable[str]) -> dict[str, tuple[Assignment, ...]]:
        assignments, corpus = self.get_assignments(snapshot), self.get_corpus(snapshot)
        return {
            id: describe_assignments(assignments, corpus.assignment_collection, id)
            for id in ids
            if id in assignments.rows
        }

    @cachedmethod(
        lambda self: self._serialized,
        key=lambda self, snapshot, corpus, input_digest: (snapshot.step.id, input_digest),
        condition=lambda self: self._condition,
    )
    def _get_serialized(self, snapshot: Snapshot, corpus: StepCorpus, input_digest: str) -> bytes:
        if data := load_assignments(self._database, snapshot.step.id, input_digest):
            return data
        # `input_digest` ignores the order of edges, so the scores must not depend on it.
        edges = tuple(sorted(snapshot.taxonomy.edges, key=lambda edge: edge.link))
        assignments = assign_papers(
            replace(snapshot.taxonomy, edges=edges),
            corpus.assignment_collection,
            self._concept_encoder,
            snapshot.active_overrides.examples,
        )
        data = serialize_assignments(assignments)
        save_assignments(self._database, snapshot.step.id, input_digest, data)
        return data

    @cached_property
    def _concept_encoder(self) -> Encoder:
        return CachingEncoder(get_reference_encoder(self._encoder))
