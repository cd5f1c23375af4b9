"""Search results as a list of papers."""

from collections.abc import Mapping, Sequence
from html import escape
from textwrap import shorten

import streamlit as st

from gist.charts.palette import ACCENT_COLOUR, KIND_COLOURS, MUTED_COLOUR
from gist.search.values import Hit, Results
from pages.widgets.text import format_date, render_chip, render_muted
from pages.widgets.view import View

_MAX_CONCEPT_CHIPS = 3


def show_hits(
    view: View, results: Results, baseline_hits: Sequence[Hit] | None = None, abstract_length: int = 300
) -> None:
    """Show `results`, marking each hit that is missing from `baseline_hits` or ranks lower there."""
    if not results.hits:
        st.info("No paper matches. Try other words, or lift a filter.")
        return
    papers = view.get_papers(hit.id for hit in results.hits)
    routed_concepts = {route.concept for route in results.routes}
    baseline_ranks = {hit.id: rank for rank, hit in enumerate(baseline_hits or (), 1)}
    rows = []
    for rank, hit in enumerate(results.hits, 1):
        notes = [render_muted(format_date(hit.date))]
        notes += [
            render_chip(
                view.snapshot.taxonomy.label(concept),
                ACCENT_COLOUR if concept in routed_concepts else MUTED_COLOUR,
            )
            for concept in hit.concepts[:_MAX_CONCEPT_CHIPS]
            if concept in view.snapshot.taxonomy.concepts
        ]
        if baseline_hits is not None:
            notes.append(_render_rank_change(rank, hit, baseline_ranks))
        abstract = shorten(papers[hit.id].abstract[: 2 * abstract_length], abstract_length, placeholder=" …")
        rows.append(
            f'{render_muted(str(rank))}<div style="margin-bottom:0.7rem">'
            f"{_render_title(hit)}<br>{' '.join(notes)}"
            f'<div class="gist-muted">{escape(abstract)}</div></div>'
        )
    st.html(f'<div class="gist-rows">{"".join(rows)}</div>')


def _render_title(hit: Hit) -> str:
    title = f"<b>{escape(hit.title)}</b>"
    if not (hit.url or "").lower().startswith(("https://", "http://")):
        return title
    attributes = f'href="{escape(hit.url or "")}" target="_blank" rel="noopener noreferrer"'
    return f'<a {attributes} style="color:{ACCENT_COLOUR};text-decoration:none">{title}</a>'


def _render_rank_change(rank: int, hit: Hit, baseline_ranks: Mapping[str, int]) -> str:
    if hit.id not in baseline_ranks:
        return render_chip("only here", KIND_COLOURS["move"])
    baseline_rank = baseline_ranks[hit.id]
    return render_chip(f"up from {baseline_rank}", KIND_COLOURS["move"]) if baseline_rank > rank else ""
