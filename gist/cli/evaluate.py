"""`gist evaluate`: score a taxonomy against a reference."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gist.cli.console import print_json


def register_commands(app: typer.Typer) -> None:
    app.command("evaluate")(evaluate_taxonomy)


def evaluate_taxonomy(
    predicted: Annotated[Path, typer.Argument(help="A JSON export, or a nested tree.")],
    gold: Annotated[Path, typer.Argument(help="The reference, in either form.")],
    _json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Score a taxonomy against a reference: Node and Edge Soft F1 in percent, as JSON."""
    from gist.project.evaluation import evaluate_files

    concept_count, result = evaluate_files(predicted, gold)
    scores = asdict(result)
    rounded = {part: {name: round(value, 1) for name, value in scores[part].items()} for part in scores}
    print_json({"concepts": concept_count, **rounded})
