"""The state of one script run: the project, and the topic, step and concept in the query parameters."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

from streamlit.delta_generator import DeltaGenerator

from gist.corpus.paper import Paper
from gist.errors import GistError
from gist.project.project import Project
from gist.project.snapshot import Snapshot
from gist.project.topic import Topic
from gist.taxonomy.diff import resolve_merge_target
from pages.widgets.navigation import get_query_param


class View:
    """Caches its snapshots, so that they stay consistent for one run while other sessions and jobs write."""

    header_actions: DeltaGenerator  # the container beside the title, for page-level actions

    def __init__(self, project: Project) -> None:
        self.project = project
        self.read_only = project.read_only
        self.topics = project.list_topics()
        topic_name = get_query_param("topic")
        self._topic = project.find_topic(topic_name) if topic_name else next(iter(self.topics), None)
        self.has_topic = self._topic is not None

    @property
    def topic(self) -> Topic:
        if self._topic is None:
            raise GistError("Choose a topic first.")
        return self._topic

    @cached_property
    def head(self) -> Snapshot:
        """The snapshot of the latest step."""
        return self.topic.snapshot()

    @cached_property
    def snapshot(self) -> Snapshot:
        """The snapshot of the selected step."""
        snapshot_by_step = {str(snapshot.step.number): snapshot for snapshot in self.head.lineage}
        return snapshot_by_step.get(get_query_param("step") or "", self.head)

    @property
    def step(self) -> int:
        return self.snapshot.step.number

    @property
    def editable(self) -> bool:
        """Whether decisions are allowed: only on the latest step of a writable project."""
        return not self.read_only and self.snapshot is self.head

    @property
    def concept(self) -> str | None:
        """The id of the selected concept or of its merge target; None if `snapshot` has neither."""
        concept, concepts = get_query_param("concept"), self.snapshot.taxonomy.concepts
        if concept and concept not in concepts:
            concept = resolve_merge_target(concept, self.snapshot.merge_targets)
        return concept if concept in concepts else None

    @cached_property
    def library_revision(self) -> int:
        return self.project.library.revision

    def get_papers(self, ids: Iterable[str]) -> Mapping[str, Paper]:
        """Return the papers by id, in the order of `ids`."""
        return _load_papers(self.project, self.library_revision, tuple(ids))


@lru_cache(maxsize=64)
def _load_papers(project: Project, revision: int, ids: tuple[str, ...]) -> Mapping[str, Paper]:
    return {paper.id: paper for paper in project.library.get_papers(ids)}
