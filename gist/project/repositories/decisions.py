"""A topic's decision log."""

from collections import defaultdict
from typing import Any

from gist.curation.values import (
    ConceptOverride,
    Decision,
    EdgeOverride,
    Override,
    PaperOverride,
    RelationOverride,
    SuggestionOverride,
)
from gist.project.repositories.row_mapping import RowMapping
from gist.project.repositories.step_rows import CONCEPT, EDGE
from storage import decisions
from storage.database import Cursor
from storage.rows import (
    Row,
    find_row,
)

_DECISION = RowMapping(Decision, "number time step action summary undoes")
_STATUS = {"override_status": "status"}
_OVERRIDES: dict[decisions.OverrideTable, RowMapping[Any]] = {
    "concept_overrides": RowMapping(ConceptOverride, "merge_target", _STATUS, embedded={"concept": CONCEPT}),
    "edge_overrides": RowMapping(EdgeOverride, "", _STATUS, embedded={"edge": EDGE}),
    "relation_overrides": RowMapping(
        RelationOverride, "paper parent child quote", _STATUS | {"concept": "supports"}
    ),
    "paper_overrides": RowMapping(PaperOverride, "paper concepts", _STATUS),
    "suggestion_overrides": RowMapping(SuggestionOverride, "kind names target", _STATUS),
}


def append_decision(cursor: Cursor, topic_id: str, decision: Decision) -> None:
    overrides = [_serialize_override(override, is_reversal=False) for override in decision.overrides]
    overrides += [_serialize_override(override, is_reversal=True) for override in decision.reversal]
    decisions.insert_decision(cursor, {"topic": topic_id} | _DECISION.to_row(decision), overrides)


def load_log(cursor: Cursor, topic_id: str, cached_log: tuple[Decision, ...] = ()) -> tuple[Decision, ...]:
    """Return the topic's decisions, reading only those that `cached_log` lacks.

    The log is append-only, so `cached_log` is a prefix of it if its last entry is still stored.
    """
    last = cached_log[-1] if cached_log else None
    if last and not find_row(cursor, "decisions", topic=topic_id, number=len(cached_log), time=last.time):
        cached_log = ()
    if not (rows := decisions.list_decisions(cursor, topic_id, len(cached_log))):
        return cached_log
    overrides: defaultdict[tuple[int, bool], list[Override]] = defaultdict(list)
    for row in decisions.list_overrides(cursor, topic_id, len(cached_log)):
        overrides[row["decision"], row["is_reversal"]].append(_OVERRIDES[row["source"]].from_row(row))
    return cached_log + tuple(
        _DECISION.from_row(
            row,
            overrides=tuple(overrides[row["number"], False]),
            reversal=tuple(overrides[row["number"], True]),
        )
        for row in rows
    )


def _serialize_override(override: Override, is_reversal: bool) -> tuple[decisions.OverrideTable, Row]:
    table = next(table for table, mapping in _OVERRIDES.items() if mapping.value_type is type(override))
    return table, {"is_reversal": is_reversal} | _OVERRIDES[table].to_row(override)
