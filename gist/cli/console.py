"""Shared options and output helpers. Results go to stdout; messages and progress go to stderr."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gist.progress import Progress

if TYPE_CHECKING:
    from gist.project.project import Project

DEFAULT_DB_PATH = Path("gist.duckdb")
DbPath = Annotated[
    Path, typer.Option("--db", envvar="GIST_DB", help="The file that holds papers and topics.")
]
TopicName = Annotated[str, typer.Argument(metavar="TOPIC", help="The topic's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
EarlierStep = Annotated[int | None, typer.Option("--step", help="An earlier step instead of the latest.")]
OutputPath = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")]
Confirmed = Annotated[bool, typer.Option("--yes", help="Do not ask.")]

# Removed from all output: titles and labels are untrusted and could contain terminal escape sequences.
_CONTROL_CHARACTERS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)])


def open_project(db_path: Path, create: bool = False) -> Project:
    from gist.project.project import Project

    return Project(db_path, create=create)


def print_result(text: str) -> None:
    print(text.translate(_CONTROL_CHARACTERS))


def print_message(message: str) -> None:
    print(message.translate(_CONTROL_CHARACTERS), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, default=str))


def write_output(data: bytes, output_path: Path | None) -> None:
    """Write `data` to `output_path`, or to stdout if it is None."""
    from gist.project.saving import save_file

    if output_path:
        save_file(output_path, data)
        print_message(f"Wrote {output_path}.")
    else:
        sys.stdout.buffer.write(data)


@contextmanager
def open_progress_bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda activity, done, total: bar.update(
            task, description=activity.translate(_CONTROL_CHARACTERS), completed=done, total=total or None
        )
