"""The details of one concept: names, evidence, papers and history."""

from collections import Counter
from html import escape

import streamlit as st

from gist.charts.palette import ACCENT_COLOUR, MUTED_COLOUR
from gist.curation.values import ConceptOverride, Decision, EdgeOverride
from gist.taxonomy.model import Taxonomy
from pages.widgets.concept_forms import show_concept_editor
from pages.widgets.navigation import get_query_param, show_link
from pages.widgets.paper_list import load_assignments, show_paper_list
from pages.widgets.pickers import show_lazy_tabs
from pages.widgets.quotes import (
    ORIGIN_DESCRIPTIONS,
    render_edge_summary,
    render_origin_chip,
    show_edge_evidence,
)
from pages.widgets.taxonomy_views import render_kind_chip
from pages.widgets.text import (
    escape_markdown,
    format_count,
    format_datetime,
    render_chip,
    render_headline,
    render_metrics,
    render_muted,
    render_synonyms,
)
from pages.widgets.view import View

_STATUS_CHIPS = {
    "accepted": ("accepted", ACCENT_COLOUR),
    "proposed": ("not reviewed", "#b9821f"),
    "deferred": ("deferred", MUTED_COLOUR),
}


def show_concept(view: View) -> None:
    taxonomy, id = view.snapshot.taxonomy, _get_selected_concept(view)
    concept = taxonomy.concepts[id]
    if (requested_id := get_query_param("concept")) and requested_id != id:
        _explain_missing_concept(view, requested_id)
    lines = [
        render_muted(" › ".join(map(taxonomy.label, taxonomy.get_root_path(id)[:-1])) or "The topic"),
        render_headline(concept.label),
        escape(concept.definition),
        concept.generation_note and render_muted(concept.generation_note),
        render_synonyms(concept.synonyms),
    ]
    st.html("".join(f"<div>{line}</div>" for line in lines if line))
    tabs = {"Evidence": _show_evidence, "Papers": _show_papers, "History": _show_history}
    if view.editable:
        tabs["Edit"] = lambda view: show_concept_editor(view, id)
    show_lazy_tabs(view, "about", tabs)


def _explain_missing_concept(view: View, requested_id: str) -> None:
    removed_concept = next(
        (concept for concept in view.snapshot.retired_concepts if concept.id == requested_id), None
    )
    if removed_concept is None:
        st.caption(f"The selected concept is not in the taxonomy at step {view.step}.")
    else:
        reason = "was merged into this concept" if view.concept else "has left the taxonomy"
        st.caption(f"“{escape_markdown(removed_concept.label)}” {reason}.")


def _get_selected_concept(view: View) -> str:
    return view.concept or view.snapshot.taxonomy.root


def _show_evidence(view: View) -> None:
    taxonomy, id = view.snapshot.taxonomy, _get_selected_concept(view)
    if id == taxonomy.root:
        _show_overview(taxonomy)
    for parent in taxonomy.parents[id]:
        edge = taxonomy.links[parent, id]
        with st.container(horizontal=True, vertical_alignment="center"):
            summary_html = f"{render_chip(*_STATUS_CHIPS[edge.status])} {render_edge_summary(edge)}"
            st.html(f"Under <b>{escape(taxonomy.label(parent))}</b><br>{summary_html}")
            if edge.status == "proposed" and view.editable:
                show_link("Review", "Review it", concept=id)
        show_edge_evidence(view, edge, view.snapshot)


def _show_overview(taxonomy: Taxonomy) -> None:
    if not taxonomy.edges:
        st.caption("It has no concepts yet. Run a step on the Timeline page, or add one under Edit.")
        return
    accepted_count = sum(edge.status == "accepted" for edge in taxonomy.edges)
    metrics = [
        (f"{len(taxonomy.concepts) - 1:,}", "concepts"),
        (f"{max(taxonomy.depths.values())}", "levels"),
        (f"{accepted_count:,}", f"of {format_count(len(taxonomy.edges), 'relation')} accepted"),
    ]
    origin_counts = Counter(edge.origin for edge in taxonomy.edges).most_common()
    rows = (
        f"<span>{render_origin_chip(o, f'{n:,} {o}')}</span>{render_muted(ORIGIN_DESCRIPTIONS[o])}"
        for o, n in origin_counts
    )
    st.html(render_metrics(metrics))
    st.html(f'<div class="gist-rows">{"".join(rows)}</div>')
    st.caption("Click a concept to see the sentences that it rests on, or to edit it.")


def _show_papers(view: View) -> None:
    id, assignments = _get_selected_concept(view), load_assignments(view)
    all_ids, direct_ids = assignments.list_papers(id), assignments.list_direct_papers(id)
    is_root, is_direct_only = id == view.snapshot.taxonomy.root, False
    st.caption(
        f"{format_count(len(all_ids), 'paper')} under this concept or one below it, the best fit first."
    )
    if is_root or 0 < len(direct_ids) < len(all_ids):
        label = "Only the unfiled" if is_root else "Only those directly under it"
        is_direct_only = st.toggle(f"{label} ({len(direct_ids):,})", key=f"papers.direct.{id}")
    if ids := direct_ids if is_direct_only else all_ids:
        show_paper_list(view, ids, id, f"concept.{id}.{is_direct_only}")
        show_link("Search", "Search them")


def _show_history(view: View) -> None:
    id, rows, decision_count = _get_selected_concept(view), [], 0
    for snapshot in view.snapshot.lineage:
        for change in snapshot.changes:
            if id in (change.concept, change.merge_target, *change.members):
                rows.append((render_kind_chip(change.kind), change.summary, f"step {snapshot.step.number}"))
        for decision in snapshot.log[decision_count:]:
            if _affects_concept(decision, id):
                rows.append(
                    (render_chip("curator", ACCENT_COLOUR), decision.summary, format_datetime(decision.time))
                )
        decision_count = len(snapshot.log)
    cells = (
        f"<span>{chip_html}</span><span>{escape(summary)} {render_muted('· ' + time_label)}</span>"
        for chip_html, summary, time_label in rows
    )
    st.html(f'<div class="gist-rows">{"".join(cells)}</div>')
    st.caption(f"Its permanent id is {escape_markdown(id)}.")


def _affects_concept(decision: Decision, concept: str) -> bool:
    """Return whether `decision` belongs in the history of `concept`.

    Accepting an edge also pins its parent, which does not count as an event for the parent.
    """
    edges = [override.edge for override in decision.overrides if isinstance(override, EdgeOverride)]
    has_concept_override = any(
        isinstance(r, ConceptOverride) and r.concept.id == concept for r in decision.overrides
    )
    only_as_parent = decision.action != "merge" and any(edge.parent == concept for edge in edges)
    return any(edge.child == concept for edge in edges) or (has_concept_override and not only_as_parent)
