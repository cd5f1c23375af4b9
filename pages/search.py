"""Search: BM25, dense or hybrid ranking, flat or routed through the taxonomy."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from gist.project.search import MAX_QUERY_LENGTH
from gist.search.values import Results, Route
from pages.widgets.hits import show_hits
from pages.widgets.jobs import is_running, show_job, show_job_button
from pages.widgets.navigation import get_query_param, set_query_params
from pages.widgets.pickers import control_widget, pick_concept
from pages.widgets.shell import open_page
from pages.widgets.text import escape_markdown, format_count
from pages.widgets.view import View

METHODS = {"hybrid": "Hybrid", "bm25": "Words (BM25)", "dense": "Meaning (dense)"}
SCOPES = {"topic": "This topic", "library": "Whole library"}
DATE_FILTERS = {"since": "From", "until": "To"}
LIMITS = (10, 25, 100)
MAX_BRANCHES = 12
MIN_DATE = "1600-01-01"  # by default a date input goes back only ten years
ENCODE_JOB = "search.encode"


def pick_option(parameter: str, label: str, options: dict[str, str], disabled: bool = False) -> str:
    """Show `options`, bound to the query `parameter`. The default is the first, or the last if `disabled`."""
    requested_option = get_query_param(parameter) or ""
    selected_option = requested_option if requested_option in options else next(iter(options))
    selected_option = list(options)[-1] if disabled else selected_option
    widget_options = control_widget(
        f"search.{parameter}", selected_option, lambda value: set_query_params(**{parameter: value})
    )
    st.segmented_control(
        label, options, format_func=options.__getitem__, required=True, disabled=disabled, **widget_options
    )
    return selected_option


def show_form(view: View) -> tuple[str, dict[str, Any]]:
    """Return the query and the other keyword arguments of `search.find`."""
    query = get_query_param("q") or ""
    st.text_input(
        "Query",
        placeholder="Keywords or a question",
        max_chars=MAX_QUERY_LENGTH,
        icon=":material/search:",
        label_visibility="collapsed",
        **control_widget("search.query", query, lambda text: set_query_params(q=text.strip() or None)),
    )
    options: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        has_papers = view.has_topic and view.snapshot.step.topic_paper_count > 0
        in_topic = pick_option("scope", "Search in", SCOPES, disabled=not has_papers) == "topic"
        options["method"] = pick_option("method", "Match by", METHODS)
        if in_topic:
            concept = pick_concept(view, "Only under", placeholder="Any concept", width=240)
            options |= {"topic": view.topic, "step": view.snapshot.step, "concept": concept}
        has_date_filter = any(st.session_state.get(f"search.{name}") for name in DATE_FILTERS)
        with st.popover(
            "Dates", icon=":material/date_range:", type="primary" if has_date_filter else "secondary"
        ):
            for name, label in DATE_FILTERS.items():
                options[name] = st.date_input(
                    label, None, MIN_DATE, key=f"search.{name}", format="YYYY-MM-DD"
                )
    return query, options


def show_concepts(caption: str, routes: Sequence[Route]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(caption, width="content")
        for route in routes:
            st.button(
                f"{escape_markdown(route.label)} :gray[{route.paper_count:,}]",
                f"search.route.{route.concept}",
                help=f"Only this concept's {format_count(route.paper_count, 'paper')}",
                size="small",
                on_click=set_query_params,
                kwargs={"concept": route.concept},
            )


def list_largest_branches(view: View) -> list[Route]:
    index = view.project.search.index(view.topic, view.snapshot.step)
    branches = sorted(index.taxonomy.children[index.taxonomy.root], key=lambda id: -index.paper_counts[id])
    return [Route(id, index.taxonomy.label(id), 1, index.paper_counts[id]) for id in branches[:MAX_BRANCHES]]


def search_topic(view: View, query: str, options: dict[str, Any]) -> Results:
    find_papers = partial(view.project.search.find, query, **options)
    results = find_papers()
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            show_concepts(
                "Routed to" if results.routes else "No concept is close to this query.", results.routes
            )
        compare = st.toggle("Compare with flat search", help="The same papers, ranked without the taxonomy.")
    if not compare:
        show_hits(view, results)
        return results
    flat_results = find_papers(routed=False)
    routed_column, flat_column = st.columns(2, gap="large")
    with routed_column:
        st.subheader("Routed", anchor=False)
        show_hits(view, results, flat_results.hits, abstract_length=150)
    with flat_column:
        st.subheader("Flat", anchor=False)
        show_hits(view, flat_results, abstract_length=150)
    return results


def search_library(view: View, query: str, options: dict[str, Any]) -> Results:
    with st.spinner("Indexing the library's words. This happens once after an import."):
        results = view.project.search.find(query, **options)
    if results.unencoded_count and not is_running(ENCODE_JOB):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"{format_count(results.unencoded_count, 'paper')} can be found by their words only, so far."
            )
            if not view.read_only:
                label, encode = "Encode them in the background", view.project.search.prepare_library
                show_job_button(label, ENCODE_JOB, "Encoding the library", encode, size="small")
    show_hits(view, results)
    return results


def show_page(view: View) -> None:
    query, options = show_form(view)
    show_job(ENCODE_JOB)
    limit = options["limit"] = st.session_state.get("search.limit", LIMITS[0])
    if query:
        results = (search_topic if "topic" in options else search_library)(view, query, options)
    elif options.get("concept"):
        del options["method"]
        results = view.project.search.browse_concept(**options)
        st.caption("The papers that fit this concept best.")
        show_hits(view, results)
    else:
        branches = list_largest_branches(view) if "topic" in options else []
        show_concepts("Type a query, or start from" if branches else "Type a query.", branches)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"The best {len(results.hits):,} of {format_count(results.searched_count, 'paper')}.")
        if len(results.hits) == limit or limit != LIMITS[0]:
            options = {"key": "search.limit", "default": LIMITS[0], "label_visibility": "collapsed"}
            st.segmented_control("Papers to show", LIMITS, required=True, **options)


with open_page(
    "Search", "Find papers by their words, their meaning and their place in the taxonomy."
) as view:
    if view.project.library.count_papers():
        show_page(view)
    else:
        st.info("The library has no papers yet. Add some on the Library page.")
