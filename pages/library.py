"""Library: import papers from files and from arXiv, and browse them."""

from functools import partial
from html import escape
from pathlib import Path

import streamlit as st

from gist.corpus.values import DateBasis, Record
from gist.project.demo import add_sample
from gist.project.inputs import list_paper_suffixes
from gist.server.config import ServerConfig
from pages.widgets.arxiv_form import show_arxiv_form
from pages.widgets.assignment_form import show_assignment_tab
from pages.widgets.import_report import IMPORT_JOB, MIN_DATE, show_import
from pages.widgets.jobs import is_running, show_job_button, start_job
from pages.widgets.navigation import show_link
from pages.widgets.pickers import show_lazy_tabs
from pages.widgets.quotes import render_highlights
from pages.widgets.shell import open_page
from pages.widgets.text import escape_markdown, format_count, join_details, render_metrics, render_muted
from pages.widgets.view import View

PAGE_SIZE = 50
_DATE_NOTES = {
    DateBasis.IMPORT: "Its file states no date, so it is dated by the day of its import.",
    DateBasis.ESTIMATE: "Its file states no date, so this one is an estimate.",
}


def show_metrics(year_counts: list[tuple[int, int, int]]) -> None:
    metrics = (
        (f"{sum(papers for _, papers, _ in year_counts):,}", "in the library"),
        (f"{sum(sections for _, _, sections in year_counts):,}", "with a Related Work section"),
        (f"{year_counts[0][0]}–{year_counts[-1][0]}", "years covered"),
    )
    st.html(render_metrics(metrics))


def show_sample_button(view: View) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            "The library is empty. Add your papers below, or try GIST on invented ones.", width="stretch"
        )
        load = partial(add_sample, view.project)
        show_job_button("Load the sample", IMPORT_JOB, "Loading the sample", load, icon=":material/science:")


def show_import_form(view: View) -> None:
    library = view.project.library
    with st.form("library.files", clear_on_submit=True, border=False):
        uploads = st.file_uploader(
            "Papers or bibliographies",
            accept_multiple_files=True,
            help=f"GIST reads {', '.join(list_paper_suffixes())}, also in .zip and .gz files.",
        )
        st.caption(
            "Full text (PDF, HTML, Markdown, TEI) gives the Related Work sections that taxonomies grow from. "
            "Lists (BibTeX, RIS, CSV, Excel, JSON) give titles, abstracts and dates. The two are joined."
        )
        path = ""
        with st.container(horizontal=True):
            # A password means that the dashboard is shared, and its users must not read the server's files.
            if not ServerConfig.from_environment().password:
                path = st.text_input("Or a folder or file on this computer", placeholder="~/Documents/papers")
            date = st.date_input("Date for papers that state none", None, MIN_DATE, "today", width=230)
        if not st.form_submit_button("Import", type="primary", disabled=is_running(IMPORT_JOB)):
            return
    paths = [Path(path_text)] if (path_text := path.strip().strip("\"'")) else []
    if not uploads and not paths:
        st.warning("Choose files, or name a folder.")
        return
    files = [(upload.name, upload) for upload in uploads]
    start_job(IMPORT_JOB, "Importing", lambda progress: library.add([*files, *paths], progress, date))
    st.rerun()


def show_paper_table(view: View) -> None:
    query = st.text_input(
        "Filter",
        placeholder="Words of a title, an author or an id",
        label_visibility="collapsed",
        icon=":material/filter_list:",
    )
    table = st.container()
    library, key = view.project.library, f"library.{query}.{view.library_revision}"
    match_count, records = library.browse_records(
        query, PAGE_SIZE, (st.session_state.get(key, 1) - 1) * PAGE_SIZE
    )
    if not records:
        st.info("No title, author or id has all these words. To search by meaning, use the Search page.")
        return
    rows = [
        {
            "Title": record.title,
            "Date": record.formatted_date,
            "Authors": ", ".join(record.authors[:2]) + " et al." * (len(record.authors) > 2),
            "Related Work": bool(record.related_work),
        }
        for record in records
    ]
    selected_rows = table.dataframe(
        rows,
        key=f"{key}.{st.session_state.get(key, 1)}",
        height=min(35 * len(rows) + 38, 388),
        on_select="rerun",
        selection_mode="single-row-required",
        column_config={"Title": st.column_config.TextColumn(width=520)},
    ).selection.rows
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{format_count(match_count, 'paper')}, newest first")
        if match_count > PAGE_SIZE:
            st.pagination(-(-match_count // PAGE_SIZE), key=key)
    show_paper(records[selected_rows[0] if selected_rows else 0])


def show_paper(record: Record) -> None:
    with st.container(border=True, gap="xsmall"):
        st.subheader(escape_markdown(record.title), anchor=False)
        st.html(render_muted(join_details(record.formatted_date, ", ".join(record.authors[:20]), record.id)))
        if note := _DATE_NOTES.get(DateBasis(record.date_basis)):
            st.caption(f"{note} Import a list with its title and date to correct that.")
        st.html(
            f"<p>{escape(record.abstract)}</p>" if record.abstract else render_muted("It has no abstract.")
        )
        if record.related_work:
            with st.expander("Related Work"):
                st.html(f'<div class="gist-section">{render_highlights(record.related_work, {})}</div>')
        else:
            st.caption("It has no Related Work section: it can be searched, but gives no evidence.")
        if record.url:
            st.link_button("Open its page", record.url, icon=":material/open_in_new:", type="tertiary")


with open_page(
    "Library", "The papers that every topic draws on. Adding a paper again never repeats it."
) as view:
    year_counts = view.project.library.count_by_year()
    with st.container():
        if year_counts:
            show_metrics(year_counts)
        elif view.read_only:
            st.info("The library is empty, and this dashboard is read-only.", icon=":material/lock:")
        else:
            show_sample_button(view)
    with st.container():
        if not view.read_only and show_import():
            show_link("Timeline", "Go to the Timeline to read them" if view.has_topic else "Start a topic")
    input_tabs = {
        "Add files": show_import_form,
        "Fetch from arXiv": show_arxiv_form,
        "File under a taxonomy": show_assignment_tab,
    }
    tabs = {} if view.read_only else input_tabs
    if tabs := ({"Papers": show_paper_table} if year_counts else {}) | tabs:
        show_lazy_tabs(view, "show", tabs)
