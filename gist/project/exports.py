"""Export a topic's taxonomy in other tools' formats."""

import threading
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from cachetools import LRUCache, cachedmethod

from gist.corpus.paper import Paper
from gist.errors import GistError
from gist.interchange import change_report
from gist.interchange.export_data import (
    ExportData,
    Retirement,
    build_default_base_uri,
    extract_accepted_taxonomy,
)
from gist.interchange.formats import get_format
from gist.programme.overview import build_taxonomy_overview
from gist.programme.values import Overview
from gist.project.history import TopicHistory
from gist.project.library import Library
from gist.project.saving import save_file
from gist.project.snapshot import Snapshot
from gist.project.step_indexes import StepIndexes


class Exports:
    """Exports include the curator's decisions. `step=None` is the latest step."""

    def __init__(self, history: TopicHistory, library: Library, indexes: StepIndexes) -> None:
        self._history, self._library, self._indexes = history, library, indexes
        self._overviews: LRUCache[Hashable, Overview] = LRUCache(2)
        self._papers: LRUCache[Hashable, list[Paper]] = LRUCache(2)
        self._lock = threading.Lock()

    def render(
        self, format: str, step: int | None = None, accepted_only: bool = False, base_uri: str | None = None
    ) -> bytes:
        """Serialize the taxonomy. `format` is a key of `gist.interchange.formats.FORMATS`, or a suffix."""
        writer = get_format(format)
        return writer.write_export(
            self._load_export_data(step, accepted_only, writer.includes_papers, base_uri)
        )

    def save(
        self,
        path: Path | str,
        step: int | None = None,
        accepted_only: bool = False,
        base_uri: str | None = None,
    ) -> None:
        """Write the taxonomy to `path`, whose suffix selects the format."""
        save_file(Path(path), self.render(Path(path).suffix, step, accepted_only, base_uri))

    def changes(
        self, since: int | None = None, step: int | None = None, accepted_only: bool = False
    ) -> bytes:
        """Return a Markdown report of the changes from `since`, by default the previous step, to `step`."""
        target = self._history.get_snapshot(step)
        since = max(target.step.number - 1, 0) if since is None else since
        if since > target.step.number:
            raise GistError(
                f"`since` ({since}) is after `step` ({target.step.number}). Name the earlier step first."
            )
        before = self._load_export_data(since, accepted_only)
        after = self._load_export_data(step, accepted_only, with_papers=True)
        return change_report.write_change_report(before, after, target.merge_targets)

    def overview(self, step: int | Snapshot | None = None) -> Overview:
        """Return the taxonomy as tracks and sessions with their papers."""
        return self._build_overview(step if isinstance(step, Snapshot) else self._history.get_snapshot(step))

    @cachedmethod(
        lambda self: self._overviews,
        key=lambda self, snapshot: (snapshot.key, self._library.revision),
        lock=lambda self: self._lock,
    )
    def _build_overview(self, snapshot: Snapshot) -> Overview:
        get_paper_ids = self._indexes.get_assignments(snapshot).list_papers
        return build_taxonomy_overview(snapshot.taxonomy, get_paper_ids, self._load_papers(snapshot))

    @cachedmethod(
        lambda self: self._papers,
        key=lambda self, snapshot: (snapshot.step.id, self._library.revision),
        lock=lambda self: self._lock,
    )
    def _load_papers(self, snapshot: Snapshot) -> list[Paper]:
        """Return the step's papers with their authors and without their sections, sorted by id."""
        papers = self._library.get_papers(sorted(entry.paper for entry in snapshot.papers))
        return [replace(paper, related_work=None) for paper in papers]

    def _load_export_data(
        self, step: int | None, accepted_only: bool, with_papers: bool = False, base_uri: str | None = None
    ) -> ExportData:
        snapshot = self._history.get_snapshot(step)
        taxonomy = extract_accepted_taxonomy(snapshot.taxonomy) if accepted_only else snapshot.taxonomy
        direct_papers = {}
        if with_papers and snapshot.papers:
            direct_papers = self._indexes.get_assignments(snapshot).group_by_deepest_concept(taxonomy)
        quoted_ids = {evidence.paper for edge in taxonomy.edges for evidence in edge.evidence}
        papers = self._library.get_papers(sorted(quoted_ids.union(*direct_papers.values())))
        return ExportData(
            taxonomy,
            step=snapshot.step.number,
            date=snapshot.step.end,
            assigned_papers=direct_papers,
            papers={paper.id: paper for paper in papers},
            retired=[
                Retirement(concept, replacement) for concept, replacement in snapshot.retired_concepts.items()
            ],
            base_uri=base_uri or build_default_base_uri(self._history.topic_name),
        )
