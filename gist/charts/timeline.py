"""Charts of a topic's growth and spending."""

from collections.abc import Sequence

import plotly.graph_objects as go

from gist.charts.palette import ACCENT_COLOUR, FAINT_COLOUR, KIND_COLOURS, TEXT_COLOUR
from gist.taxonomy.diff import CHANGE_KINDS, Change


def plot_growth(step_labels: Sequence[str], concept_counts: Sequence[int]) -> go.Figure:
    line = go.Scatter(
        x=step_labels,
        y=concept_counts,
        text=concept_counts,
        mode="lines+markers+text",
        textposition="top center",
        name="Concepts",
    )
    line.update(
        line_color=ACCENT_COLOUR, fill="tozeroy", fillcolor="rgba(15, 107, 107, 0.08)", cliponaxis=False
    )
    return _build_figure([line], "Concepts").update_xaxes(range=(-0.5, len(step_labels) - 0.5))


def plot_changes(step_labels: Sequence[str], changes_by_step: Sequence[Sequence[Change]]) -> go.Figure:
    counts = {
        kind: [sum(change.kind == kind for change in step_changes) for step_changes in changes_by_step]
        for kind in CHANGE_KINDS
    }
    bars = [
        go.Bar(x=step_labels, y=heights, name=kind.capitalize(), marker_color=KIND_COLOURS[kind])
        for kind, heights in counts.items()
        if any(heights)
    ]
    return _build_figure(bars, "Changes")


def plot_spending(step_labels: Sequence[str], tokens: Sequence[int], budgets: Sequence[int]) -> go.Figure:
    remaining_tokens = [max(0, budget - spent) for spent, budget in zip(tokens, budgets, strict=True)]
    bars = [
        go.Bar(x=step_labels, y=tokens, name="Read", marker_color=ACCENT_COLOUR),
        go.Bar(x=step_labels, y=remaining_tokens, name="Left of the budget", marker_color=FAINT_COLOUR),
    ]
    return _build_figure(bars, "Tokens")


def _build_figure(traces: Sequence[go.Bar | go.Scatter], y_title: str) -> go.Figure:
    layout = {
        "template": "none",
        "barmode": "stack",
        "height": 380,
        "font": {"size": 14, "color": TEXT_COLOUR},
        "margin": {"l": 60, "r": 10, "t": 40, "b": 70},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "traceorder": "normal"},
        "xaxis": {"type": "category", "showgrid": False, "tickangle": 0, "fixedrange": True},
        "yaxis": {"title": y_title, "rangemode": "tozero", "gridcolor": "#eef1f0", "fixedrange": True},
    }
    return go.Figure(list(traces), layout)
