"""An `AssignmentResult`: counts by concept, each paper's concepts, corrections and downloads."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from html import escape
from textwrap import shorten
from typing import TYPE_CHECKING

import streamlit as st

from gist.corpus.paper import Paper
from pages.widgets.downloads import show_download_button
from pages.widgets.import_report import show_issues
from pages.widgets.jobs import is_running, start_job
from pages.widgets.login import is_logged_in
from pages.widgets.messages import run_action
from pages.widgets.pickers import paginate
from pages.widgets.text import escape_markdown, format_count, render_muted

if TYPE_CHECKING:
    from gist.project.assignment import AssignmentResult

_PAGE_SIZE = 10
_COUNTS_HEIGHT = 458  # pixels
_PENDING_KEY = "assign.pending"  # concept ids by paper id, for the corrections since the last run


def show_assignments(result: AssignmentResult, job_name: str) -> None:
    groups, unassigned = result.group_by_concept(), result.list_unassigned()
    summary = (
        f"Filed {len(result.papers) - len(unassigned):,} of {format_count(len(result.papers), 'paper')} "
        f"under {format_count(len(groups), 'concept')}."
    )
    _show_toolbar(result, job_name, summary)
    show_issues(f"What was skipped ({len(result.report.skipped):,})", result.report.skipped, expanded=False)
    show_issues(format_count(len(result.report.notes), "note"), result.report.notes, expanded=False)

    selections: list[tuple[str, str, Sequence[Paper]]] = [("All papers", "", result.papers)]
    selections += [("Unfiled", "", unassigned)] if unassigned else []
    for pairs in sorted(groups.values(), key=len, reverse=True):
        _, *ancestors, label = pairs[0][1].path
        selections.append((label, " › ".join(ancestors), [paper for paper, _ in pairs]))
    counts_column, papers_column = st.columns([2, 3], gap="medium")
    with counts_column, st.container(height=_COUNTS_HEIGHT, border=False):
        index = st.radio(
            "Concept",
            range(len(selections)),
            format_func=lambda i: f"{escape_markdown(selections[i][0])} :gray[· {len(selections[i][2]):,}]",
            captions=[f"in {escape_markdown(path)}" if path else "" for _, path, _ in selections],
            key=f"assign.counts.{id(result)}",
            label_visibility="collapsed",
        )
    with papers_column:
        query = st.text_input(
            "Filter",
            key="assign.filter",
            placeholder="Words of a title",
            label_visibility="collapsed",
            icon=":material/filter_list:",
        )
        words = query.casefold().split()
        papers = [p for p in selections[index][2] if all(word in p.title.casefold() for word in words)]
        if not papers:
            st.caption("No title in this selection has all these words.")
        for _, paper in paginate(papers, f"assign.{index}", _PAGE_SIZE):
            _show_paper(result, paper, disabled=is_running(job_name))


def _show_toolbar(result: AssignmentResult, job_name: str, summary: str) -> None:
    pending = _get_pending_corrections(result)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(summary, width="stretch")
        if pending:
            reassign = partial(result.reassign, result.corrections | pending)
            st.button(
                f"Re-run with {format_count(len(pending), 'correction')}",
                type="primary",
                disabled=is_running(job_name),
                on_click=run_action,
                args=(start_job, job_name, "Filing papers", reassign),
            )
        for format, media_type in (("csv", "text/csv"), ("json", "application/json")):
            show_download_button(
                format.upper(),
                partial(result.export, format),
                f"assignments.{format}",
                media_type,
                icon=":material/download:",
                disabled=bool(pending),
                help="Re-run first, to include your corrections." if pending else None,
            )
        st.button(
            "Start over",
            type="tertiary",
            help="Discards this result and its corrections. The CSV keeps both.",
            disabled=is_running(job_name),
            on_click=st.session_state.pop,
            args=("assign.result", None),
        )


def _get_pending_corrections(result: AssignmentResult) -> dict[str, tuple[str, ...]]:
    corrections = st.session_state.setdefault(_PENDING_KEY, {})
    return {id: concepts for id, concepts in corrections.items() if result.corrections.get(id) != concepts}


def _show_paper(result: AssignmentResult, paper: Paper, disabled: bool) -> None:
    lines = [f"<b>{escape(paper.title)}</b>"]
    for item in result.assignments[paper.id]:
        lines += [f"{item.score:.0%} · {escape(' › '.join(item.path[1:]))}", render_muted(item.reason)]
    if not result.assignments[paper.id]:
        cause = "you corrected it" if paper.id in result.corrections else "no concept fits"
        lines.append(render_muted(f"Unfiled: {cause}."))
    if (concepts := _get_pending_corrections(result).get(paper.id)) is not None:
        labels = ", ".join(map(result.taxonomy.label, concepts)) or "unfiled"
        lines.append(f"<i>After the re-run: {escape(labels)}</i>")
    with st.container(border=True, horizontal=True, wrap=False):
        st.html("<br>".join(lines), width="stretch")
        if st.button("Edit", key=f"assign.correct.{paper.id}", type="tertiary", disabled=disabled):
            _show_correction_dialog(result, paper)


@st.dialog("Correct a paper", width="large")
def _show_correction_dialog(result: AssignmentResult, paper: Paper) -> None:
    if not is_logged_in():  # a dialog reruns without the page's login check
        st.rerun()
    taxonomy, corrections = result.taxonomy, st.session_state.setdefault(_PENDING_KEY, {})
    paths = {
        concept: " › ".join(map(taxonomy.label, taxonomy.get_root_path(concept)[1:]))
        for concept in taxonomy.concepts
        if concept != taxonomy.root
    }
    path_counts = Counter(paths.values())
    names = {id: path if path_counts[path] == 1 else f"{path} ({id})" for id, path in paths.items()}
    st.html(f"<b>{escape(paper.title)}</b><br>{render_muted(shorten(paper.abstract, 700, placeholder='…'))}")
    concepts = st.multiselect(
        "Concepts",
        sorted(names, key=names.__getitem__),
        corrections.get(paper.id, [item.concept for item in result.assignments[paper.id]]),
        format_func=names.__getitem__,
        placeholder="None: the paper stays unfiled",
    )
    if st.button("Save", type="primary"):
        corrections[paper.id] = tuple(concepts)
        st.rerun()
