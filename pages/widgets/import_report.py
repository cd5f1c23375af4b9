"""The progress and the report of the latest import or fetch."""

import datetime
from collections.abc import Sequence

import streamlit as st

from gist.corpus.values import ImportIssue, ImportReport
from pages.widgets.downloads import show_download_button
from pages.widgets.jobs import discard_job, show_job
from pages.widgets.text import escape_markdown, format_count

IMPORT_JOB = "library"
MIN_DATE = datetime.date(1950, 1, 1)  # of the date inputs


def show_import() -> bool:
    """Show the import job. Return whether it has finished and added or updated papers."""
    if not (job := show_job(IMPORT_JOB)):
        return False
    report = job.result
    if not isinstance(report, ImportReport):
        st.success("The sample is loaded. Its papers are invented.", icon=":material/check:")
        return True
    with st.container(horizontal=True, vertical_alignment="center"):
        if report.skipped or not report.imported_count:
            st.warning(escape_markdown(str(report)), icon=":material/warning:")
        else:
            st.success(escape_markdown(str(report)), icon=":material/check:")
        st.button("Dismiss", type="tertiary", on_click=discard_job, args=(IMPORT_JOB,))
    show_issues(f"What was skipped ({len(report.skipped):,})", report.skipped, expanded=True)
    show_issues(
        f"{format_count(len(report.notes), 'note')} on papers that were kept", report.notes, expanded=False
    )
    return bool(report.added or report.updated or report.with_related_work)


def show_issues(title: str, issues: Sequence[ImportIssue], expanded: bool) -> None:
    if not issues:
        return
    with (
        st.expander(title, expanded=expanded),
        st.container(height=260 if len(issues) > 8 else "content", border=False),
    ):
        st.text("\n".join(map(str, issues[:200])))
        if len(issues) > 200:
            full_text = "\n".join(map(str, issues))
            show_download_button(f"Download all {len(issues):,}", lambda: full_text, "import.txt", key=title)
