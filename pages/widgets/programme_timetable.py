"""A programme's rooms and slots."""

from html import escape

import streamlit as st

from gist.charts.programme_map import assign_track_hues
from gist.programme.model import Programme, Session
from gist.project.programme import SavedProgramme
from gist.project.programme_tools import find_conflicting_sessions, get_timetable, parse_count_or_names
from pages.widgets.programme_edits import show_edit_button
from pages.widgets.programme_papers import pick_session
from pages.widgets.text import render_muted
from pages.widgets.view import View

_DEFAULT_ROOM_COUNT = 4


def show_timetable(view: View, saved: SavedProgramme) -> None:
    programme = saved.get_current_version().programme
    if not view.read_only:
        with st.expander("Rooms and slots", expanded=not programme.slots):
            _show_schedule_form(saved, programme)
    if not programme.slots:
        return
    if not find_conflicting_sessions(programme):
        has_authors = any(paper.authors for paper in programme.papers.values())
        st.caption("No author is in two rooms at once." if has_authors else "No paper names its authors.")
    st.html(_render_table(programme, assign_track_hues(saved.build_overview())))
    if not view.read_only:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            session = pick_session("Session to place", programme.sessions)
            slot_and_room = st.selectbox("Slot", programme.slots), st.selectbox("Room", programme.rooms)
            help = "The session that is there takes this one's place."
            show_edit_button("Place", "place", saved.assign_slot, session, *slot_and_room, help=help)


def _show_schedule_form(saved: SavedProgramme, programme: Programme) -> None:
    room_count = min(_DEFAULT_ROOM_COUNT, len(programme.sessions))
    defaults = {
        "Rooms": (programme.rooms, room_count),
        "Slots": (programme.slots, -(-len(programme.sessions) // room_count)),
    }
    with st.container(horizontal=True):
        texts = [
            st.text_area(f"{label}: a number, or a name on each line", "\n".join(names) or str(default_count))
            for label, (names, default_count) in defaults.items()
        ]
    rooms, slots = map(parse_count_or_names, texts)
    show_edit_button("Schedule", "schedule", saved.schedule, rooms, slots, type="primary")


def _render_table(programme: Programme, hues: dict[str, int]) -> str:
    conflicting_names = find_conflicting_sessions(programme)

    def render_cell(session: Session | None) -> str:
        if session is None:
            return "<td></td>"
        style = f"background:hsl({hues[session.track]},45%,92%);border-radius:6px;padding:.35rem .55rem"
        notes = session.track + " · pinned" * session.pinned
        warning_icon = "⚠ " * (session.name in conflicting_names)
        title = warning_icon + escape(session.name)
        return f'<td style="{style}">{title}<br><small>{render_muted(notes)}</small></td>'

    header = "".join(f"<th>{escape(room)}</th>" for room in programme.rooms)
    rows = "".join(
        f"<tr><th>{escape(slot)}</th>{''.join(map(render_cell, sessions))}</tr>"
        for slot, sessions in get_timetable(programme).items()
    )
    style = (
        "border-collapse:separate;border-spacing:4px;line-height:1.25;table-layout:fixed;text-align:left;"
        f"width:100%;min-width:{6 + 9 * len(programme.rooms)}rem"
    )
    header = f'<tr><td style="width:6rem"></td>{header}</tr>'
    return f'<div style="overflow-x:auto"><table style="{style}">{header}{rows}</table></div>'
