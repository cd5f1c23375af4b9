"""The component that draws boxes and papers, from the scripts in assets/box_chart."""

from collections.abc import Callable
from functools import cache
from html import escape
from json import dumps
from typing import Any

import streamlit as st

from gist.locations import ASSETS

_SCRIPT_NAMES = ("projection.js", "labels.js", "timeline.js", "drawing.js", "chart.js")  # form one module


def mount_box_chart(key: str, data: dict[str, Any], on_select: Callable[..., None]) -> None:
    """Draw `data`, and call `on_select` with the keywords `kind` and `value` of the user's selection."""
    component = st.components.v2.component(
        "gist_box_chart", js=_read_assets(*_SCRIPT_NAMES), css=_read_assets("chart.css")
    )
    component(key=key, data=data, on_selected_change=lambda: on_select(**st.session_state[key].selected))


def render_chart_page(data: dict[str, Any], title: str) -> str:
    """Return an HTML document that draws `data` and loads no other resource."""
    data_json = dumps(data).replace("<", r"\u003c")
    return f"""<!doctype html>
<meta charset="utf-8">
<title>{escape(title)}</title>
<style>
{_read_assets("chart.css")}
:root {{ color-scheme: light dark; --st-background-color: Canvas; font-family: system-ui, sans-serif }}
body {{ --box-chart-height: calc(100vh - 2rem); margin: 1rem }}

</style>
<script type="module">
{_read_assets(*_SCRIPT_NAMES)}
renderChart({{ data: {data_json}, parentElement: document.body }});
</script>"""


@cache
def _read_assets(*names: str) -> str:
    return "\n".join((ASSETS / "box_chart" / name).read_text(encoding="utf-8") for name in names)
