"""Error messages and toasts, raised from a page's body or from a callback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from gist.project.project import USER_ERRORS
from pages.widgets.login import is_logged_in
from pages.widgets.text import escape_markdown


def show_error(message: str) -> None:
    st.error(escape_markdown(message), icon=":material/error:")


@contextmanager
def display_errors() -> Iterator[None]:
    """Catch `USER_ERRORS` in the block and show them inline. Fragments and dialogs need their own block."""
    try:
        yield
    except USER_ERRORS as error:
        show_error(str(error))


def run_action(action: Callable[..., Any], *arguments: Any) -> Any:
    """Call `action(*arguments)` from a callback, and queue any of `USER_ERRORS` for the top of the page.

    Return None after an error or without a login.
    """
    if not is_logged_in():  # callbacks run before the page's login check
        return None
    try:
        return action(*arguments)
    except USER_ERRORS as error:
        st.session_state["shell.error"] = str(error)
        return None


def show_action_button(label: str, action: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    """Show a button that calls `action(*arguments)` through `run_action`."""
    st.button(label, on_click=run_action, args=(action, *arguments), **options)


def queue_toast(message: str) -> None:
    """Show `message` as a toast in the next script run."""
    st.session_state["shell.toast"] = message


def show_queued_messages() -> None:
    # Always created, so that a message does not make Streamlit remount the elements after it.
    container = st.container(key="error")
    if error := st.session_state.pop("shell.error", None):
        container.error(escape_markdown(error), icon=":material/error:")
    if toast := st.session_state.pop("shell.toast", None):
        st.toast(escape_markdown(toast), icon=":material/check:")
