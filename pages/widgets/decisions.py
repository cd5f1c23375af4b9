"""Callbacks that record decisions, and the Undo button of the pages that make them."""

import datetime
from collections.abc import Callable
from typing import Any

import streamlit as st

from gist.curation.values import Decision
from gist.project.inspection import list_active_decisions
from pages.widgets.messages import run_action
from pages.widgets.navigation import set_query_params
from pages.widgets.text import render_muted
from pages.widgets.view import View


def run_decision(view: View, action: Callable[..., Decision], *arguments: Any) -> None:
    if decision := run_action(action, *arguments):
        get_session_decision_times(view).add(decision.time)


def show_decision_button(
    view: View, label: str, action: Callable[..., Decision], *arguments: Any, **options: Any
) -> None:
    st.button(label, on_click=run_decision, args=(view, action, *arguments), **options)


def show_undo_bar(view: View) -> Decision | None:
    """Show and return the decision that Undo reverses: this session's latest, or else the topic's latest."""
    if view.snapshot is not view.head:
        view.header_actions.html(_render_note(f"This is step {view.step} as it was."), width="content")
        view.header_actions.button("Go to the latest step", on_click=set_query_params, kwargs={"step": None})
    if not view.editable:
        return None
    active_decisions, session_times = list_active_decisions(view.head), get_session_decision_times(view)
    session_decisions = [decision for decision in active_decisions if decision.time in session_times]
    last_decision = next(reversed(session_decisions or active_decisions), None)
    view.header_actions.html(_render_note(last_decision.summary if last_decision else ""), width="content")
    view.header_actions.button(
        "Undo",
        key=f"undo.{last_decision.number if last_decision else 0}",
        icon=":material/undo:",
        shortcut="U",
        disabled=last_decision is None,
        on_click=run_action,
        args=(view.topic.review.undo, last_decision and last_decision.number),
    )
    return last_decision


def _render_note(text: str) -> str:
    return f'<div class="gist-note" role="status">{render_muted(text)}</div>'


def get_session_decision_times(view: View) -> set[datetime.datetime]:
    """Return the timestamps of this session's decisions. Decision numbers are reused after a restore."""
    return st.session_state.setdefault(f"decisions.{view.project.path}.{view.topic.id}", set())
