"""A topic's papers with their scores and reasons, and the controls that file a selection of them."""

from collections.abc import Mapping, Sequence

import streamlit as st

from gist.assignment.result import PaperAssignments
from pages.widgets.login import is_logged_in
from pages.widgets.messages import display_errors
from pages.widgets.paper import commit_decision, render_assignments, show_paper_dialog
from pages.widgets.pickers import get_concept_labels, paginate
from pages.widgets.text import escape_markdown
from pages.widgets.view import View

_PAGE_SIZE = 10


def load_assignments(view: View) -> PaperAssignments:
    with st.spinner("Filing the papers…"):
        return view.topic.get_assignments(view.snapshot)


@st.fragment
def show_paper_list(view: View, paper_ids: Sequence[str], source: str, key: str) -> None:
    """List `paper_ids`, which are under the concept `source`. Move and Unfile take papers out of `source`.

    `key` identifies the list. The selection spans its pages, and ends when `key` or the snapshot changes.
    """
    if not is_logged_in():  # a fragment reruns without the page's login check
        st.rerun()
    selection_key = f"{key}.{view.snapshot.key}"
    if st.session_state.get("papers.selection.key") != selection_key:
        st.session_state.update({"papers.selection.key": selection_key, "papers.selection": set()})
    selection: set[str] = st.session_state["papers.selection"]
    with display_errors():
        if view.editable:
            _show_actions(view, paper_ids, selection, source)
        list_container = st.container(gap="xsmall", key="paper-list")
        page_ids = [id for _, id in paginate(paper_ids, f"papers.{key}", _PAGE_SIZE)]
        with list_container:
            _show_rows(view, page_ids, selection)


def _show_rows(view: View, paper_ids: Sequence[str], selection: set[str]) -> None:
    assignments = view.topic.describe_papers(paper_ids, view.snapshot)
    is_curated = view.topic.get_assignments(view.snapshot).is_curated
    for id, paper in view.get_papers(paper_ids).items():
        title = escape_markdown(paper.title)
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            if view.editable:
                _show_checkbox(f"Select {title}", f"select.{id}", [id], selection, is_label_visible=False)
            with st.container(gap=None):
                if st.button(
                    f"{title} :gray[({paper.formatted_year})]", f"papers.open.{id}", type="tertiary"
                ):
                    show_paper_dialog(view, id)
                st.html(render_assignments(assignments[id], is_curated(id)))


def _show_checkbox(
    label: str, key: str, paper_ids: Sequence[str], selection: set[str], is_label_visible: bool = True
) -> None:
    """Show a checkbox that adds `paper_ids` to `selection`, or removes them."""
    key, state = f"papers.{key}", st.session_state
    state[key] = selection.issuperset(paper_ids)
    st.checkbox(
        label,
        key=key,
        on_change=lambda: (selection.update if state[key] else selection.difference_update)(paper_ids),
        label_visibility="visible" if is_label_visible else "collapsed",
    )


def _show_actions(view: View, paper_ids: Sequence[str], selection: set[str], source: str) -> None:
    review, labels = view.topic.review, get_concept_labels(view.snapshot.taxonomy)
    selected_ids = [id for id in paper_ids if id in selection]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _show_checkbox(f"All {len(paper_ids):,}", "all", paper_ids, selection)
        target = _pick_target(labels)
        is_incomplete = not (selected_ids and target)
        with st.container(horizontal=True, gap="xsmall", width="content"):
            if st.button("Move", "papers.move", type="primary", disabled=is_incomplete):
                commit_decision(view, review.move_papers, selected_ids, source, target)
            if st.button("File also", "papers.add", disabled=is_incomplete):
                commit_decision(view, review.file_papers, selected_ids, target, True)
            if st.button("Unfile", "papers.unfile", disabled=not selected_ids):
                commit_decision(view, review.unfile_papers, selected_ids, source)
            has_decision = not view.snapshot.active_overrides.filed_papers.keys().isdisjoint(selected_ids)
            if st.button("Reset", "papers.reset", disabled=not has_decision):
                commit_decision(view, review.reset_papers, selected_ids)
        st.caption(f"{len(selected_ids):,} selected", width="content")


def _pick_target(labels: Mapping[str, str]) -> str | None:
    return st.selectbox(
        "Target concept",
        list(labels)[1:],
        None,
        labels.__getitem__,
        key="papers.target",
        placeholder="Choose a concept to file under",
        label_visibility="collapsed",
        width=320,
    )
