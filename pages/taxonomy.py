"""Taxonomy: the tree, the graph, concept details and edits, the integrity checks and the decision log."""

from html import escape

import streamlit as st

from gist.charts.graph import MAX_LEVELS, count_legible_levels
from gist.charts.palette import MUTED_COLOUR
from gist.project.inspection import check_snapshot, list_active_decisions
from pages.widgets.concept import show_concept
from pages.widgets.decisions import show_decision_button, show_undo_bar
from pages.widgets.downloads import show_download_button
from pages.widgets.messages import show_action_button
from pages.widgets.navigation import set_query_params
from pages.widgets.pickers import get_concept_labels, paginate, show_lazy_tabs
from pages.widgets.quotes import show_candidate_evidence
from pages.widgets.shell import open_page
from pages.widgets.taxonomy_views import show_legend, show_subtree, show_tree
from pages.widgets.text import format_count, format_datetime, render_chip, render_headline, render_muted
from pages.widgets.view import View


def show_tree_tab(view: View) -> None:
    tree_column, details_column = st.columns([5, 6], gap="large")
    with tree_column:
        show_tree(view)
    with details_column, st.container(border=True):
        show_concept(view)


def show_graph_tab(view: View) -> None:
    taxonomy = view.snapshot.taxonomy
    labels = get_concept_labels(taxonomy)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        parents = [concept for concept in labels if taxonomy.children[concept] or concept == taxonomy.root]
        root = st.selectbox("Branch", parents, format_func=labels.__getitem__, key="taxonomy.top", width=320)
        default_level_count = count_legible_levels(taxonomy, root)
        level_count = st.number_input("Levels", 1, MAX_LEVELS, default_level_count, width=130)
        st.space("stretch")
        download_container = st.container(width="content")
    show_legend([change for change in view.snapshot.changes if change.concept in taxonomy.concepts])
    rendered_graph = show_subtree(view, root, level_count, reveal_concept)
    with download_container:
        show_download_button("Save as a web page", lambda: rendered_graph.html, "taxonomy.html", "text/html")
    st.caption("Click a concept to open it, drag to pan, hold Ctrl to zoom. Dashed edges are inferred.")


def show_pending_candidates(view: View) -> None:
    candidates, taxonomy = view.snapshot.waiting, view.snapshot.taxonomy
    if not candidates:
        st.caption("No candidate is waiting.")
        return
    st.caption(f"{format_count(len(candidates), 'name')} from the papers wait for more support or for room.")
    table = {
        "Candidate": [candidate.concept.label for candidate in candidates],
        "Would go under": [taxonomy.label(candidate.parent) for candidate in candidates],
        "Papers": [len({entry.paper for entry in c.evidence} or c.papers) for c in candidates],
    }
    table_column, details_column = st.columns(2, gap="large")
    key = f"waiting.{view.snapshot.key}"
    selected_rows = table_column.dataframe(
        table,
        column_config={
            name: st.column_config.Column(width=width)
            for name, width in zip(table, (200, 170, 60), strict=True)
        },
        height=min(600, 38 + 35 * len(candidates)),
        key=key,
        on_select="rerun",
        selection_mode="single-row-required",
    ).selection.rows
    candidate, labels = candidates[selected_rows[0] if selected_rows else 0], get_concept_labels(taxonomy)
    with details_column, st.container(border=True):
        st.html(render_headline(candidate.concept.label))
        if view.editable:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                id = candidate.concept.id
                index, key = list(labels).index(candidate.parent), f"promote.{id}"
                parent = st.selectbox("Parent", labels, index, labels.__getitem__, key)
                show_decision_button(
                    view, "Promote", view.topic.review.promote, id, parent, key=f"{key}.go", type="primary"
                )
        show_candidate_evidence(view, candidate)


def show_retired_concepts(view: View) -> None:
    merge_targets, taxonomy = view.snapshot.retired_concepts, view.snapshot.taxonomy
    if not merge_targets:
        st.caption("No concept has left the taxonomy.")
        return
    st.caption("Concepts that were merged, retired or rejected.")
    st.dataframe(
        {
            "Concept": [concept.label for concept in merge_targets],
            "Replaced by": [target and taxonomy.label(target) for target in merge_targets.values()],
            "Id": [concept.id for concept in merge_targets],
        },
        placeholder="",
    )


def show_checks(view: View) -> None:
    findings = check_snapshot(view.topic, view.snapshot)
    st.caption(
        "Cycles, orphans, redundant edges, shared names, crowded parents, only children and deep branches."
    )
    if not findings:
        st.success("The taxonomy passes every check.", icon=":material/task_alt:")
    for index, finding in paginate(findings, "checks"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button(
                "Show", f"finding.{index}", size="small", on_click=reveal_concept, args=(finding.concept,)
            )
            st.html(f"{render_chip(finding.check, MUTED_COLOUR)} {escape(finding.message)}")


def reveal_concept(concept: str) -> None:
    set_query_params(concept=concept)
    st.session_state["show"] = "Tree"


def show_audit_log(view: View) -> None:
    log = view.snapshot.log
    active_numbers = {decision.number for decision in list_active_decisions(view.head)}
    st.caption(
        "Every decision, the latest first. An undo is one more entry; nothing is erased."
        if log
        else "No decision yet."
    )
    for _, decision in paginate(log[::-1], "log"):
        is_undone = decision.undoes is None and decision.number not in active_numbers
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            summary = f"<s>{escape(decision.summary)}</s>" if is_undone else escape(decision.summary)
            caption = f"{decision.number} · {format_datetime(decision.time)} · step {decision.step}"
            st.html(f"{render_muted(caption)} &nbsp;{summary}")
            if view.editable and decision.number in active_numbers and decision.reversal:
                undo, key = view.topic.review.undo, f"log.{decision.number}"
                show_action_button("Undo this", undo, decision.number, key=key, size="small")


with open_page(
    "Taxonomy", "Browse and edit the concepts, and see what each one rests on.", requires="topic"
) as view:
    show_undo_bar(view)
    tabs = {
        "Tree": show_tree_tab,
        "Graph": show_graph_tab,
        "Waiting": show_pending_candidates,
        "Retired": show_retired_concepts,
        "Checks": show_checks,
        "Log": show_audit_log,
    }
    show_lazy_tabs(view, "show", tabs)
