"""The outcomes of the hypotheses of previous steps."""

from collections.abc import Mapping, Sequence
from html import escape

import streamlit as st

from gist.charts.palette import ACCENT_COLOUR, KIND_COLOURS, MUTED_COLOUR
from gist.emergence.values import HORIZON, Outcome, Outcomes, OutcomeStatus
from gist.project.inspection import evaluate_hypotheses
from gist.project.snapshot import Snapshot
from pages.widgets.navigation import show_link
from pages.widgets.text import format_count, render_chip, render_metrics, render_muted
from pages.widgets.view import View

_STATUS_CHIPS: Mapping[OutcomeStatus, tuple[str, str]] = {  # in display order
    "hit": ("came true", ACCENT_COLOUR),
    "misplaced": ("not where expected", KIND_COLOURS["move"]),
    "curated": ("added by a curator", KIND_COLOURS["specialization"]),
    "pending": ("not yet", MUTED_COLOUR),
    "miss": ("missed", MUTED_COLOUR),
}


def get_outcomes(view: View, snapshot: Snapshot, last: Snapshot) -> Outcomes:
    """Evaluate the hypotheses of `snapshot` against the steps after it, up to `last`."""
    later = last.lineage[snapshot.step.number + 1 :][:HORIZON]
    return _evaluate_cached(view, snapshot, later, later[-1].key, snapshot.key)


def render_outcome(outcome: Outcome, snapshot: Snapshot, lineage: Sequence[Snapshot]) -> str:
    """Render the status of `outcome`, whose hypothesis `snapshot` made, and the concept that matches it."""
    text = f"Step {snapshot.step.number} guessed it. {_describe_match(outcome, snapshot, lineage)}"
    return f"{render_chip(*_STATUS_CHIPS[outcome.status])} {render_muted(text)}"


def show_outcomes(view: View) -> None:
    lineage = view.snapshot.lineage
    results = {
        s: get_outcomes(view, s, view.snapshot) for s in lineage[:-1] if s.forecast and s.forecast.hypotheses
    }
    if not results:
        st.info(
            f"A step's hypotheses are judged by the {HORIZON} steps after it. None has been judged so far."
        )
        return
    _show_totals(list(results.values()))
    for snapshot, result in reversed(results.items()):
        count_text = format_count(result.tested_count, "hypothesis", "hypotheses")
        title = f"Step {snapshot.step.number}: {result.hits} of {count_text} came true"
        with st.expander(title + " so far" * (not result.is_final), snapshot is view.snapshot.previous):
            ranked = sorted(result.outcomes, key=lambda outcome: list(_STATUS_CHIPS).index(outcome.status))
            rows = "".join(_render_outcome_row(outcome, snapshot, lineage) for outcome in ranked)
            st.html(f'<div class="gist-rows">{rows}</div>')
    show_link("Timeline", "See all that changed")


def _show_totals(results: Sequence[Outcomes]) -> None:
    statuses = [outcome.status for result in results for outcome in result.outcomes]
    tested_count, control_count = sum(r.tested_count for r in results), sum(len(r.controls) for r in results)
    metrics = [
        (f"{statuses.count('hit')} of {tested_count}", "came true"),
        *(
            (str(statuses.count(status)), _STATUS_CHIPS[status][0])
            for status in ("misplaced", "miss", "pending")
        ),
        (f"{sum(result.control_hits for result in results)} of {control_count}", "waiting names came true"),
    ]
    st.html(render_metrics(metrics))
    st.caption(
        f"A hypothesis comes true if one of the next {HORIZON} steps adds a concept of that name or meaning "
        "under the predicted parent. The control, which uses no voids, is the best-supported waiting names."
    )


def _render_outcome_row(outcome: Outcome, snapshot: Snapshot, lineage: Sequence[Snapshot]) -> str:
    taxonomy = snapshot.taxonomy
    parent = (
        f"“{taxonomy.label(outcome.anchor)}”" if outcome.anchor in taxonomy.concepts else "a removed concept"
    )
    description = render_muted(f"Expected under {parent}. {_describe_match(outcome, snapshot, lineage)}")
    chip = render_chip(*_STATUS_CHIPS[outcome.status])
    return f"<span>{chip}</span><span><b>{escape(outcome.name)}</b><br>{description}</span>"


def _describe_match(outcome: Outcome, snapshot: Snapshot, lineage: Sequence[Snapshot]) -> str:
    if outcome.concept is None:
        return ""
    step_number = snapshot.step.number + outcome.delay
    taxonomy = lineage[step_number].taxonomy
    parents = " and ".join(f"“{taxonomy.label(parent)}”" for parent in taxonomy.parents[outcome.concept])
    return f"Arrived in step {step_number} as “{taxonomy.label(outcome.concept)}” under {parents}."


@st.cache_resource(show_spinner="Comparing hypotheses with what came", max_entries=200)
def _evaluate_cached(
    _view: View, _snapshot: Snapshot, _later: Sequence[Snapshot], last_key: str, key: str
) -> Outcomes:
    return evaluate_hypotheses(_view.project, _snapshot, _later)
