"""`gist assign`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gist.cli.console import AsJson, open_progress_bar, print_json, print_message, print_result, write_output
from gist.cli.papers import Verbose, print_issues

if TYPE_CHECKING:
    from gist.project.assignment import AssignmentResult


def register_commands(app: typer.Typer) -> None:
    app.command("assign")(assign_papers)


def assign_papers(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, directories or archives.")],
    taxonomy_path: Annotated[Path, typer.Option("--taxonomy", help="The taxonomy file.")],
    corrections_path: Annotated[
        Path | None,
        typer.Option("--corrections", help="A sheet from -o, with its “correction” column edited."),
    ] = None,
    output_path: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to this .csv, .xlsx or .json file.")
    ] = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """File papers under a taxonomy, with no database.

    Reads the same formats as `gist import`. Corrected papers are filed as given, and improve the others.
    """
    from gist.project.assignment import assign_files, resolve_assignment_format
    from gist.project.saving import require_safe_output

    if output_path:
        require_safe_output(output_path, [*paths, taxonomy_path, *filter(None, [corrections_path])])
        resolve_assignment_format(output_path.suffix)
    with open_progress_bar() as progress:
        result = assign_files(paths, taxonomy_path, corrections_path, progress)
    print_issues("Skipped", result.report.skipped, verbose)
    print_issues("Note on", result.report.notes, verbose)
    if output_path:
        write_output(result.export(output_path.suffix), output_path)
    if as_json:
        print_json(result.to_json())
    elif not output_path:
        print_result("\n".join(_format_groups(result)).rstrip())
    paper_count, unassigned_count = len(result.papers), len(result.list_unassigned())
    corrected = f", {len(result.corrections):,} corrected" if corrections_path else ""
    print_message(
        f"Papers: {paper_count - unassigned_count:,} filed, {unassigned_count:,} unfiled{corrected}, "
        f"{result.report.unchanged:,} repeated, {len(result.report.skipped):,} skipped."
    )


def _format_groups(result: AssignmentResult) -> Iterator[str]:
    for pairs in result.group_by_concept().values():
        yield f"{' > '.join(pairs[0][1].path[1:])} ({len(pairs):,})"
        for paper, assignment in pairs:
            yield f"  {assignment.score:4.0%}  {paper.title}  [{paper.id}]"
            yield f"        {assignment.reason}"
        yield ""
    if unassigned := result.list_unassigned():
        yield f"Unfiled ({len(unassigned):,})"
        yield from (f"        {paper.title}  [{paper.id}]" for paper in unassigned)
