"""Widgets whose value is stored in the query parameters, and tab and pagination helpers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st

from gist.pipeline.values import Step
from gist.project.demo import is_sample
from gist.taxonomy.model import Taxonomy
from pages.widgets.messages import display_errors
from pages.widgets.navigation import set_query_params
from pages.widgets.text import format_date
from pages.widgets.view import View


def control_widget(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Return keyword arguments for a widget that displays `value` and passes user input to `on_change`."""
    state = st.session_state
    # Setting the value discards uncommitted input, so it is skipped if the browser already has that value.
    if not (key in state.get("controlled.delivered", ()) and key in state and state[key] == value):
        state[key] = value
        state.get("controlled.delivered", set()).discard(key)  # this run can still be interrupted
    state.setdefault("controlled.rendered", set()).add(key)
    return {"key": key, "on_change": lambda: on_change(state[key])}


@contextmanager
def track_controlled_widgets(page: str) -> Iterator[None]:
    """Wrap the body of `page`, to record the controlled widgets that its last completed run sent."""
    state = st.session_state
    if state.get("controlled.page") != page:
        state.update({"controlled.page": page, "controlled.delivered": set()})
    state["controlled.rendered"] = set()
    yield
    state["controlled.delivered"] = set(state["controlled.rendered"])


def pick_topic(view: View) -> None:
    st.selectbox(
        "Topic :gray[· a sample of invented papers]" if view.has_topic and is_sample(view.topic) else "Topic",
        [topic.name for topic in view.topics],
        index=None if not view.has_topic else 0,
        **control_widget(
            "pick.topic",
            view.topic.name if view.has_topic else None,
            lambda name: set_query_params(topic=name, step=None, concept=None, paper=None),
        ),
    )


def pick_step(view: View) -> None:
    """Show the step slider. At its maximum, the selection follows the latest step."""
    latest_step = view.head.step.number
    # The key changes with each step. Otherwise a browser that has not received the new step would send
    # the previous value, which would count as user input.
    key = f"pick.step.{view.head.step.id}"
    if latest_step:
        widget_options = control_widget(
            key, view.step, lambda number: set_query_params(step=None if number == latest_step else number)
        )
        st.select_slider(format_step(view.snapshot.step), range(latest_step + 1), **widget_options)


def pick_concept(
    view: View, label: str = "Concept", concept_ids: Iterable[str] | None = None, **options: Any
) -> str | None:
    """Show a searchable select box bound to the `concept` query parameter, and return its value."""
    labels = get_concept_labels(view.snapshot.taxonomy)
    choices = list(labels if concept_ids is None else concept_ids)
    selected_id = view.concept if view.concept in choices else None
    state = control_widget(
        f"pick.concept.{label}", selected_id, lambda concept: set_query_params(concept=concept)
    )
    st.selectbox(label, choices, index=None, format_func=labels.__getitem__, **state, **options)
    return selected_id


def get_concept_labels(taxonomy: Taxonomy) -> Mapping[str, str]:
    """Return labels by id, root first, then alphabetically. A duplicate label includes its parent."""
    label_counts = Counter(concept.label for concept in taxonomy.concepts.values())
    labels = {}
    for concept in sorted(
        taxonomy.concepts.values(), key=lambda c: (c.id != taxonomy.root, c.label.casefold())
    ):
        parents = taxonomy.parents[concept.id] if label_counts[concept.label] > 1 else ()
        labels[concept.id] = concept.label + (f" (under {taxonomy.label(parents[0])})" if parents else "")
    return labels


def format_step(step: Step) -> str:
    return f"Step {step.number}" + (f", to {format_date(step.end)}" if step.end else ", the start")


def show_lazy_tabs(view: View, key: str, tabs: Mapping[str, Callable[..., None]], *arguments: Any) -> None:
    """Call only the open one of `tabs`, with `view` and `arguments`. The query parameter `key` stores it."""
    containers = st.tabs(list(tabs), key=key, on_change="rerun", bind="query-params")
    for container, show_tab in zip(containers, tabs.values(), strict=True):
        if container.open:
            with container, display_errors():
                show_tab(view, *arguments)


def paginate[T](items: Sequence[T], key: str, page_size: int = 15) -> list[tuple[int, T]]:
    """Return the current page of `items` as (index, item) pairs. Show a pager if there are several pages."""
    page_count = -(-len(items) // page_size)
    offset = (
        (st.pagination(page_count, key=f"page.{key}.{page_count}") - 1) * page_size if page_count > 1 else 0
    )
    return list(enumerate(items[offset : offset + page_size], offset))
