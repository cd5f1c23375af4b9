"""The widgets for the settings of a new or an existing topic."""

import datetime
from typing import Any

import streamlit as st

from gist.settings import Settings
from pages.widgets.llm_settings import show_llm_fields, show_recheck_button
from pages.widgets.messages import queue_toast, show_action_button
from pages.widgets.navigation import set_query_params
from pages.widgets.uploads import open_as_temporary_file
from pages.widgets.view import View

WARNINGS_KEY = "topic.warnings"  # session state key; removed when the user dismisses the warnings

_STRATEGIES = {
    "hypotheses": "Near where new concepts are expected",
    "keywords": "Near the topic's name",
    "concepts": "Near the present concepts",
    "random": "At random",
}
_TRAINING_MODES = {"incremental": "Go on from the last step", "scratch": "From scratch at every step"}
_LLM_ROLES = {
    "none": "None",
    "reading": "Reads the papers, and helps to place terms",
    "placing": "Helps to place terms, and reads no section",
}
_DATE_RANGE: dict[str, Any] = {"min_value": datetime.date(1900, 1, 1), "max_value": datetime.date(2200, 1, 1)}


def show_settings_editor(view: View) -> None:
    topic = view.topic
    changes = show_settings_fields(
        topic.settings, f"settings.{topic.id}", has_steps=view.head.step.number > 0
    )
    # Not a callback, whose arguments would miss a value typed just before the click.
    if st.button("Save the settings", type="primary", disabled=changes is None) and changes is not None:
        topic.configure(changes)
        queue_toast("Saved. The settings apply from the next step.")
        st.rerun()
    show_recheck_button(topic)
    if topic.settings.extractor == "ready":
        with st.expander("Add ready extractions"):
            _show_extractions_upload(view)
    with st.expander("Delete this topic"):
        st.write("Its steps and decisions go for good. The papers and the record of its spending stay.")
        typed_name = st.text_input("Type the topic's name to confirm", width=340)
        show_action_button("Delete the topic", _delete_topic, view, disabled=typed_name != topic.name)


def show_settings_fields(
    settings: Settings, key: str, has_steps: bool = False, precomputed: bool = False
) -> dict[str, Any] | None:
    """Return the changes to `settings` by dotted name, or None while the LLM fields are incomplete.

    `has_steps` disables the timeline fields. `precomputed` removes the option of LLM extraction.
    """
    values: dict[str, Any] = {}
    saved_values: dict[str, Any] = {}

    def show_field(widget: Any, label: str, name: str, **options: Any) -> None:
        group, _, field_name = name.rpartition(".")
        model = getattr(settings, group) if group else settings
        saved_values[name] = value = getattr(model, field_name)
        initial_value = (
            {"index": list(options["options"]).index(value)} if "options" in options else {"value": value}
        )
        help_text = type(model).model_fields[field_name].description
        values[name] = widget(label, key=f"{key}.{name}.{value}", help=help_text, **initial_value, **options)

    with st.grid(3):
        step_options = {"min_value": 1, "max_value": 500, "placeholder": "Up to 7", "disabled": has_steps}
        show_field(st.number_input, "Steps", "steps", **step_options)
        show_field(st.date_input, "Start", "start", disabled=has_steps, **_DATE_RANGE)
        show_field(st.date_input, "End", "end", disabled=has_steps, **_DATE_RANGE)
        show_field(st.number_input, "Tokens for the first step", "first_budget", min_value=1, step=10_000)
        show_field(st.number_input, "Tokens for each later step", "step_budget", min_value=1, step=10_000)
        show_field(st.number_input, "Size: most concepts to propose", "integration.size", min_value=5, step=5)
        for label, name, options in (
            ("Choose papers", "planning.strategy", _STRATEGIES),
            ("Train the box model", "training.mode", _TRAINING_MODES),
        ):
            show_field(st.selectbox, label, name, options=options, format_func=options.get)
        show_field(
            st.number_input, "Spending cap in dollars", "max_dollars", min_value=0.0, placeholder="None"
        )
    changes = {name: value for name, value in values.items() if value != saved_values[name]}
    llm_changes = _show_llm_options(settings, key, precomputed or settings.extractor == "ready")
    return None if llm_changes is None else changes | llm_changes


def _show_llm_options(settings: Settings, key: str, precomputed: bool) -> dict[str, Any] | None:
    roles = {role: text for role, text in _LLM_ROLES.items() if not (precomputed and role == "reading")}
    current_role = "reading" if settings.extractor == "llm" else "placing" if settings.language else "none"
    role = st.radio(
        "Language model",
        roles,
        list(roles).index(current_role),
        roles.__getitem__,
        f"{key}.use.{current_role}",
        "GIST needs none: its own reader runs on this machine, at no charge.",
        horizontal=True,
    )
    llm_fields, naming = None, None
    if role != "none":
        with st.container(border=True):
            is_default = role == "reading"
            is_named = bool(settings.naming_model) if role == current_role else is_default
            is_named = st.checkbox(
                "It also names groups and writes definitions",
                is_named,
                f"{key}.naming.{role}.{is_named}",
                "In each step, within its budget. The model receives concept names, quotes and paper titles.",
            )
            naming = None if is_named == is_default else is_named
            if (llm_fields := show_llm_fields(settings, f"{key}.language")) is None:
                return None
    changes: dict[str, Any] = {"language": llm_fields, "naming": naming}
    return changes if precomputed else changes | {"extractor": "llm" if role == "reading" else "local"}


def _show_extractions_upload(view: View) -> None:
    upload = st.file_uploader("More extractions, as JSON Lines", key=f"extractions.{view.topic.id}")
    if st.button("Add them", disabled=upload is None) and upload:
        with open_as_temporary_file(upload) as path:
            st.session_state[WARNINGS_KEY] = view.topic.add_extractions(path)
        queue_toast("Added. The next step reads them.")
        st.rerun()


def _delete_topic(view: View) -> None:
    view.topic.delete()
    set_query_params(topic=None, step=None, concept=None, paper=None)
    queue_toast(f"Deleted “{view.topic.name}”.")
