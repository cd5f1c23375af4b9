"""`gist export`."""

from typing import Annotated

import typer

from gist.cli.console import DEFAULT_DB_PATH, DbPath, EarlierStep, OutputPath, open_project, write_output
from gist.errors import GistError
from gist.project.export_options import list_export_formats

_FORMAT_HELP = (
    f"{', '.join(list_export_formats())}, or changes (a report). "
    "By default from the output's ending, else json."
)


def register_commands(app: typer.Typer) -> None:
    app.command("export")(export_taxonomy)


def export_taxonomy(
    topic: Annotated[str, typer.Argument(help="The topic's name.")],
    format: Annotated[str | None, typer.Option("--format", help=_FORMAT_HELP)] = None,
    step: EarlierStep = None,
    accepted_only: Annotated[
        bool, typer.Option("--accepted-only", help="Leave out what is unreviewed.")
    ] = False,
    since_step: Annotated[
        int | None, typer.Option("--since", help="Report the changes since this step.")
    ] = None,
    base_uri: Annotated[
        str | None, typer.Option("--base-uri", help="In SKOS, what new concepts' URIs start with.")
    ] = None,
    output_path: OutputPath = None,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Write a topic's taxonomy, or its changes, in another tool's format."""
    from gist.project.saving import require_safe_output

    suffix = output_path.suffix if output_path else ""
    format = format or ("changes" if since_step is not None else suffix or "json")
    if since_step is not None and format != "changes":
        raise GistError(f"--since requires --format changes, but the format is “{format}”.")
    if output_path:
        require_safe_output(output_path)
    exports = open_project(db_path).topic(topic).exports
    if format == "changes":
        data = exports.changes(since_step, step, accepted_only)
    else:
        data = exports.render(format, step, accepted_only, base_uri)
    write_output(data, output_path)
