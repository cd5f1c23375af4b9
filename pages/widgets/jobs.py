"""Progress and cancellation of background jobs. Jobs survive reloads, and all sessions see them."""

from contextlib import suppress
from typing import Any

import streamlit as st

from gist.errors import GistError
from gist.server.jobs import Job, JobFunction
from pages.widgets.messages import run_action
from pages.widgets.store import get_job_registry, get_project
from pages.widgets.text import escape_markdown

POLL_SECONDS = 0.7
_PROGRESS_DELAY_SECONDS = 0.25  # a job that finishes within this time shows no progress bar


def start_job(name: str, title: str, function: JobFunction) -> Job | None:
    """Run `function(progress)` in a thread. It must not call Streamlit.

    Call this in a callback, or rerun afterwards.
    """
    if job := run_action(get_job_registry().start, name, title, function):
        job.wait(_PROGRESS_DELAY_SECONDS)
    return job


def show_job_button(label: str, name: str, title: str, function: JobFunction, **options: Any) -> None:
    """Show a button that starts the job `name`, disabled while that job runs."""

    def handle_click() -> None:
        start_job(name, title, function)

    st.button(label, disabled=is_running(name), on_click=handle_click, **options)


def is_running(name: str) -> bool:
    job = get_job_registry().get(name)
    return job is not None and job.running


def show_job(name: str) -> Job | None:
    """Show the progress, error or cancellation of the job `name`. Return the job only if it has succeeded."""
    job, container = get_job_registry().get(name), st.container()
    if job is None:
        return None
    if job.running:
        st.session_state.setdefault("jobs.displayed", set()).add(name)
        with container:
            _poll_with_progress_bar(name, job, "page")
    elif job.error:
        container.error(escape_markdown(job.error), icon=":material/error:")
    elif job.cancelled:
        container.info(
            f"{escape_markdown(job.title)} was cancelled. What was finished is kept.",
            icon=":material/cancel:",
        )
    else:
        return job
    return None


def ensure_job(name: str, title: str, function: JobFunction, wait_seconds: float = 0.05) -> Job:
    """Start the job `name` unless it exists and was not cancelled. Show a caption if it outlasts the wait."""
    registry = get_job_registry()
    job = registry.get(name)
    if job is None or job.cancelled:
        with suppress(GistError):  # another session has just started it
            registry.start(name, title, function).wait(wait_seconds)
        return ensure_job(name, title, function)
    if job.running:
        st.session_state.setdefault("jobs.displayed", set()).add(name)
        _poll_with_caption(job)
    return job


def discard_job(name: str) -> None:
    """Remove a finished job, so that its outcome is no longer displayed."""
    get_job_registry().discard(name)


def show_other_jobs() -> None:
    """Show the running jobs that this script run has not displayed."""
    displayed_names = st.session_state.pop("jobs.displayed", set())
    for name, job in get_job_registry().get_running().items():
        if name not in displayed_names:
            _poll_with_progress_bar(name, job, "corner")


@st.fragment(run_every=POLL_SECONDS)
def _poll_with_caption(job: Job) -> None:
    if not job.running:
        st.rerun()
    _, done, total = job.progress
    st.caption(f"{escape_markdown(job.title)}…" + (f" {done:,} of {total:,}" if total else ""))


@st.fragment(run_every=POLL_SECONDS)
def _poll_with_progress_bar(name: str, job: Job, location: str) -> None:
    if not job.running:
        st.rerun()
    activity, done, total = job.progress
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        count_suffix = f" ({done:,} of {total:,})" if total else "…"
        status = "Stopping…" if job.cancel_requested else escape_markdown(activity) + count_suffix
        text = f"**{escape_markdown(job.title)}** · {status}"
        st.progress(min(1.0, done / total) if total else 0.0, text)
        if not get_project().read_only:
            key = f"jobs.cancel.{location}.{name}"
            st.button("Cancel", key, on_click=run_action, args=(job.cancel,), disabled=job.cancel_requested)
