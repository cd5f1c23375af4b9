"""`gist place`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gist.cli import llm_options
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
from gist.errors import GistError

if TYPE_CHECKING:
    from gist.placement.values import Suggestion, Term
    from gist.project.topic import Topic


def register_commands(app: typer.Typer) -> None:
    app.command("place")(place_terms)


def place_terms(
    labels: Annotated[list[str] | None, typer.Argument(metavar="[TERM]...", show_default=False)] = None,
    taxonomy_path: Annotated[
        Path | None, typer.Option("--taxonomy", help="A taxonomy file to place the terms in.")
    ] = None,
    topic_name: Annotated[str | None, typer.Option("--topic", help="Or a topic, at its latest step.")] = None,
    terms_path: Annotated[
        Path | None, typer.Option("--terms", help="One term a line, or a table with a “term” column.")
    ] = None,
    definitions_path: Annotated[
        Path | None, typer.Option("--definitions", help="A term, a tab and its definition a line.")
    ] = None,
    parent_count: Annotated[int, typer.Option("--top", min=1, help="Parents to list for each term.")] = 10,
    concept: Annotated[
        str | None, typer.Option("--concept", help="With --topic: other parents for this concept.")
    ] = None,
    propose: Annotated[
        bool, typer.Option("--propose", help="With --topic: send each best parent to review.")
    ] = False,
    skip_llm: Annotated[
        bool, typer.Option("--no-model", help="With --topic: leave its language model out.")
    ] = False,
    model: llm_options.Model = None,
    base_url: llm_options.BaseUrl = None,
    input_price: llm_options.InputPrice = None,
    output_price: llm_options.OutputPrice = None,
    max_dollars: llm_options.MaxDollars = None,
    max_tokens: Annotated[
        int, typer.Option("--budget", min=1, help="With --model: the most tokens to spend.")
    ] = 100_000,
    seed: Annotated[int, typer.Option("--seed", min=0, help="With --taxonomy.")] = 0,
    recheck_server: llm_options.RecheckServer = False,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Rank parents for new terms, in a taxonomy file or a topic."""
    if (taxonomy_path is None) == (topic_name is None):
        raise GistError("Pass exactly one of --taxonomy FILE and --topic NAME.")
    if taxonomy_path and (concept or propose):
        raise GistError("--concept and --propose work on a topic only. Pass --topic instead of --taxonomy.")
    llm_changes = llm_options.build_llm_changes(model, base_url, input_price, output_price, max_dollars)
    if topic_name and llm_changes:
        raise GistError(
            "--topic uses the topic's own language model, prices and cap, so it cannot be combined with "
            "--model, --address, the price options or --max-dollars. Set them with `gist step`."
        )
    if concept and (labels or terms_path or propose):
        raise GistError(
            "--concept cannot be combined with TERM, --terms or --propose. Omit it to place terms."
        )
    if topic_name and recheck_server:
        open_project(db_path).topic(topic_name).recheck_server()
    if taxonomy_path:
        from gist.project.placement import place_in_file

        terms = _collect_terms(labels, terms_path)
        place = partial(place_in_file, taxonomy_path, terms, definitions_path, parent_count, seed=seed)
        suggestions = _run_with_llm(place, llm_changes, max_tokens, db_path, recheck_server)
    elif concept:
        topic = open_project(db_path).topic(topic_name or "")
        suggestions = [_suggest_other_parents(topic, concept, parent_count)]
    else:
        terms, topic = _collect_terms(labels, terms_path), open_project(db_path).topic(topic_name or "")
        suggestions = _place_in_topic(topic, terms, definitions_path, parent_count, not skip_llm, propose)
    if as_json:
        print_json([_to_json(suggestion) for suggestion in suggestions])
    else:
        print_result("\n\n".join(map(_format_suggestion, suggestions)))


def _collect_terms(labels: Sequence[str] | None, terms_path: Path | None) -> list[Term]:
    from gist.placement.values import Term
    from gist.project.inputs import load_terms

    if not labels and not terms_path:
        raise GistError("TERM is missing. Name the terms to place, or pass --terms FILE.")
    return [*map(Term.from_user_input, labels or ()), *(load_terms(terms_path) if terms_path else ())]


def _run_with_llm(
    place: Callable[..., list[Suggestion]],
    llm_changes: Mapping[str, Any],
    max_tokens: int,
    db_path: Path,
    recheck_server: bool,
) -> list[Suggestion]:
    """Call `place` with the LLM of `llm_changes`, if any, and print what it spent."""
    from gist.project.llm_setup import bind_api_key, open_budget, reset_server_check
    from gist.settings import Settings

    def print_spending(spent_tokens: int, dollars: float | None) -> None:
        price = "price unknown" if dollars is None else f"${dollars:.4f}"
        print_message(f"Spent {spent_tokens:,} of {max_tokens:,} tokens, {price}.")

    settings = Settings().apply_changes(llm_changes)
    llm_settings = settings.language
    project = open_project(db_path) if llm_settings and db_path.expanduser().exists() else None
    if project and recheck_server:
        reset_server_check(project, settings)
    with (
        open_budget(max_tokens, settings, print_spending) as budget,
        bind_api_key(llm_changes),
        open_progress_bar() as progress,
    ):
        return place(language=llm_settings, budget=budget, progress=progress, project=project)


def _place_in_topic(
    topic: Topic,
    terms: Sequence[Term],
    definitions_path: Path | None,
    parent_count: int,
    use_llm: bool,
    propose: bool,
) -> list[Suggestion]:
    from gist.project.inputs import add_definitions

    if definitions_path:
        terms = add_definitions(terms, definitions_path, topic.snapshot().taxonomy)
    with open_progress_bar() as progress:
        suggestions = topic.placement.suggest(terms, parent_count, use_llm, progress)
    for suggestion in suggestions if propose else ():
        try:
            print_message(f"{topic.placement.propose(suggestion).summary}.")
        except GistError as error:
            print_message(f"Skipped “{suggestion.term.label}”: {error}")
    return suggestions


def _suggest_other_parents(topic: Topic, concept_name: str, parent_count: int) -> Suggestion:
    from gist.placement.values import Suggestion, Term

    taxonomy = topic.snapshot().taxonomy
    concept = taxonomy.find_concept_id(concept_name)
    return Suggestion(
        Term(taxonomy.label(concept)), topic.placement.other_parents(concept, parent_count), existing=concept
    )


def _to_json(suggestion: Suggestion) -> dict[str, Any]:
    return asdict(suggestion) | {"term": suggestion.term.label}


def _format_suggestion(suggestion: Suggestion) -> str:
    lines = [suggestion.term.label + (f"  ({suggestion.note})" if suggestion.note else "")]
    for index, parent in enumerate(suggestion.parents):
        lines.append(f"  {parent.score:4.0%}  {' > '.join(parent.path)}")
        lines += [f"        {reason}" for reason in parent.reasons if index == 0]
    return "\n".join(lines)
