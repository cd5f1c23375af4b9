"""Timeline: create a topic, advance it, and inspect each step."""

from collections import Counter

import streamlit as st

from pages.widgets import branches, step_report
from pages.widgets.navigation import get_query_param, set_query_params, show_link
from pages.widgets.new_topic import open_created_topic, show_new_topic_form, show_welcome
from pages.widgets.next_step import show_next_step
from pages.widgets.pickers import format_step, show_lazy_tabs
from pages.widgets.shell import open_page
from pages.widgets.text import escape_markdown, format_count, render_metrics
from pages.widgets.topic_scope import show_scope
from pages.widgets.topic_settings import show_settings_editor
from pages.widgets.view import View


def show_step_heading(view: View) -> None:
    latest_step, step = view.head.step.number, view.snapshot.step
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"{escape_markdown(view.topic.name)} · {format_step(step)}", anchor=False)
        for label, shortcut, step_number in (
            ("Earlier", "Left", view.step - 1),
            ("Later", "Right", view.step + 1),
        ):
            st.button(
                label,
                shortcut=shortcut,
                size="small",
                disabled=not 0 <= step_number <= latest_step,
                on_click=set_query_params,
                kwargs={"step": None if step_number == latest_step else step_number},
            )


def show_step_metrics(view: View) -> None:
    step, outcome_counts = view.snapshot.step, Counter(entry.outcome for entry in view.snapshot.papers)
    skipped_count = outcome_counts.total() - outcome_counts["read"] - outcome_counts["read earlier"]
    abstract_count = outcome_counts["no section"]
    skipped_count -= abstract_count
    read_count, has_sections = step.extracted_paper_count, abstract_count < outcome_counts.total()
    metrics = [
        (f"{len(view.snapshot.taxonomy.concepts) - 1:,}", "concepts"),
        (f"{len(step.changes):,}", "change" if len(step.changes) == 1 else "changes"),
        *([(f"{read_count:,}", "paper read" if read_count == 1 else "papers read")] if has_sections else []),
        *([(f"{abstract_count:,}", "by title and abstract")] if abstract_count else []),
        *([(f"{skipped_count:,}", "skipped")] if skipped_count else []),
        *(
            [(f"{step.extracted_tokens:,}", f"of {format_count(step.budget, 'token')}")]
            if has_sections
            else []
        ),
        *([(f"${step.dollars:,.4f}", "paid")] if step.dollars else []),
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(render_metrics(metrics))
        if view.editable and (queue := view.topic.review.queue()):
            show_link("Review", f"Review {format_count(len(queue), 'proposal')}")


def show_timeline(view: View) -> None:
    with st.container(gap="xsmall"):
        show_step_heading(view)
        if view.step:
            show_step_metrics(view)
        if not view.read_only:
            view.header_actions.button(
                "New topic", icon=":material/add:", on_click=set_query_params, kwargs={"new": "topic"}
            )
            show_next_step(view)
    tabs = {
        "What changed": step_report.show_step_changes,
        "Papers": step_report.show_papers,
        "Spending": step_report.show_spending,
        "Growth": step_report.show_growth,
        "Compare": branches.show_comparison,
    }
    if not view.read_only:
        tabs |= {"Rewind": branches.show_rewind, "Scope": show_scope, "Settings": show_settings_editor}
        if not view.head.step.number and not view.head.taxonomy.edges:
            tabs = {"Scope": show_scope} | tabs
    show_lazy_tabs(view, "show", tabs)


with open_page("Timeline", "Advance a topic step by step, and see what each step changed and cost.") as view:
    open_created_topic()
    if not view.topics:
        show_welcome(view)
    elif get_query_param("new") and not view.read_only:
        view.header_actions.button(
            "Back", icon=":material/arrow_back:", on_click=set_query_params, kwargs={"new": None}
        )
        show_new_topic_form(view)
    elif view.has_topic:
        show_timeline(view)
