"""Placement results and box coordinates as CSV."""

from collections.abc import Sequence
from typing import Any

from gist.files.tables import write_csv
from gist.placement.values import Suggestion
from gist.project.snapshot import Snapshot


def render_suggestions_csv(suggestions: Sequence[Suggestion]) -> bytes:
    rows = [
        (term.label, rank, parent.label, parent.score, " > ".join(parent.path), " ".join(parent.reasons))
        for term, parents in ((suggestion.term, suggestion.parents) for suggestion in suggestions)
        for rank, parent in enumerate(parents, 1)
    ]
    return write_csv([("term", "rank", "parent", "score", "path", "reasons"), *rows])


def render_boxes_csv(snapshot: Snapshot) -> bytes:
    """Return one row per concept and per hypothesis. `snapshot` must have boxes."""
    taxonomy, boxes = snapshot.taxonomy, snapshot.boxes
    assert boxes
    axes = [f"{part} {axis + 1}" for part in ("center", "offset") for axis in range(boxes.centers.shape[1])]
    rows: list[list[Any]] = [["kind", "id", "label", "parents", *axes]]
    for id, center, offset in zip(boxes.ids, boxes.centers.tolist(), boxes.offsets.tolist(), strict=True):
        if id in taxonomy.concepts:
            rows.append(["concept", id, taxonomy.label(id), " ".join(taxonomy.parents[id]), *center, *offset])
    for hypothesis in snapshot.forecast.hypotheses if snapshot.forecast else ():
        kind, anchor = f"{hypothesis.context.kind} hypothesis", hypothesis.context.anchor
        rows.append([kind, "", hypothesis.name, anchor, *hypothesis.center, *hypothesis.offset])
    return write_csv(rows)
