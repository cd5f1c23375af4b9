"""Commands that run, inspect, rewind and delete topics."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gist.cli import llm_options, scope
from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    Confirmed,
    DbPath,
    TopicName,
    open_progress_bar,
    open_project,
    print_json,
    print_message,
    print_result,
)
from gist.errors import GistError

if TYPE_CHECKING:
    from gist.pipeline.values import Step, StepPaper
    from gist.project.project import Project
    from gist.project.topic import Topic
    from gist.taxonomy.model import Taxonomy

_GENERATED_MARK = " [model-written]"


def register_commands(app: typer.Typer) -> None:
    app.command("run", help="Create the topic if it is new, and run its remaining steps.")(advance_topic)
    app.command("step", help="Create the topic if it is new, and run one step.")(advance_topic)
    app.command("topics")(list_topics)
    app.command("tree")(print_tree)
    app.command("changes")(list_changes)
    app.command("rewind")(rewind_topic)
    app.command("ledger")(print_ledger)
    app.command("delete")(delete_topic)


def advance_topic(
    context: typer.Context,
    topic_name: TopicName,
    extractions_path: Annotated[
        Path | None,
        typer.Option("--extractions", help="Ready partial taxonomies (JSON Lines), as the only evidence."),
    ] = None,
    taxonomy_path: Annotated[
        Path | None, typer.Option("--from", help="A taxonomy file to begin with.")
    ] = None,
    all_papers: scope.AllPapers = None,
    description: scope.Description = None,
    example_ids: scope.Examples = None,
    included_ids: scope.Included = None,
    excluded_ids: scope.Excluded = None,
    reset_ids: scope.Reset = None,
    step_count: Annotated[
        int | None, typer.Option("--steps", help="How many steps the timeline has. [default: up to 7]")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--start", help="YYYY-MM-DD. Makes the steps equally long.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--end", help="YYYY-MM-DD. [default: the topic's latest paper]")
    ] = None,
    first_budget: Annotated[
        int | None, typer.Option("--first-budget", help="Tokens for step 1. [default: 400000]")
    ] = None,
    step_budget: Annotated[
        int | None, typer.Option("--budget", help="Tokens for each later step. [default: 100000]")
    ] = None,
    max_concepts: Annotated[int | None, typer.Option("--size", help="The most concepts to propose.")] = None,
    model: llm_options.Model = None,
    base_url: llm_options.BaseUrl = None,
    input_price: llm_options.InputPrice = None,
    output_price: llm_options.OutputPrice = None,
    max_dollars: llm_options.MaxDollars = None,
    seed: Annotated[int | None, typer.Option("--seed", help="[default: 0]")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other setting; repeatable.")
    ] = None,
    estimate_only: Annotated[
        bool, typer.Option("--estimate", help="Only say what the next step would cost.")
    ] = False,
    recheck_server: llm_options.RecheckServer = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    from gist.project.llm_setup import bind_api_key

    options = {
        "steps": step_count,
        "start": start,
        "end": end,
        "first_budget": first_budget,
        "step_budget": step_budget,
        "integration.size": max_concepts,
        "seed": seed,
    }
    settings: dict[str, Any] = {setting: value for setting, value in options.items() if value is not None}
    settings |= llm_options.build_llm_changes(model, base_url, input_price, output_price, max_dollars)
    if model and not extractions_path:
        settings["extractor"] = "llm"
    settings |= _parse_assignments(assignments or ())
    context.with_resource(bind_api_key(settings))
    project = open_project(db_path, create=bool(taxonomy_path))
    settings |= scope.build_scope_changes(
        project.find_topic(topic_name),
        all_papers,
        description,
        example_ids,
        included_ids,
        excluded_ids,
        reset_ids,
    )
    topic = _create_or_configure_topic(project, topic_name, settings, extractions_path, taxonomy_path)
    if recheck_server:
        topic.recheck_server()
    if estimate_only:
        print_result(_format_estimate(topic) or f"“{topic.name}” is up to date.")
        return
    if not _run_step(topic):
        print_message(f"“{topic.name}” is up to date. Import or fetch newer papers for a further step.")
    while context.info_name == "run" and _run_step(topic):
        pass
    print_result(_format_outline(topic.snapshot().taxonomy))


def list_topics(as_json: AsJson = False, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """List the topics."""
    rows = [
        {
            "name": topic.name,
            "step": (head := topic.snapshot()).step.number,
            "planned_steps": len(topic.planned_ends),
            "end": head.step.end,
            "concepts": len(head.taxonomy.concepts) - 1,
            "settings": topic.settings.model_dump(mode="json"),
        }
        for topic in open_project(db_path).list_topics()
    ]
    if as_json:
        print_json(rows)
        return
    for row in rows:
        print_result("{name}: step {step} ({planned_steps} planned), {concepts} concepts".format_map(row))


def print_tree(
    topic_name: TopicName,
    step: Annotated[int | None, typer.Option("--step", help="[default: the latest]")] = None,
    with_definitions: Annotated[bool, typer.Option("--definitions", help="Print definitions too.")] = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Print a topic's taxonomy."""
    taxonomy = open_project(db_path).topic(topic_name).snapshot(step).taxonomy
    print_result(_format_outline(taxonomy, with_definitions))


