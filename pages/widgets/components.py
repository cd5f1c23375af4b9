"""Custom components, each rendered by a script in assets/."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from gist.locations import ASSETS


def mount_component(name: str, data: dict[str, Any], on_select: Callable[[str], None]) -> None:
    """Render `data` with assets/`name`.js, and call `on_select` with the id that the user clicks."""
    component = st.components.v2.component(
        f"gist_{name}", js=_read_asset(f"{name}.js"), css=_read_asset("lists.css")
    )
    component(key=name, data=data, on_selected_change=lambda: on_select(st.session_state[name].selected))


@cache
def _read_asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
