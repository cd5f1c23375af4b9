"""Merge an edited sheet into a programme.

The merge is three-way: only cells that differ from the exported version apply, so concurrent edits are kept.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from gist.errors import GistError
from gist.files import tables
from gist.files.tables import Row
from gist.programme.edits import find_worsened_sessions, pin_papers, require_unpinned, set_track
from gist.programme.model import MAX_NAME_LENGTH, Programme, Session, Submission, format_count, validate_name
from gist.programme.repair import relocate_paper
from gist.programme.submissions import FIELD_HEADERS, parse_submission, validate_ids
from gist.programme.values import Upload
from gist.text.cleaning import normalize_name, to_single_line

_FIELDS = FIELD_HEADERS | {
    "session": ("session", "session name"),
    "track": ("track",),
    "slot": ("slot",),
    "room": ("room",),
    "version": ("version",),
}


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Sequence[Row]
    version: str  # empty if the column was deleted


def read_sheet(upload: Upload) -> Sheet:
    file_name = upload[0]
    rows = tables.read_table(*upload, _FIELDS, ["id", "title", "session"]).rows
    validate_ids(file_name, ((f"row {row.number}", row.values["id"]) for row in rows))
    for row in rows:
        if not 0 < len(row.values["session"]) <= MAX_NAME_LENGTH:
            raise GistError(
                f"{file_name}, row {row.number} needs a session name of 1 to {MAX_NAME_LENGTH} characters."
            )
    versions = sorted({row.values.get("version", "") for row in rows} - {""})
    if len(versions) > 1:
        raise GistError(
            f"{file_name} mixes versions {versions[0]} and {versions[1]}. Import each export separately."
        )
    return Sheet(file_name, rows, versions[0] if versions else "")


def apply_sheet(
    current: Programme, base: Programme, sheet: Sheet, force: bool
) -> tuple[Programme, list[str]]:
    """Apply the differences between `sheet` and `base` to `current`; also return notes on skipped rows."""
    withdrawn_ids = base.papers.keys() - current.papers.keys()
    rows = [row for row in sheet.rows if row.values["id"] not in withdrawn_ids]
    if not any(row.values["id"] in base.papers for row in rows):
        raise GistError(f"{sheet.name} has no paper id of this programme. Import a sheet exported from it.")
    notes = []
    if missing := sorted((base.papers.keys() & current.papers.keys()) - {row.values["id"] for row in rows}):
        sample_ids = ", ".join(missing[:5]) + ", …" * (len(missing) > 5)
        notes.append(
            f"Not in the sheet, but kept: {format_count(len(missing), 'paper')} ({sample_ids}). "
            "Withdraw any that should go"
        )
    if ignored_count := len(sheet.rows) - len(rows):
        notes.append(f"Withdrawn since the export, and ignored: {format_count(ignored_count, 'row')}")

    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(normalize_name(row.values["session"]), []).append(row)
    after = replace(current, papers={**current.papers, **_merge_papers(current, base, sheet.name, rows)})
    origins = _match_base_sessions(base, groups)
    after = _merge_sessions(after, base, groups, origins)
    for key, group in groups.items():
        after = _merge_session_fields(after, origins.get(key), group, sheet.name)
    _validate_merge(current, after, sheet.name, force)
    return after, notes


def _merge_papers(
    current: Programme, base: Programme, file_name: str, rows: list[Row]
) -> dict[str, Submission]:
    changed, id_by_title = {}, {paper.title: paper.id for paper in base.papers.values()}
    for row in rows:
        location = f"{file_name}, row {row.number}"
        paper = parse_submission(row.values, location)
        if (original := base.papers.get(paper.id)) is None:
            # A spreadsheet converts the id 007 to 7, which must not duplicate the paper.
            if paper.title in id_by_title:
                raise GistError(
                    f"{location} changes the id of paper {id_by_title[paper.title]} to {paper.id}. "
                    "Restore the id, and format the cell as text."
                )
            if current.papers.get(paper.id, paper).title != paper.title:
                raise GistError(f"{location}: the id {paper.id} now belongs to another paper.")
            changed[paper.id] = current.papers.get(paper.id, paper)
            continue
        exported = {"title": original.title, "abstract": original.abstract}
        exported |= {"authors": "; ".join(original.authors), "keywords": "; ".join(original.keywords)}
        # A workbook cell holds 32,767 characters, so a longer abstract was truncated on export.
        edited = [
            f for f, text in exported.items() if row.values.get(f, text) not in (text, text[:32_767].strip())
        ]
        changed[paper.id] = replace(current.papers[paper.id], **{f: getattr(paper, f) for f in edited})
    return changed


def _match_base_sessions(base: Programme, groups: Mapping[str, list[Row]]) -> dict[str, Session]:
    """Map each key of `groups` to its session in `base`.

    A new name that holds the majority of the papers of a session absent from the sheet is a rename.
    """
    origins = {key: session for session in base.sessions if (key := normalize_name(session.name)) in groups}
    for key, rows in groups.items():
        sources = _get_sessions(base, (row.values["id"] for row in rows))
        for source in sources:
            if normalize_name(source.name) not in groups and 2 * sources.count(source) > len(source.papers):
                origins.setdefault(key, source)
    return origins


def _get_sessions(programme: Programme, paper_ids: Iterable[str]) -> list[Session]:
    """Return the session of each of `paper_ids` that has one."""
    return [programme.session_by_paper[id] for id in paper_ids if id in programme.session_by_paper]


def _merge_sessions(
    programme: Programme, base: Programme, groups: Mapping[str, list[Row]], origins: Mapping[str, Session]
) -> Programme:
    """Apply session names, membership and order. Look sessions up in `initial`: a move can empty one."""
    initial, number = programme, max(programme.get_next_session_number(), base.get_next_session_number())
    for key, rows in groups.items():
        origin, name = origins.get(key), validate_name(rows[0].values["session"])
        row_ids = [row.values["id"] for row in rows]
        added_ids = [id for id in row_ids if not origin or base.session_by_paper.get(id) != origin]
        if origin:
            target = initial.find_session(origin.id)
        elif not (target := next((s for s in initial.sessions if normalize_name(s.name) == key), None)):
            track = next((source.track for source in _get_sessions(initial, added_ids)), name)
            target, number = Session(f"S{number}", name, track, ()), number + 1
        if target is None:
            if added_ids or (origin and origin.name != name):
                raise GistError(
                    f"Session “{name}” was removed after the sheet was exported. Export the sheet again."
                )
            continue
        target = programme.find_session(target.id) or replace(target, papers=())
        if origin and {row.values["session"] for row in rows}.isdisjoint([origin.name]):
            programme = programme.with_sessions([target := replace(target, name=name)])
        for paper in (paper for paper in added_ids if paper not in target.papers):
            require_unpinned(target, *_get_sessions(initial, [paper]))
            programme = pin_papers(relocate_paper(programme, paper, target), [paper])
            target = programme.session_by_paper[paper]
        is_contiguous = rows[-1].number - rows[0].number < len(rows)  # else the sheet was re-sorted
        is_reordered = origin and tuple(row_ids) != origin.papers and set(row_ids) == set(target.papers)
        if is_contiguous and is_reordered:
            programme = programme.with_sessions([replace(target, papers=tuple(row_ids))])
    return programme


def _merge_session_fields(
    programme: Programme, origin: Session | None, rows: list[Row], file_name: str
) -> Programme:
    """Apply track, slot and room edits. Ignore moved rows, which may have their previous session's values."""
    unmoved_rows = [row for row in rows if origin is None or row.values["id"] in origin.papers]
    current = programme.session_by_paper[rows[0].values["id"]]
    session = programme.find_session(origin.id) if origin else current
    if session is None:
        return programme
    for field in ("track", "slot", "room") if origin else ("track",):
        original = getattr(origin, field, None) or ""
        values = list(dict.fromkeys(to_single_line(row.values.get(field, original)) for row in unmoved_rows))
        edited = [value for value in values if value != original]
        if origin and len(edited) > 1:
            raise GistError(
                f"{file_name}: “{session.name}” has the {field}s “{edited[0]}” and “{edited[1]}”. Keep one."
            )
        if edited and field != "track":
            programme = _set_slot_or_room(programme, session.id, field, edited[0])
        elif edited and edited[0]:
            programme = set_track(programme, [session.id], edited[0])
    return programme


