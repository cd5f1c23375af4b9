"""Page registration, links, and the selection that pages share through query parameters."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from gist.locations import DASHBOARD

# By default a page's script is named after its title.
_SCRIPT_NAMES = {"Box space": "boxes", "Place terms": "place"}
PAGE_GROUPS: Mapping[str, Mapping[str, str]] = {
    "Curate": {
        "Timeline": "timeline",
        "Review": "checklist",
        "Taxonomy": "account_tree",
        "Evidence": "format_quote",
        "Place terms": "add_location_alt",
    },
    "Explore": {"Box space": "deployed_code", "Search": "search"},
    "Organise a conference": {"Sessions": "event_seat", "Browse": "menu_book"},
    "Data": {"Library": "library_books", "Export": "download"},
}
SHARED_PARAMETERS = ("topic", "step", "concept", "paper")
_HOME_TITLE = "Timeline"


def register_pages() -> StreamlitPage:
    st.session_state["navigation.registered"] = True
    pages = [_create_page(title) for pages in PAGE_GROUPS.values() for title in pages]
    home = st.Page(_get_script_path(_HOME_TITLE), title=_HOME_TITLE, url_path="home", default=True)
    return st.navigation([home, *pages], position="hidden")


def ensure_registered() -> None:
    """Register the pages if a script in pages/ was started directly, without the entry point."""
    if not st.session_state.get("navigation.registered"):
        register_pages()
        st.rerun()


def get_query_param(name: str) -> str | None:
    return st.query_params.get(name) or None


def set_query_params(**changes: object) -> None:
    """Update the query parameters; None removes one. Call this in a callback, or rerun afterwards."""
    for name, value in changes.items():
        if value is None:
            st.query_params.pop(name, None)
        elif get_query_param(name) != str(value):
            st.query_params[name] = str(value)


def show_link(
    title: str, label: str | None = None, width: Any = "content", icon: bool = True, **changes: object
) -> None:
    """Link to the page `title` with `SHARED_PARAMETERS`, overridden by `changes`. `label` is Markdown."""
    icon_name = next(f":material/{pages[title]}:" for pages in PAGE_GROUPS.values() if title in pages)
    st.page_link(
        _create_page(title),
        label=label,
        icon=icon_name if icon else None,
        width=width,
        query_params=_merge_query_params(changes),
    )


def switch_page(title: str, **changes: object) -> None:
    st.switch_page(_create_page(title), query_params=_merge_query_params(changes))


def show_menu(current_title: str, badge_counts: Mapping[str, int]) -> None:
    with st.container(key="navigation", gap=None):
        for group, pages in PAGE_GROUPS.items():
            st.caption(group)
            for title in pages:
                badge = f" :gray[{badge_counts[title]:,}]" if badge_counts.get(title) else ""
                with st.container(key="current-page") if title == current_title else nullcontext():
                    show_link(title, title + badge, width="stretch")


def _merge_query_params(changes: Mapping[str, object]) -> dict[str, str]:
    values = {name: get_query_param(name) for name in SHARED_PARAMETERS} | dict(changes)
    return {name: str(value) for name, value in values.items() if value is not None}


def _get_script_path(title: str) -> Path:
    return DASHBOARD / "pages" / f"{_SCRIPT_NAMES.get(title, title.lower())}.py"


def _create_page(title: str) -> StreamlitPage:
    # No icon here: Streamlit would make it the favicon, and fetch that from a font service.
    return st.Page(_get_script_path(title), title=title)
