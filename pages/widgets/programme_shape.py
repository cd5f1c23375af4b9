"""The forms that build and regroup a programme: submissions, session count and sizes, and a guide."""

from functools import partial
from pathlib import Path

import streamlit as st

from gist.programme.model import MAX_NAME_LENGTH, MAX_PAPERS, Shape, Submission
from gist.project.inputs import load_submissions, load_taxonomy
from gist.project.programme import Guide, SavedProgramme
from gist.taxonomy.model import Taxonomy
from pages.widgets.jobs import discard_job, show_job, show_job_button
from pages.widgets.navigation import set_query_params
from pages.widgets.programme_papers import upload_papers
from pages.widgets.text import render_metrics
from pages.widgets.uploads import open_as_temporary_file, show_uploader
from pages.widgets.view import View

_BUILD_JOB = "programme.build"
_DEFAULT_SESSION_SIZE = 5
_NO_GUIDE, _FILE_GUIDE = "None", "A taxonomy file"


def show_new_programme_form(view: View) -> None:
    if job := show_job(_BUILD_JOB):
        discard_job(_BUILD_JOB)
        set_query_params(programme=job.result.name, new=None)
        st.rerun()
    upload = upload_papers("Accepted papers")
    st.caption(
        "One paper a row, with a column headed Title. ID, Abstract and Authors help. "
        "The papers stay on this machine, and out of the library."
    )
    if upload is None:
        return
    papers = _load_submissions_cached(*upload)
    metrics = {
        "papers": len(papers),
        "with an abstract": sum(bool(paper.abstract) for paper in papers),
        "with authors": sum(bool(paper.authors) for paper in papers),
    }
    st.html(render_metrics((f"{size:,}", unit) for unit, size in metrics.items()))
    name = st.text_input("Name", upload[0].rpartition(".")[0][:MAX_NAME_LENGTH], width=400)
    session_count = max(round(len(papers) / _DEFAULT_SESSION_SIZE), 1)
    mean_size = len(papers) / session_count
    default_shape = Shape(session_count, max(round(mean_size) - 1, 1), round(mean_size) + 1)
    shape, guide = _show_shape_fields(view, default_shape, f"new.{len(papers)}")
    shape.validate(len(papers))
    function = partial(view.project.programmes.create, name, papers, shape, guide)
    show_job_button("Build the sessions", _BUILD_JOB, "Building the sessions", function, type="primary")


def show_regroup_form(view: View, saved: SavedProgramme) -> None:
    programme, job_name = saved.get_current_version().programme, f"programme.regroup.{saved.id}"
    show_job(job_name)
    st.caption(
        "Builds every session anew that is not pinned. Undo brings back their names, papers and slots."
    )
    current_shape = Shape(
        len(programme.sessions), programme.min_size, programme.max_size, len(programme.tracks)
    )
    shape, guide = _show_shape_fields(view, current_shape, f"{saved.id}.{current_shape}")
    function = partial(saved.regroup, shape, guide)
    show_job_button("Regroup", job_name, "Regrouping the papers", function, type="primary")


def _show_shape_fields(view: View, default_shape: Shape, key: str) -> tuple[Shape, Guide]:
    def show_number_input(
        label: str, value: int | None, min_value: int = 1, help: str | None = None
    ) -> int | None:
        return st.number_input(
            label,
            min_value,
            MAX_PAPERS,
            value,
            key=f"shape.{key}.{label}",
            help=help,
            placeholder="Automatic",
        )

    with st.container(horizontal=True):
        shape = Shape(
            show_number_input("Sessions", default_shape.count) or 1,
            show_number_input("Fewest papers", default_shape.min_size) or 1,
            show_number_input("Most papers", default_shape.max_size) or 1,
            show_number_input("Tracks", default_shape.tracks),
            show_number_input("Seed", 0, 0, "Another seed gives another draft.") or 0,
        )
    topics = {f"Topic: {topic.name}": topic for topic in view.topics}
    choice = st.selectbox(
        "Taxonomy to guide grouping and names", [_NO_GUIDE, *topics, _FILE_GUIDE], width=400
    )
    if choice == _FILE_GUIDE and (upload := show_uploader("Taxonomy", "taxonomy")):
        with open_as_temporary_file(upload) as path:
            return shape, _load_taxonomy_cached(upload.file_id, path)
    return shape, topics.get(choice)


@st.cache_resource(show_spinner=False, max_entries=1, ttl=600)
def _load_submissions_cached(name: str, data: bytes) -> list[Submission]:
    return load_submissions((name, data))


@st.cache_resource(show_spinner="Reading the taxonomy", max_entries=1, ttl=600)
def _load_taxonomy_cached(file_id: str, _path: Path) -> Taxonomy:
    return load_taxonomy(_path)
