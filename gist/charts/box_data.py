"""Scenes as the JSON data of assets/box_chart. Chart coordinates span -1 to 1 on each displayed axis."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gist.boxes.geometry import LAYOUT_AXIS_COUNT
from gist.charts.box_scene import VOID_COLOUR, Axes, ChartBox, Scene, count_false_overlaps
from gist.corpus.paper import Paper
from gist.numerics.arrays import Floats, Vectors

type Json = dict[str, Any]

_HEATMAP_GRID = np.linspace(-1, 1, 81)
_MAX_DRIFT = 1.25  # the parent's extent over all steps, relative to its largest size
_POINTS_MARGIN = 1.03  # of the parent's size, so that papers on its outline are drawn whole


@dataclass(frozen=True, eq=False)
class Frame:
    """A scene at one step."""

    scene: Scene
    viewport: Viewport
    step: int
    end: datetime.date | None
    new_concepts: Collection[str] = ()
    hidden_child_count: int = 0


@dataclass(frozen=True, eq=False)
class Viewport:
    """The part of the box space that a chart displays."""

    axes: Axes
    low: Floats | Vectors  # (d,)
    high: Floats | Vectors

    @classmethod
    def from_scenes(cls, scene: Scene, history: Sequence[Scene], axes: Axes) -> Viewport:
        """Return the viewport of `scene`: its parent if it has no points, else of one size for `history`.

        It also has one position for `history`, except on an axis on which the parent moves far.
        """
        if not scene.points:
            return cls(axes, scene.parent.low, scene.parent.high)
        lows, highs = np.array([(other.parent.low, other.parent.high) for other in history]).swapaxes(0, 1)
        low, high, max_size = lows.min(axis=0), highs.max(axis=0), (highs - lows).max(axis=0)
        is_fixed = high - low <= _MAX_DRIFT * max_size
        center = np.where(is_fixed, low + high, scene.parent.low + scene.parent.high) / 2
        offset = np.where(is_fixed, high - low, max_size) / 2 * _POINTS_MARGIN
        return cls(axes, center - offset, center + offset)

    def project(self, coordinates: Floats | Vectors) -> Floats:
        """Convert (..., d) `coordinates` to chart coordinates."""
        fractions = (coordinates.astype(float) - self.low) / (self.high - self.low)
        return (2 * fractions[..., self.axes] - 1).round(3)


def list_papers_in_region(
    scene: Scene, viewport: Viewport, region: Mapping[str, Sequence[float]]
) -> list[str]:
    """Return the papers of `scene` between the `low` and `high` corners of `region`, central first."""
    assert scene.points
    points = scene.points.take(list(scene.groups))
    coordinates, low, high = viewport.project(points.coordinates), np.array(region["low"]), region["high"]
    rows = np.flatnonzero(((low <= coordinates) & (coordinates <= high)).all(axis=1))
    distances = np.square(coordinates[rows] - (low + high) / 2).sum(axis=1)
    return [points.ids[row] for row in rows[distances.argsort(kind="stable")]]


def build_chart_data(frames: Sequence[Frame], papers: Sequence[Paper]) -> Json:
    """Return the data of `frames`, which must have the same axes. `papers` must include their papers."""
    papers = sorted(papers, key=lambda paper: (paper.date, paper.id))
    frame_data = []
    for frame in frames:
        scene, viewport = frame.scene, frame.viewport
        paper_data = _serialize_papers(scene, viewport, papers)
        hidden_paper_count = len(scene.groups) - len(paper_data["indexes"])
        frame_data.append(
            {
                "step": frame.step,
                "title": f"Step {frame.step}" + (f", to {frame.end:%b %Y}" if frame.end else ""),
                "has_points": bool(scene.points),
                "is_nested": not scene.points or max(viewport.axes) < LAYOUT_AXIS_COUNT,
                "parent": _serialize_box(scene.parent, viewport),
                "children": [
                    _serialize_box(box, viewport)
                    | {"is_new": box.id in frame.new_concepts, "is_untrained": box.containment is None}
                    for box in scene.children
                ],
                "hypotheses": [
                    _serialize_box(box, viewport)
                    | {"papers": [index for index, paper in enumerate(papers) if paper.id in paper_ids]}
                    for box in scene.hypotheses
                    for paper_ids in [set(box.papers)]
                ],
                "heatmap": _compute_heatmap(scene, viewport),
                "papers": paper_data,
                "table": _build_table(frame)
                | {"note": _describe_frame(frame, viewport.axes, hidden_paper_count)},
            }
        )
    return {
        "axes": frames[0].viewport.axes,
        "dimension_count": frames[0].scene.dimension_count,
        "frames": frame_data,
        "papers": {
            "ids": [paper.id for paper in papers],
            "titles": [paper.title for paper in papers],
            "dates": [f"{paper.date:%b %Y}" for paper in papers],
        },
    }


def _serialize_box(box: ChartBox, viewport: Viewport) -> Json:
    fields = ("id", "label", "colour", "description", "outline_only", "is_labelled")
    return {name: getattr(box, name) for name in fields} | {
        "low": viewport.project(box.low).tolist(),
        "high": viewport.project(box.high).tolist(),
        "children": [_serialize_box(child, viewport) for child in box.children],
    }


def _compute_heatmap(scene: Scene, viewport: Viewport) -> list[list[float]] | None:
    """Return the probability that the next concept is a new branch that covers each (y, x) of a grid."""
    if not scene.samples or not scene.parent.probability or any(box.outline_only for box in scene.children):
        return None
    lows, highs = (viewport.project(corners).T[:, :, None] for corners in scene.samples)
    covers_x, covers_y = ((lows <= _HEATMAP_GRID) & (highs >= _HEATMAP_GRID))[:2].astype(float)
    return (scene.parent.probability * covers_y.T @ covers_x / len(covers_x)).round(6).tolist()


def _serialize_papers(scene: Scene, viewport: Viewport, papers: Sequence[Paper]) -> Json:
    """Return one array per attribute of the papers in `viewport`. `groups` are indexes into `group_ids`."""
    if not scene.points:
        return {"indexes": []}
    indexes = np.array([index for index, paper in enumerate(papers) if paper.id in scene.groups], dtype=int)
    points = scene.points.take([papers[index].id for index in indexes])
    group_ids, groups = np.unique([scene.groups[id] for id in points.ids], return_inverse=True)
    coordinates = viewport.project(points.coordinates)
    is_visible = (abs(coordinates) <= 1).all(axis=1)
    return {
        "indexes": indexes[is_visible].tolist(),
        "coordinates": coordinates[is_visible].T.tolist(),
        "groups": groups[is_visible].tolist(),
        "is_uncertain": np.isin(points.ids, list(scene.uncertain_papers))[is_visible].tolist(),
        "group_ids": group_ids.tolist(),
    }


def _build_table(frame: Frame) -> Json:
    scene, points = frame.scene, frame.scene.points

    def build_row(kind: str, box: ChartBox, *cells: str) -> Json:
        row = {"kind": kind, "id": box.id, "label": box.label, "colour": box.colour, "cells": cells}
        return row | {"is_new": box.id in frame.new_concepts}

    if not points:
        rows = [
            build_row("concept", box, _format_fraction(box.containment), _format_probability(box.probability))
            for box in scene.children
        ]
        if scene.parent.probability:
            cells = ["", _format_probability(scene.parent.probability)]
            rows.append({"kind": "guess", "label": "A new branch", "colour": VOID_COLOUR, "cells": cells})
        return {"columns": [f"At step {frame.step}", "Inside", "Next"], "rows": rows}
    rows = [
        build_row(
            kind,
            box,
            f"{len(box.papers):,}",
            _format_fraction(
                box.contains(points.take(box.papers).coordinates).mean()
                if box.papers and box.containment is not None
                else None
            ),
            _format_fraction(box.containment),
        )
        for kind, boxes in (("concept", scene.children), ("guess", scene.labelled_hypotheses))
        for box in sorted(boxes, key=lambda box: -len(box.papers))
    ]
    if other_count := sum(not group for group in scene.groups.values()):
        label = "Other papers" if rows else "Its papers"
        rows.append({"kind": "other", "label": label, "cells": [f"{other_count:,}", "", ""]})
    return {"columns": [f"At step {frame.step}", "Papers", "Held", "Inside"], "rows": rows}


def _describe_frame(frame: Frame, axes: Axes, hidden_paper_count: int) -> str:
    scene = frame.scene
    sentences = []
    if scene.children:
        sentences += [
            *["Held: how many of its papers lie in a box."] * bool(scene.points),
            "Inside: how much of a box lies in its parent.",
            f"Counted over all {scene.dimension_count} dimensions.",
        ]
    if scene.uncertain_papers:
        sentences.append("A ring is a paper filed with a probability below 50%; it may lie outside its box.")
    if scene.points and min(axes) < LAYOUT_AXIS_COUNT:
        sentences.append(
            "Dimensions 1 and 2 group papers as they are filed; the others come from their text."
        )
    if not scene.points:
        sentences.append("Next: the chance that the topic's next concept appears there.")
    if not scene.points and any(child.outline_only for child in scene.children):
        sentences.append("Boxes that share concepts have to overlap, so these are drawn as outlines.")
    counts = {
        "Pairs that overlap here but are apart in another dimension": count_false_overlaps(scene, axes),
        "Children not drawn": frame.hidden_child_count,
        "Papers beyond the picture": hidden_paper_count,
    }
    return " ".join([*sentences, *(f"{name}: {count:,}." for name, count in counts.items() if count)])


def _format_probability(probability: float | None) -> str:
    return "" if probability is None else "<1%" if probability < 0.005 else f"{probability:.0%}"


def _format_fraction(fraction: float | None) -> str:
    """Round down, so that only full containment reads 100%."""
    return "" if fraction is None else f"{int(100 * fraction + 0.01)}%"
