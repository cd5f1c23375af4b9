"""A taxonomy as a collapsible tree and as a graph. Clicking a concept selects it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from gist.charts.graph import (
    Graph,
    add_removed_concepts,
    extract_changed_paths,
    extract_subtree,
    render_graph,
)
from gist.charts.palette import KIND_COLOURS, KIND_DESCRIPTIONS
from gist.taxonomy.diff import Change, ChangeKind
from pages.widgets.components import mount_component
from pages.widgets.jobs import ensure_job
from pages.widgets.navigation import set_query_params, switch_page
from pages.widgets.text import format_count, render_chip, render_muted
from pages.widgets.view import View

_MAX_FULL_GRAPH_CONCEPTS = 60
_COUNTS_WAIT_SECONDS = 0.5


def show_tree(view: View) -> None:
    taxonomy, tree_container = view.snapshot.taxonomy, st.container()
    paper_counts = _load_paper_counts(view)
    concepts: dict[str, dict[str, Any]] = {
        id: {"names": concept.names, "children": [], "paperCount": paper_counts.get(id)}
        for id, concept in taxonomy.concepts.items()
    }
    for id, concept in taxonomy.concepts.items():
        if "label" in concept.generated_fields:
            concepts[id]["isGenerated"] = True
    for edge in sorted(taxonomy.edges, key=lambda edge: taxonomy.label(edge.child).casefold()):
        concepts[edge.parent]["children"].append(edge.child)
        if edge.status != "accepted":
            concepts[edge.child]["unreviewed"] = True
    for change in reversed(view.snapshot.changes):
        if change.concept in concepts:
            concepts[change.concept] |= {"change": change.kind, "colour": KIND_COLOURS[change.kind]}
    path = taxonomy.get_root_path(view.concept or taxonomy.root)
    data = {"topic": view.topic.id, "root": taxonomy.root, "concepts": concepts, "path": path}
    with tree_container:
        mount_component("tree", data, lambda concept: set_query_params(concept=concept))


def _load_paper_counts(view: View) -> Mapping[str, int]:
    """Return the paper count of each concept, or no counts while a background job computes them."""
    topic, snapshot = view.topic, view.snapshot
    if not snapshot.papers:
        return {}
    job = ensure_job(
        f"counts {snapshot.key} {view.library_revision}",
        "Filing the papers",
        lambda _: topic.get_assignments(snapshot).paper_counts,
        _COUNTS_WAIT_SECONDS,
    )
    return job.result or {}


def show_subtree(view: View, root: str, level_count: int, on_select: Callable[[str], None]) -> Graph:
    rendered_graph = _render_subtree(view, view.snapshot.key, view.head.key, root, level_count)
    _show_graph(rendered_graph, on_select)
    return rendered_graph


def show_changes(view: View) -> None:
    """Show the step's changes in the graph. Clicking a concept opens it on the Taxonomy page."""
    rendered_graph = _render_changes(view, view.snapshot.key, view.head.key)
    _show_graph(rendered_graph, lambda concept: switch_page("Taxonomy", concept=concept))


def render_kind_chip(kind: ChangeKind, text: str | None = None) -> str:
    return render_chip(text or kind, KIND_COLOURS[kind], KIND_DESCRIPTIONS[kind].capitalize())


def show_legend(changes: Sequence[Change]) -> None:
    kind_counts = Counter(change.kind for change in changes)
    entries = (
        f"{render_kind_chip(kind, format_count(n, kind))} {render_muted(KIND_DESCRIPTIONS[kind])}"
        for kind, n in kind_counts.items()
    )
    st.html(f'<div class="gist-legend">{"".join(f"<span>{entry}</span>" for entry in entries)}</div>')


@st.cache_resource(show_spinner=False, max_entries=24)
def _render_subtree(_view: View, key: str, head_key: str, root: str, level_count: int) -> Graph:
    full_taxonomy = _view.snapshot.taxonomy
    taxonomies = (snapshot.taxonomy for snapshot in _view.head.lineage)
    history = [
        extract_subtree(taxonomy, root, level_count) for taxonomy in taxonomies if root in taxonomy.concepts
    ]
    return render_graph(
        extract_subtree(full_taxonomy, root, level_count), _view.snapshot.changes, history, full_taxonomy
    )


@st.cache_resource(show_spinner=False, max_entries=24)
def _render_changes(_view: View, key: str, head_key: str) -> Graph:
    changes = _view.snapshot.changes
    full_taxonomy = add_removed_concepts(_view.snapshot.taxonomy, changes)
    if len(_view.head.taxonomy.concepts) > _MAX_FULL_GRAPH_CONCEPTS:
        return render_graph(
            extract_changed_paths(full_taxonomy, changes), changes, full_taxonomy=full_taxonomy
        )
    return render_graph(full_taxonomy, changes, [snapshot.taxonomy for snapshot in _view.head.lineage])


def _show_graph(rendered_graph: Graph, on_select: Callable[[str], None]) -> None:
    mount_component("graph", vars(rendered_graph), on_select)
