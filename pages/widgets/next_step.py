"""The next step's budget and estimate, and the job that runs it."""

import streamlit as st

from gist.pipeline.values import Estimate
from gist.progress import Progress
from gist.project.topic import Topic
from pages.widgets.jobs import POLL_SECONDS, discard_job, ensure_job, is_running, show_job, start_job
from pages.widgets.messages import display_errors, run_action, show_error
from pages.widgets.navigation import set_query_params, show_link
from pages.widgets.pickers import control_widget
from pages.widgets.text import escape_markdown, format_count, format_date, render_muted
from pages.widgets.view import View


def show_next_step(view: View) -> None:
    job_name = _get_job_name(view.topic)
    job_is_running = is_running(job_name)
    with st.container(gap="xsmall"):
        show_job(job_name)
        if job_is_running:
            _rerun_after_each_step(view.topic, view.head.step.id)
        else:
            if warning := view.head.step.naming_warning:
                st.warning(escape_markdown(warning), icon=":material/warning:")
            _show_estimate(view)


@st.fragment(run_every=2 * POLL_SECONDS)
def _rerun_after_each_step(topic: Topic, displayed_step_id: str) -> None:
    with display_errors():
        if topic.snapshot().step.id != displayed_step_id:
            st.rerun()


def _show_estimate(view: View) -> None:
    topic = view.topic
    # The first estimate encodes the topic's papers, which can take a minute; later ones are cached.
    step_settings = (topic.settings.extractor, topic.settings.language, topic.settings.scope)
    cache_key = (view.head.step.id, view.library_revision, topic.planned_ends, step_settings)
    job_name = f"estimate {hash(cache_key)}"
    job = ensure_job(job_name, "Estimating the next step", topic.estimate)
    if job.error:
        show_error(job.error)
        discard_job(job_name)
    elif job.running:
        return
    elif estimate := topic.estimate():
        _show_controls(view, estimate)
    else:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.html(render_muted("The topic is up to date. New papers make a further step:"), width="content")
            show_link("Library", "Add papers")
        _show_date_warnings(view)


def _show_date_warnings(view: View) -> None:
    job_name = f"dates {view.head.step.id} {view.library_revision}"
    job = ensure_job(job_name, "Checking the papers' dates", view.topic.list_date_warnings)
    if not job.running and job.result:
        with st.container(height=160 if len(job.result) > 3 else "content", border=False):
            st.warning("  \n".join(map(escape_markdown, job.result)), icon=":material/warning:")


def _show_controls(view: View, estimate: Estimate) -> None:
    topic, setting = view.topic, "first_budget" if estimate.step == 1 else "step_budget"
    remaining_steps = max(1, len(topic.planned_ends) - view.head.step.number)
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        st.html(
            f"<b>Next: step {estimate.step}, to {format_date(estimate.end)}</b><br>"
            f"{render_muted(_describe_estimate(estimate))}"
        )
        budget_widget = control_widget(
            "timeline.budget",
            topic.settings.get_token_budget(estimate.step),
            lambda tokens: run_action(_set_budget, topic, {setting: tokens}),
        )
        if estimate.pending_paper_count or topic.settings.naming_model:
            st.number_input("Budget in tokens", 1, 10**12, step=10_000, width=170, **budget_widget)
        st.button("Advance one step", type="primary", on_click=_start_advance_job, args=(topic, False))
        if remaining_steps > 1:
            st.button(f"Run all {remaining_steps} steps", on_click=_start_advance_job, args=(topic, True))


def _set_budget(topic: Topic, change: dict[str, int]) -> None:
    topic.configure(change)
    discard_job(_get_job_name(topic))  # its error may be about the previous budget


def _describe_estimate(estimate: Estimate) -> str:
    unread_text = format_count(estimate.pending_paper_count, "unread paper")
    extraction_tokens = estimate.tokens - estimate.naming_tokens
    if not estimate.pending_paper_count:
        work = f"It uses the titles and abstracts of {format_count(estimate.topic_paper_count, 'paper')}"
    elif not extraction_tokens:
        return f"The token budget or the money cap is too small for any of the {unread_text}."
    else:
        is_complete = extraction_tokens == estimate.pending_tokens
        work = f"It reads {'all' if is_complete else f'about {estimate.paper_count:,} of'} {unread_text}"
    if not estimate.tokens:
        return f"{work}, at no charge."
    if estimate.naming_concept_count:
        work += f", and names or defines about {format_count(estimate.naming_concept_count, 'concept')}"
    price = f"about ${estimate.dollars:,.4f}" if estimate.dollars else "at no charge"
    return f"{work}: {estimate.tokens:,} tokens, {'price unknown' if estimate.dollars is None else price}."


def _start_advance_job(topic: Topic, run_all: bool) -> None:
    def run_steps(progress: Progress) -> None:
        def report_progress(activity: str, done: int, total: int) -> None:
            progress(f"Step {step_number}: {activity}", done, total)

        step_number = topic.snapshot().step.number + 1
        while topic.advance(report_progress) and run_all:
            step_number += 1

    start_job(_get_job_name(topic), f"Advancing “{topic.name}”", run_steps)
    set_query_params(step=None)


def _get_job_name(topic: Topic) -> str:
    return f"advance {topic.id}"
