"""`gist import`, `gist fetch` and `gist papers`."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    DbPath,
    open_progress_bar,
    open_project,
    print_message,
    print_result,
)
from gist.corpus.values import TEXTS_PER_FETCH
from gist.errors import GistError

if TYPE_CHECKING:
    from gist.corpus.values import ImportIssue, ImportReport, Record

_MAX_PRINTED_ISSUES = 20
_JSON_FIELDS = ("id", "title", "date", "authors", "abstract", "related_work", "url", "arxiv", "doi")
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="List every skipped row and every note.")]


def register_commands(app: typer.Typer) -> None:
    app.command("import")(import_papers)
    app.command("fetch")(fetch_papers)
    app.command("papers")(list_papers)


def import_papers(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders or zip archives.")],
    date: Annotated[str | None, typer.Option("--date", help="The date of papers that state none.")] = None,
    verbose: Verbose = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Add papers from files or folders.

    Reads PDF, HTML, Markdown, TEI, JSON, JSON Lines, CSV, TSV, XLSX, BibTeX, RIS and Atom, also gzipped or
    zipped. What cannot be read is reported and the rest is kept. Importing a paper again does not repeat it.
    """
    from gist.project.inputs import parse_date

    if missing_paths := [path for path in paths if not path.expanduser().exists()]:
        raise GistError(f"There is no file or directory at {missing_paths[0]}. Nothing was imported.")
    default_date = parse_date(date)
    with open_progress_bar() as progress:
        report = open_project(db_path, create=True).library.add(paths, progress, default_date)
    _print_report(report, verbose)
    if not report.imported_count:
        raise GistError("No paper could be imported.")


def fetch_papers(
    query: Annotated[
        str | None,
        typer.Argument(metavar="QUERY", help="A topic, or a query such as 'cat:cs.CL AND ti:parsing'."),
    ] = None,
    since: Annotated[
        str | None, typer.Option("--since", help="The first day, month or year of submission.")
    ] = None,
    until: Annotated[
        str | None, typer.Option("--until", help="The last day, month or year. [default: today]")
    ] = None,
    new_only: Annotated[
        bool, typer.Option("--new", help="Bring QUERY, or every earlier query, up to today.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option("--limit", min=1, help="List only this many more, newest first.")
    ] = None,
    max_full_texts: Annotated[
        int, typer.Option("--texts", min=0, help="Read at most this many full texts.")
    ] = TEXTS_PER_FETCH,
    read_all: Annotated[
        bool, typer.Option("--read-all", help="Also read papers that seem off topic.")
    ] = False,
    verbose: Verbose = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Add papers from arXiv.

    arXiv allows a request every three seconds, so 200 full texts take ten minutes or more. Stop at any
    time: the same command goes on where it stopped.
    """
    from gist.project.inputs import parse_date

    if new_only and (since or until or limit or read_all):
        raise GistError(
            "--new resumes a previous fetch, so it takes no --since, --until, --limit or --read-all."
        )
    if not new_only and not query:
        raise GistError("QUERY is missing. Name a topic to fetch, or use --new to update previous fetches.")
    start_date, end_date = parse_date(since), parse_date(until, end_of_period=True)
    library = open_project(db_path, create=not new_only).library
    with open_progress_bar() as progress:
        if query and not new_only:
            report = library.fetch(query, start_date, end_date, limit, max_full_texts, read_all, progress)
        else:
            report = library.fetch_new_papers(query, max_full_texts, progress)
    _print_report(report, verbose)


def list_papers(as_json: AsJson = False, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """List the library, oldest first. A * marks papers with a Related Work section."""
    records = open_project(db_path).library.iterate_records()
    if as_json:
        _print_records_json(records)
        return
    for record in records:
        marker = "*" if record.related_work else " "
        print_result(f"{record.formatted_date:<11} {marker} {record.id:<12}  {record.title}")


def _print_records_json(records: Iterable[Record]) -> None:
    """Stream `records` as a JSON array, one per line: a large library's text does not fit in memory."""
    from gist.corpus.values import DateBasis

    print("[", end="")
    for index, record in enumerate(records):
        values = {name: getattr(record, name) for name in _JSON_FIELDS}
        values["date_basis"] = DateBasis(record.date_basis).name.lower()
        print("," * bool(index), json.dumps(values, default=str), sep="\n", end="")
    print("\n]")


def _print_report(report: ImportReport, verbose: bool) -> None:
    print_issues("Skipped", report.skipped, verbose)
    print_issues("Note on", report.notes, verbose)
    print_result(str(report))


def print_issues(label: str, issues: Sequence[ImportIssue], verbose: bool) -> None:
    """Print `issues` up to a limit, unless `verbose`. Each file's first skipped entry is always printed."""
    seen_files: set[str] = set()
    hidden_count = 0
    for index, issue in enumerate(issues):
        file = issue.file.partition(", entry ")[0]
        if verbose or index < _MAX_PRINTED_ISSUES or (label == "Skipped" and file not in seen_files):
            print_message(f"{label} {issue}")
        else:
            hidden_count += 1
        seen_files.add(file)
    if hidden_count:
        print_message(f"… and {hidden_count:,} more; --verbose lists them all.")
