"""Formatting and escaping of untrusted text from papers, users and LLMs.

Streamlit renders labels, captions, headings and messages as Markdown, which can load a remote image: pass
untrusted text through `escape_markdown`. The `render_*` functions return escaped HTML for `st.html`.
"""

import datetime
import re
from collections.abc import Iterable, Sequence
from html import escape

from gist.corpus.paper import Paper

_MAX_VISIBLE_SYNONYMS = 4
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit detects links, emoji and arrows after unescaping. A word joiner at these positions prevents that.
_AUTO_FORMAT_BOUNDARY = re.compile(
    r"(?<=:)(?=[\w/+-])|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE
)


def escape_markdown(text: str) -> str:
    """Return single-line Markdown that renders `text` literally."""
    return _PUNCTUATION.sub(r"\\\g<0>", _AUTO_FORMAT_BOUNDARY.sub("\u2060", " ".join(text.split())))


def format_count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def format_date(date: datetime.date) -> str:
    return f"{date.day} {date:%b %Y}"


def format_paper_date(paper: Paper) -> str:
    return format_date(paper.date) if paper.is_dated else "Undated"


def format_datetime(time: datetime.datetime) -> str:
    return f"{format_date(time)}, {time:%H:%M} UTC"


def join_details(*details: str | None) -> str:
    """Join the non-empty `details` with middle dots."""
    return " · ".join(filter(None, details))


def render_chip(text: str, colour: str, tooltip: str = "") -> str:
    return (
        f'<span class="gist-chip" style="--colour:{colour}" title="{escape(tooltip)}">{escape(text)}</span>'
    )


def render_headline(text: str) -> str:
    return f'<div class="gist-headline">{escape(text)}</div>'


def render_muted(text: str) -> str:
    return f'<span class="gist-muted">{escape(text)}</span>'


def render_metrics(metrics: Iterable[tuple[str, str]]) -> str:
    """Render (number, unit) pairs as a row of large numbers."""
    spans = "".join(
        f"<span><big>{escape(number)}</big> {render_muted(unit)}</span>" for number, unit in metrics
    )
    return f'<div class="gist-metrics">{spans}</div>'


def render_synonyms(synonyms: Sequence[str]) -> str:
    """Render `synonyms`, collapsing those after the first `_MAX_VISIBLE_SYNONYMS`."""
    visible_html = render_muted("Also called " + ", ".join(synonyms[:_MAX_VISIBLE_SYNONYMS]))
    if hidden_synonyms := synonyms[_MAX_VISIBLE_SYNONYMS:]:
        more_html = render_muted(f"and {len(hidden_synonyms):,} more")
        hidden_html = render_muted(", ".join(hidden_synonyms))
        return f"<details><summary>{visible_html} {more_html}</summary>{hidden_html}</details>"
    return visible_html if synonyms else ""
