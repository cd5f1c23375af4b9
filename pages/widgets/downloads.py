"""Download buttons that check the login when they are clicked."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from gist.errors import GistError
from pages.widgets.login import get_token, is_valid_token
from pages.widgets.text import render_muted


def show_download_button(
    label: str,
    render: Callable[[], bytes | str],
    file_name: str,
    media_type: str | None = None,
    **options: Any,
) -> None:
    """Show a button whose `render` is guarded by a login check: Streamlit calls it without a script run."""
    token = get_token()

    def render_if_logged_in() -> bytes | str:
        if not is_valid_token(token):
            raise GistError(f"Refused to render {file_name}: the login has ended.")
        return render()

    st.download_button(label, render_if_logged_in, file_name, media_type, on_click="ignore", **options)


def show_download_row(
    title: str, description: str, render: Callable[[], bytes], name: str, media_type: str
) -> None:
    """Show a download button beside `description`. `name` is sanitised for use as a file name."""
    with st.container(horizontal=True, vertical_alignment="center"):
        file_name = re.sub(r"[^\w.]+", "-", name).strip("-.")
        show_download_button(title, render, file_name, media_type, icon=":material/download:", width=190)
        st.html(render_muted(description), width="stretch")
