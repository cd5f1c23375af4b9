"""`gist programme`: edit, schedule and export a saved programme."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gist.cli import programme_options as options
from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    Confirmed,
    DbPath,
    OutputPath,
    open_progress_bar,
    open_project,
    print_json,
    print_message,
    print_result,
    write_output,
)

if TYPE_CHECKING:
    from gist.programme.values import Version
    from gist.project.programme import SavedProgramme

ProgrammeName = Annotated[str, typer.Argument(help="The programme's name.")]
PaperId = Annotated[str, typer.Argument(help="A paper's id.")]
SessionReference = Annotated[str, typer.Argument(help="A session's id or name.")]
Force = Annotated[bool, typer.Option("--force", help="Move nothing else, even if that breaks the limits.")]
Unpin = Annotated[bool, typer.Option("--off", help="Unpin.")]

app = typer.Typer(
    help="Refine, schedule and export a saved programme.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("list")
def list_programmes(db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """List the saved programmes."""
    for saved in open_project(db_path).programmes.list_programmes():
        programme = saved.get_current_version().programme
        print_result(f"{saved.name}: {len(programme.papers)} papers, {len(programme.sessions)} sessions")


@app.command("show")
def show_programme(
    name: ProgrammeName, query: options.Query = "", as_json: AsJson = False, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Print tracks, sessions and papers, and any problems."""
    saved = _open_programme(name, db_path)
    options.print_overview(saved.build_overview().filter_papers(query), as_json)
    for message in saved.problems():
        print_message(f"Problem: {message}.")


