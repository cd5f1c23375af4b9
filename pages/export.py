"""Export: any step's taxonomy in interchange formats, and a change report."""

from functools import partial

import streamlit as st
from markdown_it import MarkdownIt

from gist.project.export_options import list_export_formats, resolve_base_uri
from gist.project.inspection import get_accepted_taxonomy
from pages.widgets.downloads import show_download_row
from pages.widgets.navigation import show_link
from pages.widgets.pickers import format_step, show_lazy_tabs
from pages.widgets.shell import open_page
from pages.widgets.text import format_count
from pages.widgets.view import View

MAX_PREVIEW_LINES = 300
_PREVIEW_RULES = ["heading", "list", "blockquote", "emphasis", "escape"]  # no links, images or HTML


def pick_accepted_only(view: View) -> bool:
    """Return whether to omit unreviewed edges and concepts."""
    full_taxonomy = view.snapshot.taxonomy
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        accepted_only = st.toggle(
            "Accepted only",
            key="export.accepted",
            help="A concept whose parent is unreviewed hangs from its nearest accepted ancestor.",
        )
        exported = get_accepted_taxonomy(view.snapshot) if accepted_only else full_taxonomy
        concepts_text = format_count(len(exported.concepts) - 1, "concept")
        size_text = f"{concepts_text} and {format_count(len(exported.edges), 'edge')}"
        st.caption(f"{format_step(view.snapshot.step)}: {size_text}. The sidebar chooses the step.")
    if full_taxonomy.edges and not exported.edges:
        st.info("Nothing is accepted at this step, so the files would hold the topic's name alone.")
        show_link("Review", "Review the proposals")
    return accepted_only


def show_formats(view: View, accepted_only: bool) -> None:
    rows_container = st.container(gap="xsmall")
    base_uri_text = st.text_input(
        "Base URI for SKOS",
        placeholder=resolve_base_uri(view.topic.name),
        help="What the URIs of new concepts start with. Imported concepts keep their own.",
        width=460,
    )
    base_uri = resolve_base_uri(view.topic.name, base_uri_text)
    file_stem = f"{view.topic.name}-step-{view.step}" + "-accepted" * accepted_only
    with rows_container:
        for name, format in list_export_formats().items():
            render = partial(view.topic.exports.render, name, view.step, accepted_only, base_uri)
            show_download_row(
                format.title, format.purpose, render, file_stem + format.suffix, format.media_type
            )


def show_change_report(view: View, accepted_only: bool) -> None:
    previous_steps = [snapshot.step for snapshot in view.snapshot.lineage[-2::-1]]
    if not previous_steps:
        st.info("Step 0 is the start, so there is no earlier step to compare it with.")
        return
    since_step = st.selectbox("Changes since", previous_steps, format_func=format_step, width=300).number
    report = view.topic.exports.changes(since_step, view.step, accepted_only)
    file_name = f"{view.topic.name}-changes-{since_step}-to-{view.step}.md"
    description = "What is new, moved, merged, retired or renamed, with quotes, in Markdown."
    show_download_row("Change report", description, lambda: report, file_name, "text/markdown")
    lines = report.decode().splitlines()
    with st.container(border=True):
        # Demote the headings by three levels, so that they are smaller than the page's title.
        preview = "\n".join("###" * line.startswith("#") + line for line in lines[:MAX_PREVIEW_LINES])
        st.html(MarkdownIt("zero").enable(_PREVIEW_RULES).render(preview))
    if len(lines) > MAX_PREVIEW_LINES:
        st.caption(f"The first {MAX_PREVIEW_LINES} of {len(lines):,} lines.")


with open_page("Export", "Take the taxonomy into your own tools.", requires="step") as view:
    accepted_only = pick_accepted_only(view)
    tabs = {"Taxonomy": show_formats, "Change report": show_change_report}
    show_lazy_tabs(view, "show", tabs, accepted_only)
