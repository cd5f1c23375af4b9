"""Saving a step, and loading it: its summary at once, and each other part on first access."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from gist.boxes.geometry import Boxes, Points
from gist.emergence.values import BoxPrior, Forecast
from gist.errors import GistError
from gist.integration.values import Integration
from gist.pipeline.values import Step, StepPaper
from gist.planning.values import Plan
from gist.project.repositories import forecast_rows, step_rows
from gist.project.repositories.settings_rows import deserialize_settings, serialize_settings
from gist.taxonomy.model import Taxonomy
from gist.taxonomy.partial import Candidate, RelationOutcome
from storage import steps
from storage.database import Cursor, Database
from storage.rows import (
    Row,
    find_row,
    insert_rows,
)

# Increment when the box model's tensors change. A step after one of another version trains from scratch.
MODEL_FORMAT_VERSION = 2


class SavedStep:
    def __init__(self, database: Database, step: Step) -> None:
        self._database = database
        self.step = step

    @cached_property
    def taxonomy(self) -> Taxonomy:
        with self._open_step() as (cursor, _):
            concepts = steps.list_rows(cursor, "concepts", self.step.id)
            edges = steps.list_rows(cursor, "edges", self.step.id)
        return Taxonomy.from_concepts(
            map(step_rows.CONCEPT.from_row, concepts), map(step_rows.EDGE.from_row, edges)
        )

    @cached_property
    def boxes(self) -> Boxes | None:
        rows = self._load_rows("boxes")
        return step_rows.deserialize_boxes(rows) if rows else None

    @cached_property
    def points(self) -> Points | None:
        rows = self._load_rows("points")
        return step_rows.deserialize_points(rows) if rows else None

    @cached_property
    def papers(self) -> tuple[StepPaper, ...]:
        return tuple(map(step_rows.PAPER.from_row, self._load_rows("step_papers")))

    @cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        return tuple(map(step_rows.CANDIDATE.from_row, self._load_rows("step_candidates")))

    @cached_property
    def relation_outcomes(self) -> tuple[RelationOutcome, ...]:
        return tuple(map(step_rows.RELATION_OUTCOME.from_row, self._load_rows("relation_outcomes")))

    @cached_property
    def merge_targets(self) -> Mapping[str, str]:
        return {row["concept"]: row["merge_target"] for row in self._load_rows("concept_merges")}

    @cached_property
    def plan(self) -> Plan | None:
        with self._open_step() as (cursor, row):
            return forecast_rows.load_plan(cursor, self.step.id) if row["has_plan"] else None

    @cached_property
    def forecast(self) -> Forecast | None:
        with self._open_step() as (cursor, row):
            return forecast_rows.load_forecast(cursor, self.step.id) if row["has_forecast"] else None

    @cached_property
    def priors(self) -> tuple[BoxPrior, ...]:
        with self._open_step() as (cursor, _):
            return forecast_rows.load_priors(cursor, self.step.id)

    @cached_property
    def weights(self) -> bytes | None:
        with self._open_step() as (cursor, _):
            row = find_row(cursor, "step_models", step=self.step.id, format_version=MODEL_FORMAT_VERSION)
        return row["safetensors"] if row else None

    def _load_rows(self, table: steps.OrderedTable) -> list[Row]:
        with self._open_step() as (cursor, _):
            return steps.list_rows(cursor, table, self.step.id)

    @contextmanager
    def _open_step(self) -> Iterator[tuple[Cursor, Row]]:
        """Yield a read cursor and the step's row. Raise `GistError` if the row no longer exists."""
        with self._database.read() as cursor:
            if (row := find_row(cursor, "steps", id=self.step.id)) is None:
                raise GistError(
                    f"Step {self.step.number} is no longer in the store: its topic was deleted, or a backup "
                    "was restored."
                )
            yield cursor, row


def load_steps(cursor: Cursor, topic_id: str, step_ids: Sequence[str]) -> list[Step]:
    """Return the steps of `step_ids`, oldest first."""
    settings = steps.list_rows_by_step(cursor, "step_settings", step_ids)
    changes = steps.list_rows_by_step(cursor, "step_changes", step_ids)
    metrics = steps.list_rows_by_step(cursor, "step_metrics", step_ids)
    return [
        step_rows.STEP.from_row(
            row,
            settings=deserialize_settings(settings[row["id"]]),
            changes=tuple(map(step_rows.CHANGE.from_row, changes[row["id"]])),
            metrics={metric["name"]: metric["value"] for metric in metrics[row["id"]]},
            tokens_paid=row["tokens_paid"],
            dollars=row["dollars"],
        )
        for row in steps.list_steps(cursor, topic_id, step_ids)
    ]


def save_step(
    cursor: Cursor,
    topic_id: str,
    step: Step,
    integration: Integration,
    papers: Sequence[StepPaper] = (),
    plan: Plan | None = None,
    forecast: Forecast | None = None,
) -> None:
    rows_by_table: steps.RowsByTable = {
        "concepts": map(step_rows.CONCEPT.to_row, integration.taxonomy.concepts.values()),
        "edges": map(step_rows.EDGE.to_row, integration.taxonomy.edges),
        "boxes": step_rows.serialize_boxes(integration.boxes) if integration.boxes else (),
        "points": step_rows.serialize_points(integration.points) if integration.points else (),
        "step_papers": map(step_rows.PAPER.to_row, papers),
        "step_changes": map(step_rows.CHANGE.to_row, step.changes),
        "step_metrics": [{"name": name, "value": value} for name, value in step.metrics.items()],
        "step_candidates": map(step_rows.CANDIDATE.to_row, integration.pending_candidates),
        "relation_outcomes": map(step_rows.RELATION_OUTCOME.to_row, integration.relation_outcomes),
        "concept_merges": [
            {"concept": id, "merge_target": target} for id, target in integration.merged.items()
        ],
        **forecast_rows.serialize_plan(plan or Plan()),
        **forecast_rows.serialize_forecast(forecast or Forecast()),
    }
    row = {"topic": topic_id, "has_plan": plan is not None, "has_forecast": forecast is not None}
    steps.insert_step(
        cursor, row | step_rows.STEP.to_row(step), serialize_settings(step.settings), rows_by_table
    )
    if integration.weights:
        model = {"step": step.id, "format_version": MODEL_FORMAT_VERSION, "safetensors": integration.weights}
        insert_rows(cursor, "step_models", [model])


def get_utc_now() -> datetime.datetime:
    """Return the current UTC time without a time zone, as the store's columns hold it."""
    return datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
