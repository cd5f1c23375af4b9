"""`gist backup` and `gist restore`."""

import datetime
from pathlib import Path
from typing import Annotated

import typer

from gist.cli.console import DEFAULT_DB_PATH, DbPath, open_project, print_message, print_result


def register_commands(app: typer.Typer) -> None:
    app.command("backup")(back_up_database)
    app.command("restore")(restore_database)


def back_up_database(
    target: Annotated[
        Path | None, typer.Argument(help="[default: beside the database, with the time]")
    ] = None,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Copy the database. Safe while the dashboard or a step runs."""
    default_path = db_path.with_name(
        f"{db_path.stem}-{datetime.datetime.now():%Y%m%d-%H%M%S}{db_path.suffix}"
    )
    print_result(str(open_project(db_path).backup(target or default_path)))


def restore_database(
    backup_path: Annotated[
        Path, typer.Argument(metavar="BACKUP", help="The backup file. It is not changed.")
    ],
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Replace the database with a backup. Keeps a copy of the replaced file, and the ledger."""
    from gist.project.restoring import restore_store

    report = restore_store(db_path, backup_path, warn=print_message)
    print_message(f"Restored {db_path} from {backup_path}.")
    if report.carried_dollars:
        print_message(
            f"${report.carried_dollars:.4f} spent after the backup still counts against the money caps."
        )
    if report.replaced_path:
        print_message("The replaced file is kept as:")
        print_result(str(report.replaced_path))
