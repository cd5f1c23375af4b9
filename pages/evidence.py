"""Evidence: a paper's Related Work section beside its extracted relations and their outcomes."""

from collections.abc import Mapping, Sequence
from html import escape

import streamlit as st

from gist.charts.palette import KIND_COLOURS, MUTED_COLOUR
from gist.corpus.paper import Paper
from gist.project.inspection import list_active_decisions
from gist.taxonomy.partial import Relation, RelationOutcome
from pages.widgets.decisions import show_decision_button, show_undo_bar
from pages.widgets.messages import show_action_button
from pages.widgets.navigation import get_query_param, set_query_params, show_link
from pages.widgets.pickers import control_widget, get_concept_labels, paginate, pick_concept
from pages.widgets.quotes import render_highlights
from pages.widgets.shell import open_page
from pages.widgets.text import (
    escape_markdown,
    format_count,
    format_paper_date,
    join_details,
    render_chip,
    render_headline,
    render_muted,
)
from pages.widgets.view import View

_NO_RELATIONS_MESSAGE = "It was read, and states no relation between concepts of the topic"
OUTCOME_STYLES = {
    "kept": (KIND_COLOURS["expansion"], "in the taxonomy"),
    "merged": (KIND_COLOURS["specialization"], "in the taxonomy under another name"),
    "waiting": (KIND_COLOURS["move"], "waits for more papers, or for room"),
    "dropped": (MUTED_COLOUR, "does not count"),
}


def pick_paper(view: View, extractions: Mapping[str, Sequence[Relation]]) -> Paper | None:
    """Select among the extracted papers, or any paper in the `paper` query parameter.

    Papers with relations come first, and among them those of the selected step.
    """
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picker = st.container()
        outcomes = view.snapshot.relation_outcomes.values()
        mentioned_concepts = {outcome.concept for outcome in outcomes} | {view.concept}
        concept_ids = [id for id in get_concept_labels(view.snapshot.taxonomy) if id in mentioned_concepts]
        concept = pick_concept(
            view, "Only papers that name", concept_ids, placeholder="Any concept", width=260
        )
        latest_paper_ids = {entry.paper for entry in view.snapshot.papers if entry.outcome == "read"}
        ids = sorted(extractions, key=lambda id: (not extractions[id], id not in latest_paper_ids))
        if concept and concept != view.snapshot.taxonomy.root:
            mentioning_papers = {outcome.paper for outcome in outcomes if outcome.concept == concept}
            ids = [id for id in ids if id in mentioning_papers]
        extracted_papers = view.get_papers(extractions)
        papers = {id: extracted_papers[id] for id in ids if id in extracted_papers}
        if (requested_id := get_query_param("paper")) and requested_id not in papers:
            papers = {**view.get_papers([requested_id]), **papers}
        if not papers:
            return None
        ids = list(papers)
        index = ids.index(requested_id) if requested_id in papers else 0
        widget_options = control_widget("evidence.paper", ids[index], lambda id: set_query_params(paper=id))
        picker.selectbox(
            f"Paper ({index + 1:,} of {len(ids):,})",
            ids,
            format_func=lambda id: papers[id].title,
            **widget_options,
        )
        for label, shortcut, target_index in (("Previous", "K", index - 1), ("Next", "J", index + 1)):
            paper = ids[target_index] if 0 <= target_index < len(ids) else None
            st.button(
                label,
                shortcut=shortcut,
                disabled=paper is None,
                on_click=set_query_params,
                kwargs={"paper": paper},
            )
    return papers[ids[index]]


def show_section(paper: Paper, outcomes: Mapping[Relation, RelationOutcome]) -> None:
    byline = ", ".join(paper.authors[:4]) + (" and others" if len(paper.authors) > 4 else "")
    details = join_details(byline, format_paper_date(paper), paper.id)
    st.html(render_headline(paper.title) + render_muted(details))
    if paper.url and paper.url.startswith(("https://", "http://")):
        st.link_button("Open the paper", paper.url, icon=":material/open_in_new:", size="small")
    if paper.abstract:
        st.expander("Abstract", not paper.related_work, type="compact").text(paper.abstract)
    if not (section := paper.related_work):
        return
    colours: dict[tuple[int, int], str] = {}
    for outcome, (colour, _) in OUTCOME_STYLES.items():
        for quote in (relation.quote for relation in outcomes if outcomes[relation].outcome == outcome):
            if quote and (start := section.find(quote)) >= 0:
                colours.setdefault((start, start + len(quote)), colour)
    st.html(f'<div class="gist-section">{render_highlights(section, colours)}</div>')


