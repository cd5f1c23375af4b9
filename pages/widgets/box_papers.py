"""Lists of papers on the Box space page, and the panel of a selected region."""

from collections.abc import Callable, Sequence

import streamlit as st

from gist.charts.box_scene import Scene
from pages.widgets.decisions import show_decision_button
from pages.widgets.paper import show_paper_dialog
from pages.widgets.pickers import get_concept_labels, paginate
from pages.widgets.text import escape_markdown, format_count, render_headline
from pages.widgets.view import View

_OPEN_PAPER_KEY = "boxes.paper"


def queue_paper_dialog(paper_id: str) -> None:
    """Open the dialog of `paper_id` in the next script run. A callback cannot open one."""
    st.session_state[_OPEN_PAPER_KEY] = paper_id


def show_queued_paper_dialog(view: View) -> None:
    if paper_id := st.session_state.pop(_OPEN_PAPER_KEY, None):
        show_paper_dialog(view, paper_id)


def show_paper_list(view: View, paper_ids: Sequence[str], key: str) -> None:
    """Show one page of the titles of `paper_ids`, each as a button that opens the paper."""
    with st.container(key=f"list-box-papers-{key}", gap=None):
        rows = st.container(gap=None)
        page_ids = [id for _, id in paginate(paper_ids, f"boxes.papers.{key}", 25)]
        for id, paper in view.get_papers(page_ids).items():
            rows.button(
                escape_markdown(paper.title),
                f"boxes.papers.{key}.{id}",
                on_click=queue_paper_dialog,
                args=(id,),
                type="tertiary",
                width="stretch",
            )


def show_panel_header(title: str, on_close: Callable[[], None]) -> None:
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        st.html(render_headline(title), width="stretch")
        st.button("Close", type="tertiary", on_click=on_close)


def show_region(view: View, scene: Scene, paper_ids: Sequence[str], on_close: Callable[[], None]) -> None:
    """List `paper_ids`, the papers of a selected region, and offer to file them."""
    header = st.container()
    child_ids = {box.id for box in scene.children}
    remaining_ids = [id for id in paper_ids if scene.groups[id] not in child_ids]
    if 0 < len(remaining_ids) < len(paper_ids) and st.checkbox(
        f"Only the {len(remaining_ids):,} in none of these boxes", key="boxes.only_remaining"
    ):
        paper_ids = remaining_ids
    with header:
        show_panel_header(format_count(len(paper_ids), "paper"), on_close)
    if not paper_ids:
        st.caption("The region has no paper at this step.")
    elif view.editable:
        labels = get_concept_labels(view.snapshot.taxonomy)
        concept = st.selectbox(
            "File them under",
            list(labels)[1:],
            None,
            labels.__getitem__,
            "boxes.target",
            placeholder="File them under…",
            label_visibility="collapsed",
        )
        show_decision_button(
            view,
            f"File {format_count(len(paper_ids), 'paper')}",
            view.topic.review.file_papers,
            paper_ids,
            concept,
            type="primary",
            disabled=concept is None,
            width="stretch",
        )
    show_paper_list(view, paper_ids, "region")
