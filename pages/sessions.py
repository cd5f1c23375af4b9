"""Sessions: build a programme from accepted papers, then edit, schedule and export it."""

from functools import partial

import streamlit as st

from gist.programme.model import MAX_PAPERS, Programme, Submission
from gist.programme.values import FORMATS
from gist.project.inputs import parse_submission
from gist.project.programme import SavedProgramme
from pages.widgets.downloads import show_download_row
from pages.widgets.messages import show_action_button
from pages.widgets.navigation import get_query_param, set_query_params, show_link
from pages.widgets.pickers import control_widget, paginate, show_lazy_tabs
from pages.widgets.programme_edits import apply_edit, show_edit_button, show_last_edit
from pages.widgets.programme_papers import pick_paper, upload_papers
from pages.widgets.programme_sessions import show_session_editor, show_weakest_fits
from pages.widgets.programme_shape import show_new_programme_form, show_regroup_form
from pages.widgets.programme_timetable import show_timetable
from pages.widgets.shell import open_page
from pages.widgets.text import escape_markdown, format_count, format_datetime, render_metrics, render_muted
from pages.widgets.view import View

MAX_PROBLEMS = 100


def pick_programme(view: View) -> SavedProgramme | None:
    """Return the selected programme, or None if there is none or a new one is being created."""
    programmes = {saved.name: saved for saved in view.project.programmes.list_programmes()}
    if not programmes:
        return None
    if get_query_param("new") and not view.read_only:
        st.button("Back", icon=":material/arrow_back:", on_click=set_query_params, kwargs={"new": None})
        return None
    saved = programmes.get(get_query_param("programme") or "", [*programmes.values()][-1])
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        widget_options = control_widget(
            "sessions.programme", saved.name, lambda name: set_query_params(programme=name, session=None)
        )
        st.selectbox("Programme", list(programmes), label_visibility="collapsed", width=260, **widget_options)
        st.html(render_sizes(saved.get_current_version().programme), width="stretch")
        show_link("Browse", "Browse", programme=saved.name)
        if not view.read_only:
            st.button("New programme", icon=":material/add:", on_click=set_query_params, kwargs={"new": 1})
    return saved


def render_sizes(programme: Programme) -> str:
    collections = {
        "papers": programme.papers,
        f"sessions of {programme.min_size}–{programme.max_size}": programme.sessions,
        "tracks": programme.tracks,
    }
    return render_metrics((f"{len(items):,}", unit) for unit, items in collections.items())


def show_problems(saved: SavedProgramme) -> None:
    container = st.container()  # always created, so that the tabs after it are not remounted
    if problems := saved.problems():
        with container.expander(
            format_count(len(problems), "problem"), len(problems) < 4, icon=":material/warning:"
        ):
            st.markdown("\n".join(f"- {escape_markdown(problem)}" for problem in problems[:MAX_PROBLEMS]))


def show_late_changes(view: View, saved: SavedProgramme) -> None:
    version = saved.get_current_version()
    programme, key = version.programme, f"sessions.late.{version.number}"
    st.caption("Only as many papers move as the size limits need, and never a pinned one.")
    withdraw_column, add_column = st.columns(2, gap="large")
    with withdraw_column:
        paper = pick_paper(programme, "Withdraw a paper", programme.papers, key=f"{key}.paper")
        show_edit_button("Withdraw", "withdraw", saved.withdraw_papers, paper)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            min_size = st.number_input("Fewest papers", 1, MAX_PAPERS, min(programme.min_size, MAX_PAPERS))
            max_size = st.number_input("Most papers", 1, MAX_PAPERS, min(programme.max_size, MAX_PAPERS))
            show_edit_button("Change the limits", "limits", saved.set_limits, min_size, max_size)
    with add_column:
        with st.form(f"{key}.form", border=False):
            fields = {"title": "Title of a late paper", "authors": "Authors", "id": "ID (optional)"}
            for field, label in fields.items():
                st.text_input(label, key=f"{key}.{field}")
            st.text_area("Abstract", key=f"{key}.abstract")

            def read_form() -> list[Submission]:
                values = {field: st.session_state[f"{key}.{field}"] for field in (*fields, "abstract")}
                return [parse_submission(values, "The late paper")]

            st.form_submit_button(
                "Add the paper", on_click=apply_edit, args=(lambda: saved.add(read_form()),)
            )
        if upload := upload_papers("Or a file of late papers", key=f"{key}.file"):
            show_edit_button("Add the papers", "add", saved.add, upload)


def show_exports(view: View, saved: SavedProgramme) -> None:
    version_number = saved.get_current_version().number
    with st.container(gap="xsmall"):
        for name, format in FORMATS.items():
            file_name = (
                "papers.csv" if name == "miniconf" else f"{saved.name}-v{version_number}{format.suffix}"
            )
            show_download_row(
                format.title, format.purpose, partial(saved.export, name), file_name, format.media_type
            )
    if view.read_only:
        return
    sheet = upload_papers("Import an edited sheet", "sheet", key=f"sessions.sheet.{version_number}")
    st.caption("Only the cells that were changed are applied, so edits made here since the export are kept.")
    if sheet:
        force = st.checkbox("Allow it to break the size limits")
        show_edit_button("Apply the edits", "import", saved.import_sheet, sheet, force, type="primary")


def show_history(view: View, saved: SavedProgramme) -> None:
    for index, (number, created_at, summary) in paginate(saved.list_versions()[::-1], "versions"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(render_muted(f"Version {number}, {format_datetime(created_at)}"), width=260)
            st.markdown(escape_markdown(summary), width="stretch")
            if index and not view.read_only:
                show_edit_button("Restore", f"restore.{number}", saved.restore_version, number, size="small")
    if not view.read_only:
        with st.popover("Delete the programme", icon=":material/delete:"):
            st.write("Its papers and all its versions go. This cannot be undone.")
            show_action_button("Delete for good", saved.delete, type="primary")


def show_editor(view: View, saved: SavedProgramme) -> None:
    show_last_edit(saved, saved.get_current_version(), not view.read_only)
    show_problems(saved)
    tabs = {
        "Sessions": show_session_editor,
        "Weakest fits": show_weakest_fits,
        "Timetable": show_timetable,
        **({} if view.read_only else {"Late changes": show_late_changes, "Regroup": show_regroup_form}),
        "Share": show_exports,
        "History": show_history,
    }
    show_lazy_tabs(view, "show", tabs, saved)


with open_page(
    "Sessions", "Group accepted papers into named sessions, then refine and schedule them."
) as view:
    if saved := pick_programme(view):
        show_editor(view, saved)
    elif view.read_only:
        st.info("No programme has been built.")
    else:
        show_new_programme_form(view)
