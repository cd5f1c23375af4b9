"""The hypotheses of a step, each with its papers and a button that turns it into a concept."""

from dataclasses import dataclass
from html import escape
from typing import Any

import streamlit as st

from gist.emergence.values import HORIZON, Hypothesis, Outcome
from gist.project.snapshot import Snapshot
from pages.widgets.box_outcomes import get_outcomes, render_outcome
from pages.widgets.box_papers import show_panel_header, show_paper_list
from pages.widgets.box_scenes import get_displayed_parent
from pages.widgets.decisions import show_decision_button
from pages.widgets.navigation import get_query_param, set_query_params
from pages.widgets.taxonomy_views import render_kind_chip
from pages.widgets.text import escape_markdown, format_count, render_muted
from pages.widgets.view import View

TAB_KEY, PLANE_TAB = "show", "2-D"
_MAX_CARD_PAPERS = 4


@dataclass(frozen=True)
class HypothesisSelection:
    """The hypothesis that the `guess` query parameter names, at the selected step or a recent one."""

    hypothesis: Hypothesis
    snapshot: Snapshot  # the step that made `hypothesis`
    is_open: bool  # whether the selected step has it, and it has not come true
    outcome: Outcome | None = None  # of the hypothesis of that name in a previous step
    outcome_step: int = 0  # that previous step

    @property
    def concept(self) -> str | None:
        return self.outcome.concept if self.outcome else None


def find_selected_hypothesis(view: View) -> HypothesisSelection | None:
    if not (name := get_query_param("guess")):
        return None
    lineage = view.snapshot.lineage
    selections = [
        HypothesisSelection(hypothesis, snapshot, False, outcome, snapshot.step.number)
        for snapshot in lineage[-HORIZON - 1 : -1]
        if snapshot.forecast and any(h.name == name for h in snapshot.forecast.hypotheses)
        for hypothesis, outcome in zip(
            snapshot.forecast.hypotheses, get_outcomes(view, snapshot, view.snapshot).outcomes, strict=True
        )
        if hypothesis.name == name
    ]
    previous = max(reversed(selections), key=lambda selection: bool(selection.concept), default=None)
    current = next((h for h in view.snapshot.hypotheses if h.name == name), None)
    forecast = view.snapshot.forecast
    is_adopted = current is None and forecast and any(h.name == name for h in forecast.hypotheses)
    if is_adopted and view.snapshot.points:
        return None
    if current is None or (previous and previous.concept):
        return previous
    if previous:
        return HypothesisSelection(current, view.snapshot, True, previous.outcome, previous.outcome_step)
    return HypothesisSelection(current, view.snapshot, True)


def show_selected_hypothesis(view: View, selection: HypothesisSelection) -> None:
    hypothesis = selection.hypothesis
    show_panel_header(hypothesis.name, lambda: set_query_params(guess=None))
    st.html(_render_context(hypothesis, selection.snapshot))
    if selection.outcome:
        lineage = view.snapshot.lineage
        st.html(render_outcome(selection.outcome, lineage[selection.outcome_step], lineage))
    if selection.is_open:
        _show_adopt_button(view, hypothesis, type="primary", width="stretch")
    st.html(_render_paper_heading(hypothesis, selection.snapshot))
    show_paper_list(view, hypothesis.papers, "hypothesis")


def show_hypotheses(view: View) -> None:
    snapshot, parent = view.snapshot, get_displayed_parent(view)
    anchors = {parent, *snapshot.taxonomy.get_descendants(parent)}
    if not (hypotheses := [h for h in snapshot.hypotheses if h.context.anchor in anchors]):
        total_text = f" The whole topic has {len(snapshot.hypotheses)}." if snapshot.hypotheses else ""
        label = escape_markdown(snapshot.taxonomy.label(parent))
        st.info(f"Step {view.step} has no hypothesis in “{label}”.{total_text}")
        return
    st.caption(
        "Guesses at what the next steps may add, the most promising first. "
        + (
            "Each is a void, a group of papers that no child's box holds, and is named from those papers."
            if snapshot.points
            else "Each is a box drawn in empty room, and takes the nearest name that the taxonomy lacks."
        )
    )
    papers = view.get_papers(dict.fromkeys(id for h in hypotheses for id in h.papers[:_MAX_CARD_PAPERS]))
    for start in range(0, len(hypotheses), 2):
        for column, hypothesis in zip(st.columns(2), hypotheses[start : start + 2], strict=False):
            titles = "".join(
                f'<p class="gist-quote gist-title">{escape(papers[id].title)}</p>'
                for id in hypothesis.papers[:_MAX_CARD_PAPERS]
                if id in papers
            )
            with column, st.container(border=True, gap="xsmall", height="stretch"):
                st.html(f"<b>{escape(hypothesis.name)}</b> {_render_context(hypothesis, snapshot)}")
                st.html(_render_paper_heading(hypothesis, snapshot) + titles)
                with st.container(horizontal=True):
                    st.button(
                        "Show its box",
                        f"boxes.guess.{hypothesis.name}",
                        on_click=_select_hypothesis,
                        args=(hypothesis,),
                        type="tertiary",
                        icon=":material/deployed_code:",
                    )
                    _show_adopt_button(view, hypothesis, type="tertiary")


def _show_adopt_button(view: View, hypothesis: Hypothesis, **options: Any) -> None:
    if view.editable:
        show_decision_button(
            view,
            "Make it a concept",
            view.topic.review.adopt,
            hypothesis.name,
            key=f"boxes.adopt.{hypothesis.name}",
            icon=":material/add_box:",
            **options,
        )


def _select_hypothesis(hypothesis: Hypothesis) -> None:
    set_query_params(concept=hypothesis.context.anchor, guess=hypothesis.name)
    st.session_state[TAB_KEY] = PLANE_TAB


def _render_context(hypothesis: Hypothesis, snapshot: Snapshot) -> str:
    context, taxonomy = hypothesis.context, snapshot.taxonomy
    text = context.describe(taxonomy) if context.exists_in(taxonomy) else "In a concept that has been removed"
    return f"{render_kind_chip(context.kind)} {render_muted(text)}"


def _render_paper_heading(hypothesis: Hypothesis, snapshot: Snapshot) -> str:
    if not snapshot.points:
        return render_muted("Nearest papers")
    return render_muted(f"{format_count(len(hypothesis.papers), 'paper')} in its void")
