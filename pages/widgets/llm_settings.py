"""The widgets for an LLM's settings."""

from typing import Any

import streamlit as st

from gist.errors import GistError
from gist.project.llm_setup import (
    clear_prices,
    describe_api_key,
    describe_llm_field,
    get_llm_fields,
    get_server_key,
)
from gist.project.topic import Topic
from gist.settings import Settings
from pages.widgets.messages import queue_toast, show_action_button, show_error
from pages.widgets.text import escape_markdown

_BACKENDS = {"endpoint": "On a server (OpenAI-compatible)", "local": "On this machine (Hugging Face)"}
_REASONING_EFFORTS = (None, "none", "minimal", "low", "medium", "high")


def show_llm_fields(saved_settings: Settings, key: str) -> dict[str, Any] | None:
    """Return the validated fields, or show what is missing or invalid and return None. Not for `st.form`."""
    backend = st.radio(
        "The model runs",
        list(_BACKENDS),
        index=int(saved_settings.language is not None and saved_settings.language.backend == "local"),
        format_func=_BACKENDS.__getitem__,
        horizontal=True,
        key=f"{key}.backend",
    )
    values = get_llm_fields(saved_settings, backend)
    _show_fields(values, f"{key}.{backend}")
    if not values["model"] or (backend == "endpoint" and not values["address"]):
        st.caption("Name the model" + (" and its address." if backend == "endpoint" else "."))
        return None
    try:
        settings = Settings().apply_changes({"language": values}).language
        assert settings
        st.caption(escape_markdown(_describe_data_flow(settings.address, settings.price_known)))
    except GistError as error:
        show_error(str(error))
        return None
    return settings.model_dump()


def show_recheck_button(topic: Topic) -> None:
    def recheck_server() -> None:
        topic.recheck_server()
        queue_toast("The server's reply limit is checked again in the next step.")

    if topic.settings.language and topic.settings.language.address:
        help_text = (
            "Lifts the block on a server that exceeded the reply limit. Use it after fixing the server."
        )
        show_action_button("Recheck the server", recheck_server, help=help_text)


def _show_fields(values: dict[str, Any], key: str) -> None:
    def show_field(widget: Any, label: str, name: str, key: str = key, **options: Any) -> None:
        initial_value = (
            {"index": _REASONING_EFFORTS.index(values[name])}
            if "options" in options
            else {"value": values[name]}
        )
        help_text = describe_llm_field(name)
        values[name] = widget(label, key=f"{key}.{name}", help=help_text, **initial_value, **options)

    saved_server = get_server_key(values)
    with st.grid(3):
        show_field(st.text_input, "Model", "model")
        if values["backend"] == "endpoint":
            show_field(st.text_input, "Address", "address", placeholder="http://127.0.0.1:8080/v1")
            show_field(st.number_input, "Calls at once", "concurrency", min_value=1)
            server = get_server_key(values)
            if server != saved_server:
                clear_prices(values)
            # The widget key names the model and the address, so another one starts with empty prices.
            price_options: dict[str, Any] = {
                "key": f"{key}.{server}",
                "min_value": 0.0,
                "format": "%g",
                "placeholder": "Unknown",
            }
            show_field(st.number_input, "Dollars per million tokens sent", "input_price", **price_options)
            show_field(st.number_input, "Dollars per million written", "output_price", **price_options)
            show_field(st.number_input, "Timeout in seconds", "timeout", step=30.0, format="%g")
            show_field(
                st.selectbox,
                "Reasoning",
                "reasoning_effort",
                options=_REASONING_EFFORTS,
                format_func=_format_effort,
            )
        show_field(st.number_input, "Most tokens sent of a section", "max_passage_tokens", step=100)
        show_field(st.number_input, "Most tokens in a reply", "max_reply_tokens", step=100)
        show_field(st.number_input, "Trust in its placements", "trust", min_value=1.0, step=1.0, format="%g")


def _format_effort(effort: str | None) -> str:
    return effort.capitalize() if effort else "As the server decides"


def _describe_data_flow(base_url: str | None, price_known: bool) -> str:
    if base_url is None:
        return "The model is downloaded once, which may take gigabytes. No text leaves this machine."
    price_warning = "" if price_known else " Without both prices, a spending cap cannot be used."
    key_note = describe_api_key(base_url)
    return f"Parts of papers, and terms to place, are sent to this address. {key_note}{price_warning}"
