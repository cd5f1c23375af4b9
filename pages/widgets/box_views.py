"""The charts of the Box space page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from gist.charts.box_data import Json, list_papers_in_region
from gist.charts.box_intervals import plot_intervals
from gist.charts.box_scene import select_axes
from gist.project.csv_exports import render_boxes_csv
from pages.widgets.box_chart import mount_box_chart, render_chart_page
from pages.widgets.box_hypotheses import find_selected_hypothesis, show_selected_hypothesis
from pages.widgets.box_papers import queue_paper_dialog, show_region
from pages.widgets.box_scenes import SceneHistory
from pages.widgets.downloads import show_download_button
from pages.widgets.navigation import set_query_params
from pages.widgets.text import escape_markdown, format_count
from pages.widgets.view import View

_PANEL_WIDTH = 280  # as the chart's table, which a panel replaces
_PLOTLY_CONFIG = {
    "displaylogo": False,
    "modeBarButtons": [["toImage"]],
    "toImageButtonOptions": {"format": "svg"},
}


def show_2d(view: View) -> None:
    hint = (
        "Click a paper or a box to open it. Drag to select papers. Amber is a hypothesis."
        if view.snapshot.points
        else "Click a box to open it. Amber is a guess: click a diamond for its box and papers."
    )
    _show_chart(view, "plane", 2, hint)


def show_3d(view: View) -> None:
    assert view.snapshot.boxes
    if view.snapshot.boxes.centers.shape[1] < 3:
        st.info("This topic's boxes have two dimensions.")
        return
    _show_chart(view, "space", 3, "Drag to turn it. Point at a label to single out its box.")


def show_animation(view: View) -> None:
    hint = (
        "Papers arrive in date order. Watch the amber voids: a box may form around one."
        if view.snapshot.points
        else "The frame is the parent at every step, so its children shrink in it as it grows."
    )
    _show_chart(view, "animation", 2, hint, is_animated=True)


def show_intervals(view: View) -> None:
    scene = SceneHistory(view).get_scene(view.snapshot)
    if not scene.children and not scene.labelled_hypotheses:
        st.info("This concept has no box inside it. Open its parent to see it among its siblings.")
        return
    figure = plot_intervals(scene)
    st.plotly_chart(figure, theme=None, config=_PLOTLY_CONFIG)
    hint = "A grey column is the parent. Two boxes are apart if their bars are apart in any column."
    _show_footer(view, hint, lambda: figure.to_html(_PLOTLY_CONFIG))


def _show_chart(view: View, name: str, axis_count: int, hint: str, is_animated: bool = False) -> None:
    """Show the chart, and beside it its table, or the panel of the selected hypothesis or region."""
    history, state, taxonomy = SceneHistory(view), st.session_state, view.snapshot.taxonomy
    scene = history.get_scene(view.snapshot)
    axes_key = f"boxes.axes.{view.topic.id}.{history.parent}.{history.space}.{axis_count}"
    axes = state.get(axes_key) or select_axes(list(history.scenes.values()), axis_count)
    region_key = f"{axes_key}.{axes}.region"

    def select(kind: str, value: Any) -> None:
        if kind == "paper":
            queue_paper_dialog(value)
            return
        if kind == "axes":
            state[axes_key] = tuple(value)
            return
        state[region_key] = value if kind == "region" else None
        set_query_params(guess=value if kind == "guess" else None)
        if kind == "concept":
            set_query_params(concept=value)
        elif kind == "guess" and scene.points and not is_animated:  # a void is small, so open its parent
            anchors = {hypothesis.name: hypothesis.context.anchor for hypothesis in view.snapshot.hypotheses}
            set_query_params(concept=anchors.get(value, history.parent))

    selection = find_selected_hypothesis(view)
    region = None if selection or is_animated else state.get(region_key)
    snapshots = history.snapshots if is_animated else [view.snapshot]
    data: Json = history.get_chart_data(snapshots, axes) | {
        "initial_frame": snapshots.index(view.snapshot),
        "is_animated": is_animated,
        "has_table": not (selection or region),
        "path": [(id, taxonomy.label(id)) for id in taxonomy.get_root_path(history.parent)],
        "concept": (selection and selection.concept) or view.concept,
        "hypothesis": selection and selection.is_open and selection.hypothesis.name,
        "region": region,
    }
    with st.container(horizontal=True, wrap=False, key="box-chart"):
        with st.container():
            mount_box_chart(f"boxes.{name}", data, select)
        if selection or region:
            with st.container(width=_PANEL_WIDTH, gap="xsmall", key="box-panel"):
                if selection:
                    show_selected_hypothesis(view, selection)
                elif region:
                    paper_ids = list_papers_in_region(
                        scene, history.get_viewport(view.snapshot, axes), region
                    )
                    show_region(view, scene, paper_ids, lambda: select("region", None))
    title = f"{taxonomy.label(history.parent)}, step {view.step}"
    _show_footer(view, hint, lambda: render_chart_page(data | {"has_table": True}, title))


def _show_footer(view: View, hint: str, render_page: Callable[[], str]) -> None:
    file_stem, snapshot = f"boxes-step-{view.step}", view.snapshot
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="box-footer"):
        st.caption(_describe_unfitted_concepts(view) or hint, width="stretch")
        options: dict[str, Any] = {"icon": ":material/download:", "size": "small"}
        show_download_button("Figure as a web page", render_page, f"{file_stem}.html", **options)
        show_download_button(
            "Coordinates as CSV", lambda: render_boxes_csv(snapshot), f"{file_stem}.csv", **options
        )


def _describe_unfitted_concepts(view: View) -> str:
    """Return a Markdown notice of the edits that no step has trained on, or "" if there are none."""
    concepts, unfitted_ids = view.snapshot.taxonomy.concepts, view.snapshot.unfitted_ids
    if not unfitted_ids:
        return ""
    label = min((concepts[id].label for id in unfitted_ids if id in concepts), default=None)
    example = f" (“{escape_markdown(label)}”{', …' * (len(unfitted_ids) > 1)})" if label else ""
    count_text = format_count(len(unfitted_ids), "edited concept")
    return f":orange[:material/edit:] The next step trains the boxes on {count_text}{example}."
