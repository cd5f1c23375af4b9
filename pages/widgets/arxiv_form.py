"""The forms that fetch papers from arXiv and update previous fetches."""

import datetime
from functools import partial

import streamlit as st

from gist.corpus.values import TEXTS_PER_FETCH, FetchReport
from gist.progress import Progress
from gist.project.library import Library
from pages.widgets.import_report import IMPORT_JOB, MIN_DATE
from pages.widgets.jobs import is_running, show_job_button, start_job
from pages.widgets.text import escape_markdown, format_date
from pages.widgets.view import View

_JOB_TITLE = "Fetching from arXiv"


def show_arxiv_form(view: View) -> None:
    library, today = view.project.library, datetime.date.today()
    with st.form("library.arxiv", border=False):
        query = st.text_input(
            "Topic",
            placeholder="As papers call it, such as Object Detection",
            help="Sought as a phrase in titles and abstracts. A query in arXiv's syntax is sent as it is.",
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            since = st.date_input("Submitted from", datetime.date(today.year - 5, 1, 1), MIN_DATE, today)
            until = st.date_input("Until", today, MIN_DATE, today)
            max_full_texts = st.number_input("Most full texts to read", 0, 10_000, TEXTS_PER_FETCH, step=50)
            read_all = st.checkbox("Also read papers that seem off topic")
        st.caption(
            "The topic is sent to arXiv, which allows a request every three seconds: 200 full texts take ten "
            "minutes or more. You can leave this page, or cancel; fetching again goes on where it stopped."
        )
        if st.form_submit_button("Fetch", type="primary", disabled=is_running(IMPORT_JOB)):
            fetch = partial(library.fetch, query, since, until, None, int(max_full_texts), read_all)
            start_job(IMPORT_JOB, _JOB_TITLE, fetch)
            st.rerun()
    if saved_fetches := library.list_fetches():
        st.subheader("Fetched before", anchor=False)
    for saved_fetch in saved_fetches:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{escape_markdown(saved_fetch.query)}** · "
                f"last fetched on {format_date(saved_fetch.fetched_on)}",
                width="stretch",
            )
            fetch, key = partial(_fetch_new, library, saved_fetch.query), f"library.new.{saved_fetch.query}"
            show_job_button(
                "Fetch what is new", IMPORT_JOB, _JOB_TITLE, fetch, key=key, icon=":material/refresh:"
            )


def _fetch_new(library: Library, query: str, progress: Progress) -> FetchReport:
    return library.fetch_new_papers(query, progress=progress)
