"""Place terms: ranked parents for new terms, in the topic or in a taxonomy file."""

import uuid
from collections.abc import Sequence

import streamlit as st

from gist.errors import GistError
from gist.placement.values import MAX_DEFINITION_LENGTH, MAX_TERM_LENGTH, Suggestion, Term
from gist.progress import Progress
from gist.project.csv_exports import render_suggestions_csv
from gist.project.inputs import get_file_limits, load_terms
from gist.project.inspection import match_suggestions
from gist.project.topic import Topic
from pages.widgets.decisions import show_decision_button, show_undo_bar
from pages.widgets.downloads import show_download_button
from pages.widgets.jobs import is_running, show_job, start_job
from pages.widgets.messages import queue_toast, run_action, show_action_button
from pages.widgets.navigation import show_link
from pages.widgets.pickers import paginate
from pages.widgets.shell import open_page
from pages.widgets.text import escape_markdown, format_count
from pages.widgets.uploads import open_as_temporary_file, open_optional_upload, show_uploader
from pages.widgets.view import View

IN_TOPIC, IN_FILE = "This topic", "A taxonomy file"
TAXONOMY_LIMITS = get_file_limits("taxonomy")


def collect_terms(is_batch: bool) -> list[Term]:
    state = st.session_state
    if not is_batch:
        return [Term.from_user_input(state["place.term"], state["place.definition"])]
    text, upload = state["place.lines"], state["place.list"]
    terms = load_terms(("The list", text.encode())) if text.strip() or not upload else []
    return terms + (load_terms((upload.name, upload.getvalue())) if upload else [])


def start_placement_job(job_name: str, topic: Topic | None, is_batch: bool) -> None:
    terms, use_llm = collect_terms(is_batch), st.session_state.get("place.model", False)
    taxonomy_file, definitions_file = map(st.session_state.get, ("place.file", "place.defined"))

    def place_terms(progress: Progress) -> list[Suggestion]:
        from gist.project.placement import place_in_file

        if topic:
            return topic.placement.suggest(terms, use_model=use_llm, progress=progress)
        if not taxonomy_file:
            raise GistError("No taxonomy file was uploaded. Upload the taxonomy in which to place the terms.")
        with (
            open_as_temporary_file(taxonomy_file) as taxonomy_path,
            open_optional_upload(definitions_file) as definitions_path,
        ):
            return place_in_file(taxonomy_path, terms, definitions_path, progress=progress)

    start_job(job_name, "Placing terms", place_terms)


def show_form(view: View, job_name: str, topic: Topic | None) -> None:
    if topic is None:
        show_uploader("Taxonomy", "taxonomy", key="place.file")
        help_text = "A concept, a tab and its definition a line, or a table with these two columns."
        show_uploader("Its definitions (optional)", "terms", key="place.defined", help=help_text)
    is_batch = st.toggle("Several terms", key="place.several")
    with st.form("place", border=False):
        if is_batch:
            st.text_area("One term a line", key="place.lines", help="A definition may follow after a tab.")
            help_text = "One term a line, or a table with the columns “term” and “definition”."
            show_uploader("Or a file of terms", "terms", key="place.list", help=help_text)
        else:
            st.text_input("Term", key="place.term", max_chars=MAX_TERM_LENGTH)
            help_text = "One sentence that says what kind of thing it is makes the ranking better."
            st.text_area(
                "Definition (optional)",
                key="place.definition",
                max_chars=MAX_DEFINITION_LENGTH,
                help=help_text,
            )
        if topic and (llm_settings := topic.settings.language) and not view.read_only:
            help_text = (
                "A term takes 3 to 16 calls from the next step's budget: about 1,000 tokens, and about 3,000 "
                "if the model's answers disagree, plus any hidden reasoning. Paid answers are reused."
            )
            st.checkbox(
                f"Validate with {escape_markdown(llm_settings.model)}",
                True,
                key="place.model",
                help=help_text,
            )
        st.form_submit_button(
            "Suggest parents",
            type="primary",
            disabled=is_running(job_name),
            on_click=run_action,
            args=(start_placement_job, job_name, topic, is_batch),
        )


