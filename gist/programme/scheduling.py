"""Assign sessions to slots and rooms, minimising author conflicts first and parallel similarity second."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
from scipy.optimize import linear_sum_assignment

from gist.errors import GistError
from gist.programme.authors import group_sessions_by_author, resolve_authors
from gist.programme.grouping import Labels, Matrix
from gist.programme.model import Programme, Session, format_count
from gist.programme.similarity import PaperSimilarity
from gist.text.cleaning import normalize_name, to_single_line

MAX_SLOTS = MAX_ROOMS = 1_000
_CONFLICT_COST = 100.0  # per author; the similarity of two sessions costs at most about 1
_SAME_TRACK_COST = 0.15
_SLOT_CHANGE_COST = 0.5  # for leaving the slot of the previous schedule
_SWEEP_COUNT = 150  # passes over all movable sessions


def schedule_sessions(
    programme: Programme, similarity: PaperSimilarity, rooms: int | Sequence[str], slots: int | Sequence[str]
) -> Programme:
    """Assign each session a slot and a room. `rooms` and `slots` are counts or names.

    Pinned sessions keep their slot and room; others change slot only for a gain over `_SLOT_CHANGE_COST`.
    """
    rooms, slots = _resolve_names(rooms, "Room", MAX_ROOMS), _resolve_names(slots, "Slot", MAX_SLOTS)
    sessions = programme.sessions
    if (count := len(sessions)) > len(rooms) * len(slots):
        raise GistError(
            f"You have {count} sessions, but {format_count(len(rooms), 'room')} "
            f"in {format_count(len(slots), 'slot')} "
            f"can hold only {len(rooms) * len(slots)}. Specify {-(-count // len(slots))} rooms, or "
            f"{-(-count // len(rooms))} slots."
        )
    previous_slots = np.array([slots.index(s.slot) if s.slot in slots else -1 for s in sessions])
    is_fixed = np.array([s.pinned and s.slot in slots and s.room in rooms for s in sessions])
    assigned = _anneal_slots(
        _compute_parallel_costs(programme, similarity), previous_slots, is_fixed, len(slots), len(rooms)
    )
    slotted = [
        replace(s, slot=slots[slot], room=s.room if slot == previous and s.room in rooms else None)
        for s, slot, previous in zip(sessions, assigned, previous_slots, strict=True)
    ]
    return replace(programme, sessions=tuple(_assign_rooms(slotted, rooms, slots)), rooms=rooms, slots=slots)


def _resolve_names(value: int | Sequence[str], noun: str, max_count: int) -> tuple[str, ...]:
    if not isinstance(value, int):
        value = [name for name in map(to_single_line, value) if name]
    if not 1 <= (value if isinstance(value, int) else len(value)) <= max_count:
        raise GistError(f"Invalid {noun.lower()} count: expected 1 to {max_count:,}.")
    if isinstance(value, int):
        return tuple(f"{noun} {number + 1}" for number in range(value))
    keys = list(map(normalize_name, value))
    if duplicates := [name for name in value if keys.count(normalize_name(name)) > 1]:
        raise GistError(f"Duplicate {noun.lower()} name “{duplicates[0]}”. Use unique names.")
    return tuple(value)


def _compute_parallel_costs(programme: Programme, similarity: PaperSimilarity) -> Matrix:
    """Return the (sessions, sessions) cost of scheduling two sessions in the same slot."""
    sessions = programme.sessions
    tracks = np.array([session.track for session in sessions])
    affinity = similarity.compute_group_affinity([session.papers for session in sessions])
    costs = affinity.clip(0) + 0.01  # the constant balances slot loads
    costs += _SAME_TRACK_COST * (tracks == tracks[:, None])
    index_by_id = {session.id: index for index, session in enumerate(sessions)}
    for attended in group_sessions_by_author(programme, resolve_authors(similarity.papers)).values():
        for first, second in permutations(attended, 2):
            costs[index_by_id[first.id], index_by_id[second.id]] += _CONFLICT_COST
    np.fill_diagonal(costs, 0)
    return costs


def _anneal_slots(
    costs: Matrix, previous_slots: Labels, is_fixed: np.ndarray, slot_count: int, room_count: int
) -> Labels:
    """Return (sessions,) slot indexes by simulated annealing, sampling among all moves and swaps by cost."""
    count, rng = len(costs), np.random.default_rng(0)
    indexes = np.arange(count)
    # (sessions, slots): the cost of a session in a slot, given the slots of the other sessions.
    slot_costs = _SLOT_CHANGE_COST * (
        (previous_slots[:, None] >= 0) & (previous_slots[:, None] != np.arange(slot_count))
    )
    assigned, load = np.full(count, -1), np.zeros(slot_count, int)

    def assign_slot(session: int, slot: int) -> None:
        for column, sign in ((assigned[session], -1), (slot, 1)):
            if column >= 0:
                slot_costs[:, column] += sign * costs[session]
                load[column] += sign
        assigned[session] = slot

    for session in np.lexsort((-costs.sum(axis=1), previous_slots < 0, ~is_fixed)).tolist():
        keeps_slot = previous_slots[session] >= 0 and load[previous_slots[session]] < room_count
        cheapest = int(np.where(load < room_count, slot_costs[session], np.inf).argmin())
        assign_slot(session, previous_slots[session] if keeps_slot else cheapest)

    best, best_total, total = assigned.copy(), 0.0, 0.0
    movable = np.flatnonzero(~is_fixed)
    for temperature in np.geomspace(_CONFLICT_COST / 3, 0.002, _SWEEP_COUNT if len(movable) else 0):
        # A high temperature only helps to resolve conflicts; otherwise it would perturb a good schedule.
        has_conflict = slot_costs[indexes, assigned].max() >= _CONFLICT_COST
        noise_scale = temperature if has_conflict else min(temperature, 0.02)
        for session in movable.tolist():
            source, current = assigned[session], slot_costs[indexes, assigned]
            move_deltas = np.where(load < room_count, slot_costs[session] - current[session], np.inf)
            move_deltas[source] = 0
            session_deltas = slot_costs[session, assigned] - current[session]
            swap_deltas = session_deltas + slot_costs[:, source] - current - 2 * costs[session]
            swap_deltas[is_fixed | (assigned == source)] = np.inf
            deltas = np.concatenate([move_deltas, swap_deltas])
            choice = int((deltas - noise_scale * rng.gumbel(size=len(deltas))).argmin())
            slot = choice if choice < slot_count else assigned[choice - slot_count]
            if choice >= slot_count:
                assign_slot(choice - slot_count, source)
            assign_slot(session, slot)
            if (total := total + deltas[choice]) < best_total - 1e-9:
                best, best_total = assigned.copy(), total
    return best


def _assign_rooms(sessions: list[Session], rooms: tuple[str, ...], slots: tuple[str, ...]) -> list[Session]:
    """Assign each session without a room the free room that its track has used most."""
    tracks = {track: index for index, track in enumerate(dict.fromkeys(s.track for s in sessions))}
    usage = np.zeros((len(tracks), len(rooms)))
    usage[np.arange(len(tracks)), np.arange(len(tracks)) % len(rooms)] = 0.5
    for slot in slots:
        parallel = [index for index, session in enumerate(sessions) if session.slot == slot]
        unassigned = [index for index in parallel if sessions[index].room is None]
        occupied = {sessions[index].room for index in parallel}
        free = [index for index, room in enumerate(rooms) if room not in occupied]
        preference = usage[[tracks[sessions[index].track] for index in unassigned]][:, free]
        for row, column in zip(*linear_sum_assignment(preference, maximize=True), strict=True):
            sessions[unassigned[row]] = replace(sessions[unassigned[row]], room=rooms[free[column]])
        for index in parallel:
            usage[tracks[sessions[index].track], rooms.index(sessions[index].room or "")] += 1
    return sessions
