"""The rows of a step's forecast and of its plan."""

from gist.emergence.values import BoxPrior, Context, Forecast, Hypothesis
from gist.planning.values import Plan, Target
from storage.database import Cursor
from storage.rows import Row
from storage.steps import RowsByTable, list_rows


def serialize_plan(plan: Plan) -> RowsByTable:
    return {
        "plan_papers": [{"paper": paper_id} for paper_id in plan.papers],
        "plan_targets": [
            {"label": t.label, "kind": t.kind, "concept": t.concept, "papers": t.papers, "tokens": t.tokens}
            for t in plan.targets
        ],
    }


def load_plan(cursor: Cursor, step_id: str) -> Plan:
    return Plan(
        tuple(row["paper"] for row in list_rows(cursor, "plan_papers", step_id)),
        tuple(
            Target(row["label"], row["kind"], row["concept"], tuple(row["papers"]), row["tokens"])
            for row in list_rows(cursor, "plan_targets", step_id)
        ),
    )


def serialize_forecast(forecast: Forecast) -> RowsByTable:
    return {"forecast_hypotheses": map(_serialize_hypothesis, forecast.hypotheses)}


def load_forecast(cursor: Cursor, step_id: str) -> Forecast:
    return Forecast(tuple(map(_deserialize_hypothesis, list_rows(cursor, "forecast_hypotheses", step_id))))


def load_priors(cursor: Cursor, step_id: str) -> tuple[BoxPrior, ...]:
    """Return each context of a step of format 1 with the moments of its kind."""
    moments_by_kind = {
        row["kind"]: (
            row["weight"],
            row["squared_weight"],
            tuple(row["mean"]),
            tuple(row["squared_deviations"]),
        )
        for row in list_rows(cursor, "forecast_moments", step_id)
    }
    return tuple(
        BoxPrior(_deserialize_context(row), *moments_by_kind[row["kind"]])
        for row in list_rows(cursor, "forecast_contexts", step_id)
        if row["kind"] in moments_by_kind
    )


def _deserialize_context(row: Row) -> Context:
    return Context(row["kind"], row["anchor"], tuple(row["members"]), row["prior"])


def _serialize_hypothesis(hypothesis: Hypothesis) -> Row:
    return {
        "name": hypothesis.name,
        "kind": hypothesis.context.kind,
        "anchor": hypothesis.context.anchor,
        "members": hypothesis.context.members,
        "prior": hypothesis.context.prior,
        "center": hypothesis.center,
        "offset": hypothesis.offset,
        "similarity": hypothesis.similarity,
        "papers": hypothesis.papers,
        "candidate": hypothesis.candidate,
    }


def _deserialize_hypothesis(row: Row) -> Hypothesis:
    context = _deserialize_context(row)
    center, offset, papers = tuple(row["center"]), tuple(row["offset"]), tuple(row["papers"])
    return Hypothesis(row["name"], context, center, offset, row["similarity"], papers, row["candidate"])
