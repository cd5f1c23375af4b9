"""Review: the queue of proposed changes, one by one or in bulk."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from gist.charts.palette import KIND_COLOURS
from gist.curation.values import Proposal
from gist.taxonomy.diff import CHANGE_KINDS
from pages.widgets.components import mount_component
from pages.widgets.decisions import get_session_decision_times, run_decision, show_undo_bar
from pages.widgets.navigation import get_query_param, show_link
from pages.widgets.paper_list import load_assignments
from pages.widgets.pickers import get_concept_labels, show_lazy_tabs
from pages.widgets.proposal import show_proposal
from pages.widgets.shell import open_page
from pages.widgets.suggestions import show_suggestions
from pages.widgets.text import format_count
from pages.widgets.view import View

QUEUE_WINDOW_RADIUS = 100  # rows before and after the selected proposal
SCOPES = {"open": "All that are open", "latest": "New in the latest step", "deferred": "Deferred"}


def filter_queue(view: View) -> list[Proposal]:
    taxonomy = view.head.taxonomy
    parents = {proposal.edge.parent for proposal in view.head.proposals} & taxonomy.concepts.keys()
    subtree_roots = parents.union(
        *map(taxonomy.get_ancestors, parents), [st.session_state.get("review.under")]
    )
    labels = {id: name for id, name in get_concept_labels(taxonomy).items() if id in subtree_roots}
    persistence: dict[str, Any] = {"persist_state": "page"}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        subtree_root = st.selectbox(
            "Under", labels, None, labels.__getitem__, "review.under", placeholder="Anywhere", **persistence
        )
        kinds = st.multiselect(
            "Kind", CHANGE_KINDS[:-1], key="review.kinds", placeholder="Any", select_all=False, **persistence
        )
        min_support = st.number_input("Papers, at least", 0, key="review.support", width=130, **persistence)
        min_confidence = st.slider(
            "Confidence, at least",
            0,
            95,
            step=5,
            format="%d%%",
            key="review.confidence",
            width=180,
            help="High when many papers state the relation and the box model agrees. It is no probability.",
            **persistence,
        )
        scope = st.selectbox(
            "Show", SCOPES, format_func=SCOPES.__getitem__, key="review.scope", width=200, **persistence
        )
    queue = view.topic.review.queue(
        kinds or None, subtree_root, min_support, min_confidence / 100, scope == "deferred"
    )
    return [proposal for proposal in queue if scope != "latest" or proposal.step == view.step]


def resolve_index(view: View, queue: Sequence[Proposal]) -> int:
    """Return the index of the proposal that was last displayed, or of its successor in `queue`.

    If the selected concept has changed, select its proposal. After an undo, select the restored proposal.
    """
    key, index = st.session_state.get("review.selection", (None, 0))
    keys, concept, log = [proposal.key for proposal in queue], get_query_param("concept"), view.head.log
    previous_keys, previous_concept, previous_log_length = st.session_state.get(
        "review.previous", (set(), None, len(log))
    )
    if concept != previous_concept:
        key = next((proposal.key for proposal in queue if proposal.concept.id == concept), key)
    elif (
        len(log) > previous_log_length
        and (undone_number := log[-1].undoes)
        and log[undone_number - 1].time in get_session_decision_times(view)
    ):
        key = next((other for other in keys if other not in previous_keys), key)
    index = keys.index(key) if key in keys else min(index, len(queue) - 1)
    select_proposal(keys[index], index)
    st.session_state["review.previous"] = (set(keys), concept, len(log))
    return index


def select_proposal(key: str, index: int) -> None:
    """Select the proposal `key`. `index` is the fallback if it has left the queue by the next script run."""
    st.session_state["review.selection"] = (key, index)


def show_queue(queue: Sequence[Proposal], index: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"**{index + 1:,} of {len(queue):,}**", width="stretch")
        for label, key, target_index in (("Up", "K", index - 1), ("Down", "J", index + 1)):
            st.button(
                label,
                size="small",
                shortcut=key,
                disabled=not 0 <= target_index < len(queue),
                on_click=select_proposal,
                args=(queue[target_index % len(queue)].key, target_index),
            )
    rows = [
        {"key": p.key, "label": p.concept.label, "kind": p.kind, "colour": KIND_COLOURS[p.kind]}
        for p in queue[max(0, index - QUEUE_WINDOW_RADIUS) : index + QUEUE_WINDOW_RADIUS]
    ]
    mount_component(
        "queue", {"rows": rows, "current": queue[index].key}, lambda key: select_proposal(key, index)
    )


def show_single_review(view: View) -> None:
    if not (queue := filter_queue(view)):
        show_empty_queue(view)
        return
    index = resolve_index(view, queue)
    list_column, details_column = st.columns([2, 5], gap="medium")
    with list_column:
        show_queue(queue, index)
    with details_column, st.container(border=True):
        show_proposal(view, queue[index])


def show_bulk_review(view: View) -> None:
    if not (queue := filter_queue(view)):
        show_empty_queue(view)
        return
    actions = st.container(horizontal=True, vertical_alignment="center")
    paper_counts = load_assignments(view).paper_counts
    table = {
        "Proposal": [proposal.summary for proposal in queue],
        "Kind": [proposal.kind for proposal in queue],
        "Origin": [proposal.edge.origin for proposal in queue],
        "Papers": [proposal.edge.support for proposal in queue],
        "Filed under it": [paper_counts.get(proposal.concept.id) for proposal in queue],
        "Confidence": [round(100 * proposal.confidence) for proposal in queue],
    }
    # The widget keys include this hash, so that a stale selection or click cannot apply to other proposals.
    queue_hash = hash(tuple(proposal.key for proposal in queue))
    selected_rows = st.dataframe(
        table,
        column_config={"Confidence": st.column_config.ProgressColumn(format="%d%%", max_value=100)},
        height=min(560, 38 + 35 * len(queue)),
        key=f"review.preview.{queue_hash}",
        on_select="rerun",
        selection_default={"selection": {"rows": list(range(len(queue)))}},
    ).selection.rows
    if not view.editable:
        return
    selected_proposals = [queue[row] for row in selected_rows]
    actions.button(
        f"Accept {format_count(len(selected_proposals), 'proposal')}",
        key=f"review.bulk.{queue_hash}.{hash(tuple(selected_rows))}",
        type="primary",
        disabled=not selected_proposals,
        on_click=run_decision,
        args=(view, view.topic.review.accept, selected_proposals),
    )
    actions.caption("Untick those to leave out. One Undo takes back the whole batch.")


def show_empty_queue(view: View) -> None:
    deferred_count = sum(proposal.edge.status == "deferred" for proposal in view.head.proposals)
    if len(view.head.proposals) > deferred_count or st.session_state["review.scope"] == "deferred":
        st.info("No proposal passes these filters.", icon=":material/filter_alt:")
        return
    count_text = format_count(deferred_count, "deferred proposal waits", "deferred proposals wait")
    deferred_text = f" {count_text} for new evidence." if deferred_count else ""
    st.success(f"Everything is reviewed.{deferred_text}", icon=":material/task_alt:")
    if suggestions := view.head.suggestions:
        st.caption(f"“Synonyms and groups” has {format_count(len(suggestions), 'suggestion')}.")
    show_link("Export", "Export the taxonomy")


with open_page(
    "Review", "Decide on each proposed change, the most consequential first.", requires="step"
) as view:
    show_undo_bar(view)
    if view.snapshot is view.head:
        show_lazy_tabs(
            view,
            "show",
            {
                "One by one": show_single_review,
                "In bulk": show_bulk_review,
                "Synonyms and groups": show_suggestions,
            },
        )
    else:
        st.info("Proposals are reviewed on the latest step.", icon=":material/history:")