def propose_all(topic: Topic, new_suggestions: Sequence[Suggestion]) -> None:
    for suggestion in new_suggestions:
        topic.placement.propose(suggestion, st.session_state.get(f"place.{id(suggestion)}.parent"))
    queue_toast(f"Sent {format_count(len(new_suggestions), 'term')} to review")


def show_suggestion(view: View, topic: Topic | None, suggestion: Suggestion, existing_id: str | None) -> None:
    key = f"place.{id(suggestion)}"
    st.subheader(escape_markdown(suggestion.term.label), anchor=False)
    if topic and existing_id:
        taxonomy = view.head.taxonomy
        path = " › ".join(map(taxonomy.label, taxonomy.get_root_path(existing_id)))
        st.caption(f"In the taxonomy: {escape_markdown(path)}")
        is_unreviewed = any(proposal.concept.id == existing_id for proposal in view.head.proposals)
        page, label = ("Review", "Review it") if is_unreviewed else ("Taxonomy", "Show it")
        show_link(page, label, concept=existing_id, step=None)
        return
    if suggestion.note:
        st.caption(escape_markdown(suggestion.note))
    labels, captions = {}, []
    for parent in suggestion.parents:
        ancestors = " › ".join(parent.path[:-1])
        ancestors_text = f" :gray[in {escape_markdown(ancestors)}]" if ancestors else ""
        score_text = f"{parent.score:.0%}" if parent.score >= 0.01 else "under 1%"
        labels[parent.id] = f"**{escape_markdown(parent.label)}**{ancestors_text} · {score_text}"
        captions.append(escape_markdown(" ".join(parent.reasons)))
    selected_parent = st.radio(
        "Parent",
        list(labels),
        format_func=labels.__getitem__,
        captions=captions,
        key=f"{key}.parent",
        label_visibility="collapsed",
        persist_state="page",
    )
    if topic and selected_parent:
        arguments = (topic.placement.propose, suggestion, selected_parent)
        show_decision_button(view, "Send to review", *arguments, key=f"{key}.send", disabled=view.read_only)


def show_suggestions(view: View, topic: Topic | None, suggestions: Sequence[Suggestion]) -> None:
    existing_ids, new_suggestions = match_suggestions(view.head, suggestions) if topic else ({}, [])
    if len(suggestions) > 1:
        with st.container(horizontal=True):
            if topic and new_suggestions and not view.read_only:
                label = f"Send {format_count(len(new_suggestions), 'term')} to review"
                help_text = "Each under the parent that is ticked."
                show_action_button(label, propose_all, topic, new_suggestions, help=help_text)
            show_download_button(
                "Download as CSV", lambda: render_suggestions_csv(suggestions), "parents.csv", "text/csv"
            )
    for _, suggestion in paginate(suggestions, "place", 10):
        with st.container(border=True):
            show_suggestion(view, topic, suggestion, existing_ids.get(suggestion.term.label))


with open_page(
    "Place terms", "Find where a new term belongs, and why.", read_only_upload_bytes=TAXONOMY_LIMITS.max_bytes
) as view:
    form_column, results_column = st.columns([2, 3], gap="large")
    with form_column:
        target = st.radio("Place in", (IN_TOPIC, IN_FILE), horizontal=True) if view.has_topic else IN_FILE
        topic = view.topic if target == IN_TOPIC else None
        # The job name is unique to the session, so that users do not see each other's results.
        job_name = (
            f"place.{st.session_state.setdefault('place.session', uuid.uuid4().hex)}.{topic and topic.id}"
        )
        show_form(view, job_name, topic)
    with results_column:
        if topic and view.snapshot is not view.head:
            st.info("Terms are placed in the latest step, not in the one on view.", icon=":material/info:")
        if finished_job := show_job(job_name):
            if topic and view.editable:
                show_undo_bar(view)
            show_suggestions(view, topic, finished_job.result)
        elif not is_running(job_name):
            st.caption("The likeliest parents appear here, each with its path and its reasons.")