@app.command("weakest")
def list_weakest_fits(
    name: ProgrammeName,
    limit: Annotated[int, typer.Option("--limit")] = 10,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """List the papers that fit their sessions least, with alternatives."""
    fits = _open_programme(name, db_path).weakest(limit)
    if as_json:
        print_json([paper_fit.as_json() for paper_fit in fits])
        return
    for paper_fit in fits:
        print_result(f"{paper_fit.paper.id}  {paper_fit.paper.title}")
        print_result(f"  in {paper_fit.fit:5.2f}  {paper_fit.session.id} {paper_fit.session.name}")
        for alternative in paper_fit.alternatives:
            full_suffix = "" if alternative.has_capacity else " (full)"
            session = alternative.session
            print_result(f"  or {alternative.fit:5.2f}  {session.id} {session.name}{full_suffix}")


@app.command("move")
def move_paper(
    name: ProgrammeName,
    paper: PaperId,
    session: SessionReference,
    force: Force = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Move a paper; others make way where the limits ask for that."""
    _print_version(_open_programme(name, db_path).move(paper, session, force))


@app.command("swap")
def swap_papers(
    name: ProgrammeName, paper: PaperId, other: PaperId, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Exchange two papers."""
    _print_version(_open_programme(name, db_path).swap_papers(paper, other))


@app.command("rename")
def rename_session(
    name: ProgrammeName,
    session: SessionReference,
    new_name: Annotated[str | None, typer.Argument(help="Leave it out to get suggestions.")] = None,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Rename a session, or suggest names for it."""
    if new_name is None:
        print_result("\n".join(_open_programme(name, db_path).suggest_names(session)))
    else:
        _print_version(_open_programme(name, db_path).rename_session(session, new_name))


@app.command("set-track")
def set_track(
    name: ProgrammeName, session: SessionReference, track: str, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Put a session in another track, or a new one."""
    _print_version(_open_programme(name, db_path).set_track(session, track))


@app.command("rename-track")
def rename_track(name: ProgrammeName, track: str, new_name: str, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """Rename a track; another track's name merges the two."""
    _print_version(_open_programme(name, db_path).rename_track(track, new_name))


@app.command("pin")
def pin_session(
    name: ProgrammeName, session: SessionReference, unpin: Unpin = False, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Keep a finished session as it is."""
    _print_version(_open_programme(name, db_path).pin_session(session, not unpin))


@app.command("pin-paper")
def pin_paper(
    name: ProgrammeName, paper: PaperId, unpin: Unpin = False, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Keep repairs from moving a paper."""
    _print_version(_open_programme(name, db_path).pin_paper(paper, not unpin))


@app.command("withdraw")
def withdraw_papers(
    name: ProgrammeName,
    papers: Annotated[list[str], typer.Argument(help="Ids.")],
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Take papers out, and repair their sessions."""
    _print_version(_open_programme(name, db_path).withdraw_papers(*papers))


@app.command("add")
def add_papers(
    name: ProgrammeName,
    file: Annotated[Path, typer.Argument(help="The late papers.")],
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Add late papers to the sessions that they fit best."""
    _print_version(_open_programme(name, db_path).add(file))


@app.command("limits")
def set_limits(
    name: ProgrammeName,
    min_size: options.MinSize,
    max_size: options.MaxSize,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Change the size limits, moving as few papers as will do."""
    _print_version(_open_programme(name, db_path).set_limits(min_size, max_size))


@app.command("regroup")
def regroup_papers(
    name: ProgrammeName,
    session_count: options.SessionCount,
    min_size: options.MinSize,
    max_size: options.MaxSize,
    track_count: options.TrackCount = None,
    taxonomy_path: options.GuidePath = None,
    topic_name: options.GuideTopic = None,
    seed: options.Seed = 0,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Build all but the pinned sessions anew."""
    from gist.programme.model import Shape

    shape = Shape(session_count, min_size, max_size, track_count, seed)
    guide = options.load_guide(taxonomy_path, topic_name, db_path)
    with open_progress_bar() as progress:
        version = _open_programme(name, db_path).regroup(shape, guide, progress)
    _print_version(version)


@app.command("schedule")
def schedule_sessions(
    name: ProgrammeName,
    rooms: Annotated[str, typer.Option("--rooms", help="A number, or names between commas.")],
    slots: Annotated[str, typer.Option("--slots", help="A number, or names between commas.")],
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Give each session a slot and a room, with no author in two at once."""
    from gist.project.programme_tools import get_timetable, parse_count_or_names

    saved = _open_programme(name, db_path)
    programme = saved.schedule(parse_count_or_names(rooms), parse_count_or_names(slots)).programme
    for slot, sessions in get_timetable(programme).items():
        print_result(
            "\n".join([slot, *(f"  {session.room}: {session.name}" for session in sessions if session)])
        )
    for line in [f"Problem: {message}." for message in saved.problems()] or ["No author has a clash."]:
        print_result(line)


@app.command("place")
def place_session(
    name: ProgrammeName, session: SessionReference, slot: str, room: str, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Put a session in a slot and room; the one that was there takes its place."""
    _print_version(_open_programme(name, db_path).assign_slot(session, slot, room))


@app.command("export")
def export_programme(
    name: ProgrammeName,
    output_path: OutputPath = None,
    format: options.Format = None,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Write a spreadsheet, Mini-Conf's papers.csv, a web page or JSON."""
    saved = _open_programme(name, db_path)
    format = options.resolve_format(format, output_path, input_paths=[db_path]) or "csv"
    write_output(saved.export(format), output_path)


@app.command("import")
def import_sheet(
    name: ProgrammeName, file: Path, force: Force = False, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Apply the edits in an exported sheet."""
    _print_version(_open_programme(name, db_path).import_sheet(file, force))


@app.command("undo")
def undo_edit(name: ProgrammeName, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """Take back the last edit."""
    _print_version(_open_programme(name, db_path).undo())


@app.command("history")
def list_versions(name: ProgrammeName, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """List the versions."""
    for number, created_at, summary in _open_programme(name, db_path).list_versions():
        print_result(f"{number:>4}  {created_at:%Y-%m-%d %H:%M} UTC  {summary}")


@app.command("restore")
def restore_version(name: ProgrammeName, version: int, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """Go back to a version."""
    _print_version(_open_programme(name, db_path).restore_version(version))


@app.command("delete")
def delete_programme(
    name: ProgrammeName,
    confirmed: Confirmed = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Delete a programme with its papers and versions."""
    saved = _open_programme(name, db_path)
    if confirmed or typer.confirm(f"Delete “{saved.name}” for good?", abort=True, err=True):
        saved.delete()


def _open_programme(name: str, db_path: Path) -> SavedProgramme:
    return open_project(db_path).programmes.get_programme(name)


def _print_version(version: Version) -> None:
    print_result(f"{version.summary}.")
    for line in (*version.moves, *version.notes):
        print_result(f"  {line}")
