"""The scenes of the selected parent at each step, and their cached chart data."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import streamlit as st

from gist.charts.box_data import Frame, Json, Viewport, build_chart_data
from gist.charts.box_priors import add_priors
from gist.charts.box_scene import Axes, Scene, add_papers, assign_colours, build_scene
from gist.emergence.values import REFINEMENTS
from gist.project.snapshot import Snapshot
from pages.widgets.view import View


def get_displayed_parent(view: View) -> str:
    """Return the selected concept, or its nearest ancestor whose box has children or papers to display."""
    taxonomy, boxes = view.snapshot.taxonomy, view.snapshot.boxes
    assert boxes
    parents = [
        concept
        for concept in taxonomy.get_root_path(view.concept or taxonomy.root)
        if concept in boxes.rows and (view.snapshot.points or boxes.rows.keys() & taxonomy.children[concept])
    ]
    return parents[-1] if parents else taxonomy.root


class SceneHistory:
    """The displayed parent at every step that has the same kind of box space as the selected step."""

    def __init__(self, view: View) -> None:
        self.view, self.parent = view, get_displayed_parent(view)
        self.space = _describe_space(view.snapshot)
        self.snapshots = [
            snapshot
            for snapshot in view.head.lineage
            if snapshot.boxes
            and _describe_space(snapshot) == self.space
            and self.parent in snapshot.boxes.rows
            and self.parent in snapshot.taxonomy.concepts
        ]
        self.key = f"{view.head.key} {view.library_revision} {self.parent} {self.space}"

    @cached_property
    def scenes(self) -> Mapping[str, Scene]:
        """The scenes without papers, by snapshot key."""
        return _build_scenes_cached(self, self.key)

    @cached_property
    def colours(self) -> Mapping[str, str]:
        return assign_colours(self.parent, [snapshot.taxonomy for snapshot in self.view.head.lineage])

    def get_scene(self, snapshot: Snapshot) -> Scene:
        """Return the scene of `snapshot` with its papers, or with its priors if it has no points."""
        return _complete_scene_cached(self, snapshot, self.key, snapshot.key)

    def get_viewport(self, snapshot: Snapshot, axes: Axes) -> Viewport:
        return Viewport.from_scenes(self.scenes[snapshot.key], list(self.scenes.values()), axes)

    def get_chart_data(self, snapshots: Sequence[Snapshot], axes: Axes) -> Json:
        key = f"{self.key} {[snapshot.step.number for snapshot in snapshots]} {axes}"
        return _build_chart_data_cached(self, snapshots, axes, key) | {"key": key}


def _describe_space(snapshot: Snapshot) -> tuple[int, bool]:
    """Return the dimension count of `snapshot`, which must have boxes, and whether it has points."""
    assert snapshot.boxes
    return snapshot.boxes.centers.shape[1], bool(snapshot.points)


@st.cache_resource(show_spinner=False, max_entries=50)
def _build_scenes_cached(_history: SceneHistory, key: str) -> Mapping[str, Scene]:
    return {
        s.key: build_scene(s.taxonomy, s.boxes, s.points, s.hypotheses, _history.parent, _history.colours)
        for s in _history.snapshots
        if s.boxes
    }


@st.cache_resource(show_spinner=False, max_entries=100)
def _complete_scene_cached(_history: SceneHistory, _snapshot: Snapshot, key: str, snapshot_key: str) -> Scene:
    scene = _history.scenes[snapshot_key]
    if not scene.points:
        assert _snapshot.boxes
        return add_priors(scene, _snapshot.priors, _snapshot.taxonomy, _snapshot.boxes)
    return add_papers(scene, _history.view.topic.get_assignments(_snapshot), _history.colours)


@st.cache_resource(show_spinner=False, max_entries=30)
def _build_chart_data_cached(
    _history: SceneHistory, _snapshots: Sequence[Snapshot], axes: Axes, key: str
) -> Json:
    frames = []
    for snapshot in _snapshots:
        scene, step = _history.get_scene(snapshot), snapshot.step
        new_concepts = {c.concept for c in snapshot.changes if c.kind in REFINEMENTS and step.number > 1}
        hidden_child_count = len(snapshot.taxonomy.children[_history.parent]) - len(scene.children)
        frames.append(
            Frame(
                scene,
                _history.get_viewport(snapshot, axes),
                step.number,
                step.end,
                new_concepts,
                hidden_child_count,
            )
        )
    paper_ids = list({id for frame in frames for id in frame.scene.groups})
    papers = _history.view.project.library.get_summaries(paper_ids)
    return build_chart_data(frames, papers)
