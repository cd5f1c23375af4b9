"""One proposal: its review buttons, its evidence and its position in the tree."""

from collections.abc import Callable
from html import escape
from typing import Any

import streamlit as st

from gist.curation.values import Proposal
from gist.taxonomy.model import Taxonomy
from pages.widgets.concept_forms import show_concept_editor
from pages.widgets.decisions import run_decision
from pages.widgets.navigation import show_link
from pages.widgets.other_parents import show_other_parents
from pages.widgets.quotes import render_edge_summary, show_edge_evidence
from pages.widgets.taxonomy_views import render_kind_chip
from pages.widgets.text import format_count, render_headline, render_muted, render_synonyms
from pages.widgets.view import View

MAX_NEIGHBOURS = 6


def show_proposal(view: View, proposal: Proposal) -> None:
    origin = f"proposed in step {proposal.step}" if proposal.step else "sent to review"
    if proposal.affected_count > 1:
        origin += f" · affects {format_count(proposal.affected_count, 'concept')}"
    # The buttons come first, so that they stay under the pointer from one proposal to the next.
    panel = _show_review_buttons(view, proposal) if view.editable else None
    rejection_html = (
        render_muted(_describe_rejection(view.snapshot.taxonomy, proposal)) if view.editable else ""
    )
    st.html(
        f"{render_kind_chip(proposal.kind)} {render_muted(origin)}"
        f"{render_headline(proposal.summary)}{rejection_html}"
    )
    if panel:
        with st.container(border=True):
            if panel == "Edit":
                show_concept_editor(view, proposal.concept.id)
            else:
                show_other_parents(view, proposal.concept.id, "review.parents")
    evidence_column, tree_column = st.columns([3, 2], gap="medium")
    with evidence_column:
        if note := proposal.concept.generation_note:
            st.html(f"{escape(proposal.concept.definition)}<br>{render_muted(note)}")
        title = "Its former evidence" if proposal.is_removal else "Evidence"
        st.html(f"<b>{title}</b> &nbsp;{render_edge_summary(proposal.edge)}")
        show_edge_evidence(view, proposal.edge, (proposal.is_removal and view.head.previous) or view.head)
    with tree_column:
        tree_html = _render_neighbourhood(view.snapshot.taxonomy, proposal)
        st.html(f'<b>Place in the tree</b><div class="gist-branch">{tree_html}</div>')
        if proposal.concept.synonyms:
            st.html(render_synonyms(proposal.concept.synonyms))
        show_link("Taxonomy", "Open in the taxonomy", concept=proposal.merge_target or proposal.concept.id)


def _show_review_buttons(view: View, proposal: Proposal) -> str | None:
    """Show the buttons, and return the name of the open panel, if any."""
    review, concept = view.topic.review, proposal.concept.id
    row = st.container(horizontal=True, gap="xsmall")

    def show_button(label: str, shortcut: str, action: Callable, **options: Any) -> None:
        # The key includes the proposal, so that a repeated key press cannot apply to the next proposal.
        key = f"decision.{label}.{proposal.key}"
        row.button(
            label, key, on_click=run_decision, args=(view, action, proposal), shortcut=shortcut, **options
        )

    show_button("Accept", "A", review.accept, type="primary")
    show_button("Reject", "X", review.reject)
    show_button(
        "Defer", "D", review.defer, disabled=proposal.is_removal or proposal.edge.status == "deferred"
    )
    open_panel = None if proposal.is_removal else st.session_state.get("review.panel", {}).get(concept)
    for panel, shortcut in (("Edit", "E"), ("Other parents", "P")):
        row.button(
            panel,
            shortcut=shortcut,
            disabled=proposal.is_removal,
            on_click=st.session_state.update,
            args=({"review.panel": {} if panel == open_panel else {concept: panel}},),
        )
    return open_panel


def _describe_rejection(taxonomy: Taxonomy, proposal: Proposal) -> str:
    if proposal.is_removal:
        return "If you reject this, the concept comes back and stays."
    if len(taxonomy.parents[proposal.concept.id]) > 1:
        return "If you reject this, it keeps its other parent."
    if proposal.previous_parents:
        return f"If you reject this, it goes back under “{taxonomy.label(proposal.previous_parents[0])}”."
    children_clause = " and its children move up" if taxonomy.children[proposal.concept.id] else ""
    return f"If you reject this, the concept is not proposed again{children_clause}."


def _render_neighbourhood(taxonomy: Taxonomy, proposal: Proposal) -> str:
    """Return HTML with the path from the root, the concept, its children and its siblings."""
    concept, parent = proposal.edge.child, proposal.edge.parent

    def render_list(concepts: list[str]) -> str:
        labels = sorted(map(taxonomy.label, concepts), key=str.casefold)
        overflow = [f"and {len(labels) - MAX_NEIGHBOURS:,} more"] if len(labels) > MAX_NEIGHBOURS else []
        return "".join(f"<div>{render_muted(label)}</div>" for label in [*labels[:MAX_NEIGHBOURS], *overflow])

    children_html = render_list(list(taxonomy.children.get(concept, ())))
    siblings_html = render_list([other for other in taxonomy.children.get(parent, ()) if other != concept])
    html = f"<div><b>{escape(proposal.concept.label)}</b>{children_html}</div>{siblings_html}"
    for label in reversed(proposal.path):
        html = f"<div>{escape(label)}{html}</div>"
    return html
