"""The widgets that define a topic's papers, list them, and include or exclude some."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from gist.corpus.paper import Paper
from gist.pipeline.values import TopicPreview
from gist.settings import Settings
from pages.widgets.jobs import discard_job, ensure_job
from pages.widgets.messages import queue_toast, show_error
from pages.widgets.text import format_count
from pages.widgets.view import View

_SEARCH_LIMIT = 50
_DEFINITIONS = {
    "name": "Its name or acronym",
    "description": "A description",
    "examples": "Example papers",
    "all_papers": "The whole library",
}


def show_scope_fields(view: View, settings: Settings, key: str) -> dict[str, Any] | None:
    """Return the settings that define the topic's papers, or None while the selected field is empty."""
    saved = next(
        (name for name in ("all_papers", "examples", "description") if getattr(settings, name)), "name"
    )
    definition = st.radio(
        "Find its papers by",
        _DEFINITIONS,
        list(_DEFINITIONS).index(saved),
        _DEFINITIONS.__getitem__,
        f"{key}.definition.{saved}",
        horizontal=True,
    )
    changes: dict[str, Any] = {"all_papers": definition == "all_papers", "description": None, "examples": ()}
    if definition == "examples":
        changes["examples"] = _pick_examples(view, settings.examples, key)
    if definition == "description" or (definition == "examples" and settings.description):
        description = st.text_input(
            "Description",
            settings.description or "",
            key=f"{key}.description",
            placeholder="One sentence, such as: Methods that make language models cheaper to run",
            live=True,
        )
        changes["description"] = description.strip() or None
    return changes if changes.get(definition, True) else None


def show_scope(view: View) -> None:
    topic = view.topic
    scope_key = hash((topic.id, topic.settings.scope, view.head.step.id, view.library_revision))
    job = ensure_job(f"preview {scope_key}", "Finding the topic's papers", topic.preview)
    if job.error:
        show_error(job.error)
        discard_job(f"preview {scope_key}")
    elif not job.running:
        _show_preview(view, job.result, f"scope.{scope_key}")
    with st.expander("Change how the papers are found"):
        changes = show_scope_fields(view, topic.settings, f"scope.{topic.id}")
        if st.button("Save the definition", disabled=changes is None) and changes is not None:
            topic.configure(changes)
            queue_toast("Saved. The definition applies from the next step.")
            st.rerun()


def _pick_examples(view: View, saved_ids: Sequence[str], key: str) -> list[str]:
    search_column, list_column = st.columns([1, 2])
    words = search_column.text_input(
        "Search the library", key=f"{key}.words", placeholder="Title, author or id", live=True
    )
    _, records = view.project.library.browse_records(words, _SEARCH_LIMIT)
    selected_ids = st.session_state.setdefault(f"{key}.examples", list(saved_ids))
    titles = {id: p.title for id, p in view.get_papers(selected_ids).items()} | {
        r.id: r.title for r in records
    }
    return list_column.multiselect(
        "Example papers",
        titles,
        format_func=titles.__getitem__,
        key=f"{key}.examples",
        placeholder="Choose three or more",
    )


def _show_preview(view: View, preview: TopicPreview, key: str) -> None:
    groups = {
        "On the topic": [match.paper for match in preview.matches],
        "Borderline": preview.borderline,
        "Excluded": preview.excluded,
    }
    statuses = {
        m.paper.id: "Included" if m.is_included else f"{m.relevance:.0%} match" for m in preview.matches
    }
    statuses |= {paper.id: "Excluded" for paper in preview.excluded}
    toolbar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    group = toolbar.pills(
        "Papers",
        groups,
        default="On the topic",
        required=True,
        format_func=lambda name: f"{name} ({len(groups[name]):,})",
        label_visibility="collapsed",
    )
    words = toolbar.text_input(
        "Search the library", placeholder="Search the whole library", label_visibility="collapsed"
    )
    papers: Sequence[Paper] = groups[group]
    if words.strip():
        papers = [
            record.to_paper() for record in view.project.library.browse_records(words, _SEARCH_LIMIT)[1]
        ]
    table = {
        "Paper": [paper.title for paper in papers],
        "Year": [paper.formatted_year for paper in papers],
        "Status": [statuses.get(paper.id, "Off the topic") for paper in papers],
        "Abstract": [paper.abstract[:400] for paper in papers],
    }
    widths = {"Paper": 460, "Year": 55, "Status": 105, "Abstract": 260}
    table_state = st.dataframe(
        table,
        height=290,
        column_config={name: st.column_config.Column(width=width) for name, width in widths.items()},
        key=f"{key}.{group}.{words}",
        on_select="rerun",
        selection_mode="multi-row",
    )
    ids, topic = [papers[row].id for row in table_state.selection.rows], view.topic
    actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    for label, action, outcome in (
        ("Include", topic.include_papers, "Included"),
        ("Exclude", topic.exclude_papers, "Excluded"),
        ("Reset", topic.reset_papers, "Reset"),
    ):
        if actions.button(label, disabled=not ids) and ids:
            action(ids)
            queue_toast(f"{outcome} {format_count(len(ids), 'paper')}, from the next step on.")
            st.rerun()
    actions.caption(
        "Tick papers to include or exclude them. That holds in later steps, and similar papers follow."
    )
