"""The `gist` command."""

import os
import sys
from importlib import import_module

import typer

from gist.cli.console import print_message

_COMMAND_MODULES = (
    "app",
    "papers",
    "scope",
    "topics",
    "review",
    "hypotheses",
    "edit",
    "filing",
    "export",
    "search",
    "place",
    "assign",
    "sessions",
    "evaluate",
    "store",
)

app = typer.Typer(
    help="Keep the taxonomy of a research topic current as papers arrive.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in _COMMAND_MODULES:
    import_module(f"gist.cli.{_module}").register_commands(app)


def main() -> None:
    try:
        app(prog_name="gist")
    except BrokenPipeError:  # the consumer, such as `head`, closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        from gist.project.project import USER_ERRORS

        if not isinstance(error, USER_ERRORS):
            raise
        print_message(f"Error: {error}")
        sys.exit(1)
