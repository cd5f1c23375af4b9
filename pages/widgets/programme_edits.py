"""Callbacks that edit a programme, and the report of the last edit."""

from collections.abc import Callable
from html import escape
from typing import Any

import streamlit as st

from gist.programme.values import Version
from gist.project.programme import SavedProgramme
from pages.widgets.messages import queue_toast, run_action
from pages.widgets.text import format_count, render_muted

_MAX_VISIBLE_MOVES = 4


def apply_edit(edit: Callable[..., Version], *arguments: Any) -> None:
    """Call `edit(*arguments)` from a callback, and queue a toast with the new version's summary."""
    if version := run_action(edit, *arguments):
        queue_toast(". ".join([version.summary, *version.notes[:2]]) + ".")


def show_edit_button(
    label: str, key: str, edit: Callable[..., Version], *arguments: Any, **options: Any
) -> None:
    """Show a button that calls `edit(*arguments)`. It is disabled while one of `arguments` is None."""
    options["disabled"] = options.get("disabled") or None in arguments
    st.button(label, f"sessions.{key}", on_click=apply_edit, args=(edit, *arguments), **options)


def show_last_edit(saved: SavedProgramme, version: Version, editable: bool) -> None:
    lines = [*version.notes, *map(str, version.moves)]
    items = [f"<div>{render_muted(line)}</div>" for line in lines]
    body = "".join(items[:_MAX_VISIBLE_MOVES])
    if hidden_items := items[_MAX_VISIBLE_MOVES:]:
        more_html = render_muted(f"{format_count(len(lines) - _MAX_VISIBLE_MOVES, 'more change')}")
        body += f"<details><summary>{more_html}</summary>{''.join(hidden_items)}</details>"
    report_column, undo_column = st.container(border=True).columns([9, 1])
    report_column.html(f"{render_muted(f'Version {version.number}')} &nbsp;{escape(version.summary)}{body}")
    if editable and version.undoes_to:
        with undo_column:
            show_edit_button("Undo", "undo", saved.undo, version.number, icon=":material/undo:", size="small")
