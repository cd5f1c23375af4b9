"""`gist hypotheses`."""

import typer

from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    DbPath,
    EarlierStep,
    TopicName,
    open_project,
    print_json,
    print_message,
    print_result,
)


def register_commands(app: typer.Typer) -> None:
    app.command("hypotheses")(list_hypotheses)


def list_hypotheses(
    topic_name: TopicName,
    step: EarlierStep = None,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """List the concepts that may come next, best first, each with its papers."""
    project = open_project(db_path)
    snapshot = project.topic(topic_name).snapshot(step)
    taxonomy, hypotheses = snapshot.taxonomy, snapshot.hypotheses
    paper_ids = sorted({id for hypothesis in hypotheses for id in hypothesis.papers})
    titles = {paper.id: paper.title for paper in project.library.get_summaries(paper_ids)}
    if as_json:
        print_json(
            [
                {
                    "name": hypothesis.name,
                    "path": list(map(taxonomy.label, taxonomy.get_root_path(hypothesis.context.anchor))),
                    "score": round(hypothesis.context.prior, 3),
                    "papers": [{"id": id, "title": titles[id]} for id in hypothesis.papers if id in titles],
                }
                for hypothesis in hypotheses
            ]
        )
        return
    for hypothesis in hypotheses:
        print_result(f"{hypothesis.name} ({hypothesis.context.describe(taxonomy)})")
        for id in filter(titles.__contains__, hypothesis.papers):
            print_result(f"    {id}  {titles[id]}")
    print_message(
        "`gist edit adopt TOPIC NAME` turns one into a concept."
        if hypotheses
        else f"Step {snapshot.step.number} has no open hypothesis."
    )
