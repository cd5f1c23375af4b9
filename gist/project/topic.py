"""A topic: its settings, timeline, steps and ledger."""

import datetime
import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cachedmethod

from gist.assignment.result import PaperAssignments
from gist.assignment.values import Assignment
from gist.budget import Budget
from gist.embeddings.encoder import Encoder
from gist.errors import GistError
from gist.pipeline import timeline, topic_warnings
from gist.pipeline.costs import ExtractionCosts, compute_extraction_budget, compute_remaining_dollars
from gist.pipeline.eligible_papers import filter_relevant_papers
from gist.pipeline.extraction_keys import hash_request_settings
from gist.pipeline.inputs import TopicInputs
from gist.pipeline.preview import build_preview
from gist.pipeline.values import Estimate, LedgerEntry, NoPapersError, Step, TopicPreview
from gist.progress import Progress, ignore_progress
from gist.project import topic_inputs
from gist.project.history import TopicHistory
from gist.project.library import Library
from gist.project.repositories.ledger import LedgerRepository
from gist.project.repositories.settings_rows import serialize_settings
from gist.project.repositories.topic_state import TopicState
from gist.project.repositories.topics import delete_topic
from gist.project.review import Review
from gist.project.snapshot import Snapshot
from gist.project.step_indexes import StepIndexes
from gist.project.store import Store
from gist.project.topic_locks import acquire_lock, get_lock_path
from gist.settings import Settings
from gist.taxonomy.diff import Change, diff_taxonomies
from gist.taxonomy.partial import Relation
from storage import topics
from storage.database import bump_revision

if TYPE_CHECKING:
    from gist.project.exports import Exports
    from gist.project.topic_placement import Placement

_TIMELINE_SETTINGS = ("steps", "start", "end")


