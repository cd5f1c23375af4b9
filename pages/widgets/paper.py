"""The dialog of one paper: its metadata, its concepts with scores and reasons, and the filing controls."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from html import escape
from textwrap import shorten
from typing import Any

import streamlit as st

from gist.assignment.values import Assignment
from gist.charts.palette import ACCENT_COLOUR, MUTED_COLOUR
from gist.corpus.paper import Paper
from gist.curation.values import Decision
from pages.widgets.decisions import get_session_decision_times
from pages.widgets.login import is_logged_in
from pages.widgets.messages import display_errors, queue_toast
from pages.widgets.navigation import show_link
from pages.widgets.pickers import get_concept_labels
from pages.widgets.text import format_paper_date, render_chip, render_headline, render_muted
from pages.widgets.view import View

_MAX_AUTHORS_LENGTH = 300


@st.dialog("Paper", width="large")
def show_paper_dialog(view: View, paper_id: str) -> None:
    """Open the dialog. Call it from a page's body or a fragment, not from a callback."""
    if not is_logged_in():  # a dialog reruns without the page's login check
        st.rerun()
    with display_errors():
        if (paper := view.get_papers([paper_id]).get(paper_id)) is None:
            st.caption("The library has no such paper.")
            return
        text_column, concepts_column = st.columns([6, 5], gap="large")
        (summary,) = view.project.library.get_summaries([paper_id])  # its URL falls back to arXiv or the DOI
        text_column.html(_render_metadata(replace(paper, url=summary.url)))
        if view.has_topic:
            with concepts_column:
                _show_concepts(view, paper_id)


def render_assignments(assignments: Sequence[Assignment], is_example: bool) -> str:
    """Return HTML with a score, a path and a reason for each of `assignments`."""
    rows = [
        (
            render_chip("filed" if is_example else f"{item.score:.0%}", ACCENT_COLOUR),
            f"{escape(' › '.join(item.path[1:]))}<br>{render_muted(item.reason)}",
        )
        for item in assignments
    ]
    reason = "You unfiled it." if is_example else "No concept fits it."
    rows = rows or [(render_chip("unfiled", MUTED_COLOUR), render_muted(reason))]
    cells = "".join(f"<span>{chip}</span><span>{text}</span>" for chip, text in rows)
    return f'<div class="gist-rows gist-assignments">{cells}</div>'


def commit_decision(view: View, action: Callable[..., Decision], *arguments: Any) -> None:
    """Call `action(*arguments)` from a dialog or a fragment, and rerun the whole page."""
    decision = action(*arguments)
    get_session_decision_times(view).add(decision.time)
    queue_toast(f"{decision.summary}.")
    st.rerun()


def _render_metadata(paper: Paper) -> str:
    notes = [render_muted(f"{format_paper_date(paper)} · {paper.id}")]
    if paper.url and paper.url.lower().startswith(("https://", "http://")):
        attributes = f'href="{escape(paper.url)}" target="_blank" rel="noopener noreferrer"'
        notes.append(f'<a {attributes} style="color:{ACCENT_COLOUR}">Open the paper</a>')
    authors = escape(shorten(", ".join(paper.authors), _MAX_AUTHORS_LENGTH, placeholder=" …"))
    abstract = escape(paper.abstract) or render_muted("It has no abstract.")
    return (
        f"{render_headline(paper.title)}<div>{authors}</div><div>{' &nbsp;'.join(notes)}</div>"
        f'<div class="gist-abstract">{abstract}</div>'
    )


def _show_concepts(view: View, paper_id: str) -> None:
    snapshot, taxonomy = view.snapshot, view.snapshot.taxonomy
    assignments = view.topic.describe_papers([paper_id], snapshot).get(paper_id)
    if assignments is None:
        st.caption(f"It is not among the topic's papers at step {view.step}.")
        return
    is_example = view.topic.get_assignments(snapshot).is_curated(paper_id)
    st.html(f"<b>Filed under</b>{render_assignments(assignments, is_example)}")
    if view.editable:
        _show_controls(view, paper_id, [item.concept for item in assignments], is_example)
    mentioned_ids = {edge.child for edge in taxonomy.edges if any(e.paper == paper_id for e in edge.evidence)}
    if mentioned_ids:
        labels = ", ".join(sorted(map(taxonomy.label, mentioned_ids)))
        st.html(f"<b>Its section mentions</b><br>{render_muted(labels)}")
        show_link("Evidence", "Read the evidence", paper=paper_id)


def _show_controls(view: View, paper_id: str, current_ids: list[str], is_example: bool) -> None:
    review, labels = view.topic.review, get_concept_labels(view.snapshot.taxonomy)
    concepts = st.multiselect(
        "Concepts",
        list(labels)[1:],
        current_ids,
        labels.__getitem__,
        key=f"paper.concepts.{paper_id}.{view.snapshot.key}",
        placeholder="Type a name",
        select_all=False,
    )
    with st.container(horizontal=True):
        is_unchanged = set(concepts) == set(current_ids)
        if st.button(
            "Confirm" if is_unchanged and concepts and not is_example else "Save",
            key="paper.save",
            type="primary",
            disabled=is_unchanged and (is_example or not concepts),
        ):
            if concepts:
                commit_decision(view, review.file_papers, paper_id, concepts)
            else:
                commit_decision(view, review.unfile_papers, paper_id)
        if st.button("Unfile", key="paper.unfile", disabled=is_example and not current_ids):
            commit_decision(view, review.unfile_papers, paper_id)
        if is_example and st.button("Reset", key="paper.reset", help="Let the model file it again."):
            commit_decision(view, review.reset_papers, paper_id)
