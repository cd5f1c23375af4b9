"""The tabs that compare two steps and rewind to a previous one."""

import streamlit as st

from gist.pipeline.values import Step
from pages.widgets.messages import queue_toast, show_action_button
from pages.widgets.navigation import set_query_params
from pages.widgets.pickers import format_step
from pages.widgets.step_report import show_change_list
from pages.widgets.taxonomy_views import show_legend
from pages.widgets.text import format_count, format_datetime
from pages.widgets.view import View


def show_comparison(view: View) -> None:
    lineage_steps = {snapshot.step.id: snapshot.step for snapshot in view.head.lineage}
    steps = lineage_steps | {step.id: step for step in view.topic.branches()}
    step_labels = [
        format_step(step) if id in lineage_steps else _format_branch(step) for id, step in steps.items()
    ]
    with st.container(horizontal=True):
        before_index, after_index = (
            st.selectbox(label, range(len(step_labels)), step_number, step_labels.__getitem__, width=340)
            for label, step_number in (("From", max(0, view.step - 1)), ("To", view.step))
        )
    step_list = list(steps.values())
    changes = view.topic.compare(step_list[before_index], step_list[after_index])
    if not changes:
        st.caption("The two taxonomies have the same concepts in the same places.")
        return
    show_legend(changes)
    show_change_list(changes)


def show_rewind(view: View) -> None:
    st.write(
        "Rewinding lets you run steps again, for instance with another budget. "
        "The later steps stay as a branch, your decisions hold, and no paper is paid for twice."
    )
    previous_steps = [snapshot.step for snapshot in view.head.lineage[:-1]]
    if previous_steps:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            step_number = st.selectbox(
                "Go on from",
                range(len(previous_steps)),
                min(view.step, len(previous_steps) - 1),
                lambda n: format_step(previous_steps[n]),
                width=340,
            )
            target = previous_steps[step_number]
            show_action_button(f"Rewind to step {step_number}", _rewind_topic, view, target)
    for step in view.topic.branches():
        with st.container(horizontal=True, vertical_alignment="center"):
            show_action_button("Return to it", _rewind_topic, view, step, key=f"branch.{step.id}")
            st.write(f"{_format_branch(step)}, with {format_count(step.concept_count, 'concept')}")


def _rewind_topic(view: View, step: Step) -> None:
    view.topic.rewind(step)
    set_query_params(step=None)
    queue_toast(f"The topic goes on from step {step.number}.")


def _format_branch(step: Step) -> str:
    return f"Step {step.number} of a branch, run {format_datetime(step.created)}"
