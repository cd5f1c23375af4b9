"""The snapshots of a topic, on all its branches."""

import threading
from collections.abc import Mapping

from gist.curation.values import Decision
from gist.errors import GistError
from gist.pipeline.values import Step
from gist.project.repositories.topic_state import TopicState, TopicStateCache
from gist.project.snapshot import Snapshot
from storage.database import Database


class TopicHistory:
    """Thread-safe. Snapshots are reused until the store reports a change to the topic."""

    def __init__(self, database: Database, topic_id: str, topic_name: str) -> None:
        self.topic_id, self.topic_name = topic_id, topic_name
        self._state_cache = TopicStateCache(database, topic_id, topic_name)
        self._latest: tuple[TopicState, Snapshot] | None = None
        self._lock = threading.Lock()

    def get_state(self) -> TopicState:
        return self._state_cache.get_state()

    def get_state_and_head(self) -> tuple[TopicState, Snapshot]:
        """Return the current state, and the snapshot of its head step under the full decision log."""
        with self._lock:
            state = self.get_state()
            if self._latest is None or self._latest[0] is not state:
                cached = {s.key: s for s in self._latest[1].lineage} if self._latest else {}
                self._latest = state, _build_snapshot(state, state.head_id, state.log, cached)
            return self._latest

    def get_snapshot(self, step: int | Step | None = None) -> Snapshot:
        """Return the snapshot at `step`: a number on the current branch, any `Step`, or None for the head."""
        state, head = self.get_state_and_head()
        if step is None:
            return head
        lineage = head.lineage
        if isinstance(step, Step):
            if step.number >= len(lineage) or lineage[step.number].step.id != step.id:
                return _build_snapshot(state, step.id, state.log[: step.log_position], {})
            step = step.number
        if not 0 <= step < len(lineage):
            raise GistError(f"“{self.topic_name}” has steps 0 to {len(lineage) - 1}, and no step {step}.")
        return lineage[step]

    def list_branch_tips(self) -> list[Step]:
        """Return the steps without a child, except the head."""
        state = self.get_state()
        excluded_ids = {saved.step.parent for saved in state.saved_steps.values()} | {state.head_id}
        return [saved.step for step_id, saved in state.saved_steps.items() if step_id not in excluded_ids]


def _build_snapshot(
    state: TopicState, step_id: str, log: tuple[Decision, ...], cached: Mapping[str, Snapshot]
) -> Snapshot:
    """Apply all of `log` to `step_id`, and to each ancestor the decisions made before its child started."""
    chain = [(state.saved_steps[step_id], log)]
    while parent_id := (child := chain[-1][0].step).parent:
        chain.append((state.saved_steps[parent_id], log[: child.log_position]))
    snapshot = None
    for saved_step, decisions in reversed(chain):
        snapshot = Snapshot(saved_step, decisions, snapshot)
        snapshot = cached.get(snapshot.key, snapshot)
    assert snapshot is not None
    return snapshot
