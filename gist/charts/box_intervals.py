"""Boxes in all dimensions, as intervals."""

import textwrap
from html import escape

import numpy as np
import plotly.graph_objects as go

from gist.charts.box_scene import Scene

_COLUMN_HALF_WIDTH = 0.44


def plot_intervals(scene: Scene) -> go.Figure:
    """Plot one row per child and labelled hypothesis, and one column per dimension, spanning the parent."""
    parent, boxes = scene.parent, [*scene.children, *scene.labelled_hypotheses]
    columns = np.arange(1, scene.dimension_count + 1)
    bars, row_labels = [], []
    for row, box in enumerate(boxes):
        low, high = (
            _COLUMN_HALF_WIDTH * (2 * (corner - parent.low) / (parent.high - parent.low) - 1).clip(-1, 1)
            for corner in (box.low, box.high)
        )
        bars.append(
            {
                "type": "bar",
                "orientation": "h",
                "y": [row] * len(columns),
                "base": columns + low,
                "x": high - low,
                "width": 0.6,
                "marker": {
                    "color": "#f5a623" if box.is_labelled else box.colour,
                    "line": {"color": box.colour, "width": 1},
                },
                "hovertext": f"<b>{_format_label(box.label, 80)}</b><br>{_format_label(box.description, 80)}",
                "hoverinfo": "text",
            }
        )
        row_labels.append(
            f"<i>{_format_label(box.label)}</i>" if box.is_labelled else _format_label(box.label)
        )
    background = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
    background["fillcolor"] = "rgba(128, 150, 145, 0.18)"
    axis = {"fixedrange": True, "showgrid": False, "zeroline": False, "automargin": True, "tickangle": 0}
    layout = {
        "template": "none",
        "height": 100 + max(len(boxes), 3) * int(np.clip(390 / max(len(boxes), 1), 20, 34)),
        "showlegend": False,
        "font": {"size": 14},
        "title": {"text": f"<b>{_format_label(parent.label, 80)}</b>", "x": 0.01, "font": {"size": 17}},
        "margin": {"l": 30, "r": 4, "t": 40, "b": 50},
        "barmode": "overlay",
        "shapes": [
            background | {"x0": k - _COLUMN_HALF_WIDTH, "x1": k + _COLUMN_HALF_WIDTH} for k in columns
        ],
        "xaxis": axis
        | {"tickvals": columns[:: -(-len(columns) // 36)], "tickfont": {"size": 12}}
        | {
            "title": {"text": "Dimension", "font": {"size": 14}, "standoff": 4},
            "range": [0.45, len(columns) + 0.5],
        },
        "yaxis": axis
        | {"tickvals": list(range(len(boxes))), "ticktext": row_labels, "autorange": "reversed"},
    }
    return go.Figure(bars, layout)


def _format_label(text: str, max_length: int = 40) -> str:
    """Shorten and escape `text`. Plotly interprets HTML tags, including links, in any text."""
    return escape(textwrap.fill(text, max_length, max_lines=1, placeholder="…"), quote=False)
