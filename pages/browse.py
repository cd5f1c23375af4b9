"""Browse: a step's taxonomy, or a saved programme, as tracks and sessions with their papers."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from gist.charts.programme_map import assign_track_hues, plot_treemap
from gist.programme.values import Overview, SessionView, count_papers
from pages.widgets.decisions import show_undo_bar
from pages.widgets.navigation import get_query_param, set_query_params, show_link
from pages.widgets.paper_list import show_paper_list
from pages.widgets.pickers import control_widget, format_step, paginate
from pages.widgets.programme_papers import render_paper_list
from pages.widgets.shell import open_page
from pages.widgets.text import format_count, render_metrics, render_muted
from pages.widgets.view import View

MAX_PREVIEW_PAPERS = 8  # per session, unless only one session is displayed
_TAXONOMY_SOURCE = ""  # no programme has this name


def pick_source(view: View) -> Overview | None:
    programmes = {saved.name: saved for saved in view.project.programmes.list_programmes()}
    source_labels = {name: f"Programme: {name}" for name in programmes}
    if view.has_topic and view.snapshot.papers:
        source_labels = {_TAXONOMY_SOURCE: f"Taxonomy: {format_step(view.snapshot.step)}", **source_labels}
    if not source_labels:
        return None
    source = (
        str(get_query_param("programme"))
        if get_query_param("programme") in source_labels
        else next(iter(source_labels))
    )
    widget_options = control_widget(
        "browse.source",
        source,
        lambda name: set_query_params(programme=name or None, track=None, session=None),
    )
    st.selectbox("Show", list(source_labels), format_func=source_labels.__getitem__, **widget_options)
    if source:
        return programmes[source].build_overview()
    with st.spinner("Filing the papers…"):
        return view.topic.exports.overview(view.snapshot)


def pick_filter(
    parameter: str, label: str, options: dict[str, str], **cleared_parameters: None
) -> str | None:
    selected_option = get_query_param(parameter) if get_query_param(parameter) in options else None
    widget_options = control_widget(
        f"browse.{parameter}",
        selected_option,
        lambda value: set_query_params(**{parameter: value}, **cleared_parameters),
    )
    st.selectbox(label, list(options), None, options.__getitem__, placeholder="All", **widget_options)
    return selected_option


def open_tile(overview: Overview) -> None:
    for point in st.session_state["browse.map"].selection.points:
        kind, _, name = point.get("id", "").partition(":")
        if kind == "track":
            set_query_params(track=None if name == get_query_param("track") else name, session=None)
        for group in overview.groups:
            if (kind, name) == ("session", group.id):
                set_query_params(
                    track=group.track, session=None if name == get_query_param("session") else name
                )


def show_topic_groups(view: View, groups: Sequence[SessionView], hues: dict[str, int], key: str) -> None:
    """Show one list with scores and filing controls, or else a card for each of several `groups`."""
    root = view.snapshot.taxonomy.root
    if len(groups) == 1:
        st.html(render_heading(groups[0], hues))
        source = groups[0].concept or root
    elif st.toggle("One list, with scores and reasons", key="browse.list"):
        track_ids = {group.id.removesuffix(f"/{group.concept}") for group in groups}
        source = track_ids.pop() if len(track_ids) == 1 and get_query_param("track") else root
    else:
        show_groups(groups, hues, key)
        return
    show_paper_list(view, list(dict.fromkeys(p.id for group in groups for p in group.papers)), source, key)


def show_groups(groups: Sequence[SessionView], hues: dict[str, int], key: str) -> None:
    if len(groups) == 1:
        st.html(render_heading(groups[0], hues))
        st.html(render_paper_list(paper for _, paper in paginate(groups[0].papers, key, 40)))
        return
    visible_groups = paginate(groups, key, 12)
    for start in range(0, len(visible_groups), 2):
        for (_, group), column in zip(visible_groups[start : start + 2], st.columns(2), strict=False):
            with column.container(border=True, height="stretch", gap="xsmall"):
                st.html(render_heading(group, hues) + render_paper_list(group.papers[:MAX_PREVIEW_PAPERS]))
                if group.concept or len(group.papers) > MAX_PREVIEW_PAPERS:
                    st.button(
                        f"All {len(group.papers):,} papers" if len(group.papers) > 1 else "Open",
                        f"browse.open.{group.id}",
                        type="tertiary",
                        on_click=set_query_params,
                        kwargs={"track": group.track, "session": group.id},
                    )


def render_heading(group: SessionView, hues: dict[str, int]) -> str:
    notes = " · ".join(filter(None, (group.track, format_count(len(group.papers), "paper"), group.location)))
    style = f"border-left:4px solid hsl({hues[group.track]},38%,66%);padding-left:.6rem;margin-bottom:.5rem"
    return f'<div style="{style}"><b>{escape(group.name)}</b><br>{render_muted(notes)}</div>'


def show_page(view: View) -> None:
    controls = st.container(horizontal=True)
    with controls:
        overview = pick_source(view)
    if overview is None:
        st.info("There is nothing to browse yet. Build a programme, or run a step of a topic.")
        show_link("Sessions", "Build a programme")
        show_link("Timeline", "Go to the Timeline")
        return
    is_topic = any(group.concept for group in overview.groups)
    if is_topic:
        show_undo_bar(view)
    with controls:
        query = get_query_param("q") or ""
        widget_options = control_widget(
            "browse.query", query, lambda text: set_query_params(q=text.strip() or None)
        )
        st.text_input("Search", placeholder="Words, authors or ids", max_chars=200, **widget_options)
        matches = overview.filter_papers(query)
        track = pick_filter("track", "Track", {name: name for name in matches.tracks}, session=None)
        groups = matches.tracks[track] if track else list(matches.groups)
        session = pick_filter("session", "Session", {group.id: group.name for group in groups})
    if not groups:
        st.info("No paper matches. Try fewer words.")
        return
    hues = assign_track_hues(overview)
    counts = {
        "track": 1 if track else len(matches.tracks),
        "session": len(groups),
        "paper": count_papers(groups),
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(render_metrics((f"{size:,}", noun + "s" * (size != 1)) for noun, size in counts.items()))
        for group in overview.groups:
            if is_topic and group.concept == view.snapshot.taxonomy.root and group.id != session:
                st.button(
                    f"List the {len(group.papers):,} unfiled",
                    type="tertiary",
                    on_click=set_query_params,
                    kwargs={"track": group.track, "session": group.id, "q": None},
                )
    st.plotly_chart(
        plot_treemap(Overview(tuple(groups)), hues, session),
        theme=None,
        key="browse.map",
        on_select=lambda: open_tile(overview),
        selection_mode="points",
        config={"displayModeBar": False},
    )
    visible_groups, key = [g for g in groups if session in (None, g.id)], f"browse.{track}.{session}.{query}"
    if is_topic:
        show_topic_groups(view, visible_groups, hues, key)
    else:
        show_groups(visible_groups, hues, key)


with open_page("Browse", "Tracks, sessions and their papers. Click a tile to open it.") as view:
    show_page(view)
