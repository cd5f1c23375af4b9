"""Tracks and their sessions as a treemap. A tile's area is proportional to its paper count."""

from html import escape
from textwrap import shorten, wrap

import plotly.graph_objects as go

from gist.charts.palette import TEXT_COLOUR
from gist.programme.model import format_count
from gist.programme.values import Overview, count_papers

_FIRST_HUE, _GOLDEN_ANGLE = 174, 137  # degrees; adjacent tracks get distinct hues for any track count


def assign_track_hues(overview: Overview) -> dict[str, int]:
    """Return a hue per track. Pass the unfiltered `overview`, so that hues do not change during a search."""
    return {track: (_FIRST_HUE + index * _GOLDEN_ANGLE) % 360 for index, track in enumerate(overview.tracks)}


def plot_treemap(overview: Overview, hues: dict[str, int], selected_group: str | None = None) -> go.Figure:
    """Return the treemap. A tile's id is "track:" plus a track's name, or "session:" plus a group's id."""
    tiles = []
    for track, groups in overview.tracks.items():
        id, hue = f"track:{track}", hues[track]
        # Plotly shrinks a heading until it fits, so a small track's heading is truncated instead.
        heading = shorten(track, 12 + round(200 * len(groups) / len(overview.groups)), placeholder=" …")
        hover_text = f"{_escape_markup(track)}<br>{format_count(count_papers(groups), 'paper')}"
        tiles.append((id, "", f"<b>{_escape_markup(heading)}</b>", 0, f"hsl({hue}, 38%, 76%)", hover_text))
        for group in groups:
            label = "<br>".join(map(_escape_markup, wrap(group.name, 14, break_long_words=False)))
            hover_text = f"{_escape_markup(group.name)}<br>{format_count(len(group.papers), 'paper')}"
            colour = "white" if group.id == selected_group else f"hsl({hue}, 45%, 91%)"
            tiles.append((f"session:{group.id}", id, label, len(group.papers), colour, hover_text))
    ids, parents, labels, values, colours, hover_texts = zip(*tiles, strict=True)
    trace = go.Treemap(
        ids=ids,
        parents=parents,
        labels=labels,
        values=values,
        hovertext=hover_texts,
        hoverinfo="text",
        marker={"colors": colours, "cornerradius": 4, "line": {"width": 0}, "pad": {"t": 24, "l": 3, "r": 3}},
        root={"color": "rgba(0,0,0,0)"},
        textfont={"color": TEXT_COLOUR, "size": 13},
        tiling={"pad": 3},
        pathbar={"visible": False},
    )
    height = 460 if len(overview.groups) > 20 else 260
    margin = dict.fromkeys("lrtb", 0)
    return go.Figure(trace, {"margin": margin, "height": height, "paper_bgcolor": "rgba(0,0,0,0)"})


def _escape_markup(text: str) -> str:
    """Escape `text`, because Plotly interprets some HTML tags in labels."""
    return escape(text, quote=False)
