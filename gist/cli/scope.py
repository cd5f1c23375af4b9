"""The options that define a topic's papers, and `gist preview`, which lists those papers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    DbPath,
    TopicName,
    open_progress_bar,
    open_project,
    print_json,
    print_message,
    print_result,
)

if TYPE_CHECKING:
    from gist.project.topic import Topic

AllPapers = Annotated[
    bool | None, typer.Option("--all-papers/--no-all-papers", help="Take the whole library as the topic.")
]
Description = Annotated[str | None, typer.Option("--description", help="Define the topic by a sentence.")]
Examples = Annotated[
    list[str] | None, typer.Option("--example", metavar="ID", help="Define the topic by papers; repeatable.")
]
Included = Annotated[
    list[str] | None,
    typer.Option("--include", metavar="ID", help="A paper that is on the topic; repeatable."),
]
Excluded = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="ID", help="A paper that is off the topic; repeatable."),
]
Reset = Annotated[
    list[str] | None,
    typer.Option("--reset-paper", metavar="ID", help="Undo --example, --include or --exclude; repeatable."),
]


def register_commands(app: typer.Typer) -> None:
    app.command("preview")(preview_topic)


def build_scope_changes(
    topic: Topic | None,
    all_papers: bool | None,
    description: str | None,
    *id_lists: Sequence[str] | None,
) -> dict[str, Any]:
    """Return the changes to the settings of `topic`, or of a new one. `id_lists` go to `relabel_papers`."""
    from gist.settings import Settings

    options = {"all_papers": all_papers, "description": description}
    changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if any(id_lists):
        changes |= (topic.settings if topic else Settings()).relabel_papers(*(ids or () for ids in id_lists))
    return changes


def preview_topic(
    topic_name: TopicName,
    all_papers: AllPapers = None,
    description: Description = None,
    example_ids: Examples = None,
    included_ids: Included = None,
    excluded_ids: Excluded = None,
    reset_ids: Reset = None,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """List the papers that a new or existing topic matches. Only `gist run` saves these options."""
    project = open_project(db_path)
    changes = build_scope_changes(
        project.find_topic(topic_name),
        all_papers,
        description,
        example_ids,
        included_ids,
        excluded_ids,
        reset_ids,
    )
    with open_progress_bar() as progress:
        preview = project.preview_topic(topic_name, changes, progress)
    entries = [
        *((m.paper, "included" if m.is_included else "matched", m.relevance) for m in preview.matches),
        *((paper, "borderline", None) for paper in preview.borderline),
        *((paper, "excluded", None) for paper in preview.excluded),
    ]
    if as_json:
        print_json(
            [
                {"id": paper.id, "title": paper.title, "status": status, "relevance": relevance}
                for paper, status, relevance in entries
            ]
        )
    else:
        for paper, status, relevance in entries:
            label = f"{relevance:.2f}" if status == "matched" else status
            print_result(f"{label:>10}  {paper.formatted_year}  {paper.id}  {paper.title}")
    count = len(preview.matches)
    hint = f" Try {', '.join(f'“{name}”' for name in preview.suggestions)}." if preview.suggestions else ""
    print_message(f"“{topic_name}” matches {count:,} paper{'s' * (count != 1)}.{hint}")
