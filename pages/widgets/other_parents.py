"""Alternative parents for an existing concept."""

from html import escape

import streamlit as st

from pages.widgets.decisions import run_decision
from pages.widgets.jobs import discard_job, ensure_job
from pages.widgets.messages import show_error
from pages.widgets.text import render_muted
from pages.widgets.view import View

PARENT_COUNT = 3


def show_other_parents(view: View, concept: str, key: str) -> None:
    topic = view.topic
    # A job, because the first ranking fits the ranker to the taxonomy, which is slow for large ones.
    job_name = f"parents {topic.id} {view.head.step.id} {len(view.head.log)} {concept}"
    job = ensure_job(
        job_name,
        "Ranking other parents",
        lambda progress: topic.placement.other_parents(concept, PARENT_COUNT, progress),
    )
    if job.error:
        show_error(job.error)
        discard_job(job_name)
        return
    if job.running:
        return
    if not job.result:
        st.caption("The taxonomy has no other place for it.")
    for parent in job.result or ():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            ancestors_text = f" in {' › '.join(parent.path[:-1])}" if parent.path[:-1] else ""
            st.html(
                f"<b>{escape(parent.label)}</b>{render_muted(ancestors_text)}<br>{render_muted(parent.reasons[0])}"
            )
            st.button(
                "Move here",
                key=f"{key}.{concept}.{parent.id}",
                size="small",
                disabled=not view.editable,
                on_click=run_decision,
                args=(view, topic.review.move, concept, parent.id),
            )