def list_changes(
    topic_name: TopicName,
    before: Annotated[int | None, typer.Argument(help="[default: the step before AFTER]")] = None,
    after: Annotated[int | None, typer.Argument(help="[default: the latest]")] = None,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """List what changed between two steps."""
    topic = open_project(db_path).topic(topic_name)
    before = max(0, topic.snapshot(after).step.number - 1) if before is None else before
    for change in topic.compare(before, after):
        print_result(f"{change.kind:15} {change.summary}")


def rewind_topic(topic_name: TopicName, step: int, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """Go on from an earlier step. Decisions and paid readings are kept."""
    topic = open_project(db_path).topic(topic_name)
    topic.rewind(step)
    print_message(f"“{topic.name}” is at step {step}.")


def print_ledger(topic_name: TopicName, as_json: AsJson = False, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """List what a topic has spent, also after it was deleted."""
    from gist.pipeline.values import describe_spending

    entries = open_project(db_path).get_ledger(topic_name)
    if as_json:
        print_json([vars(entry) for entry in entries])
        return
    for entry in entries:
        step = "next" if entry.step is None else entry.step
        dollars = f"${entry.dollars:.4f}" if entry.price_known else "unknown"
        print_result(f"{step:>4}  {entry.tokens:>7,}  {dollars}  {entry.purpose}  {entry.subject}")
    print_message(f"In all {describe_spending(entries)}.")


def delete_topic(
    topic_name: TopicName,
    confirmed: Confirmed = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Remove a topic with its steps and decisions, for good. Its ledger stays."""
    topic = open_project(db_path).topic(topic_name)
    if not confirmed:
        typer.confirm(
            f"Delete “{topic.name}” and its {len(topic.review.log())} decisions?", abort=True, err=True
        )
    topic.delete()


def _parse_assignments(assignments: Iterable[str]) -> dict[str, str | None]:
    settings = {}
    for assignment in assignments:
        name, separator, value = assignment.partition("=")
        if not separator:
            raise GistError(f"--set expects NAME=VALUE, such as integration.size=40, but got “{assignment}”.")
        settings[name.strip()] = value.strip() or None
    return settings


def _create_or_configure_topic(
    project: Project,
    topic_name: str,
    settings: dict[str, Any],
    extractions_path: Path | None,
    taxonomy_path: Path | None,
) -> Topic:
    topic = project.find_topic(topic_name)
    with open_progress_bar() as progress:
        if topic is None:
            return project.create_topic(
                topic_name, settings, extractions_path, taxonomy_path, progress, warn=print_message
            )
        if taxonomy_path:
            raise GistError(
                f"“{topic.name}” already exists, and --from applies only to a new topic. Omit --from."
            )
        for message in topic.add_extractions(extractions_path) if extractions_path else ():
            print_message(f"Skipped {message}")
        if settings:
            topic.configure(settings, progress)
        for message in topic.list_date_warnings(progress):
            print_message(message)
    return topic


def _run_step(topic: Topic) -> bool:
    """Run the next step and print its summary. Return False if `topic` is up to date."""
    uses_llm = topic.settings.extractor == "llm" or topic.settings.naming_model
    if uses_llm and (estimate := _format_estimate(topic)):
        print_message(estimate)
    with open_progress_bar() as progress:
        step = topic.advance(progress)
    if step:
        print_message(_format_step(step))
        _print_unread_papers(topic.snapshot(step).papers)
        if step.naming_warning:
            print_message(step.naming_warning)
    return step is not None


def _format_step(step: Step) -> str:
    kind_counts = Counter(change.kind for change in step.changes)
    change_summary = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in kind_counts.items())
    cost_suffix = f", ${step.dollars:.4f}" if step.dollars else ""
    papers_summary = (
        f"read {step.extracted_paper_count} of {step.topic_paper_count} papers"
        if step.extracted_paper_count
        else _format_abstracts(step.topic_paper_count)
    )
    if step.extracted_paper_count or step.tokens_paid:
        papers_summary += f" ({step.tokens_paid:,} of {step.budget:,} tokens{cost_suffix})"
    return (
        f"Step {step.number}, to {step.end}: {papers_summary}; "
        f"{step.concept_count} concepts; {change_summary or 'no change'}."
    )


def _format_abstracts(paper_count: int) -> str:
    return f"{paper_count} title{'s' * (paper_count != 1)} and abstract{'s' * (paper_count != 1)}"


def _print_unread_papers(entries: Sequence[StepPaper]) -> None:
    unread_outcomes = ("failed", "cap reached", "budget reached", "outdated")
    for reason, count in Counter(
        entry.reason for entry in entries if entry.outcome in unread_outcomes
    ).items():
        print_message(f"{count} paper{'s' * (count > 1)} not read. {reason.rstrip('.')}.")


def _format_estimate(topic: Topic) -> str | None:
    with open_progress_bar() as progress:
        estimate = topic.estimate(progress)
    if estimate is None:
        return None
    work = f"about {estimate.paper_count} of {estimate.pending_paper_count} unread papers"
    if not estimate.pending_paper_count:
        work = f"{_format_abstracts(estimate.topic_paper_count)}, no unread section"
    if estimate.naming_concept_count:
        work += f", names and definitions for about {estimate.naming_concept_count} concepts"
    price = "price unknown" if estimate.dollars is None else f"${estimate.dollars:.4f}"
    is_free = not (estimate.pending_paper_count or estimate.tokens)
    cost = "0 tokens" if is_free else f"{estimate.tokens:,} of {estimate.budget:,} tokens, {price}"
    return f"Step {estimate.step}, to {estimate.end}: {work}, {cost}."


def _format_outline(taxonomy: Taxonomy, with_definitions: bool = False) -> str:
    lines = []
    for depth, _, id in taxonomy.outline():
        concept = taxonomy.concepts[id]
        line = "  " * depth + concept.label + _GENERATED_MARK * ("label" in concept.generated_fields)
        if with_definitions and concept.definition:
            line += f": {concept.definition}" + _GENERATED_MARK * ("definition" in concept.generated_fields)
        lines.append(line)
    return "\n".join(lines)
