"""The forms that edit one concept."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from gist.curation.values import Decision
from gist.errors import GistError
from gist.taxonomy.model import MAX_LABEL_LENGTH
from pages.widgets.decisions import run_decision
from pages.widgets.other_parents import show_other_parents
from pages.widgets.pickers import get_concept_labels
from pages.widgets.text import escape_markdown, format_count
from pages.widgets.view import View


class _Form:
    """Reads its fields when the button is clicked, to include a value typed just before the click."""

    def __init__(self, view: View, concept: str) -> None:
        self.view, self.concept, self.review = view, concept, view.topic.review
        self.taxonomy = view.snapshot.taxonomy
        self._keys: list[str] = []

    def add_field(self, widget: Callable[..., Any], label: str, *arguments: Any, **options: Any) -> Any:
        self._keys.append(f"edit.{self.concept}.{label}")
        return widget(label, *arguments, key=self._keys[-1], **options)

    def add_name_field(self, label: str, value: str = "") -> None:
        self.add_field(st.text_input, label, value, max_chars=MAX_LABEL_LENGTH)

    def add_concept_field(self, label: str) -> str | None:
        labels = get_concept_labels(self.taxonomy)
        return self.add_field(st.selectbox, label, labels, None, labels.get, placeholder="Type to search")

    def add_submit_button(
        self, label: str, action: Callable[..., Decision], button: Any = st.form_submit_button
    ) -> None:
        def call_with_values() -> Decision:
            values = [st.session_state[key] for key in self._keys]
            if None in values:
                raise GistError("No concept is selected. Select one in the form.")
            return action(*values)

        button(label, type="primary", on_click=run_decision, args=(self.view, call_with_values))


def show_concept_editor(view: View, concept: str) -> None:
    taxonomy, forms = view.snapshot.taxonomy, dict(_FORMS)
    if concept == taxonomy.root:
        forms = {"Add a child": _show_add_form}
    if not taxonomy.concepts[concept].synonyms:
        forms.pop("Split", None)
    key = f"edit.action.{'.'.join(forms)}"
    selected_action = st.pills(
        "Edit", forms, default=next(iter(forms)), required=True, key=key, label_visibility="collapsed"
    )
    forms[selected_action](_Form(view, concept))


def _show_rename_form(form: _Form) -> None:
    with st.form("edit.rename", border=False):
        form.add_name_field("New name", form.taxonomy.label(form.concept))
        st.caption("The former name stays as a synonym.")
        form.add_submit_button("Rename it", lambda label: form.review.rename(form.concept, label))


def _show_define_form(form: _Form) -> None:
    with st.form("edit.define", border=False):
        form.add_field(st.text_area, "Definition", form.taxonomy.concepts[form.concept].definition)
        form.add_submit_button("Save it", lambda definition: form.review.define(form.concept, definition))


def _show_move_form(form: _Form) -> None:
    with st.form("edit.move", border=False):
        form.add_concept_field("New parent")
        form.add_field(st.checkbox, "Keep its present parent too")
        form.add_submit_button(
            "Move it", lambda parent, keep_parents: form.review.move(form.concept, parent, keep_parents)
        )
    if (expander := st.expander("Suggested parents", key="edit.parents", on_change="rerun")).open:
        with expander:
            show_other_parents(form.view, form.concept, "edit.parents")


def _show_merge_form(form: _Form) -> None:
    if (merge_target := form.add_concept_field("Merge into")) and merge_target != form.concept:
        source_label, target_label = (
            f"“{escape_markdown(form.taxonomy.label(concept))}”" for concept in (form.concept, merge_target)
        )
        child_count = len(form.taxonomy.children[form.concept])
        children_clause = (
            f", which takes over its {format_count(child_count, 'child', 'children')}" if child_count else ""
        )
        st.caption(f"{source_label} becomes a synonym of {target_label}{children_clause}.")
    form.add_submit_button(
        "Merge them", lambda merge_target: form.review.merge(form.concept, merge_target), st.button
    )


def _show_add_form(form: _Form) -> None:
    with st.form("edit.add", border=False, clear_on_submit=True):
        form.add_name_field("Name of the new concept")
        form.add_field(st.text_input, "Definition (optional)")
        form.add_submit_button(
            "Add it", lambda label, definition: form.review.add(label, form.concept, definition)
        )


def _show_group_form(form: _Form) -> None:
    taxonomy = form.taxonomy
    parents_children = {
        child for parent in taxonomy.parents[form.concept] for child in taxonomy.children[parent]
    }
    siblings = sorted(parents_children - {form.concept}, key=taxonomy.label)
    with st.form("edit.group", border=False):
        form.add_name_field("Name of the new parent")
        form.add_field(st.multiselect, "Siblings that go under it too", siblings, format_func=taxonomy.label)
        form.add_submit_button(
            "Insert the parent",
            lambda label, others: form.review.insert_parent(label, [form.concept, *others]),
        )


def _show_split_form(form: _Form) -> None:
    with st.form("edit.split", border=False):
        form.add_field(
            st.selectbox,
            "Synonym that is a concept of its own",
            form.taxonomy.concepts[form.concept].synonyms,
        )
        form.add_submit_button("Split it off", lambda synonym: form.review.split(form.concept, synonym))


def _show_retire_form(form: _Form) -> None:
    child_count = len(form.taxonomy.children[form.concept])
    children_sentence = (
        f" Its {format_count(child_count, 'child moves', 'children move')} up a level." if child_count else ""
    )
    st.caption(f"It leaves the taxonomy and is not proposed again under any of its names.{children_sentence}")
    form.add_submit_button("Retire it", lambda: form.review.retire(form.concept), st.button)


_FORMS: Mapping[str, Callable[[_Form], None]] = {
    "Rename": _show_rename_form,
    "Define": _show_define_form,
    "Move": _show_move_form,
    "Merge": _show_merge_form,
    "Add a child": _show_add_form,
    "Group": _show_group_form,
    "Split": _show_split_form,
    "Retire": _show_retire_form,
}
