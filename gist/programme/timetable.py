"""The grid of slots and rooms, and manual assignment of a session to a cell."""

from collections.abc import Sequence
from dataclasses import replace

from gist.errors import GistError
from gist.programme.edits import require_unpinned
from gist.programme.model import Programme, Session
from gist.text.cleaning import normalize_name


def build_grid(programme: Programme) -> dict[str, list[Session | None]]:
    """Map each slot to its sessions in room order, with None for an empty room."""
    session_by_cell = {(session.slot, session.room): session for session in programme.sessions}
    return {slot: [session_by_cell.get((slot, room)) for room in programme.rooms] for slot in programme.slots}


def parse_count_or_names(text: str) -> int | list[str]:
    """Parse `text` as a count, or as names separated by newlines or commas."""
    text = text.strip()
    return int(text) if text.isdecimal() and len(text) < 10 else text.split("\n" if "\n" in text else ",")


def assign_cell(programme: Programme, reference: str, slot: str, room: str) -> Programme:
    """Move the session `reference` to (`slot`, `room`), swapping with the session that occupies it."""
    session = programme.get_session(reference)
    slot, room = _resolve_name(slot, programme.slots, "slot"), _resolve_name(room, programme.rooms, "room")
    displaced = [s for s in programme.sessions if (s.slot, s.room) == (slot, room) and s != session]
    require_unpinned(*(other for other in (session, *displaced) if other.slot))
    swapped = [replace(other, slot=session.slot, room=session.room) for other in displaced]
    return programme.with_sessions([replace(session, slot=slot, room=room), *swapped])


def _resolve_name(name: str, names: Sequence[str], noun: str) -> str:
    for candidate in names:
        if normalize_name(candidate) in (normalize_name(name), normalize_name(f"{noun} {name}")):
            return candidate
    raise GistError(f"Unknown {noun} “{name}”. Schedule the programme with this {noun} first.")
