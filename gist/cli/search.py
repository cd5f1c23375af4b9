"""`gist search` and `gist encode`."""

from dataclasses import asdict
from typing import Annotated

import typer

from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    DbPath,
    open_progress_bar,
    open_project,
    print_json,
    print_message,
    print_result,
)
from gist.search.values import Method


def register_commands(app: typer.Typer) -> None:
    app.command("search")(search_papers)
    app.command("encode")(encode_library)


def search_papers(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="Keywords or a sentence.")],
    topic_name: Annotated[
        str | None,
        typer.Option("--topic", help="Search this topic's papers through its taxonomy, not the library."),
    ] = None,
    step: Annotated[int | None, typer.Option("--step", help="The topic as it was at this step.")] = None,
    method: Annotated[
        Method, typer.Option("--method", help="By words (bm25), by meaning (dense), or both.")
    ] = "hybrid",
    flat: Annotated[bool, typer.Option("--flat", help="Rank without the taxonomy.")] = False,
    concept: Annotated[str | None, typer.Option("--concept", help="Only papers under this concept.")] = None,
    since: Annotated[str | None, typer.Option("--since", help="The first day, month or year.")] = None,
    until: Annotated[str | None, typer.Option("--until", help="The last day, month or year.")] = None,
    limit: Annotated[int, typer.Option("--limit", min=1, help="How many papers.")] = 10,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Find papers, best first."""
    from gist.project.inputs import parse_date

    project = open_project(db_path)
    with open_progress_bar() as progress:
        results = project.search.find(
            query,
            topic_name,
            step,
            method=method,
            routed=not flat,
            concept=concept,
            since=parse_date(since),
            until=parse_date(until, end_of_period=True),
            limit=limit,
            progress=progress,
        )
    if results.routes:
        print_message("Routed to: " + ", ".join(route.label for route in results.routes))
    if results.unencoded_count:
        print_message(
            f"{results.unencoded_count:,} of {results.searched_count:,} papers could match "
            "by their words only. `gist encode` lets them match by meaning too."
        )
    if as_json:
        print_json([asdict(hit) for hit in results.hits])
    elif not results.hits:
        print_message(f"None of {results.searched_count:,} papers matches.")
    else:
        id_width = max(len(hit.id) for hit in results.hits)
        concepts = project.search.index(topic_name, step).taxonomy.concepts if topic_name else {}
        for hit in results.hits:
            labels = "".join(f"  [{concepts[id].label}]" for id in hit.concepts)
            print_result(f"{hit.score:6.2f}  {hit.date}  {hit.id:<{id_width}}  {hit.title}{labels}")


def encode_library(db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """Encode the whole library, so that search finds any paper by its meaning.

    Topics do not need this. Other commands work meanwhile. Stop at any time: it goes on where it stopped.
    """
    project = open_project(db_path)
    with open_progress_bar() as progress:
        encoded_count = project.search.prepare_library(progress)
    print_result(
        f"Encoded {encoded_count:,} papers; all {project.library.count_papers():,} are ready for search."
    )
