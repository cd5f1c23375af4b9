"""A tree layout with the branches to the right of the root, or on both sides of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gist.taxonomy.model import Taxonomy

ROW_HEIGHT = 30.0
MAX_LABEL_LENGTH = 40
_CHARACTER_WIDTH = 7.8
_PADDING = 18.0
_GUTTER = 34.0
_MIN_LEGIBLE_SCALE = 0.62
_MAX_RESERVED_FRACTION = 0.4  # of the concept count: positions reserved for other steps' concepts


@dataclass(frozen=True)
class Layout:
    """Node positions. An anchor is the midpoint of a node's side facing the root, or the root's centre."""

    anchors: Mapping[str, tuple[float, float]]
    left: float
    right: float
    height: float

    def get_scale(self, width: float, height: float) -> float:
        """Return the scale for a `width` by `height` viewport. Only the height may overflow: pages scroll."""
        return min(1.0, width / (self.right - self.left), max(height / self.height, _MIN_LEGIBLE_SCALE))


def compute_layout(visible: Taxonomy, history: Sequence[Taxonomy], width: float, height: float) -> Layout:
    """Return the layout of `visible` that has the largest scale in a `width` by `height` viewport.

    `history` holds the taxonomy of each step, oldest first. Unless the steps differ too much, positions are
    reserved for the concepts of all of them, so that nodes do not move between steps.
    """
    steps = [*reversed(history), visible]
    all_concepts = {concept for taxonomy in steps for concept in taxonomy.concepts}
    if len(all_concepts) > (1 + _MAX_RESERVED_FRACTION) * max(len(taxonomy.concepts) for taxonomy in steps):
        steps = [visible]
    tree = _Tree(steps, visible)
    branches = tree.children[tree.root]
    row_counts = [tree.count_rows(branch) for branch in branches]
    split_index = min(
        range(len(row_counts) + 1), key=lambda index: abs(sum(row_counts[:index]) - sum(row_counts[index:]))
    )
    layouts = (
        tree.build_layout([], branches),
        tree.build_layout(branches[:split_index], branches[split_index:]),
    )
    return max(layouts, key=lambda layout: layout.get_scale(width, height))


def truncate_label(label: str) -> str:
    return label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1].rstrip() + "…"


class _Tree:
    """A spanning tree. A concept's parent is from the first of `taxonomies` that agrees with `visible`."""

    def __init__(self, taxonomies: Sequence[Taxonomy], visible: Taxonomy) -> None:
        self.root = taxonomies[0].root
        self.children: dict[str, list[str]] = defaultdict(list)
        self.labels: dict[str, str] = {}
        parents: dict[str, str] = {}
        for taxonomy in taxonomies:
            for concept in taxonomy.depths:
                if concept not in self.labels:
                    self.labels[concept] = taxonomy.label(concept)
                    if concept != self.root:
                        parents[concept] = taxonomy.get_root_path(concept)[-2]
        for concept in list(visible.depths)[1:]:
            ancestor = parents[concept]
            while ancestor not in visible.concepts:
                ancestor = parents[ancestor]
            if ancestor != (parent := visible.get_root_path(concept)[-2]):
                parents[concept] = parent
        for concept in sorted(parents, key=lambda concept: self.labels[concept].casefold()):
            self.children[parents[concept]].append(concept)

    def count_rows(self, concept: str) -> int:
        return sum(map(self.count_rows, self.children[concept])) or 1

    def build_layout(self, left: Sequence[str], right: Sequence[str]) -> Layout:
        anchors = {self.root: (0.0, 0.0)}
        start_x = self._estimate_width(self.root) / 2 + _GUTTER
        extents = [
            self._position_siblings(side, start_x, sign, anchors) for side, sign in ((left, -1), (right, 1))
        ]
        row_count = max(1, *(sum(map(self.count_rows, side)) for side in (left, right)))
        return Layout(anchors, -extents[0], extents[1], (row_count + 1) * ROW_HEIGHT)

    def _position_siblings(
        self, siblings: Sequence[str], x: float, direction: int, anchors: dict, y: float = 0.0
    ) -> float:
        """Centre `siblings` on `y`, starting at distance `x`. Return their subtrees' horizontal extent."""
        top, extent = y - sum(map(self.count_rows, siblings)) * ROW_HEIGHT / 2, x
        children_x = x + max(map(self._estimate_width, siblings), default=0) + _GUTTER
        for concept in siblings:
            span = self.count_rows(concept) * ROW_HEIGHT
            anchors[concept] = (direction * x, top + span / 2)
            extent = max(
                extent,
                self._position_siblings(
                    self.children[concept], children_x, direction, anchors, top + span / 2
                ),
            )
            top += span
        return extent

    def _estimate_width(self, concept: str) -> float:
        return len(truncate_label(self.labels[concept])) * _CHARACTER_WIDTH + _PADDING
