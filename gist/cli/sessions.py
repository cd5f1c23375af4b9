"""`gist sessions` and `gist browse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gist.cli import programme
from gist.cli import programme_options as options
from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    DbPath,
    EarlierStep,
    OutputPath,
    TopicName,
    open_progress_bar,
    open_project,
    print_message,
    write_output,
)

if TYPE_CHECKING:
    from gist.project.programme import SavedProgramme
    from gist.project.programme_tools import UnsavedProgramme


def register_commands(app: typer.Typer) -> None:
    app.command("browse")(browse_topic)
    app.command("sessions")(build_sessions)
    app.add_typer(programme.app, name="programme")


def build_sessions(
    file: Annotated[Path, typer.Argument(help="Accepted papers: CSV, TSV, XLSX, JSON Lines or JSON.")],
    session_count: options.SessionCount,
    min_size: options.MinSize,
    max_size: options.MaxSize,
    track_count: options.TrackCount = None,
    taxonomy_path: options.GuidePath = None,
    topic_name: options.GuideTopic = None,
    seed: options.Seed = 0,
    programme_name: Annotated[
        str | None, typer.Option("--save", help="Keep it in the database under this name, to refine.")
    ] = None,
    output_path: OutputPath = None,
    format: options.Format = None,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Group accepted papers into named sessions and tracks."""
    from gist.programme.model import Shape
    from gist.project.inputs import load_submissions
    from gist.project.programme_tools import build_programme

    papers, shape = load_submissions(file), Shape(session_count, min_size, max_size, track_count, seed)
    shape.validate(len(papers))
    format = options.resolve_format(format, output_path, input_paths=(file, db_path))
    guide = options.load_guide(taxonomy_path, topic_name, db_path)
    result: SavedProgramme | UnsavedProgramme
    with open_progress_bar() as progress:
        if programme_name is None:
            result = build_programme(file.stem, papers, shape, guide, progress)
        else:
            result = open_project(db_path, create=True).programmes.create(
                programme_name, papers, shape, guide, progress
            )
            print_message(f"Saved as “{result.name}”. Refine it with `gist programme`, or in the dashboard.")
    if format:
        write_output(result.export(format), output_path)
    if not format or (as_json and output_path):
        options.print_overview(result.build_overview(), as_json)


def browse_topic(
    topic_name: TopicName,
    step: EarlierStep = None,
    query: options.Query = "",
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """List a topic's papers under its taxonomy, as tracks and sessions."""
    overview = open_project(db_path).topic(topic_name).exports.overview(step)
    options.print_overview(overview.filter_papers(query), as_json)
