"""`gist app` and `gist demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gist.cli.console import DEFAULT_DB_PATH, DbPath, open_progress_bar, print_message, print_result

DEFAULT_HOST = "127.0.0.1"

Port = Annotated[
    int | None, typer.Option("--port", min=1, max=65535, help="By default the first free one from 8501.")
]
Host = Annotated[
    str, typer.Option("--host", help="The address to listen on. Beyond loopback it takes GIST_PASSWORD.")
]
ReadOnly = Annotated[
    bool, typer.Option("--read-only", help="Visitors can look and search, and change nothing.")
]
Browser = Annotated[bool, typer.Option("--browser/--no-browser", help="Open a browser.")]


def register_commands(app: typer.Typer) -> None:
    app.command("app")(open_app)
    app.command("demo")(open_demo)


def open_app(
    db_path: DbPath = DEFAULT_DB_PATH,
    port: Port = None,
    host: Host = DEFAULT_HOST,
    read_only: ReadOnly = False,
    open_browser: Browser = True,
) -> None:
    """Open the dashboard."""
    from gist.project.project import Project
    from gist.server.config import ServerConfig

    _require_safe_host(host)
    project = Project(db_path, read_only=read_only or ServerConfig.from_environment().read_only)
    _start_server({"GIST_DB": str(project.path), "GIST_DEMO": ""}, host, port, read_only, open_browser)


def open_demo(
    port: Port = None,
    host: Host = DEFAULT_HOST,
    read_only: ReadOnly = False,
    open_browser: Browser = True,
    parent_directory: Annotated[
        Path | None, typer.Option("--folder", help="Where the demo keeps its store.")
    ] = None,
) -> None:
    """Open the dashboard on a prepared sample, in a store of its own."""
    from gist.project.demo import Demo

    _require_safe_host(host)
    demo = Demo.from_parent_directory(parent_directory or Path(typer.get_app_dir("gist")))
    with open_progress_bar() as progress:
        demo.prepare(progress)
    _start_server({"GIST_DEMO": str(demo.directory.resolve())}, host, port, read_only, open_browser)


def _require_safe_host(host: str) -> None:
    from gist.server.config import ServerConfig

    ServerConfig.from_environment().require_safe_host(host)


def _start_server(
    variables: dict[str, str], host: str, port: int | None, read_only: bool, open_browser: bool
) -> None:
    from gist.server.launcher import run_server

    run_server(variables, host, port, read_only, open_browser, on_ready=_print_url, warn=print_message)


def _print_url(url: str) -> None:
    print_result(url)
    sys.stdout.flush()
    print_message("The dashboard is running. Stop it with Ctrl+C.")