class Topic:
    """Thread-safe. An integer `step` is a step number on the current branch."""

    def __init__(
        self, store: Store, library: Library, encoder: Encoder, indexes: StepIndexes, id: str, name: str
    ) -> None:
        self.store, self.library, self.encoder, self.id, self.name = store, library, encoder, id, name
        self.ledger_repository = LedgerRepository(store.database, id)
        self._indexes = indexes
        self._history = TopicHistory(store.database, id, name)
        self.review = Review(store, self._history, self.get_extractions, indexes)
        self._end_cache: LRUCache[Hashable, datetime.date | None] = LRUCache(1)
        self._costs_cache: LRUCache[Hashable, ExtractionCosts] = LRUCache(1)
        self._relations_cache: LRUCache[str, Mapping[str, tuple[Relation, ...]]] = LRUCache(1)
        self._cache_lock = threading.Lock()

    @cached_property
    def placement(self) -> Placement:
        from gist.project.topic_placement import Placement

        return Placement(
            self.store.database, self.encoder, self._history, self.review, self.open_placement_budget
        )

    @cached_property
    def exports(self) -> Exports:
        from gist.project.exports import Exports

        return Exports(self._history, self.library, self._indexes)

    @property
    def settings(self) -> Settings:
        return self._history.get_state().settings

    @property
    def planned_ends(self) -> tuple[datetime.date, ...]:
        return self._history.get_state().ends

    def configure(self, changes: Mapping[str, Any], progress: Progress = ignore_progress) -> None:
        """Apply `changes`, whose keys may be dotted, to later steps. The timeline changes only at step 0."""
        previous = self.settings
        updated = previous.apply_changes(changes)
        if (updated.extractor == "ready") != (previous.extractor == "ready"):
            raise GistError(
                f"“{self.name}” was created {'with' if previous.extractor == 'ready' else 'without'} a file "
                "of extractions, and that cannot change. Delete the topic first, or use another database."
            )
        self.library.require_papers(updated.scope.labelled_ids - previous.scope.labelled_ids)
        ends = None
        if any(getattr(updated, name) != getattr(previous, name) for name in _TIMELINE_SETTINGS):
            if self.snapshot().step.number:
                raise GistError(
                    f"“{self.name}” is past step 0, so its timeline is fixed (steps, start, end). "
                    "Rewind to step 0 first."
                )
            ends = timeline.plan_step_ends(self._load_inputs(updated), progress)
        elif updated.scope != previous.scope and not self.snapshot().step.number:
            try:
                ends = timeline.plan_step_ends(self._load_inputs(updated), progress)
            except NoPapersError:
                if self.planned_ends:  # an imported taxonomy may have no papers yet
                    raise
        with self.store.begin_write() as cursor:
            topics.replace_settings(cursor, self.id, serialize_settings(self.settings.apply_changes(changes)))
            if ends is not None:
                topics.set_timeline(cursor, self.id, ends, self.library.revision)

    def preview(
        self, progress: Progress = ignore_progress, changes: Mapping[str, Any] | None = None
    ) -> TopicPreview:
        """Return the papers that the topic matches, of any date, or would match with unsaved `changes`."""
        settings = self.settings.apply_changes(changes or {})
        self.library.require_papers(settings.scope.labelled_ids - self.settings.scope.labelled_ids)
        return build_preview(self._load_inputs(settings), self.snapshot().papers, progress)

    def include_papers(self, ids: Iterable[str]) -> None:
        """Keep the papers on the topic from the next step on. Similar papers score higher."""
        self.configure(self.settings.relabel_papers(include=_list_ids(ids)))

    def exclude_papers(self, ids: Iterable[str]) -> None:
        """Omit the papers and their quotes from the next step on. Similar papers score lower."""
        self.configure(self.settings.relabel_papers(exclude=_list_ids(ids)))

    def reset_papers(self, ids: Iterable[str]) -> None:
        """Let the relevance filter decide on the papers again."""
        self.library.require_papers(ids := _list_ids(ids))
        self.configure(self.settings.relabel_papers(reset=ids))

    def add_extractions(self, path: Path | str) -> list[str]:
        """Add precomputed extractions to a topic created with some. Return a message per skipped entry."""
        self.configure({"extractor": "ready"})
        extractions, skip_messages = topic_inputs.read_precomputed(self.library, Path(path))
        with self.store.begin_write() as cursor:
            for paper_id in self.ledger_repository.add_precomputed(cursor, extractions):
                skip_messages.append(f"The paper {paper_id} already has another extraction, which stays")
            bump_revision(cursor, self.id)
        return skip_messages

    def get_next_end(self, progress: Progress = ignore_progress) -> datetime.date | None:
        """Return the last day of the next step, or None if the topic is up to date."""
        state, head = self._history.get_state_and_head()
        if head.step.number < len(state.ends):
            return state.ends[head.step.number]
        return self._find_additional_end(state, head, progress)

    def list_date_warnings(self, progress: Progress = ignore_progress) -> list[str]:
        """Return a warning for each paper that no step extracts because its date is an outlier."""
        state, head = self._history.get_state_and_head()
        step_ends = [head.step.end or datetime.date.min, *state.ends]
        return topic_warnings.list_date_warnings(self._load_inputs(state.settings), step_ends, progress)

    def estimate(self, progress: Progress = ignore_progress) -> Estimate | None:
        """Return the size and cost of the next step, or None if the topic is up to date."""
        (state, head), end = self._history.get_state_and_head(), self.get_next_end(progress)
        if end is None:
            return None
        costs = self._compute_costs(state, head, end, progress)
        max_dollars = compute_remaining_dollars(state.settings, self.ledger())
        return costs.estimate_step(state.settings, head, end, self.get_extraction_budget(), max_dollars)

    def advance(self, progress: Progress = ignore_progress) -> Step | None:
        """Run and save the next step atomically. Return None if the topic is up to date."""
        with self._hold_lock():
            if (end := self.get_next_end(progress)) is None:
                return None
            progress("Loading the models", 0, 0)
            from gist.project.stepping import run_and_save_step

            run_and_save_step(
                self.store, self.library, self.encoder, self._history, self.ledger_repository, end, progress
            )
            head = self.snapshot()
        self._indexes.get_assignments(head)  # stores them, so that no page or export has to
        return head.step

    def run(self, progress: Progress = ignore_progress) -> list[Step]:
        """Run every remaining step."""
        return list(iter(lambda: self.advance(progress), None))

    def list_steps(self) -> list[Step]:
        """Return the current branch, from step 0."""
        return [snapshot.step for snapshot in self.snapshot().lineage]

    def snapshot(self, step: int | Step | None = None) -> Snapshot:
        """Return the topic at `step`, by default the latest. A `Step` may be on any branch."""
        return self._history.get_snapshot(step)

    def get_assignments(self, step: int | Step | Snapshot | None = None) -> PaperAssignments:
        """Return the concepts and scores of every paper at `step`, with the filing decisions. Cached."""
        return self._indexes.get_assignments(step if isinstance(step, Snapshot) else self.snapshot(step))

    def describe_papers(
        self, ids: Iterable[str], step: int | Step | Snapshot | None = None
    ) -> dict[str, tuple[Assignment, ...]]:
        """Return each paper's concepts, best first, with score and reason. Ids off the topic are omitted."""
        return self._indexes.describe_papers(step if isinstance(step, Snapshot) else self.snapshot(step), ids)

    def compare(self, before: int | Step, after: int | Step | None = None) -> tuple[Change, ...]:
        """Return the changes from step `before` to step `after`, including the curator's edits."""
        target = self.snapshot(after)
        return diff_taxonomies(self.snapshot(before).taxonomy, target.taxonomy, target.merge_targets)

    def rewind(self, step: int | Step) -> None:
        """Make `step` the head. Later steps remain as a branch; decisions and extractions are retained."""
        with self._hold_lock(), self.store.begin_write() as cursor:
            topics.set_head(cursor, self.id, self.snapshot(step).step.id)

    def branches(self) -> list[Step]:
        """Return the last step of each other branch. Pass one to `rewind` to switch to it."""
        return self._history.list_branch_tips()

    def get_extractions(self, step: int | Step | None = None) -> Mapping[str, tuple[Relation, ...]]:
        """Return the relations of each paper extracted up to `step`, by paper id."""
        return self._load_relations(self.snapshot(step))

    def ledger(self) -> list[LedgerEntry]:
        return self.ledger_repository.list_entries()

    def recheck_server(self) -> None:
        """Discard the result of the reply limit check, so that a server that exceeded it is called again."""
        from gist.project.repositories.model_cache import StoredLimitChecks

        self.store.require_writable()
        if llm_settings := self.settings.language:
            StoredLimitChecks(self.store.database).reset(llm_settings)

    def get_extraction_budget(self) -> int:
        """Return the next step's token budget, minus the tokens spent on placement."""
        return compute_extraction_budget(self.settings, self.snapshot().step.number + 1, self.ledger())

    @contextmanager
    def open_placement_budget(self) -> Iterator[Budget]:
        """Hold the topic lock and yield a placement budget, which is deducted from the next step's."""
        with self._hold_lock():
            tokens = self.settings.get_token_budget(self.snapshot().step.number + 1)
            with self.ledger_repository.open_budget("placement", tokens, self.settings.max_dollars) as budget:
                yield budget

    def delete(self) -> None:
        """Permanently delete the topic with its steps and decisions. The library and the ledger remain."""
        with self._hold_lock(), self.store.begin_deletion() as cursor:
            delete_topic(cursor, self.id, self.name)
        get_lock_path(self.store.database.path, self.id).unlink(missing_ok=True)

    @contextmanager
    def _hold_lock(self) -> Iterator[None]:
        """Exclude other threads and processes, which could otherwise pay for the same paper."""
        self.store.require_writable()
        self._history.get_state()  # raises if the topic or the file is missing, before a lock file is created
        lock_path = get_lock_path(self.store.database.path, self.id)
        with acquire_lock(lock_path, f"A step of “{self.name}” is running. Wait for it, or cancel it."):
            yield

    def _load_inputs(self, settings: Settings) -> TopicInputs:
        return topic_inputs.load_topic_inputs(self.name, settings, self.library, self.ledger_repository)

    @cachedmethod(
        lambda self: self._end_cache,
        key=lambda self, state, head, progress: (
            head.step.id,
            self.library.revision,
            state.settings.extractor == "ready" and state.revision,
            hash_request_settings(state.settings),
            state.settings.naming_key,
            state.settings.scope,
            topic_inputs.get_today(),
        ),
        lock=lambda self: self._cache_lock,
    )
    def _find_additional_end(
        self, state: TopicState, head: Snapshot, progress: Progress
    ) -> datetime.date | None:
        creation_date = head.lineage[0].step.created.date()
        scope = head.lineage[min(1, head.step.number)].step.settings.scope
        planned = timeline.PlannedTimeline(state.ends, state.library_revision, scope, creation_date)
        return timeline.find_additional_end(self._load_inputs(state.settings), head, planned, progress)

    @cachedmethod(
        lambda self: self._costs_cache,
        key=lambda self, state, head, end, progress: (
            head.step.id,
            self.library.revision,
            end,
            state.settings.extractor,
            state.settings.language,
            state.settings.scope,
            state.settings.extractor == "ready" and state.revision,
        ),
        lock=lambda self: self._cache_lock,
    )
    def _compute_costs(
        self, state: TopicState, head: Snapshot, end: datetime.date, progress: Progress
    ) -> ExtractionCosts:
        topic = self._load_inputs(state.settings)
        extractor = topic_inputs.create_extractor(topic, self.encoder, self.store.database)
        return ExtractionCosts(topic, filter_relevant_papers(topic, head.papers, end, progress), extractor)

    @cachedmethod(
        lambda self: self._relations_cache,
        key=lambda self, snapshot: snapshot.step.id,
        lock=lambda self: self._cache_lock,
    )
    def _load_relations(self, snapshot: Snapshot) -> Mapping[str, tuple[Relation, ...]]:
        return self.ledger_repository.load_relations(snapshot.papers)


def _list_ids(ids: Iterable[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else list(ids)
