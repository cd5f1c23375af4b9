"""`gist edit`: one decision per command. A concept argument is an id, a label or a synonym."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gist.cli.console import DEFAULT_DB_PATH, DbPath, TopicName, open_project, print_result

if TYPE_CHECKING:
    from gist.project.review import Review

Parent = Annotated[str | None, typer.Option("--under", help="The parent.")]


def register_commands(app: typer.Typer) -> None:
    edit_app = typer.Typer(help="Change a topic's taxonomy. `gist undo` takes it back.", no_args_is_help=True)
    edit_app.command("add")(add_concept)
    edit_app.command("rename")(rename_concept)
    edit_app.command("define")(define_concept)
    edit_app.command("move")(move_concept)
    edit_app.command("merge")(merge_concepts)
    edit_app.command("split")(split_concept)
    edit_app.command("retire")(retire_concept)
    edit_app.command("group")(group_concepts)
    edit_app.command("promote")(promote_candidate)
    edit_app.command("adopt")(adopt_hypothesis)
    app.add_typer(edit_app, name="edit")


def add_concept(
    topic_name: TopicName,
    label: str,
    parent: Parent = None,
    definition: Annotated[str, typer.Option("--definition")] = "",
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Add a concept, by default under the root."""
    print_result(_open_review(db_path, topic_name).add(label, parent or topic_name, definition).summary)


def rename_concept(
    topic_name: TopicName, concept: str, label: str, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Rename a concept. The former label becomes a synonym."""
    print_result(_open_review(db_path, topic_name).rename(concept, label).summary)


def define_concept(
    topic_name: TopicName, concept: str, definition: str, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Write or replace a concept's definition."""
    print_result(_open_review(db_path, topic_name).define(concept, definition).summary)


def move_concept(
    topic_name: TopicName,
    concept: str,
    parent: str,
    keep_parents: Annotated[bool, typer.Option("--also", help="Keep its present parents too.")] = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Move a concept, with its subtree."""
    print_result(_open_review(db_path, topic_name).move(concept, parent, keep_parents).summary)


def merge_concepts(topic_name: TopicName, concept: str, into: str, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """Make a concept a synonym of another."""
    print_result(_open_review(db_path, topic_name).merge(concept, into).summary)


def split_concept(
    topic_name: TopicName,
    concept: str,
    synonym: str,
    parent: Parent = None,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Make a synonym a concept of its own."""
    print_result(_open_review(db_path, topic_name).split(concept, synonym, parent).summary)


def retire_concept(topic_name: TopicName, concept: str, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """Remove a concept. Its children move up."""
    print_result(_open_review(db_path, topic_name).retire(concept).summary)


def group_concepts(
    topic_name: TopicName, label: str, siblings: list[str], db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Insert a new parent over siblings."""
    print_result(_open_review(db_path, topic_name).insert_parent(label, siblings).summary)


def promote_candidate(
    topic_name: TopicName, candidate: str, parent: Parent = None, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Bring in a candidate that waits for support."""
    print_result(_open_review(db_path, topic_name).promote(candidate, parent).summary)


def adopt_hypothesis(
    topic_name: TopicName, hypothesis: str, parent: Parent = None, db_path: DbPath = DEFAULT_DB_PATH
) -> None:
    """Turn a hypothesis into a concept, and file its papers under it."""
    print_result(_open_review(db_path, topic_name).adopt(hypothesis, parent).summary)


def _open_review(db_path: Path, topic_name: str) -> Review:
    return open_project(db_path).topic(topic_name).review
