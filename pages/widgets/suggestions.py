"""The suggested synonyms and regroupings, with their evidence and their buttons."""

import streamlit as st

from gist.curation.values import CandidateSuggestion
from pages.widgets.decisions import show_decision_button
from pages.widgets.navigation import show_link
from pages.widgets.quotes import show_candidate_evidence
from pages.widgets.text import escape_markdown, render_headline, render_muted, render_synonyms
from pages.widgets.view import View


def show_suggestions(view: View) -> None:
    if not (suggestions := view.head.suggestions):
        st.info("No synonym or regrouping is suggested.", icon=":material/task_alt:")
        return
    table = {
        "Name": [suggestion.candidate.concept.label for suggestion in suggestions],
        "Suggested as": ["synonym of" if s.kind == "synonym" else "group under" for s in suggestions],
        "Concept": [view.head.taxonomy.label(suggestion.target) for suggestion in suggestions],
    }
    table_column, details_column = st.columns(2, gap="medium")
    selected_rows = table_column.dataframe(
        table,
        column_config={
            name: st.column_config.Column(width=width)
            for name, width in zip(table, (160, 95, 160), strict=True)
        },
        height=min(480, 38 + 35 * len(suggestions)),
        key=f"suggestions.{view.head.key}",
        on_select="rerun",
        selection_mode="single-row-required",
    ).selection.rows
    with details_column, st.container(border=True):
        _show_suggestion(view, suggestions[selected_rows[0] if selected_rows else 0])


def _show_suggestion(view: View, suggestion: CandidateSuggestion) -> None:
    candidate, review = suggestion.candidate, view.topic.review
    if view.editable:
        # The key includes the suggestion, so that a repeated key press cannot apply to the next one.
        id, key = candidate.concept.id, f"suggestion.{candidate.concept.id}.{suggestion.target}"
        with st.container(horizontal=True, gap="xsmall"):
            show_decision_button(
                view, "Accept", review.accept_suggestion, id, key=f"{key}.yes", shortcut="A", type="primary"
            )
            show_decision_button(
                view, "Dismiss", review.dismiss_suggestion, id, key=f"{key}.no", shortcut="X"
            )
    st.html(render_headline(suggestion.summary))
    if candidate.members:
        labels = "; ".join(sorted(map(view.head.taxonomy.label, candidate.members), key=str.casefold))
        st.html(render_muted(f"It would group: {labels}"))
    if candidate.concept.synonyms:
        st.html(render_synonyms(candidate.concept.synonyms))
    show_candidate_evidence(view, candidate)
    target_label = escape_markdown(view.head.taxonomy.label(suggestion.target))
    show_link("Taxonomy", f"Open “{target_label}” in the taxonomy", concept=suggestion.target)
