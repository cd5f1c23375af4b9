"""A taxonomy as an interactive pyvis graph, in one self-contained HTML page."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from gist.charts.layout import compute_layout, truncate_label
from gist.charts.palette import ACCENT_COLOUR, KIND_COLOURS, TEXT_COLOUR
from gist.taxonomy.diff import Change
from gist.taxonomy.model import Concept, Edge, Taxonomy

MAX_CONCEPTS = 120
MAX_LEVELS = 12
_VIEWPORT_SIZE = (1060, 560)  # pixels available on a laptop screen
_SCALE_RANGE = (0.8, 1.15)  # the graph overflows the viewport's height rather than shrink further
_MAX_HEIGHT = 2400
_MARGIN = 20
_REMOVAL_KINDS = ("merge", "retirement")
_UNCHANGED_COLOURS = {"background": "#f3f5f4", "border": "#c5d3d0"}
_OPTIONS = {
    "physics": False,
    "layout": {"improvedLayout": False},
    "interaction": {"hover": True, "tooltipDelay": 250, "selectConnectedEdges": False},
    "nodes": {"margin": {"top": 4, "bottom": 4, "left": 9, "right": 9}, "labelHighlightBold": False},
    "edges": {"hidden": True, "smooth": False},  # graph.html draws them between the nodes' sides
}


@dataclass(frozen=True)
class Graph:
    html: str
    payload: dict[str, Any]  # nodes, edges and view; posting it to a loaded page replaces that page's graph
    aspect_ratio: float  # height over width
    max_height: int  # pixels


def extract_subtree(taxonomy: Taxonomy, root: str, level_count: int) -> Taxonomy:
    """Return `root` and its descendants up to a depth of `level_count`."""
    depths = Taxonomy(root, taxonomy.concepts, taxonomy.edges).depths
    return _extract_subgraph(
        taxonomy, root, (concept for concept, depth in depths.items() if depth <= level_count)
    )


def extract_changed_paths(taxonomy: Taxonomy, changes: Sequence[Change]) -> Taxonomy:
    """Return the root's children and the paths to `changes`, limited to about `MAX_CONCEPTS` concepts."""
    visible = dict.fromkeys([taxonomy.root, *taxonomy.children[taxonomy.root][: MAX_CONCEPTS // 2]])
    for change in changes:
        for concept in (change.concept, *change.members):
            if concept in taxonomy.concepts and len(visible) < MAX_CONCEPTS:
                visible |= dict.fromkeys(taxonomy.get_root_path(concept))
    return _extract_subgraph(taxonomy, taxonomy.root, visible)


def add_removed_concepts(taxonomy: Taxonomy, changes: Sequence[Change]) -> Taxonomy:
    """Return `taxonomy` with the concepts that `changes` merged or retired, under their previous parents."""
    removals = [c for c in changes if c.kind in _REMOVAL_KINDS and c.concept not in taxonomy.concepts]
    concepts = {**taxonomy.concepts, **{c.concept: Concept(c.concept, c.label) for c in removals}}
    edges = (
        Edge(next((p for p in c.previous_parents if p in concepts), taxonomy.root), c.concept, "inferred")
        for c in removals
    )
    return Taxonomy(taxonomy.root, concepts, (*taxonomy.edges, *edges))


def count_legible_levels(taxonomy: Taxonomy, root: str) -> int:
    """Return how many levels under `root` fit within `MAX_CONCEPTS`; at least one."""
    level_sizes = Counter(Taxonomy(root, taxonomy.concepts, taxonomy.edges).depths.values())
    level_count = sum(total <= MAX_CONCEPTS for total in accumulate(level_sizes.values())) - 1
    return min(max(1, level_count), MAX_LEVELS)


def render_graph(
    taxonomy: Taxonomy,
    changes: Sequence[Change] = (),
    history: Sequence[Taxonomy] = (),
    full_taxonomy: Taxonomy | None = None,
) -> Graph:
    """Render `taxonomy`, colouring each changed concept by kind. The layout is shared with `history`.

    If `taxonomy` is a subgraph of `full_taxonomy`, a truncated node shows its number of hidden descendants.
    """
    from pyvis.network import Network

    layout = compute_layout(taxonomy, history, *_VIEWPORT_SIZE)
    change_by_concept = {change.concept: change for change in reversed(changes)}
    network = Network(cdn_resources="in_line")
    for concept in taxonomy.concepts.values():
        x, y = layout.anchors[concept.id]
        style = _get_node_style(concept.id == taxonomy.root, change_by_concept.get(concept.id))
        title = change_by_concept[concept.id].summary if concept.id in change_by_concept else concept.label
        hidden_count = (
            len(full_taxonomy.get_descendants(concept.id))
            if full_taxonomy and not taxonomy.children[concept.id]
            else 0
        )
        network.add_node(
            concept.id,
            truncate_label(concept.label),
            "box",
            x=x,
            y=y,
            title=title,
            hiddenCount=hidden_count,
            **style,
        )
    for edge in taxonomy.edges:
        network.add_edge(edge.parent, edge.child, dashes=edge.origin == "inferred")
    nodes, edges, *_ = network.get_network_data()
    width = layout.right - layout.left + _MARGIN
    view = {"x": (layout.left + layout.right) / 2, "width": width, "height": layout.height}
    payload = {"data": {"nodes": nodes, "edges": edges}, "view": view}
    html = _load_template().render(payload=payload, options=_OPTIONS)
    min_height, max_height = (scale * layout.height for scale in _SCALE_RANGE)
    return Graph(
        html,
        payload,
        layout.height / width,
        round(min(max_height, max(min_height, _VIEWPORT_SIZE[1]), _MAX_HEIGHT)),
    )


def _extract_subgraph(taxonomy: Taxonomy, root: str, ids: Iterable[str]) -> Taxonomy:
    concepts = {id: taxonomy.concepts[id] for id in ids}
    edges = (edge for edge in taxonomy.edges if edge.parent in concepts and edge.child in concepts)
    return Taxonomy(root, concepts, tuple(edges))


def _get_node_style(is_root: bool, change: Change | None) -> Mapping[str, Any]:
    fill = KIND_COLOURS[change.kind] if change else ACCENT_COLOUR if is_root else None
    colour, font_colour = (
        ({"background": fill, "border": fill}, "white") if fill else (_UNCHANGED_COLOURS, TEXT_COLOUR)
    )
    if change and change.kind in _REMOVAL_KINDS:
        colour, font_colour = (
            {"background": "white", "border": KIND_COLOURS[change.kind]},
            KIND_COLOURS[change.kind],
        )
    highlight = {**colour, "border": TEXT_COLOUR}
    return {
        "color": {**colour, "highlight": highlight, "hover": highlight},
        "font": {"size": 16, "face": "Helvetica, Arial, sans-serif", "color": font_colour},
    }


@cache
def _load_template() -> Any:
    """Return a template that inlines pyvis's vis-network. pyvis's own page loads Bootstrap from a CDN."""
    from pyvis.network import Network

    source = Path(__file__).with_name("graph.html").read_text(encoding="utf-8")
    return Network(cdn_resources="in_line").templateEnv.from_string(source)
