"""`gist review`, `gist suggestions`, `gist log`, `gist undo` and `gist check`."""

from typing import Annotated

import typer

from gist.cli.console import (
    DEFAULT_DB_PATH,
    AsJson,
    DbPath,
    TopicName,
    open_project,
    print_json,
    print_message,
    print_result,
)


def register_commands(app: typer.Typer) -> None:
    app.command("review")(review_proposals)
    app.command("suggestions")(review_suggestions)
    app.command("log")(list_decisions)
    app.command("undo")(undo_decision)
    app.command("check")(check_taxonomy)


def review_proposals(
    topic_name: TopicName,
    subtree_root: Annotated[str | None, typer.Option("--under", help="Only this concept's subtree.")] = None,
    min_support: Annotated[
        int, typer.Option("--min-support", help="Only edges from this many papers or more.")
    ] = 0,
    accept_all: Annotated[bool, typer.Option("--accept", help="Accept all that would be listed.")] = False,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """List unreviewed changes, most consequential first."""
    topic = open_project(db_path).topic(topic_name)
    review = topic.review
    queue = review.queue(under=subtree_root, min_support=min_support)
    if accept_all:
        print_message(
            f"{review.accept(queue).summary}. `gist undo` takes it back." if queue else "Nothing to accept."
        )
        return
    unquoted_ids = {p.concept.id for p in queue if not (p.edge.evidence or p.is_removal)}
    papers = {id: topic.get_assignments().list_papers(id) for id in unquoted_ids}
    if as_json:
        print_json(
            [
                {"kind": p.kind, "summary": p.summary, "parent": p.edge.parent, "child": p.edge.child}
                | {"origin": p.edge.origin, "support": p.edge.support, "confidence": round(p.confidence, 3)}
                | {
                    "papers": list(dict.fromkeys(e.paper for e in p.edge.evidence))
                    or papers.get(p.concept.id, [])
                }
                for p in queue
            ]
        )
    else:
        for proposal in queue:
            count = proposal.edge.support or len(papers.get(proposal.concept.id, ()))
            unit = "papers" if proposal.edge.support else "filed"
            print_result(f"{proposal.kind:15} {count:>3} {unit:7} {proposal.summary}")


def review_suggestions(
    topic_name: TopicName,
    accepted_name: Annotated[
        str | None, typer.Option("--accept", metavar="NAME", help="Accept the suggestion with this name.")
    ] = None,
    dismissed_name: Annotated[
        str | None, typer.Option("--dismiss", metavar="NAME", help="Never make this suggestion again.")
    ] = None,
    as_json: AsJson = False,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """List suggested synonyms and regroupings, or decide on one."""
    if accepted_name is not None and dismissed_name is not None:
        raise typer.BadParameter("Specify either --accept or --dismiss, not both.")
    topic = open_project(db_path).topic(topic_name)
    if accepted_name is not None:
        print_result(topic.review.accept_suggestion(accepted_name).summary)
    elif dismissed_name is not None:
        print_result(topic.review.dismiss_suggestion(dismissed_name).summary)
    elif as_json:
        print_json(
            [
                {"kind": s.kind, "name": s.candidate.concept.label, "summary": s.summary, "target": s.target}
                | {"members": s.candidate.members, "papers": s.candidate.papers}
                for s in topic.review.list_suggestions()
            ]
        )
    else:
        head = topic.snapshot()
        for suggestion in head.suggestions:
            members = "; ".join(map(head.taxonomy.label, suggestion.candidate.members))
            print_result(f"{suggestion.kind:11} {suggestion.summary}{members and ': '}{members}")
        print_message(f"{len(head.suggestions)} suggestions.")


def list_decisions(topic_name: TopicName, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """List every decision, oldest first."""
    for decision in open_project(db_path).topic(topic_name).review.log():
        print_result(f"{decision.number:>4}  {decision.time:%Y-%m-%d %H:%M} UTC  {decision.summary}")


def undo_decision(
    topic_name: TopicName,
    number: Annotated[int | None, typer.Argument(help="As in `gist log`. [default: the latest]")] = None,
    db_path: DbPath = DEFAULT_DB_PATH,
) -> None:
    """Reverse a decision."""
    print_result(open_project(db_path).topic(topic_name).review.undo(number).summary)


def check_taxonomy(topic_name: TopicName, db_path: DbPath = DEFAULT_DB_PATH) -> None:
    """List redundant edges, shared names and odd branches."""
    findings = open_project(db_path).topic(topic_name).review.check()
    for finding in findings:
        print_result(f"{finding.check:15} {finding.message}")
    print_message(f"{len(findings)} findings.")
