"""`gist filing`: list a topic's papers with their concepts, and file them by decision."""

from typing import Annotated

import typer

from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    DbPath,
    EarlierStep,
    TopicName,
    open_project,
    print_json,
    print_result,
)
from gist.errors import GistError

PaperIds = Annotated[
    list[str], typer.Argument(metavar="PAPER...", help="Paper ids, as in `gist filing list`.")
]


def register_commands(app: typer.Typer) -> None:
    filing_app = typer.Typer(help="See and correct what a topic's papers are about.", no_args_is_help=True)
    filing_app.command("list")(list_papers)
    filing_app.command("file")(file_papers)
    filing_app.command("move")(move_papers)
    filing_app.command("unfile")(unfile_papers)
    filing_app.command("reset")(reset_papers)
    app.add_typer(filing_app, name="filing")


def list_papers(
    topic_name: TopicName,
    concept: Annotated[str | None, typer.Option("--under", help="Only this concept's subtree.")] = None,
    only_unfiled: Annotated[bool, typer.Option("--unfiled", help="Only papers with no concept.")] = False,
    step: EarlierStep = None,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """List papers with their concepts, scores and reasons."""
    if concept is not None and only_unfiled:
        raise GistError("An unfiled paper is under no concept. Use either --under or --unfiled.")
    topic = open_project(db_path).topic(topic_name)
    snapshot = topic.snapshot(step)
    assignments, taxonomy = topic.get_assignments(snapshot), snapshot.taxonomy
    concept_id = taxonomy.root if concept is None else taxonomy.find_concept_id(concept)
    ids = (assignments.list_direct_papers if only_unfiled else assignments.list_papers)(concept_id)
    titles = {paper.id: paper.title for paper in topic.library.get_summaries(ids)}
    descriptions = topic.describe_papers(ids, snapshot)
    if as_json:
        print_json(
            [
                {"paper": id, "title": titles[id], "curated": assignments.is_curated(id)}
                | {"concepts": [{"id": item.concept} | item.as_json() for item in items]}
                for id, items in descriptions.items()
            ]
        )
        return
    for id, items in descriptions.items():
        print_result(f"{id}  {titles[id]}")
        for item in items:
            print_result(f"    {item.score:4.0%}  {' > '.join(item.path[1:])}: {item.reason}")
        if not items:
            print_result(
                "    Unfiled by you." if assignments.is_curated(id) else "    Unfiled: no concept fits."
            )


def file_papers(
    topic_name: TopicName,
    concept: str,
    paper_ids: PaperIds,
    keep_existing: Annotated[bool, typer.Option("--also", help="Keep their present concepts too.")] = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """File papers under a concept, instead of their present ones."""
    review = open_project(db_path).topic(topic_name).review
    print_result(review.file_papers(paper_ids, concept, keep_existing).summary)


def move_papers(
    topic_name: TopicName, source: str, target: str, paper_ids: PaperIds, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Move papers from one concept's subtree to another concept. Their other concepts remain."""
    print_result(
        open_project(db_path).topic(topic_name).review.move_papers(paper_ids, source, target).summary
    )


def unfile_papers(
    topic_name: TopicName,
    paper_ids: PaperIds,
    concept: Annotated[str | None, typer.Option("--from", help="Only from this concept's subtree.")] = None,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Take papers out of every concept, or out of one."""
    print_result(open_project(db_path).topic(topic_name).review.unfile_papers(paper_ids, concept).summary)


def reset_papers(topic_name: TopicName, paper_ids: PaperIds, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """Cancel your filing of papers, so that the model files them again."""
    print_result(open_project(db_path).topic(topic_name).review.reset_papers(paper_ids).summary)
