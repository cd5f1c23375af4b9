"""The quotes or papers that support an edge or a candidate, and text with highlighted spans."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import pairwise
from textwrap import shorten

import streamlit as st

from gist.charts.palette import ACCENT_COLOUR, MUTED_COLOUR
from gist.corpus.paper import Paper
from gist.project.inspection import is_inferred_grouping
from gist.project.snapshot import Snapshot
from gist.taxonomy.model import Edge, Origin
from gist.taxonomy.partial import Candidate
from pages.widgets.navigation import show_link
from pages.widgets.text import escape_markdown, format_count, render_chip, render_muted
from pages.widgets.view import View

INITIAL_QUOTE_COUNT = 4
MAX_QUOTES = 40
MAX_PAPERS = 5
_MAX_HEADING_LENGTH = 70
ORIGIN_DESCRIPTIONS = {
    "attested": "Papers state this relation.",
    "inferred": "No paper states this relation: GIST inferred it.",
    "imported": "It comes from the taxonomy that the topic started with.",
    "curated": "A curator made it.",
}
_GROUPING_DESCRIPTION = "An inferred grouping: GIST put concepts of one kind under a standard heading."
_SCORE_TOOLTIP = "How well the concept fits inside its parent, by the box model or by a placement."
_EMPHASIS = re.compile(r"^(#{1,6} +)(.+)()$|(\*\*?)([^*\s][^*\n]{0,200})(\*\*?)", re.MULTILINE)


def render_edge_summary(edge: Edge) -> str:
    """Return the origin, support and containment of `edge` as HTML."""
    parts = [render_muted(format_count(edge.support, "paper"))] if edge.support else []
    if edge.score is not None:
        score = render_muted(f"{'containment' if edge.evidence else 'score'} {edge.score:.0%}")
        parts.append(f'<abbr title="{_SCORE_TOOLTIP}">{score}</abbr>')
    return f"{render_origin_chip(edge.origin)} {render_muted(' · ').join(parts)}"


def render_origin_chip(origin: Origin, text: str | None = None) -> str:
    return render_chip(
        text or origin, ACCENT_COLOUR if origin == "attested" else MUTED_COLOUR, ORIGIN_DESCRIPTIONS[origin]
    )


def show_edge_evidence(view: View, edge: Edge, snapshot: Snapshot) -> None:
    """Show the quotes of `edge`, or else the papers that `snapshot` files under its child."""
    concept = snapshot.taxonomy.concepts[edge.child]
    description = (
        _GROUPING_DESCRIPTION if is_inferred_grouping(concept, edge) else ORIGIN_DESCRIPTIONS[edge.origin]
    )
    if edge.evidence:
        if edge.origin != "attested":
            st.caption(f"{description} These papers name the concept:")
        _show_quotes(view, edge, concept.names)
        return
    with st.spinner("Filing the papers…"):
        ids = view.topic.get_assignments(snapshot).list_papers(edge.child)
    count_text = format_count(len(ids), "paper is", "papers are")
    st.caption(f"{description} {count_text} filed under it, the best fit first:" if ids else description)
    _show_paper_links(view, ids)


def show_candidate_evidence(view: View, candidate: Candidate) -> None:
    edge = Edge(candidate.parent, candidate.concept.id, "inferred", evidence=candidate.evidence)
    if candidate.evidence:
        _show_quotes(view, edge, candidate.concept.names)
    elif is_inferred_grouping(candidate.concept, edge):
        st.caption(_GROUPING_DESCRIPTION)
    elif candidate.papers:
        st.caption("The name comes from titles and abstracts. These papers fit it best:")
        _show_paper_links(view, candidate.papers)
    else:
        st.caption("No section is quoted for it, and no paper is clearly about it.")


def _show_paper_links(view: View, ids: Sequence[str]) -> None:
    with st.container(gap=None):
        for id, paper in view.get_papers(ids[:MAX_PAPERS]).items():
            show_link(
                "Evidence", escape_markdown(f"{paper.formatted_year} · {paper.title}"), icon=False, paper=id
            )


def _show_quotes(view: View, edge: Edge, names: Sequence[str]) -> None:
    """Show each quote of `edge` with `names` highlighted, and a link to its paper."""
    evidence = sorted(  # full sentences that mention the concept come first
        edge.evidence,
        key=lambda entry: (not _find_mentions(entry.quote, names), len(entry.quote) <= _MAX_HEADING_LENGTH),
    )[:MAX_QUOTES]
    papers = view.get_papers(entry.paper for entry in evidence)
    container = st.container(gap="xsmall", key=f"quotes-{edge.parent}-{edge.child}")
    for index, entry in enumerate(evidence):
        if index == INITIAL_QUOTE_COUNT:
            label = format_count(len(evidence) - index, "more quote")
            container = container.expander(
                label, key=f"quotes.{edge.parent}.{edge.child}", on_change="rerun", type="compact"
            )
            if not container.open:
                break
        paper = papers.get(entry.paper)
        with container, st.container(gap=None):
            quote = render_highlights(
                entry.quote, dict.fromkeys(_find_mentions(entry.quote, names), "#e8b931")
            )
            following_text = (
                _get_following_text(entry.quote, paper)
                if entry.quote
                else "The file of extractions gave no quote."
            )
            st.html(f'<div class="gist-quote">{quote} {render_muted(following_text)}</div>')
            source = f"{paper.formatted_year} · {paper.title}" if paper else entry.paper
            show_link("Evidence", escape_markdown(source), icon=False, paper=entry.paper, concept=edge.child)


def render_highlights(text: str, colours: Mapping[tuple[int, int], str]) -> str:
    """Convert Markdown `text` to HTML, highlighting the spans in `colours`; the first overlapping span wins.

    Headings and emphasis become bold. All other markup is escaped.
    """
    bold_spans: list[tuple[int, int]] = []
    markup_spans: list[tuple[int, int]] = []
    for match in _EMPHASIS.finditer(text):
        first_group = 1 if match[1] else 4
        bold_spans.append(match.span(first_group + 1))
        markup_spans += match.span(first_group), match.span(first_group + 2)
    boundaries = sorted(
        {0, len(text), *(boundary for span in (*colours, *bold_spans, *markup_spans) for boundary in span)}
    )
    pieces = []
    for start, end in pairwise(boundaries):
        if _find_covering_span(markup_spans, start):
            continue
        piece = escape(text[start:end])
        if _find_covering_span(bold_spans, start):
            piece = f"<b>{piece}</b>"
        span = _find_covering_span(colours, start)
        pieces.append(f'<mark style="--colour:{colours[span]}">{piece}</mark>' if span else piece)
    return "".join(pieces)


def _get_following_text(quote: str, paper: Paper | None) -> str:
    """Return the text after `quote` if it is a heading, which has little context by itself; else ""."""
    section = paper.related_work if paper and paper.related_work else ""
    match = re.search(rf"^[#*\d. ]{{0,20}}{re.escape(quote)}", section, re.MULTILINE)
    if len(quote) > _MAX_HEADING_LENGTH or not match:
        return ""
    following = re.sub("[#*]", "", section[match.end() : match.end() + 400]).lstrip(".: \n")
    return shorten(following, 130, placeholder="…")


def _find_covering_span(spans: Iterable[tuple[int, int]], position: int) -> tuple[int, int] | None:
    return next((span for span in spans if span[0] <= position < span[1]), None)


def _find_mentions(text: str, names: Sequence[str]) -> list[tuple[int, int]]:
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return [match.span() for match in re.finditer(rf"(?<!\w)(?:{pattern})s?(?!\w)", text, re.IGNORECASE)]
