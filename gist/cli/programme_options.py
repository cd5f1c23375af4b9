"""Options and output helpers shared by `gist sessions` and `gist programme`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gist.cli.console import open_project, print_json, print_result
from gist.errors import GistError

if TYPE_CHECKING:
    from gist.programme.values import Overview
    from gist.taxonomy.model import Taxonomy

SessionCount = Annotated[int, typer.Option("--count", help="How many sessions.")]
MinSize = Annotated[int, typer.Option("--min-size", help="The fewest papers in a session.")]
MaxSize = Annotated[int, typer.Option("--max-size", help="The most papers in a session.")]
TrackCount = Annotated[
    int | None, typer.Option("--tracks", help="How many tracks; by default the square root of the count.")
]
GuidePath = Annotated[
    Path | None, typer.Option("--taxonomy", help="A taxonomy file that guides grouping and names.")
]
GuideTopic = Annotated[
    str | None, typer.Option("--topic", help="A topic whose taxonomy guides grouping and names.")
]
Seed = Annotated[int, typer.Option("--seed", help="Another seed gives another draft.")]
Query = Annotated[str, typer.Option("--search", help="Only papers with these words, authors or ids.")]
Format = Annotated[
    str | None, typer.Option("--format", help="xlsx, csv, miniconf, html or json; by default the ending's.")
]


def load_guide(taxonomy_path: Path | None, topic_name: str | None, db_path: Path) -> Taxonomy | None:
    from gist.project.inputs import load_taxonomy

    if taxonomy_path and topic_name:
        raise GistError("Pass --taxonomy or --topic, not both.")
    if topic_name:
        return open_project(db_path).topic(topic_name).snapshot().taxonomy
    return load_taxonomy(taxonomy_path) if taxonomy_path else None


def resolve_format(format: str | None, output_path: Path | None, input_paths: Sequence[Path]) -> str | None:
    """Validate `format` and `output_path` before any work is done, and return the format's name, if any."""
    from gist.project.programme_tools import resolve_programme_format
    from gist.project.saving import require_safe_output

    if output_path:
        require_safe_output(output_path, input_paths)
    if format:
        format = resolve_programme_format(format)
    elif output_path:
        format = resolve_programme_format(output_path.suffix)
    if format == "xlsx" and not output_path:
        raise GistError("The xlsx format cannot be written to stdout. Pass --output FILE.")
    return format


def print_overview(overview: Overview, as_json: bool) -> None:
    if as_json:
        print_json([group.as_json() for group in overview.groups])
        return
    for track, groups in overview.tracks.items():
        print_result(track)
        for group in groups:
            notes = "".join(f"  [{note}]" for note in (group.location, "pinned" * group.pinned) if note)
            print_result(f"  {group.id}  {group.name}{notes}")
            print_result("\n".join(f"      {paper.id}  {paper.title}" for paper in group.papers))
