"""The columns of a step and of its parts. Decisions share those of a concept and of an edge."""

from collections.abc import Sequence

import numpy as np

from gist.boxes.geometry import Boxes, Points
from gist.pipeline.values import Step, StepPaper
from gist.project.repositories.row_mapping import RowMapping
from gist.taxonomy.diff import Change
from gist.taxonomy.model import Concept, Edge, Evidence
from gist.taxonomy.partial import Candidate, RelationOutcome
from storage.rows import Row

STEP = RowMapping(
    Step,
    "id parent number end encoder library_revision log_position created budget naming_warning",
    renamed={
        "concepts": "concept_count",
        "papers_on_topic": "topic_paper_count",
        "papers_read": "extracted_paper_count",
        "tokens_read": "extracted_tokens",
    },
)
CONCEPT = RowMapping(Concept, "id label synonyms definition uri annotations generated_fields")
EVIDENCE = RowMapping(Evidence, "paper quote")
EDGE = RowMapping(Edge, "parent child origin status score", struct_lists={"evidence": EVIDENCE})
CANDIDATE = RowMapping(
    Candidate,
    "parent score papers members synonym_of",
    struct_lists={"evidence": EVIDENCE},
    embedded={"concept": CONCEPT},
)
CHANGE = RowMapping(Change, "kind concept label summary parents previous_parents members merge_target")
PAPER = RowMapping(
    StepPaper, "paper relevance outcome tokens extractor error_message section_hash variant stale_quotes"
)
RELATION_OUTCOME = RowMapping(RelationOutcome, "paper parent child outcome concept reason")


def serialize_boxes(boxes: Boxes) -> list[Row]:
    return [
        {"concept": concept_id, "center": center, "offset": offset}
        for concept_id, center, offset in zip(
            boxes.ids, boxes.centers.tolist(), boxes.offsets.tolist(), strict=True
        )
    ]


def deserialize_boxes(rows: Sequence[Row]) -> Boxes:
    centers, offsets = (
        np.array([row[column] for row in rows], np.float32) for column in ("center", "offset")
    )
    return Boxes(tuple(row["concept"] for row in rows), centers, offsets)


def serialize_points(points: Points) -> list[Row]:
    return [
        {"paper": paper, "coordinates": coordinates}
        for paper, coordinates in zip(points.ids, points.coordinates.tolist(), strict=True)
    ]


def deserialize_points(rows: Sequence[Row]) -> Points:
    return Points(
        tuple(row["paper"] for row in rows), np.array([row["coordinates"] for row in rows], np.float32)
    )
