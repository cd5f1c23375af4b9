"""The tabs for a step's changes, papers and spending, and for the topic's growth."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import Any

import streamlit as st

from gist.pipeline.values import describe_spending
from gist.taxonomy.diff import Change
from pages.widgets.navigation import switch_page
from pages.widgets.taxonomy_views import render_kind_chip, show_changes, show_legend
from pages.widgets.text import escape_markdown
from pages.widgets.view import View

MAX_CHANGES = 300
MAX_DATED_TICKS = 8
_NO_STEPS_MESSAGE = "No paper has been read yet."


def show_step_changes(view: View) -> None:
    changes = view.snapshot.changes
    if view.step and not changes:
        st.caption("This step changed nothing.")
    else:
        show_legend(changes)
    if not view.snapshot.taxonomy.edges:
        st.caption(
            "The papers so far give no concept."
            if view.step
            else "The taxonomy appears here after the first step."
        )
        return
    show_changes(view)
    show_change_list(changes)


def show_change_list(changes: Sequence[Change]) -> None:
    rows = (
        f"<span>{render_kind_chip(c.kind)}</span><span>{escape(c.summary)}</span>"
        for c in changes[:MAX_CHANGES]
    )
    st.html(f'<div class="gist-rows">{"".join(rows)}</div>')
    if len(changes) > MAX_CHANGES:
        st.caption(f"And {len(changes) - MAX_CHANGES:,} more. The Export page gives the whole list.")


def show_papers(view: View) -> None:
    entries = sorted(view.snapshot.papers, key=lambda e: (e.outcome == "read earlier", e.outcome != "read"))
    if not entries:
        st.caption("No paper was on the topic by then." if view.step else _NO_STEPS_MESSAGE)
        return
    outcome_counts = Counter(entry.outcome for entry in entries)
    selected_outcome = st.pills(
        "Outcome",
        outcome_counts,
        format_func=lambda o: f"{o.capitalize()} ({outcome_counts[o]:,})",
        label_visibility="collapsed",
    )
    papers = view.get_papers(entry.paper for entry in entries)
    entries = [
        entry for entry in entries if selected_outcome in (None, entry.outcome) and entry.paper in papers
    ]
    table = {
        "Paper": [papers[entry.paper].title for entry in entries],
        "Date": [papers[e.paper].date if papers[e.paper].is_dated else None for e in entries],
        "What happened": [entry.reason for entry in entries],
        "Tokens": [entry.tokens or None for entry in entries],
    }
    widths = {"Paper": 520, "Date": 95, "What happened": 270, "Tokens": 70}
    table_state = st.dataframe(
        table,
        column_config={name: st.column_config.Column(width=width) for name, width in widths.items()},
        on_select="rerun",
        selection_mode="single-row",
        placeholder="",
    )
    for row in table_state.selection.rows:
        switch_page("Evidence", paper=entries[row].paper, concept=None)
    st.caption("Every paper on the topic up to the step's end. Tick one to read it.")


def show_spending(view: View) -> None:
    from gist.charts.timeline import plot_spending

    steps = [snapshot.step for snapshot in view.head.lineage[1:]]
    if not steps:
        st.caption(_NO_STEPS_MESSAGE)
        return
    targets_column, chart_column = st.columns([3, 2], gap="large")
    with targets_column:
        st.markdown(f"**Where the planner spent in step {view.step}**")
        _show_targets(view)
    with chart_column:
        st.markdown("**Tokens by step**")
        _show_chart(
            plot_spending(_format_ticks(view), [s.extracted_tokens for s in steps], [s.budget for s in steps])
        )
    if (ledger := st.expander("Ledger", key="timeline.ledger", on_change="rerun")).open:
        entries = view.topic.ledger()
        ledger.caption(escape_markdown(f"{describe_spending(entries)}. Rewound steps are included."))
        ledger.dataframe(
            [
                {name.replace("_", " ").capitalize(): value for name, value in vars(entry).items()}
                for entry in reversed(entries)
            ],
            placeholder="",
        )


def show_growth(view: View) -> None:
    from gist.charts.timeline import plot_changes, plot_growth

    lineage = view.head.lineage[1:]
    if not lineage:
        st.caption(_NO_STEPS_MESSAGE)
        return
    size_column, changes_column = st.columns(2, gap="large")
    with size_column:
        st.markdown("**Concepts by step**")
        _show_chart(
            plot_growth(_format_ticks(view), [len(snapshot.taxonomy.concepts) - 1 for snapshot in lineage])
        )
    with changes_column:
        st.markdown("**Changes by step**")
        _show_chart(plot_changes(_format_ticks(view), [snapshot.changes for snapshot in lineage]))


def _show_targets(view: View) -> None:
    targets = view.snapshot.plan.targets if view.snapshot.plan else ()
    if not targets:
        st.caption("This step had no unread section to choose. Titles and abstracts cost no tokens.")
        return
    table = {
        "Looking for": [target.label for target in targets],
        "Papers": [len(target.papers) for target in targets],
        "Tokens": [target.tokens for target in targets],
    }
    max_tokens = max(target.tokens for target in targets)
    columns = {
        "Looking for": st.column_config.Column(width=330),
        "Papers": st.column_config.Column(width=60),
        "Tokens": st.column_config.ProgressColumn(
            width=140, format="localized", min_value=0, max_value=max_tokens
        ),
    }
    st.dataframe(table, column_config=columns)


def _format_ticks(view: View) -> list[str]:
    steps = [snapshot.step for snapshot in view.head.lineage[1:]]
    if len(steps) > MAX_DATED_TICKS:
        return [str(step.number) for step in steps]
    return [f"<b>{step.number}</b><br>{step.end:%b<br>%Y}" for step in steps]


def _show_chart(figure: Any) -> None:
    st.plotly_chart(
        figure, theme=None, config={"displaylogo": False, "toImageButtonOptions": {"format": "svg"}}
    )
