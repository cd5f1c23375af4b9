"""The Library tab that assigns uploaded papers to the concepts of a taxonomy, without storing anything."""

import io
import uuid
from typing import TYPE_CHECKING

import streamlit as st

from gist.errors import GistError
from gist.progress import Progress
from gist.project.inputs import list_paper_suffixes, load_taxonomy
from gist.taxonomy.model import Taxonomy
from pages.widgets.assignment_results import show_assignments
from pages.widgets.jobs import discard_job, is_running, show_job, start_job
from pages.widgets.messages import run_action
from pages.widgets.uploads import open_as_temporary_file, show_uploader
from pages.widgets.view import View

if TYPE_CHECKING:
    from gist.project.assignment import AssignmentResult

_FROM_FILE, _FROM_TOPIC = "A taxonomy file", "This topic"


def show_assignment_tab(view: View) -> None:
    state = st.session_state
    # The job name is unique to the session, so that users do not see each other's results.
    job_name = f"assign.{state.setdefault('assign.session', uuid.uuid4().hex)}"
    # The session holds the result, so that it outlives a failed or cancelled run with corrections.
    if job := show_job(job_name):
        state["assign.result"] = job.result
        discard_job(job_name)
    if result := state.get("assign.result"):
        show_assignments(result, job_name)
    else:
        _show_form(view, job_name)


def _show_form(view: View, job_name: str) -> None:
    papers_column, taxonomy_column, sheet_column = st.columns(3)
    papers_column.file_uploader(
        "Papers to file",
        accept_multiple_files=True,
        key="assign.papers",
        help=f"GIST reads {', '.join(list_paper_suffixes())}, also in .zip and .gz files.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        button_container = st.container(width="content")
        source = _FROM_FILE
        if view.has_topic and view.snapshot.taxonomy.edges:
            sources = (_FROM_FILE, _FROM_TOPIC)
            source = st.radio("File under", sources, horizontal=True, label_visibility="collapsed")
        st.caption("The papers are not added to the library.")
    with taxonomy_column:
        show_uploader("Taxonomy", "taxonomy", key="assign.taxonomy", disabled=source == _FROM_TOPIC)
    with sheet_column:
        show_uploader("Sheet with corrections (optional)", "sheet", key="assign.sheet")
    button_container.button(
        "File papers",
        type="primary",
        disabled=is_running(job_name),
        on_click=run_action,
        args=(_start_assignment_job, job_name, view.snapshot.taxonomy if source == _FROM_TOPIC else None),
    )


def _start_assignment_job(job_name: str, topic_taxonomy: Taxonomy | None) -> None:
    state = st.session_state
    files = [(upload.name, io.BytesIO(upload.getvalue())) for upload in state["assign.papers"]]
    taxonomy_upload, sheet = state["assign.taxonomy"], state["assign.sheet"]
    if not files:
        raise GistError("No papers were uploaded. Upload the papers to file.")
    if not topic_taxonomy and not taxonomy_upload:
        raise GistError("No taxonomy file was uploaded. Upload the taxonomy under which to file the papers.")

    def assign_uploads(progress: Progress) -> AssignmentResult:
        from gist.project.assignment import assign_files

        if (taxonomy := topic_taxonomy) is None:
            progress("Reading the taxonomy", 0, 0)
            with open_as_temporary_file(taxonomy_upload) as path:
                taxonomy = load_taxonomy(path)
        return assign_files(files, taxonomy, (sheet.name, sheet.getvalue()) if sheet else None, progress)

    state.pop("assign.pending", None)
    start_job(job_name, "Filing papers", assign_uploads)