def _set_slot_or_room(programme: Programme, session_id: str, field: str, value: str) -> Programme:
    """Set `field` ("slot" or "room") of a session to `value`, adding a new name to the programme."""
    existing = programme.slots if field == "slot" else programme.rooms
    name = next((name for name in existing if normalize_name(name) == normalize_name(value)), value) or None
    extended = (*existing, name) if name and name not in existing else existing
    session = programme.get_session(session_id)
    if field == "slot":
        return replace(programme, slots=extended).with_sessions([replace(session, slot=name)])
    return replace(programme, rooms=extended).with_sessions([replace(session, room=name)])


def _validate_merge(before: Programme, after: Programme, file_name: str, force: bool) -> None:
    seen: dict[object, Session] = {}
    for session in after.sessions:
        if (session.slot is None) != (session.room is None):
            raise GistError(f"{file_name}: “{session.name}” has only a slot or a room. Set both or neither.")
        if seen.setdefault(normalize_name(session.name), session) != session:
            raise GistError(f"{file_name}: duplicate session name “{session.name}”. Rename one session.")
        if session.slot and (other := seen.setdefault((session.slot, session.room), session)) != session:
            raise GistError(
                f"{file_name} assigns both “{other.name}” and “{session.name}” to {session.room} "
                f"at {session.slot}. Move one."
            )
    if not force and (worsened := find_worsened_sessions(before, after)):
        sizes = ", ".join(f"“{session.name}” with {len(session.papers)}" for session in worsened[:5])
        raise GistError(
            f"{file_name} would leave {sizes}; the limits are {after.min_size} to {after.max_size} papers. "
            "Correct the sheet, or force the import. Nothing was changed."
        )
