"""The session editor, and the list of papers with the lowest fit."""

from html import escape

import streamlit as st

from gist.programme.model import MAX_NAME_LENGTH, Programme, Session
from gist.programme.values import PaperFit
from gist.project.programme import SavedProgramme
from pages.widgets.navigation import get_query_param, set_query_params
from pages.widgets.pickers import control_widget, paginate
from pages.widgets.programme_edits import apply_edit, show_edit_button
from pages.widgets.programme_papers import pick_paper, pick_session, render_paper_list
from pages.widgets.text import escape_markdown, format_count, join_details, render_muted
from pages.widgets.view import View

MAX_WEAKEST_FITS = 50


def show_session_editor(view: View, saved: SavedProgramme) -> None:
    programme = saved.get_current_version().programme
    first_session = next(iter(programme.tracks.values()))[0]
    session = programme.find_session(get_query_param("session") or "") or first_session
    list_column, details_column = st.columns([2, 5], gap="medium")
    with list_column:
        _show_session_list(programme, session)
    with details_column:
        _show_session_details(view, saved, session)
        for paper in session.papers:
            id_column, title_column, menu_column = st.columns([1.3, 8, 1], gap="xsmall")
            id_column.html(render_muted(paper + " · pinned" * (paper in programme.pinned_papers)))
            title_column.html(render_paper_list([programme.papers[paper]]))
            if not view.read_only:
                with menu_column:
                    _show_paper_menu(saved, programme, paper)


def show_weakest_fits(view: View, saved: SavedProgramme) -> None:
    st.caption(
        "A fit is how like a paper is to the others in a session: 0 is chance, 1 the most. "
        "A paper that you move or keep is pinned, and leaves this list."
    )
    fits = saved.weakest(MAX_WEAKEST_FITS)
    if not fits:
        st.info("Every paper is pinned.")
    for _, paper_fit in paginate(fits, "weakest", 8):
        with st.container(border=True, gap="xsmall"):
            caption_html = render_muted(
                f"{paper_fit.paper.id}, in “{paper_fit.session.name}”, fit {paper_fit.fit:.2f}"
            )
            st.html(f"<b>{escape(paper_fit.paper.title)}</b><br>{caption_html}")
            _show_alternatives(saved, paper_fit, view.read_only)


def _show_alternatives(saved: SavedProgramme, paper_fit: PaperFit, disabled: bool) -> None:
    paper, button_options = paper_fit.paper.id, {"size": "small", "disabled": disabled}
    with st.container(horizontal=True, gap="xsmall"):
        show_edit_button(
            "Keep", f"keep.{paper}", saved.pin_paper, paper, icon=":material/check:", **button_options
        )
        for alternative in paper_fit.alternatives:
            note = f"{alternative.fit:.2f}{', full' * (not alternative.has_capacity)}"
            label = f"{escape_markdown(alternative.session.name)} :gray[{note}]"
            key, icon = f"offer.{paper}.{alternative.session.id}", ":material/arrow_forward:"
            show_edit_button(
                label, key, saved.move, paper, alternative.session.id, icon=icon, **button_options
            )


def _show_session_list(programme: Programme, session: Session) -> None:
    tracks = programme.tracks
    widget_options = control_widget(
        "sessions.track", session.track, lambda track: set_query_params(session=tracks[track][0].id)
    )
    st.selectbox("Track", list(tracks), **widget_options)
    with st.container(key="list-sessions", gap=None):
        for other in tracks[session.track]:
            st.button(
                f"{escape_markdown(other.name)} :gray[{len(other.papers)}]",
                f"sessions.open.{other.id}",
                type="tertiary",
                icon=":material/keep:" if other.pinned else None,
                disabled=other == session,
                width="stretch",
                on_click=set_query_params,
                kwargs={"session": other.id},
            )
    widget_options = control_widget(
        "sessions.find", None, lambda paper: set_query_params(session=programme.session_by_paper[paper].id)
    )
    pick_paper(programme, "Find a paper", programme.papers, **widget_options)


def _show_session_details(view: View, saved: SavedProgramme, session: Session) -> None:
    id = session.id
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widget_options = control_widget(
            "sessions.name", session.name, lambda name: apply_edit(saved.rename_session, id, name)
        )
        st.text_input("Session name", max_chars=MAX_NAME_LENGTH, disabled=view.read_only, **widget_options)
        if not view.read_only:
            _show_name_menu(saved, session)
            _show_track_menu(saved, session)
            label, icon = ("Unpin", "keep_off") if session.pinned else ("Pin", "keep")
            help = "Repairs, regrouping and scheduling leave a pinned session alone."
            show_edit_button(
                label, "pin", saved.pin_session, id, not session.pinned, icon=f":material/{icon}:", help=help
            )
    details = join_details(id, format_count(len(session.papers), "paper"), session.slot, session.room)
    st.caption(escape_markdown(details))


def _show_name_menu(saved: SavedProgramme, session: Session) -> None:
    menu = st.popover("Other names", key=f"sessions.names.{session.name}", on_change="rerun")
    if menu.open:
        with menu, st.container(key="list-names", gap=None):
            for name in saved.suggest_names(session.id, 8):
                label, key = escape_markdown(name), f"name.{name}"
                show_edit_button(label, key, saved.rename_session, session.id, name, type="tertiary")


def _show_track_menu(saved: SavedProgramme, session: Session) -> None:
    track = session.track
    with st.popover("Track", key=f"sessions.tracks.{session.id}.{track}"):
        widget_options = control_widget(
            "sessions.retrack", track, lambda name: apply_edit(saved.set_track, session.id, name)
        )
        tracks = list(saved.get_current_version().programme.tracks)
        st.selectbox("Put the session in", tracks, accept_new_options=True, width=360, **widget_options)
        widget_options = control_widget(
            "sessions.track-name", track, lambda name: apply_edit(saved.rename_track, track, name)
        )
        st.text_input("Rename this track", max_chars=MAX_NAME_LENGTH, width=360, **widget_options)


def _show_paper_menu(saved: SavedProgramme, programme: Programme, paper: str) -> None:
    """Show the popover of `paper`. Its key contains the version number, so that it closes after an edit."""
    key = f"sessions.menu.{paper}.{saved.get_current_version().number}"
    menu = st.popover("Edit", key=key, on_change="rerun", type="tertiary")
    if not menu.open:
        return
    current_session, is_pinned = programme.session_by_paper[paper], paper in programme.pinned_papers
    target_sessions = [
        session for session in saved.rank_sessions(paper) if session != current_session and not session.pinned
    ]
    with menu:
        force = st.checkbox("Move nothing else, even if that breaks the limits", key=f"{key}.force")
        widget_options = control_widget(
            f"{key}.move", None, lambda target: apply_edit(saved.move, paper, target, force)
        )
        pick_session(
            "Move to", target_sessions, width=480, help="The best fits come first.", **widget_options
        )
        widget_options = control_widget(
            f"{key}.swap", None, lambda other: apply_edit(saved.swap_papers, paper, other)
        )
        other_papers = (other for session in target_sessions for other in session.papers)
        pick_paper(programme, "Swap with", other_papers, width=480, **widget_options)
        with st.container(horizontal=True):
            label = "Unpin the paper" if is_pinned else "Pin the paper"
            show_edit_button(label, f"pin.{paper}", saved.pin_paper, paper, not is_pinned)
            show_edit_button(
                "Withdraw", f"withdraw.{paper}", saved.withdraw_papers, paper, icon=":material/delete:"
            )