def order_as_outline(relations: Sequence[Relation]) -> list[tuple[int, Relation]]:
    """Return (depth, relation) pairs in depth-first order."""
    children = {relation.child for relation in relations}
    remaining = dict.fromkeys(sorted(relations, key=lambda relation: relation.parent in children))
    outline: list[tuple[int, Relation]] = []
    while remaining:
        stack = [(0, next(iter(remaining)))]
        while stack:
            depth, relation = stack.pop()
            if relation in remaining:
                del remaining[relation]
                outline.append((depth, relation))
                stack += (
                    (depth + 1, other) for other in reversed(remaining) if other.parent == relation.child
                )
    return outline


def show_relations(view: View, paper: Paper, outcomes: Mapping[Relation, RelationOutcome]) -> None:
    review, taxonomy = view.topic.review, view.snapshot.taxonomy
    discard_numbers = {
        r.key: d.number
        for d in list_active_decisions(view.head)
        if d.action == "discard"
        for r in d.overrides
    }
    for index, (depth, relation) in paginate(order_as_outline(list(outcomes)), f"relations.{paper.id}", 25):
        result = outcomes[relation]
        notes = [f"under {relation.parent}"] if relation.parent and not depth else []
        if result.outcome == "merged" and result.concept and result.concept in taxonomy.concepts:
            notes.append(f"as “{taxonomy.label(result.concept)}”")
        elif result.outcome == "dropped" and result.reason:
            notes.append(result.reason)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            child_html = f'<span title="{escape(relation.quote)}">{escape(relation.child)}</span>'
            colour, description = OUTCOME_STYLES[result.outcome]
            chip_html = render_chip(result.outcome, colour, result.reason or description)
            notes_html = f"<br>{render_muted(join_details(*notes))}" if notes else ""
            st.html(
                f'<div class="gist-relation" style="--depth:{min(depth, 5)}">'
                f"{child_html} {chip_html}{notes_html}</div>"
            )
            if not view.editable:
                continue
            options = {"key": f"relation.{paper.id}.{index}", "size": "small", "type": "tertiary"}
            if number := discard_numbers.get(("relation", paper.id, relation.parent, relation.child)):
                show_action_button("Restore", review.undo, number, **options)
            else:
                show_decision_button(view, "Discard", review.discard, paper.id, [relation], **options)


def show_extraction(view: View, paper: Paper, outcomes: Mapping[Relation, RelationOutcome]) -> None:
    entry = next((entry for entry in view.snapshot.papers if entry.paper == paper.id), None)
    st.markdown("**What was extracted**")
    if not outcomes:
        if entry is None:
            message = "It is off the topic, or later than this step, and was not read"
        elif entry.extractor:
            message = entry.error_message or _NO_RELATIONS_MESSAGE
        else:
            message = entry.reason
        st.caption(escape_markdown(f"{message}."))
        return
    with st.container(gap="xsmall"):
        show_relations(view, paper, outcomes)
    outcome_names = {relation_outcome.outcome for relation_outcome in outcomes.values()}
    legend = (f"**{name}**: {text}" for name, (_, text) in OUTCOME_STYLES.items() if name in outcome_names)
    st.caption("  \n".join(legend))
    if view.editable and len(outcomes) > 1:
        label, key = f"Discard all {format_count(len(outcomes), 'relation')}", f"discard.{paper.id}"
        show_decision_button(view, label, view.topic.review.discard, paper.id, key=key, size="small")


def show_page(view: View) -> None:
    extractions = view.topic.get_extractions(view.snapshot.step)
    if not extractions and view.snapshot.papers and not get_query_param("paper"):
        st.info(
            "No Related Work section has been read, so there are no quotes: this taxonomy comes from the "
            f"titles and abstracts of {format_count(len(view.snapshot.papers), 'paper')}.",
            icon=":material/info:",
        )
        show_link("Browse", "See each concept's papers")
        show_link("Library", "Add full texts")
        return
    if not extractions and not get_query_param("paper"):
        st.info("No paper has been read yet. Run a step on the Timeline page.", icon=":material/info:")
        return
    if (paper := pick_paper(view, extractions)) is None:
        st.info("No paper that was read names this concept." if view.concept else "There is no such paper.")
        return
    outcomes = {
        relation: view.snapshot.relation_outcomes.get((paper.id, relation.parent, relation.child))
        or RelationOutcome(
            paper.id, relation.parent, relation.child, "waiting", None, "It counts again from the next step"
        )
        for relation in extractions.get(paper.id, ())
    }
    section_column, extraction_column = st.columns([3, 2], gap="large")
    with section_column:
        show_section(paper, outcomes)
    with extraction_column, st.container(border=True, key="extraction"):
        show_extraction(view, paper, outcomes)


with open_page(
    "Evidence", "Read each paper's Related Work section beside what was taken from it.", requires="topic"
) as view:
    show_undo_bar(view)
    show_page(view)
