"""A programme's papers as an HTML list, and the widgets that select and upload them."""

from collections.abc import Iterable
from html import escape
from textwrap import shorten
from typing import Any

import streamlit as st

from gist.programme.model import Programme, Session, Submission
from gist.programme.values import Upload
from gist.project.inputs import FileKind
from pages.widgets.text import render_muted
from pages.widgets.uploads import show_uploader


def render_paper_list(papers: Iterable[Submission]) -> str:
    """Return HTML in which each title expands to the abstract."""
    entries = []
    for paper in papers:
        authors = render_muted(shorten(", ".join(paper.authors), 110, placeholder=" …"))
        heading = f"{escape(paper.title)}<br>{authors}" if paper.authors else escape(paper.title)
        summary = f'<summary style="display:block;cursor:pointer">{heading}</summary>'
        body = f"<details>{summary}{render_muted(paper.abstract)}</details>" if paper.abstract else heading
        entries.append(
            f'<div style="line-height:1.35;margin-bottom:.5rem;overflow-wrap:anywhere">{body}</div>'
        )
    return "".join(entries)


def pick_paper(programme: Programme, label: str, paper_ids: Iterable[str], **options: Any) -> str | None:
    def format_paper(paper: str) -> str:
        return f"{paper}: {programme.papers[paper].title}"

    return st.selectbox(
        label, list(paper_ids), None, format_paper, placeholder="Type an id or a title", **options
    )


def pick_session(label: str, sessions: Iterable[Session], **options: Any) -> str | None:
    names = {session.id: session.name for session in sessions}
    return st.selectbox(label, list(names), None, names.__getitem__, placeholder="Type a name", **options)


def upload_papers(label: str, kind: FileKind = "submissions", **options: Any) -> Upload | None:
    file = show_uploader(label, kind, **options)
    return (file.name, file.getvalue()) if file else None
