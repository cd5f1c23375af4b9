"""The geometry of one parent box with its children, hypotheses and papers, as input to the box charts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from gist.boxes.geometry import Boxes, Points, compute_containment
from gist.emergence.values import Hypothesis
from gist.numerics.arrays import Flags, Floats, Vectors
from gist.taxonomy.model import Taxonomy

if TYPE_CHECKING:
    from gist.assignment.result import PaperAssignments

type Axes = tuple[int, ...]

MAX_CHILDREN = 40
VOID_COLOUR = "#a86400"
_COLOURS = (
    *("#0f6b6b", "#c4474f", "#3b73c4", "#6f7f1f", "#8a5cc2", "#1f8aa8"),
    *("#b5488f", "#2e9150", "#27408b", "#7d4b3a", "#56606e", "#6b2d7a"),
)
_MAX_LABELLED_HYPOTHESES = 3
_MAX_GRANDCHILDREN = 200
_UNTRAINED_PADDING = 0.02  # of the parent's size, so that a box around one paper is visible


@dataclass(frozen=True, eq=False)
class ChartBox:
    id: str  # a concept's id, or a hypothesis's name
    label: str
    low: Floats | Vectors  # (d,)
    high: Floats | Vectors
    colour: str = VOID_COLOUR
    description: str = ""
    children: tuple[ChartBox, ...] = ()  # set only for the children of the scene's parent
    containment: float | None = None  # in the parent, over all dimensions; None for a box not yet trained
    outline_only: bool = False  # because a fill would hide other boxes
    is_labelled: bool = False  # one of the few hypotheses that the chart names
    papers: tuple[str, ...] = ()
    probability: float | None = None  # from `add_priors`; for the parent, that of a new branch

    def contains(self, coordinates: Vectors) -> Flags:
        """Return whether each row of the (n, d) `coordinates` is inside on every axis."""
        return ((self.low <= coordinates) & (coordinates <= self.high)).all(axis=1)


@dataclass(frozen=True, eq=False)
class Scene:
    parent: ChartBox
    children: tuple[ChartBox, ...]  # largest first
    hypotheses: tuple[ChartBox, ...]  # in the parent's subtree, best first
    points: Points | None  # of the whole step
    groups: Mapping[str, str] = field(default_factory=dict)  # paper id: the id of its child or void, or ""
    uncertain_papers: frozenset[str] = frozenset()  # filed, but with a low probability
    samples: tuple[Floats, Floats] | None = None  # from `add_priors`: the (lows, highs) of new branches

    @property
    def dimension_count(self) -> int:
        return len(self.parent.low)

    @property
    def labelled_hypotheses(self) -> tuple[ChartBox, ...]:
        return tuple(box for box in self.hypotheses if box.is_labelled)


def assign_colours(parent: str, history: Sequence[Taxonomy]) -> Mapping[str, str]:
    """Return a stable colour for each child of `parent` in `history`.

    A new child gets the colour that its siblings use least.
    """
    colours: dict[str, str] = {}
    for taxonomy in history:
        children = sorted(taxonomy.children.get(parent, ()))
        colour_counts = Counter(colours.get(child) for child in children)
        for child in children:
            if child not in colours:
                colours[child] = min(_COLOURS, key=colour_counts.__getitem__)
                colour_counts[colours[child]] += 1
    return colours


def build_scene(
    taxonomy: Taxonomy,
    boxes: Boxes,
    points: Points | None,
    hypotheses: Sequence[Hypothesis],
    parent: str,
    colours: Mapping[str, str],
) -> Scene:
    """Return the scene of `parent`, without papers. Concepts without a box are omitted."""
    lows, highs = boxes.lows, boxes.highs

    def list_largest_children(concept: str, max_count: int) -> list[str]:
        children = sorted(child for child in taxonomy.children[concept] if child in boxes.rows)
        return sorted(children, key=lambda child: -boxes.offsets[boxes.rows[child]].sum())[:max_count]

    def build_box(concept: str) -> ChartBox:
        return ChartBox(
            concept, taxonomy.label(concept), lows[boxes.rows[concept]], highs[boxes.rows[concept]]
        )

    def build_child_box(child: str, max_grandchildren: int) -> ChartBox:
        descendant_count = len(taxonomy.get_descendants(child))
        return replace(
            build_box(child),
            colour=colours[child],
            description=f"{descendant_count:,} below it" if descendant_count else "No concept below it",
            children=tuple(
                replace(build_box(grandchild), description=f"Under {taxonomy.label(child)}")
                for grandchild in list_largest_children(child, max_grandchildren)
            ),
            containment=float(compute_containment(boxes, boxes.rows[parent], boxes.rows[child])),
        )

    child_ids = list_largest_children(parent, MAX_CHILDREN)
    children = [build_child_box(id, _MAX_GRANDCHILDREN // len(child_ids)) for id in child_ids]
    # Boxes with a descendant in common must overlap. If many do, their fills make the chart unreadable.
    if (_compute_overlaps(children, lows.shape[1]) > 0).all(axis=1).sum() > max(3, len(children) / 2):
        children = [replace(box, children=(), outline_only=True) for box in children]

    anchors = {parent, *taxonomy.get_descendants(parent)}
    labelled = [h for h in hypotheses if h.context.anchor == parent and h.context.kind != "abstraction"]
    if points:
        labelled += [h for h in hypotheses if h.context.anchor in anchors - {parent}]
    hypothesis_boxes = (
        ChartBox(
            hypothesis.name,
            f"{hypothesis.name}?",
            np.subtract(hypothesis.center, hypothesis.offset),
            np.add(hypothesis.center, hypothesis.offset),
            description=hypothesis.context.describe(taxonomy),
            is_labelled=hypothesis in labelled[:_MAX_LABELLED_HYPOTHESES],
            papers=tuple(id for id in hypothesis.papers if points and id in points.rows),
        )
        for hypothesis in hypotheses
        if hypothesis.context.anchor in anchors
    )
    return Scene(build_box(parent), tuple(children), tuple(hypothesis_boxes), points)


def add_papers(scene: Scene, assignments: PaperAssignments, colours: Mapping[str, str]) -> Scene:
    """Return `scene`, which must have points, with the papers of its parent and of its hypotheses.

    A child that was added after the step gets the bounding box of its papers, or of those that a curator
    filed if there are any. Papers outside the parent's box do not enlarge it.
    """
    points, taxonomy = scene.points, assignments.taxonomy
    assert points

    def list_papers(concept: str) -> tuple[str, ...]:
        return tuple(id for id in assignments.list_papers(concept) if id in points.rows)

    children = [replace(box, papers=list_papers(box.id)) for box in scene.children]
    padding = _UNTRAINED_PADDING * (scene.parent.high - scene.parent.low)
    for id in sorted(taxonomy.children[scene.parent.id]):
        if (
            len(children) < MAX_CHILDREN
            and all(box.id != id for box in children)
            and (ids := list_papers(id))
        ):
            filed_ids = [paper for paper in ids if assignments.is_example[assignments.rows[paper]]]
            coordinates = points.take(filed_ids or ids).coordinates
            is_in_parent = scene.parent.contains(coordinates)
            coordinates = coordinates[is_in_parent] if is_in_parent.any() else coordinates
            low, high = coordinates.min(axis=0) - padding, coordinates.max(axis=0) + padding
            description = "Drawn around its papers until the next step trains its box"
            children.append(ChartBox(id, taxonomy.label(id), low, high, colours[id], description, papers=ids))

    groups = dict.fromkeys(list_papers(scene.parent.id), "")
    if children:
        columns = [assignments.columns[box.id] for box in children]
        scores = (assignments.subtree_probabilities * assignments.is_in_subtree)[:, columns]
        best_columns, is_in_child = scores.argmax(axis=1).tolist(), scores.any(axis=1).tolist()
        groups |= {
            id: children[best_columns[row]].id for id in groups if is_in_child[row := assignments.rows[id]]
        }
    for box in reversed(scene.hypotheses):
        for id in filter(assignments.rows.__contains__, box.papers):
            is_curated = assignments.is_example[assignments.rows[id]] and groups.get(id)
            groups[id] = box.id if box.is_labelled and not is_curated else groups.get(id, "")
    is_uncertain = assignments.is_uncertain & assignments.is_assigned.any(axis=1)
    uncertain_papers = frozenset(id for id in groups if is_uncertain[assignments.rows[id]])
    return replace(scene, children=tuple(children), groups=groups, uncertain_papers=uncertain_papers)


def select_axes(scenes: Sequence[Scene], axis_count: int) -> Axes:
    """Return the `axis_count` axes on which the children of `scenes` overlap least. Lower axes win ties."""
    dimension_count = scenes[0].dimension_count
    overlaps = np.concatenate([_compute_overlaps(scene.children, dimension_count) for scene in scenes])
    if not scenes[0].points:  # such boxes rarely overlap, so count the pairs that do
        overlaps = np.ceil(overlaps)
    pair_overlaps = overlaps.T @ overlaps
    axes = min(combinations(range(dimension_count), 2), key=pair_overlaps.__getitem__)
    if axis_count == 2:
        return axes
    remaining_overlaps, totals = overlaps[:, axes].prod(axis=1) @ overlaps, overlaps.sum(axis=0)
    other_axes = (axis for axis in range(dimension_count) if axis not in axes)
    return (*axes, min(other_axes, key=lambda axis: (remaining_overlaps[axis], totals[axis])))


def count_false_overlaps(scene: Scene, axes: Axes) -> int:
    """Count the pairs of children that overlap on `axes` but not in all dimensions."""
    overlaps = _compute_overlaps(scene.children, scene.dimension_count) > 0
    return int((overlaps[:, axes].all(axis=1) & ~overlaps.all(axis=1)).sum())


def _compute_overlaps(chart_boxes: Sequence[ChartBox], dimension_count: int) -> Floats:
    """Return the intersection over union of the intervals of each pair of `chart_boxes`, shape (pairs, d)."""
    corners = np.array([(box.low, box.high) for box in chart_boxes]).reshape(-1, 2, dimension_count)
    pairs = corners[np.array(np.triu_indices(len(corners), 1))]
    lows, highs = pairs[:, :, 0], pairs[:, :, 1]
    intersections = (highs.min(axis=0) - lows.max(axis=0)).clip(min=0)
    return intersections / (highs.max(axis=0) - lows.min(axis=0)).clip(min=1e-9)
