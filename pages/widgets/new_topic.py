"""The welcome screen, and the form that creates a topic."""

from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gist.pipeline.values import NoPapersError
from gist.progress import Progress
from gist.project.demo import SAMPLE_TOPIC, add_sample
from gist.project.project import Project
from gist.settings import Settings
from pages.widgets.jobs import discard_job, is_running, show_job, start_job
from pages.widgets.navigation import set_query_params, show_link
from pages.widgets.text import escape_markdown
from pages.widgets.topic_scope import show_scope_fields
from pages.widgets.topic_settings import WARNINGS_KEY, show_settings_fields
from pages.widgets.uploads import open_optional_upload
from pages.widgets.view import View

MAX_WARNINGS = 8
_NAME_KEY, _SUGGESTIONS_KEY = "new_topic.name", "new_topic.suggestions"
_CREATE_JOB, _SAMPLE_JOB = "new topic", "sample"


def show_welcome(view: View) -> None:
    if view.read_only:
        st.info("There is no topic yet, and this dashboard is read-only.", icon=":material/lock:")
        return
    st.markdown(
        "GIST builds a taxonomy from your papers' abstracts and, where they have them, their Related Work "
        "sections. It shows you each change with the papers and sentences that support it."
    )
    if not view.project.library.count_papers():
        sample_column, library_column, sessions_column = st.columns(3)
        with sample_column, st.card("Try the sample", icon=":material/science:"):
            st.write(f"Watch a taxonomy grow from short invented papers on {SAMPLE_TOPIC.lower()}.")
            is_loading, project = is_running(_SAMPLE_JOB), view.project
            st.button(
                "Load the sample", type="primary", disabled=is_loading, on_click=_load_sample, args=(project,)
            )
        with library_column, st.card("Bring your own papers", icon=":material/upload_file:"):
            st.write("Add PDFs, bibliographies or papers from arXiv. Then name a topic below.")
            show_link("Library", "Add papers")
        with sessions_column, st.card("Organise a conference", icon=":material/event_seat:"):
            st.write("Turn a sheet of accepted papers into named sessions. It needs no topic.")
            show_link("Sessions", "Plan the sessions")
    show_job(_SAMPLE_JOB)
    show_new_topic_form(view)


def show_new_topic_form(view: View) -> None:
    with st.card("Start a topic", icon=":material/add:", height="content"):
        name = st.text_input(
            "Topic name", placeholder="As papers call it, such as Object Detection", key=_NAME_KEY, live=True
        )
        scope_changes = show_scope_fields(view, Settings(), "new")
        with st.expander("Start from your own files"):
            taxonomy_column, extractions_column = st.columns(2)
            taxonomy_upload = taxonomy_column.file_uploader(
                "A taxonomy that you already keep",
                help="SKOS, OBO, a spreadsheet, a Markdown outline or JSON. It stays as it is, and grows.",
            )
            extractions_upload = extractions_column.file_uploader(
                "Ready extractions, instead of reading the papers",
                help='JSON Lines of `{"paper": id, "edges": [{"parent", "child", "quote"}]}`.',
            )
        with st.expander("Timeline, budget and language model"):
            settings = show_settings_fields(Settings(), "new", precomputed=extractions_upload is not None)
        settings = None if settings is None or scope_changes is None else settings | scope_changes
        is_disabled = not name.strip() or settings is None or is_running(_CREATE_JOB)
        # Not a callback, whose arguments would miss a value typed just before the click.
        if st.button("Create the topic", type="primary", disabled=is_disabled) and settings is not None:
            _start_create_job(view.project, name, settings, taxonomy_upload, extractions_upload)
            st.rerun()
        show_job(_CREATE_JOB)
        _show_suggestions()
    _select_created_topic()  # the job may have finished during this script run


def open_created_topic() -> None:
    """Select the topic that this session requested, once it exists, and show its warnings."""
    _select_created_topic()
    if warnings := st.session_state.get(WARNINGS_KEY):
        overflow = [f"And {len(warnings) - MAX_WARNINGS:,} more."] if len(warnings) > MAX_WARNINGS else []
        with st.container(horizontal=True):
            st.warning(
                "  \n".join(map(escape_markdown, warnings[:MAX_WARNINGS] + overflow)),
                icon=":material/warning:",
            )
            st.button("Dismiss", on_click=st.session_state.pop, args=(WARNINGS_KEY,))


def _show_suggestions() -> None:
    def use_name(name: str) -> None:
        st.session_state.update({_NAME_KEY: name, _SUGGESTIONS_KEY: []})
        discard_job(_CREATE_JOB)

    with st.container(horizontal=True):
        for name in st.session_state.get(_SUGGESTIONS_KEY, ()):
            st.button(f"Use “{escape_markdown(name)}”", on_click=use_name, args=(name,))


def _select_created_topic() -> None:
    if (job := st.session_state.get("new_topic.job")) and not job.running:
        del st.session_state["new_topic.job"]
        if job.result:
            name, st.session_state[WARNINGS_KEY] = job.result
            set_query_params(topic=name, new=None, step=None, concept=None, paper=None)
            st.rerun()


def _load_sample(project: Project) -> None:
    job = start_job(
        _SAMPLE_JOB, "Loading the sample", lambda progress: (add_sample(project, progress).name, [])
    )
    st.session_state["new_topic.job"] = job


def _start_create_job(
    project: Project,
    name: str,
    settings: dict[str, Any],
    taxonomy_upload: UploadedFile | None,
    extractions_upload: UploadedFile | None,
) -> None:
    suggestions: list[str] = []  # the job cannot access the session state
    st.session_state[_SUGGESTIONS_KEY] = suggestions

    def create_topic(progress: Progress) -> tuple[str, list[str]]:
        warnings: list[str] = []
        with (
            open_optional_upload(extractions_upload) as extractions_path,
            open_optional_upload(taxonomy_upload) as taxonomy_path,
        ):
            try:
                topic = project.create_topic(
                    name, settings, extractions_path, taxonomy_path, progress, warnings.append
                )
            except NoPapersError as error:
                suggestions.extend(error.suggestions)
                raise
        return topic.name, warnings

    st.session_state["new_topic.job"] = start_job(
        _CREATE_JOB, f"Finding the papers on “{name}”", create_topic
    )
